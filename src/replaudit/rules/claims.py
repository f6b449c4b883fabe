"""Where the paper calls a score out-of-sample, held-out or cross-validated."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from replaudit.matching.counterparts import Counterpart
from replaudit.matching.quotes import Quote
from replaudit.matching.tables import Comparison
from replaudit.provenance.events import Place
from replaudit.rules.case import Case
from replaudit.rules.rule import Spot
from replaudit.rules.vocabulary import Says, claim_says

# A number that names no quantity is tied to a score only by this many digits.
_BARE_NUMBER = 200


class Claim(NamedTuple):
    words: str
    at: Spot


def claims(case: Case) -> dict[tuple[Place, ...], Claim]:
    """By the site of the score. A number that some held-out score also gives claims nothing."""
    scorings = {scoring.score.id: scoring for scoring in case.provenance.scorings}
    made = [
        *(claim for quote in case.exhibits.quotes for claim in _in_prose(quote)),
        *(claim for table in case.exhibits.tables for claim in _in_table(table)),
    ]
    found: dict[tuple[Place, ...], Claim] = {}
    for claim, counterparts in made:
        events = (each.output.origin_of(each.index[0]).event or 0 for each in counterparts)
        meant = [scorings[event] for event in events if event in scorings]
        if all(scoring.in_fit for scoring in meant):
            found = {scoring.score.site: claim for scoring in meant} | found
    return found


def _in_prose(quote: Quote) -> Iterator[tuple[Claim, Sequence[Counterpart]]]:
    sentence, number = quote.sentence, quote.number
    tied = quote.quantity or abs(number.value) >= _BARE_NUMBER * number.half
    if tied and (claim_says(quote.clause) or claim_says(sentence.text)) == Says.HELD_OUT:
        yield Claim(sentence.text, Spot(sentence.file, sentence.line, sentence.page)), quote.scores


def _in_table(comparison: Comparison) -> Iterator[tuple[Claim, Sequence[Counterpart]]]:
    """A number's own labels speak first. The caption speaks if no label says anything."""
    table, target = comparison.table, comparison.target
    sheet = target.sheet
    labelled = any(map(claim_says, (*sheet.rows, *sheet.columns, *sheet.panels)))
    for cell, judgement in enumerate(comparison.judgements):
        row, column = target.rows[cell], target.columns[cell]
        own = (sheet.columns[column], sheet.rows[row], sheet.panels[row].partition(" ")[2])
        words = next(filter(claim_says, own if labelled else (table.caption,)), "")
        if judgement.status == "matched" and claim_says(words) == Says.HELD_OUT:
            assert judgement.counterpart
            at = Spot(table.file, table.line, table.page)
            yield Claim(f"{table.label}: {words}", at), [judgement.counterpart]
