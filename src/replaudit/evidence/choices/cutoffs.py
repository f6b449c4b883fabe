"""A cut-off is read from a curve of held-out scores, and turns predictions into scored classes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from replaudit.evidence.choices.compared_scores import Trials
from replaudit.evidence.choices.trials import before, for_first_fit
from replaudit.evidence.traced_study import TracedStudy
from replaudit.grouping import grouped
from replaudit.provenance.events import Choose
from replaudit.provenance.scoring import Scoring

_TAKES_NO_CLASSES = re.compile(r"auc|curve|loss|brier|m[sa]e|r2|correlation|average precision")


@dataclass(frozen=True)
class Cutoff:
    """`share` says how many of the rows that the first fit of `final` is tested on are also
    behind the `curve`."""

    curve: Scoring
    choice: Choose
    final: Scoring
    share: float


def takes_classes(scoring: Scoring) -> bool:
    return not _TAKES_NO_CLASSES.search(scoring.score.metric)


def cutoffs(study: TracedStudy) -> Iterator[tuple[Trials, list[Cutoff]]]:
    """The held-out curves of each place that a point is picked from, and the scores that use it."""
    held_out = [s for s in study.reported if s.is_held_out]
    of_classes = grouped(filter(takes_classes, held_out), lambda s: s.score.site).values()
    for same in grouped(held_out, lambda s: s.score.site).values():
        curves = Trials(study, same, within_curves=True)
        if curves.choices:
            yield curves, [found for own in of_classes if (found := _applied(curves, own))]


def _applied(curves: Trials, scorings: list[Scoring]) -> Cutoff | None:
    provenance = curves.study.provenance
    final = next(filter(curves.leading_to, scorings), None)
    earlier = final and for_first_fit(provenance, before(curves.scorings, final), final)
    if not final or not earlier:
        return None
    tested = provenance.tested_rows(final, final.fits[0])
    shared = np.isin(tested, provenance.scored_rows(earlier[-1]))
    return Cutoff(
        earlier[-1], curves.leading_to(final)[0], final, shared.sum() / max(len(shared), 1)
    )
