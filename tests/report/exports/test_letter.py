import pytest
from bs4 import BeautifulSoup
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from results import audit, finding, run, table

from replaudit.report.exports import aea_class, letter
from replaudit.result import Estimate, Recheck, Remark

PIECES = [*"\\`*_[]()<>#+-=|~!&;:. \na1", "&amp;", "<b>", "1. ", "](x)", "```", "---"]


def page(result):
    markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    return BeautifulSoup(markdown.render(letter.render(result)), "html.parser")


def section(result, title):
    return page(result).find("h2", string=title).find_next_sibling().get_text()


def test_each_finding_stands_under_the_action_that_it_calls_for():
    result = audit(
        finding(message="Grave."),
        finding(message="Slight.", severity="note"),
        finding(message="Known.", accepted="It is labelled."),
        runs=(run(), run("b.R", "failed", cause="No x."), run("c.do", "skipped", cause="Stata.")),
        gaps=(Remark(message="Rows were lost."),),
        not_checked=(Remark(message="Figures."),),
    )
    required = section(result, "Required actions")
    assert all(words in required for words in ("Grave.", "Hold rows out.", "b.R failed", "No x."))
    assert not any(words in required for words in ("Slight.", "Known.", "c.do"))
    assert "Slight." in section(result, "Suggested actions")
    assert "It is labelled." in section(result, "Findings that the package accepts")
    unchecked = section(result, "What was not checked")
    assert all(words in unchecked for words in ("b.R", "c.do", "Rows were lost.", "Figures."))


def test_a_recheck_gives_its_figures_or_its_reason():
    figures = {"reported": 1.0, "corrected": 0.7412, "low": 0.66, "high": 0.82}
    done = Recheck(
        **figures,
        measure="AUC",
        method="Five folds.",
        estimates=(Estimate(name="glm", **figures),),
        ranking="The order changes.",
    )
    refused = Recheck(reported=0.987, reason="It could not be replayed.")
    text = section(audit(finding(recheck=done), finding(recheck=refused)), "Required actions")
    assert "glm: Reported AUC 1.00, corrected 0.74 (95% interval 0.66 to 0.82)" in text
    assert all(words in text for words in ("Five folds.", "order changes", "not be replayed"))
    assert "0.987" not in text


@given(st.lists(st.sampled_from(PIECES), min_size=1).map("".join).filter(str.strip))
@example("<img src=x onerror=alert(1)> [a](javascript:b) ![c](d) <https://example.org>")
def test_the_study_s_text_stays_text(text):
    def shown(words):
        return page(
            audit(
                finding(message=words, mend=words),
                study=words,
                tables=(table(label=words),),
                not_checked=(Remark(message=words),),
            )
        )

    odd, plain = shown(text), shown("plain")
    assert [tag.name for tag in odd.find_all()] == [tag.name for tag in plain.find_all()]
    assert odd.td.get_text() == odd.ul.li.get_text() == " ".join(text.split())


@pytest.mark.parametrize(
    ("result", "name"),
    [
        (audit(tables=(table(),)), aea_class.FULL),
        (audit(finding(), tables=(table(),)), aea_class.MINOR),
        (audit(finding(accepted="Known."), tables=(table(),)), aea_class.MINOR),
        (audit(tables=(table("close", 7, rest="close"),)), aea_class.MINOR),
        (audit(tables=(table("differs", 6),)), aea_class.MINOR),
        (audit(tables=(table("differs", 5),)), aea_class.PARTIAL),
        (
            audit(tables=(table("differs", 5),), runs=(run(), run("b.R", "failed"))),
            aea_class.PARTIAL,
        ),
        (audit(tables=(table("no-source", 0, rest="unmatched"),)), aea_class.FAILED),
        (
            audit(tables=(table("no-source", 0, rest="unmatched"),), runs=(run(status="failed"),)),
            None,
        ),
        (audit(), None),
        (audit(tables=(table(),), runs=(run(status="skipped"),)), None),
        (audit(tables=(table(),), runs=(run(), run("b.do", "skipped"))), None),
        (audit(tables=(table(reproduced=False),)), None),
        (audit(tables=(table(), table("inconclusive", 0, rest="unmatched"))), None),
        (audit(tables=(table(),), gaps=(Remark(message="Lost."),)), None),
        (audit(tables=(table(),), not_checked=(Remark(message="A scan.", file="paper.md"),)), None),
    ],
)
def test_a_class_is_suggested_only_for_what_was_run_and_checked(result, name):
    assert aea_class.suggest(result).name == name
    assert (f"**{name}**" if name else "No AEA class is suggested") in letter.render(result)
