"""Where the paper calls a score out-of-sample, held-out or cross-validated."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from replaudit.evidence.fault import Spot
from replaudit.evidence.traced_study import TracedStudy
from replaudit.exhibits.matching import quantities
from replaudit.exhibits.matching.paper_table import Counterpart
from replaudit.exhibits.matching.tables import Comparison
from replaudit.exhibits.text.quoted_numbers import QuotedNumber
from replaudit.provenance.events import Place
from replaudit.words.lists import holds, pattern, spelt
from replaudit.words.vocabulary import Says, claim_says

# A number that names no quantity is tied to a score only by this many digits.
_BARE_NUMBER = 200
_PAUSE = re.compile(r"[,;.] ")


class Claim(NamedTuple):
    words: str
    at: Spot


def claims(study: TracedStudy) -> dict[tuple[Place, ...], Claim]:
    """By the site of the score. A number that some held-out score also gives claims nothing."""
    scorings = {scoring.score.id: scoring for scoring in study.provenance.scorings}
    none_held_out = all(scoring.in_fit for scoring in scorings.values())
    made = [
        *(
            claim
            for quote in study.exhibits.quoted_numbers
            for claim in _in_prose(quote, none_held_out)
        ),
        *(claim for table in study.exhibits.tables for claim in _in_table(table)),
    ]
    found: dict[tuple[Place, ...], Claim] = {}
    for claim, counterparts in made:
        events = (each.output.origin_of(each.index[0]).event or 0 for each in counterparts)
        meant = [scorings[event] for event in events if event in scorings]
        if all(scoring.in_fit for scoring in meant):
            found = {scoring.score.site: claim for scoring in meant} | found
    return found


def _says(text: str) -> Says:
    """A clause that denies a test on new data, or only hopes for one, does not claim it."""
    parts = map(spelt, _PAUSE.split(text))
    clauses = (clause.strip() for part in parts for clause in pattern("conjunction").split(part))
    says = Says.NOTHING
    for clause in clauses:
        said = claim_says(clause)
        says |= Says.TRAINING if said and holds(clause, "not_done") else said
    return says


def _in_prose(
    quote: QuotedNumber, none_held_out: bool
) -> Iterator[tuple[Claim, Sequence[Counterpart]]]:
    """The sentence before speaks for a number only if no other score could be meant."""
    sentence, number = quote.sentence, quote.number
    words, says = sentence.text, _says(quote.clause) or _says(sentence.text)
    if not says and none_held_out and not quantities.is_foreign(sentence.previous):
        words, says = f"{sentence.previous} {words}", _says(sentence.previous)
    tied = quote.quantity or abs(number.value) >= _BARE_NUMBER * number.half
    if tied and says == Says.HELD_OUT:
        yield Claim(words, Spot(sentence.file, sentence.line, sentence.page)), quote.scores


def _in_table(comparison: Comparison) -> Iterator[tuple[Claim, Sequence[Counterpart]]]:
    """A number's own labels speak first. If none says anything, the caption and notes do."""
    table, exhibit = comparison.table, comparison.exhibit
    sheet = exhibit.sheet
    labelled = any(map(claim_says, (*sheet.rows, *sheet.columns, *sheet.panels)))
    for cell, judgement in enumerate(comparison.judgements):
        row, column = exhibit.rows[cell], exhibit.columns[cell]
        own = (sheet.columns[column], sheet.rows[row], sheet.panels[row].partition(" ")[2])
        words = next(filter(_says, own if labelled else (table.caption, table.notes)), "")
        if judgement.status == "matched" and _says(words) == Says.HELD_OUT:
            assert judgement.counterpart
            at = Spot(table.file, table.line, table.page)
            yield Claim(f"{table.label}: {words}", at), [judgement.counterpart]
