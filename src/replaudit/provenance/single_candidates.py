"""A search of one candidate chooses nothing, so its scores may be the study's own result."""

import dataclasses

from msgspec.structs import replace

from replaudit.provenance.events import Place
from replaudit.provenance.later_tests import later_tests
from replaudit.provenance.rows import RowIndex, distinct
from replaudit.provenance.scoring import Scoring


def with_single_candidates_reported(scorings: list[Scoring], index: RowIndex) -> list[Scoring]:
    """A library resamples whether it was asked to or not.

    Where the model is later tested on other rows, that test is the result, and the resamples stay
    a search. Otherwise they are held-out scores like any others.
    """
    first: dict[tuple[Place, ...], Scoring] = {}
    for scoring in scorings:
        if scoring.score.single and scoring.fits:
            first.setdefault(scoring.score.site, scoring)
    idle = {site for site, own in first.items() if not _has_own_test(own, scorings, index)}
    return [
        dataclasses.replace(each, score=replace(each.score, search=False))
        if each.score.single and each.score.site in idle
        else each
        for each in scorings
    ]


def _has_own_test(search: Scoring, scorings: list[Scoring], index: RowIndex) -> bool:
    used = distinct(index.row_set(search.fits[0].outcome), index.row_set(search.labels))
    # The first later pass speaks for a loop.
    others = {
        (scoring.score.site, scoring.in_fit == 0): scoring
        for scoring in reversed(scorings)
        if scoring.fits and not scoring.score.search and scoring.score.id > search.score.id
    }
    return any(later_tests(index, search, used, others.values(), lambda s: index.row_set(s.labels)))
