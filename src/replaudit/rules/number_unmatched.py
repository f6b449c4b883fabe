"""A result that the paper's prose quotes is in no output."""

import math
from collections.abc import Iterator

from replaudit.rules import phrases
from replaudit.rules.case import Case
from replaudit.rules.rule import Fault, Rule, Spot

# An estimate is often rescaled in prose, so one of two digits may be right without being there.
_ESTIMATE_DIGITS = 3


def check(case: Case) -> Iterator[Fault]:
    if not case.exhibits.whole:
        return
    seen = set()
    for quote in case.exhibits.quotes:
        number, nearest, sentence = quote.number, quote.nearest, quote.sentence
        if quote.found or quote.foreign or not quote.quantity or number.text in seen:
            continue
        seen.add(number.text)
        digits = math.log10(abs(number.value) / number.half + 1)
        sure = nearest and not case.exhibits.unseeded(nearest.output, nearest.index[0])
        rough = quote.quantity == "estimate" and digits < _ESTIMATE_DIGITS - 0.7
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
        )


RULE = Rule("number-unmatched", check)
