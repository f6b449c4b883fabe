"""A result that the paper's prose quotes is in no output."""

import re
from collections.abc import Iterator, Sequence

from replaudit.evidence import phrases
from replaudit.exhibits.matching import labels
from replaudit.exhibits.outputs.output import Output
from replaudit.exhibits.text.quoted_numbers import QuotedNumber
from replaudit.rules.case import Case
from replaudit.rules.rule import Fault, Rule, Spot

_UNITS_OF_THREE_DIGITS = 100
_MOST_SLIPS = 3
_NEAR = 0.25
_EVERYDAY = {"accuracy", "error rate", "precision", "sensitivity", "specificity", "mse"}
_RESCALED = re.compile(r"\b(per|each|every|standardi[sz]ed|deviation|implie[sd]|average)\b", re.I)


def check(case: Case) -> Iterator[Fault]:
    if not case.exhibits.whole or case.exhibits.unlabelled:
        return
    exhibits = case.exhibits
    named = [each for each in exhibits.quoted_numbers if _names_a_result(each)]
    missing = {each.number.text: each for each in reversed(named) if exhibits.is_missing(each)}
    # So many slips are less likely than a source that was not recorded.
    many = len(missing) > _MOST_SLIPS
    for quote in reversed(missing.values()):
        number, nearest, sentence = quote.number, quote.nearest, quote.sentence
        sure = nearest and not (many or exhibits.unseeded(nearest.output, nearest.index[0]))
        rough = not _is_of_its_model(quote, exhibits.outputs) or (
            quote.quantity == "estimate" and _may_be_rescaled(quote)
        )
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


def _names_a_result(quote: QuotedNumber) -> bool:
    """People have an accuracy and a recall too, so those need a score of that name."""
    return bool(quote.quantity) and bool(quote.nearest or quote.quantity not in _EVERYDAY)


def _is_of_its_model(quote: QuotedNumber, outputs: Sequence[Output]) -> bool:
    """Whether something shows that the sentence speaks of a model that was recorded.

    An estimate must name one of the terms. A measure of fit has many definitions, so it must be
    near.
    """
    nearest = quote.nearest
    if nearest is None or nearest.output.kind != "model":
        return True
    if quote.quantity != "estimate":
        return abs(nearest.value - quote.number.value) <= _NEAR * abs(nearest.value)
    terms = {row for each in outputs if each.kind == "model" for row in each.sheet.rows}
    return any(
        labels.alike(term, quote.sentence.text) for term in terms if not labels.is_statistic(term)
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
