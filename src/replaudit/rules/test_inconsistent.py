"""A test in the paper's prose has a p-value that does not follow from its statistic."""

from collections.abc import Iterator

from replaudit.evidence import phrases
from replaudit.exhibits.text.recomputation import recomputed, spelt_p
from replaudit.rules.case import Case
from replaudit.rules.rule import Fault, Rule, Spot


def check(case: Case) -> Iterator[Fault]:
    for each in recomputed(case.exhibits.papers):
        if each.status != "inconsistent":
            continue
        test, sentence = each.test, each.test.sentence
        remark = "That changes whether it is significant at 5%." if each.decides else each.note
        yield Fault(
            severity="warning" if each.grave else "note",
            at=Spot(sentence.file, sentence.line, sentence.page),
            message=(
                f"The paper reports {phrases.quoted(test.text)}, but that statistic gives "
                f"{spelt_p(each.p)}. {remark or 'Rounding does not explain the gap.'}"
            ),
            mend=(
                "Check the statistic, its degrees of freedom and the p-value against the output. "
                "If the test is one-sided or corrected, say so."
            ),
            subject=phrases.quoted(test.text),
            rests_on_paper=True,
        )


RULE = Rule("test-inconsistent", check)
