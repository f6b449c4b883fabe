"""A result that the paper's prose quotes is in no output."""

import re
from collections.abc import Iterator

from replaudit.evidence import phrases
from replaudit.exhibits.matching.quoted_numbers import QuotedNumber
from replaudit.rules.case import Case
from replaudit.rules.rule import Fault, Rule, Spot

_UNITS_OF_THREE_DIGITS = 100
_RESCALED = re.compile(r"\b(per|each|every|standardi[sz]ed|deviation|implie[sd]|average)\b", re.I)


def check(case: Case) -> Iterator[Fault]:
    if not case.exhibits.whole or case.exhibits.unlabelled:
        return
    seen = set()
    for quote in case.exhibits.quoted_numbers:
        number, nearest, sentence = quote.number, quote.nearest, quote.sentence
        if not (quote.quantity and case.exhibits.is_missing(quote)) or number.text in seen:
            continue
        seen.add(number.text)
        sure = nearest and not case.exhibits.unseeded(nearest.output, nearest.index[0])
        rough = quote.quantity == "estimate" and _may_be_rescaled(quote)
        name = phrases.spelt_metric(quote.quantity)
        given = f"The rerun gives no {name} that was recorded."
        place = nearest.output.origin_of(nearest.index[0]).place if nearest else None
        if nearest:
            value = nearest.value * (100 if number.percent else 1)
            given = (
                f"The nearest {name} of the rerun is {phrases.beside(number, value)}, at {place}."
            )
        yield Fault(
            severity="warning" if sure and not rough else "note",
            at=Spot(sentence.file, sentence.line, sentence.page),
            message=(
                f"The paper's {name} of {number.text} is in no output and in none of its tables: "
                f"{phrases.quoted(sentence.text)} {given}"
            ),
            mend="Correct the number, or ship code that computes and prints it.",
            related=[(place, f"The nearest {name} is computed here.")] if place else [],
            subject=phrases.quoted(sentence.text),
            rests_on_paper=True,
        )


def _may_be_rescaled(quote: QuotedNumber) -> bool:
    """Prose often gives an estimate in other units, so it may be right without being there.

    One of few digits is held against the paper only if it is plainly called a coefficient.
    """
    number, text = quote.number, quote.sentence.text
    plain = re.search(r"coefficient (on|for|of) [^\W\d]", text) and not number.percent
    few = abs(number.value) < _UNITS_OF_THREE_DIGITS * 2 * number.half
    return bool(_RESCALED.search(text)) or (few and not plain)


RULE = Rule("number-unmatched", check, difference=True, needs_whole_run=True)
