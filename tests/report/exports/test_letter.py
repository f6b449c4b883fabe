import re
from itertools import takewhile

import pytest
from bs4 import BeautifulSoup
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from msgspec.structs import replace
from results import audit, finding, run, table

from replaudit.report.exports import aea_class, letter, todo_list
from replaudit.result import Environment, Estimate, Failure, Recheck, Remark
from replaudit.result.checklist import AbsentFile, Checklist, Mention
from replaudit.result.figures import Figure

PIECES = [*"\\`*_[]()<>#+-=|~!&;:. \na1", "&amp;", "<b>", "1. ", "](x)", "```", "---"]


def page(result):
    markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    return BeautifulSoup(markdown.render(letter.render(result)), "html.parser")


def section(result, title):
    parts = page(result).find("h2", string=title).find_next_siblings()
    return " ".join(part.get_text() for part in takewhile(lambda part: part.name != "h2", parts))


def failed(script, *failures):
    placed = (replace(each, file=script, line=n) for n, each in enumerate(failures, 1))
    return run(script, "failed", failures=tuple(placed))


def no_package(name):
    message, advice = f"It needs the package {name}.", "Name an R that has it with --rscript."
    return Failure(message=message, advice=advice, kind="package", subject=name, owner="auditor")


def test_each_finding_stands_under_the_action_that_it_calls_for():
    result = audit(
        finding(message="Grave."),
        finding(message="Slight.", severity="note"),
        finding(message="Known.", accepted="It is labelled."),
        runs=(
            run(),
            failed("b.R", Failure(message="No x.", owner="authors", went_on=True)),
            run("c.do", "skipped", "Stata", cause="Stata."),
        ),
        gaps=(Remark(message="Rows were lost."),),
        not_checked=(Remark(message="Figures."),),
    )
    required = section(result, "Required actions")
    assert all(w in required for w in ("Grave.", "Hold rows out.", "b.R:1: No x. The run went on."))
    assert not any(words in required for words in ("Slight.", "Known.", "c.do"))
    assert "Slight." in section(result, "Suggested actions")
    assert "It is labelled." in section(result, "Findings that the package accepts")
    unchecked = section(result, "What was not checked")
    assert all(words in unchecked for words in ("c.do", "Rows were lost.", "Figures."))


def test_what_the_auditor_must_do_is_kept_out_of_the_letter():
    result = audit(
        runs=(
            failed("a.R", no_package("maps"), no_package("lfe")),
            run("b.R", "skipped", cause="Name it with --entry to run it."),
        ),
        gaps=(Remark(message="It did not start.", advice="Name it with --entry.", file="c.R"),),
        interventions=(Remark(message="A retry was dropped.", for_auditor=True),),
    )
    assert section(result, "Required actions") == "None, in what was checked."
    assert "the packages maps and lfe" in section(result, "What was not checked")
    assert "none of these failures against the package" in letter.render(result)
    assert not re.search(r"--\w|retry", letter.render(result))
    todo = todo_list.render(result)
    assert (todo.count("--rscript"), todo.count("--entry")) == (1, 2)


def test_repeats_are_folded_and_no_place_is_lost():
    notes = [finding(message=f"Note {n}.", severity="note", line=n) for n in range(1, 14)]
    errors = [finding(message=f"Error {n}.", line=n) for n in range(21, 25)]
    mapped = [
        Remark(message=f'"../d{n}.csv" was mapped to d{n}.csv.', file="a.R", line=n) for n in (1, 2)
    ]
    result = audit(*errors, *notes, interventions=tuple(mapped))
    suggested, required = (section(result, f"{kind} actions") for kind in ("Suggested", "Required"))
    assert (suggested.count("Note "), suggested.count("Hold rows out.")) == (2, 1)
    assert re.findall(r"a\.R:(\d+)", suggested) == [str(n) for n in range(1, 14)]
    assert (required.count("Error "), required.count("Hold rows out.")) == (4, 1)
    changed = section(result, "What we changed to run the code")
    assert (changed.count("was mapped"), "a.R:2" in changed) == (1, True)


def test_a_file_is_required_only_if_the_rerun_missed_it():
    missed = Failure(message="No raw.csv.", kind="file", subject="raw.csv", owner="authors")
    named = (Mention(file="a.R", line=1),)
    absent = tuple(
        AbsentFile(name=name, status=status, named=named)
        for name, status in [("raw.csv", "lacking"), ("b.dta", "lacking"), ("c.csv", "restricted")]
    )
    result = audit(runs=(failed("a.R", missed),), checklist=Checklist(absent=absent))
    suggested, required = (section(result, f"{kind} actions") for kind in ("Suggested", "Required"))
    assert [required.count(name) for name in ("raw.csv", "b.dta", "c.csv")] == [1, 0, 0]
    assert [suggested.count(name) for name in ("raw.csv", "b.dta", "c.csv")] == [0, 1, 0]
    assert "Add a README" in required


def test_every_number_that_differs_is_listed():
    differs = finding(rule="table-mismatch", file="paper.md", table="Table 1")
    result = audit(differs, tables=(table("differs", 3),))
    listed = page(result).select("ol table tbody tr td:nth-child(2)")
    assert [cell.get_text() for cell in listed] == ["2.5"] * 5


def test_the_letter_gives_the_computing_requirements():
    result = audit(
        runs=(run(seconds=300, peak_memory=2**31), run("b.R", seconds=60, peak_memory=2**27)),
        environments=(Environment(language="R", version="4.4.1", packages={"lfe": "3.0"}),),
    )
    needs = section(result, "Computing requirements")
    assert all(w in needs for w in ("6 min", "at most 2 GiB", "128 MiB", "R 4.4.1, with lfe 3.0"))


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
                finding(message=words, mend=words, file=words),
                study=words,
                tables=(table(label=words),),
                not_checked=(Remark(message=words),),
            )
        )

    odd, plain = shown(text), shown("plain")
    assert [tag.name for tag in odd.find_all()] == [tag.name for tag in plain.find_all()]
    assert odd.td.get_text() == odd.find_all("li")[-1].get_text() == " ".join(text.split())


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


def test_an_excused_failure_is_only_suggested():
    logo = Failure(message="No.", kind="file", subject="logo.csv", owner="authors", excuse="aside")
    odd = Failure(message="Bad shape.", owner="authors", excuse="versions")
    result = audit(runs=(failed("poster.R", logo), failed("a.R", odd)))
    assert section(result, "Required actions") == "None, in what was checked."
    suggested = section(result, "Suggested actions")
    assert all(words in suggested for words in ("poster.R: It reads logo.csv", "a.R:1: Bad shape."))


def test_a_note_of_a_difference_joins_the_required_action_that_mends_it():
    csv = finding(message="a.csv differs.", severity="warning", difference=True)
    result = audit(csv, replace(csv, message="a.rds differs.", severity="note"))
    assert "a.rds differs." in section(result, "Required actions")
    assert letter.render(result).count("Hold rows out.") == 1


def test_the_letter_leaves_out_how_the_audit_went():
    error = "No '/study/raw/a.csv' in f(check = function (x) { x + 1 })"
    slow = Failure(message="98% went on its tracing.", kind="time", owner="auditor")
    lost = (Remark(message="The trace lost it.", file="a.R", line=n) for n in range(11, 19))
    result = audit(
        runs=(failed("a.R", Failure(message=error, owner="authors")), failed("b.R", slow)),
        gaps=tuple(replace(each, for_auditor=True) for each in lost),
        tables=(table("inconclusive", 0, rest="unmatched"),),
        not_checked=(Remark(message="Table 2 is a picture. Compare it by hand."),),
    )
    assert "No 'raw/a.csv' in f(check = function …" in section(result, "Required actions")
    unchecked = section(result, "What was not checked")
    assert all(
        w in unchecked for w in ("stopped b.R", "a.R:11", "Table 1", "Table 2 is a picture.")
    )
    assert not re.search("trac(e|ing)|by hand", unchecked)
    assert all(f"a.R:{n}" in todo_list.render(result) for n in range(11, 19))


def test_figures_of_one_label_are_told_apart_by_their_files():
    places = [("Figure 1", "ms/paper.tex"), ("Figure 2", "ms/paper.tex"), ("Figure 1", "si.pdf")]
    result = audit(figures=tuple(Figure(label=label, file=file) for label, file in places))
    labels = [cell.get_text() for cell in page(result).select("td:first-child")]
    assert labels == ["Figure 1 (paper.tex)", "Figure 2 (paper.tex)", "Figure 1 (si.pdf)"]


def test_only_paths_of_the_authors_own_computer_call_for_relative_ones():
    paths = ["../d.csv", "/study/d.csv", "C:/Users/ann/d.csv", "~/soil/d.csv"]
    mapped = (
        Remark(message=f'"{path}" was mapped to d.csv.', file="a.R", line=n)
        for n, path in enumerate(paths, 1)
    )
    suggested = section(audit(interventions=tuple(mapped)), "Suggested actions")
    assert re.findall(r"a\.R:(\d)", suggested) == ["3", "4"]


def test_files_that_are_named_or_unread_are_listed_together():
    absent = tuple(
        AbsentFile(name=f"w{n}.csv", status="lacking", named=(Mention(file="a.R", line=n),))
        for n in (1, 2)
    )
    unread = tuple(Remark(message="Too large.", file=name, unread=True) for name in ("x", "y"))
    result = audit(checklist=Checklist(absent=absent), not_checked=unread)
    named = "a.R: It names w1.csv (line 1) and w2.csv (line 2)."
    assert named in section(result, "Suggested actions")
    assert section(result, "What was not checked").strip() == "We did not read all of x and y."


def test_the_letter_says_why_a_missing_file_is_not_asked_for():
    why = "It reads big.csv. The repository left it out."
    result = audit(
        runs=(failed("a.R", Failure(message=why, kind="file", subject="big.csv", owner="auditor")),)
    )
    assert why in section(result, "What was not checked")


def test_the_opening_says_that_results_may_rest_on_files_that_were_not_rebuilt():
    assert "your copy" not in letter.render(audit(tables=(table(),)))
    opening = letter.render(audit(tables=(table(),), not_rebuilt=("a.rds", "b.rds"))).split("##")[0]
    assert "your copy of 2 files that it did not rebuild" in opening


@pytest.mark.parametrize(
    ("asked", "held", "moved"),
    [
        ("data/a.csv", "study/data/a.csv", False),
        ("../Data/a.csv", "data/a.csv", False),
        ("../a.csv", "data/a.csv", False),
        ("data/a.csv", "a.csv", False),
        ("https://example.invalid/raw/a.csv", "data/a.csv", False),
        ("./data/a.csv", "pkg/data-raw/a.csv", True),
    ],
)
def test_a_path_is_to_be_corrected_only_if_no_working_folder_would_do(asked, held, moved):
    for message in (
        f'"{asked}" was mapped to the study\'s {held}.',
        f"{asked} is not on this machine, so {held} was used.",
    ):
        mapped = Remark(message=message, file="a.R", line=2)
        assert ("seem to have moved" in letter.render(audit(interventions=(mapped,)))) is moved


def test_a_script_that_was_taken_for_earlier_work_is_said_to_be():
    runs = (run(), run("b.R", "skipped"), run("old/a.R", "skipped", superseded=True))
    told = section(audit(runs=runs), "What was not checked")
    assert " code in b.R." in told
    assert "We took old/a.R for earlier work" in told


@pytest.mark.parametrize(("count", "shown"), [(3, 3), (4, 1)])
def test_of_a_long_run_of_our_own_errors_only_the_first_is_quoted(count, shown):
    errors = (Failure(message=f"No key {name}.", owner="auditor") for name in "wxyz"[:count])
    told = section(audit(runs=(failed("a.R", *errors),)), "What was not checked")
    assert told.count("No key") == shown
    assert f"a.R:{count}" in told
