"""Scores that are made within the training rows of a later test."""

from collections import defaultdict
from collections.abc import Sequence

from replaudit.grouping import grouped
from replaudit.provenance.later_tests import later_tests
from replaudit.provenance.provenance import Provenance
from replaudit.provenance.rows import Ids, distinct, within
from replaudit.provenance.scoring import Scoring

_FEWEST_SETTINGS = 3


class InnerScores:
    """A flaw in an inner score can cost a worse choice, but cannot flatter the test around it."""

    def __init__(self, provenance: Provenance, reported: Sequence[Scoring]) -> None:
        self._provenance = provenance
        apart = (each for each in reported if each.is_held_out)
        self._held_out = grouped(apart, lambda each: each.score.site)
        self._settings: dict[tuple[object, ...], set[str | None]] = defaultdict(set)
        for scoring in reported:
            self._settings[scoring.score.site, scoring.fits[0].model].add(scoring.fits[0].settings)

    def is_inner(self, scoring: Scoring) -> bool:
        """A later score of the same data tests rows that this one neither fitted nor scored."""
        provenance, index, fit = self._provenance, self._provenance.index, scoring.fits[0]
        fitted = provenance.fitted_rows(fit)
        used = distinct(fitted, provenance.scored_rows(scoring))
        # The first later pass speaks for a loop.
        others = (
            next((each for each in passes if each.score.id > scoring.score.id), scoring)
            for site, passes in self._held_out.items()
            if site != scoring.score.site
        )
        return any(
            later.fits[0].outcome.columns == fit.outcome.columns
            and set(index.sources(self._tested(later))) <= set(index.sources(used))
            and within(fitted, provenance.fitted_rows(later.fits[0]))
            for later in later_tests(index, scoring, used, others, self._tested)
        )

    def _tested(self, scoring: Scoring) -> Ids:
        return self._provenance.tested_rows(scoring, scoring.fits[0])

    def only_tunes(self, scoring: Scoring) -> bool:
        """It is an inner score, and one of several that its place gives for different settings."""
        settings = self._settings[scoring.score.site, scoring.fits[0].model]
        return len(settings) >= _FEWEST_SETTINGS and self.is_inner(scoring)
