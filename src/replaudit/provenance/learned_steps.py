"""The learned steps behind a fit, and what each of them saw."""

from collections.abc import Iterable, Iterator

import numpy as np

from replaudit.provenance.events import Draw, Fit, Learn
from replaudit.provenance.provenance import Provenance
from replaudit.provenance.rows import Ids, disjoint, distinct, within
from replaudit.provenance.scoring import Scoring
from replaudit.result import Remark

# Each row's side or fold is also drawn with replacement, but from a few labels.
_MOST_FOLDS = 10


def steps(provenance: Provenance, fit: Fit) -> list[Learn]:
    """A step that only defines the outcome, such as a median split, teaches the model nothing."""
    found = (provenance.trace.get(Learn, i) for i in (*fit.features.learned, *fit.outcome.learned))
    return [
        step
        for step in dict.fromkeys(found)
        if step
        and step.kind != "unknown"
        and (step.id in fit.features.learned or step.kind == "oversample" or step.into.strands)
    ]


def unknown_steps(provenance: Provenance, scorings: Iterable[Scoring]) -> Iterator[Remark]:
    """A gap for each function that made a feature out of sight, from rows that were held out."""
    unknown = {step.id: step for step in provenance.trace.all(Learn) if step.kind == "unknown"}
    for scoring in (each for each in scorings if unknown and each.in_fit == 0):
        fit = scoring.fits[0]
        # A series is its own feature.
        given = fit.features if fit.features.strands else fit.outcome
        for step in filter(None, map(unknown.get, given.learned)):
            if len(leaked_rows(provenance, step, fit, scoring)):
                yield step.remark(
                    f"{step.step}() was given held-out rows, and its result feeds the model at "
                    f"{fit.place}. The trace cannot tell whether it learns from rows. Check that "
                    "by hand, or call it on the training rows and the held-out rows apart."
                )


def used_outcome(step: Learn, fit: Fit) -> bool:
    """Scaling a table or a series scales its outcome too, but no feature learns from that."""
    return step.across and saw_outcome(step, fit)


def saw_outcome(step: Learn, fit: Fit) -> bool:
    return bool(fit.outcome.columns) and fit.outcome.columns <= step.data.columns


def seen_rows(provenance: Provenance, step: Learn) -> Ids:
    return provenance.index.row_set(step.data)


def leaked_rows(provenance: Provenance, step: Learn, fit: Fit, scoring: Scoring) -> Ids:
    """The scored rows from which a step can have carried something into a fit."""
    index, scored = provenance.index, provenance.scored_rows(scoring)
    seen = seen_rows(provenance, step)
    givers, takers = index.main(step.data), index.main(step.into)
    sides = (side for side in (fit.features, fit.outcome) if step.id in side.learned)
    fitted = [index.units(strand.rows) for side in sides for strand in side.strands]
    if givers and takers:
        seen = index.units(givers.rows)[np.isin(index.units(takers.rows), distinct(*fitted))]
    elif givers and step.groups and not used_outcome(step, fit):
        rows, groups = index.units(givers.rows), step.groups.values
        inside = np.isin(rows, distinct(*fitted))
        # A step that learns from each group apart carries nothing out of a group.
        if inside.any() and len(rows) == len(groups) and np.isin(rows, seen).all():
            seen = rows[np.isin(groups, groups[inside])]
    made, labels = index.main(scoring.score.predictions), index.main(scoring.labels)
    # Features and outcomes may have sources of their own, as two files or two simulated arrays do.
    if made and labels and set(index.sources(seen)).isdisjoint(index.sources(scored)):
        seen = index.units(labels.rows)[np.isin(index.units(made.rows), seen)]
    return scored[np.isin(scored, seen)]


def oversampling(provenance: Provenance, scoring: Scoring) -> Iterator[Learn | Draw]:
    """What multiplied the rows before they were split."""
    for fit in scoring.members:
        yield from oversampling_for(provenance, scoring, fit)


def oversampling_for(provenance: Provenance, scoring: Scoring, fit: Fit) -> Iterator[Learn | Draw]:
    if scoring.in_fit == scoring.rows or fit.outcome.lost:
        return
    for step in (step for step in steps(provenance, fit) if step.kind == "oversample"):
        scored, seen = provenance.tested_rows(scoring, fit), seen_rows(provenance, step)
        # All the rows that a step saw, as they were before it, give a training score.
        some_of_them = not (disjoint(scored, seen) or within(seen, scored))
        if step.id in scoring.labels.learned or some_of_them:
            yield step
    for number in set(fit.outcome.draws) & set(scoring.labels.draws) if scoring.in_fit else ():
        draw = provenance.trace.get(Draw, number)
        # A bootstrap's own resample lies in the loop, and is no preparation of the data.
        if draw and not draw.passes and copies_rows(draw):
            yield draw


def copies_rows(draw: Draw) -> bool:
    picks = draw.resample
    return bool(picks and picks.replace and picks.population > _MOST_FOLDS)
