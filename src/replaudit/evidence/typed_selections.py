"""A selection is run, and the variables that it kept are then typed into a model by hand."""

from math import comb

import numpy as np

from replaudit.evidence.traced_study import TracedStudy
from replaudit.provenance import learned_steps
from replaudit.provenance.events import Fit, Subset
from replaudit.provenance.scoring import Scoring

_MOST_BY_CHANCE = 0.05
# A place that fits more sets of variables is a search of its own.
_MOST_TYPED = 3


def typed_selection(study: TracedStudy, scoring: Scoring, fit: Fit) -> Subset | None:
    """The selection that saw a fit's scored rows, and had kept its very variables."""
    provenance, columns = study.provenance, fit.features.columns
    offered = [
        each
        for each in provenance.trace.all(Subset)
        if each.id < fit.id
        and len(_kept(each, fit)) == len(columns) > 1
        and fit.outcome.columns <= each.data.columns
    ]
    same = [each for each in offered if _kept(each, fit) == columns]
    if not (same and fit.outcome.columns) or _is_traced(study, fit):
        return None
    tested = provenance.tested_rows(scoring, fit)
    # The same variables may also have come out of the training rows alone.
    if any(np.isin(tested, provenance.index.row_set(each.data)).mean() <= 0.5 for each in same):
        return None
    # In a simulation, the true variables are known beforehand.
    if any(source.kind in ("generated", "made") for source in provenance.index.sources(tested)):
        return None
    first = same[0]
    earlier = [
        each.features.columns
        for each in provenance.fits
        if each.id < first.id
        and each.site != first.site
        and each.outcome.columns == fit.outcome.columns
    ]
    typed = {each.features.columns for each in provenance.fits if each.site == fit.site}
    if columns in earlier or len(typed) > _MOST_TYPED:
        return None
    candidates = first.data.columns - fit.outcome.columns
    # A forward search shows only what it added, but its scope is usually a model.
    if candidates == columns:
        candidates = max((each for each in earlier if each > columns), key=len, default=columns)
    tries = len(typed) * len({_kept(each, fit) for each in offered})
    return first if tries / max(comb(len(candidates), len(columns)), 1) <= _MOST_BY_CHANCE else None


def _kept(subset: Subset, fit: Fit) -> frozenset[str]:
    return frozenset(subset.columns) - fit.outcome.columns


def _is_traced(study: TracedStudy, fit: Fit) -> bool:
    """Whether the code itself passed a choice on, which is then judged by the rows that it saw."""
    steps = learned_steps.steps(study.provenance, fit)
    return any(step.kind == "select" for step in steps)
