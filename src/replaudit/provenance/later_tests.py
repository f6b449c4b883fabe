"""Whether a model is tested on other rows later, so that its earlier score was not the result."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator

from msgspec.structs import replace

from replaudit.grouping import grouped
from replaudit.provenance.events import Choose
from replaudit.provenance.rows import Ids, RowIndex, disjoint, distinct
from replaudit.provenance.scoring import Scoring


def later_tests(
    index: RowIndex,
    scoring: Scoring,
    used: Ids,
    among: Iterable[Scoring],
    tested: Callable[[Scoring], Ids],
) -> Iterator[Scoring]:
    """The later scores whose `tested` rows avoid the `used` ones.

    Their model must have learned from some of the earlier one's rows, or it is another study's.
    """
    own = distinct(used, index.row_set(scoring.fits[0].outcome))
    for later in among:
        if (
            later.score.id > scoring.score.id
            and not disjoint(index.row_set(later.fits[0].outcome), own)
            and disjoint(tested(later), used)
        ):
            yield later


def with_single_candidates_reported(
    scorings: list[Scoring], index: RowIndex, choices: Iterable[Choose]
) -> list[Scoring]:
    """A search of one candidate chooses nothing: a library resamples whether asked to or not.

    Where the model is later tested on other rows, that test is the result, and the resamples stay
    a search. So they do where the study picks among the rounds of one candidate's log. Otherwise
    they are held-out scores like any others.
    """
    singles = grouped((s for s in scorings if s.score.single and s.fits), lambda s: s.score.site)
    picks = [each for each in choices if singles and each.how in ("extreme", "order")]
    idle = {
        site
        for site, own in singles.items()
        if not (_picks_a_round(own, picks) or _has_own_test(own[0], scorings, index))
    }
    return [
        dataclasses.replace(each, score=replace(each.score, search=False))
        if each.score.single and each.score.site in idle
        else each
        for each in scorings
    ]


def _picks_a_round(folds: list[Scoring], picks: list[Choose]) -> bool:
    """Folds that have no value of their own stand for a whole log."""
    logged = {each.score.id for each in folds if each.score.value is None}
    return any(not logged.isdisjoint(pick.among) for pick in picks)


def _has_own_test(search: Scoring, scorings: list[Scoring], index: RowIndex) -> bool:
    used = distinct(index.row_set(search.fits[0].outcome), index.row_set(search.labels))
    # The first later pass speaks for a loop.
    others = {
        (scoring.score.site, scoring.in_fit == 0): scoring
        for scoring in reversed(scorings)
        if scoring.fits and not scoring.score.search and scoring.score.id > search.score.id
    }
    return any(later_tests(index, search, used, others.values(), lambda s: index.row_set(s.labels)))
