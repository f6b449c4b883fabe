"""The scores that a blind rerun should test, and the source cells behind their labels."""

from collections.abc import Collection, Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from replaudit.evidence.related_rows.held_out import ends_in_themselves
from replaudit.evidence.traced_study import TracedStudy
from replaudit.grouping import grouped
from replaudit.provenance.events import Fit, Lineage, Predict, Source, Strand
from replaudit.provenance.rows import Cells, Ids, Mask, RowIndex, disjoint, distinct
from replaudit.provenance.scoring import Scoring
from replaudit.rechecks.errors import RecheckError
from replaudit.words.vocabulary import Says

# Recorders save the values of so many events at a place.
_SAVED_PASSES = 24


@dataclass(frozen=True, eq=False)
class Target:
    """The elements `at` of a score, which one `fit` predicted, and whose labels can be shuffled.

    Those labels hold the `columns` of the source's `rows`, by way of the strand numbered `strand`.
    A label that sums up several rows stands in `at` once for each.
    """

    scoring: Scoring
    fit: Fit | None
    source: Source
    columns: frozenset[str]
    strand: int
    at: Ids
    rows: Ids


def scores_to_test(study: TracedStudy, accused: Collection[Scoring]) -> list[list[Scoring]]:
    """The passes of each score that is held out, or accused of using its outcomes."""
    provenance = study.provenance
    own = (scoring for scoring in provenance.scorings if not scoring.score.search)
    scorings = (*own, *ends_in_themselves(provenance, study.searches))
    wanted = (each for each in scorings if each in accused or _is_held_out(study, each))

    def model(scoring: Scoring) -> Hashable:
        members = frozenset((fit.site, fit.model) for fit in scoring.members)
        return scoring.score.site, scoring.score.metric, members, bool(scoring.in_fit)

    # A rerun that is planned for a held-out score often serves an accused one too.
    return sorted(grouped(wanted, model).values(), key=lambda passes: bool(passes[0].in_fit))


def _is_held_out(study: TracedStudy, scoring: Scoring) -> bool:
    """Where the trace cannot follow the model, the study's own word or split must say so."""
    if scoring.mismatched or not scoring.labels.strands or scoring.is_untraced:
        return False
    if scoring.in_fit is not None and study.in_doubt.isdisjoint(scoring.fits):
        return scoring.in_fit == 0
    # Two columns of data, such as two coders' ratings, are no model's score.
    if not (scoring.predictions or scoring.score.predictions.lost) and _are_data(scoring):
        return False
    cue = study.presentation.cue(scoring)
    if cue and cue.says in (Says.HELD_OUT, Says.TRAINING):
        return cue.says == Says.HELD_OUT
    return study.splits.held_out_part(study.provenance.index.row_set(scoring.labels)) is not None


def _are_data(scoring: Scoring) -> bool:
    guesses = scoring.score.predictions
    return len(guesses.columns) == 1 and not guesses.learned


def targets(study: TracedStudy, passes: list[Scoring]) -> list[Target]:
    """Those of one fold. The second is taken, as only a later fold can inherit from another."""
    index = study.provenance.index
    if any(predict.kind == "out-of-bag" for predict in passes[0].predictions):
        raise RecheckError(
            "Out-of-bag and leave-one-out shortcuts come from a fit on all rows, so only the trace "
            "can judge them."
        )
    if passes[0].mismatched:
        raise RecheckError("Its labels are not the outcomes of the rows that were predicted.")
    labelled = (scoring for scoring in passes[:_SAVED_PASSES] if scoring.labels.strands)
    if not (parts := [part for scoring in labelled for part in _parts(study, scoring)]):
        raise RecheckError("The trace does not know the rows that its outcomes came from.")
    first_fit = parts[0][1]
    first_rows = _scored(index, *parts[0][::2])
    later = (
        fit
        for scoring, fit, at in parts
        if fit is not first_fit and not np.isin(_scored(index, scoring, at), first_rows).all()
    )
    chosen = next(later, first_fit)
    fold = [part for part in parts if part[1] is chosen]
    if chosen is None:
        # An untraced model may draw where no pin reaches, so that one fold upsets the next.
        fold = fold[:1]
    rows: list[Ids] = []
    for scoring, _, at in fold:
        # The first resample of the test rows speaks for the others.
        own = _scored(index, scoring, at)
        rows += [own] if all(disjoint(own, each) for each in rows) else []
    same_rows = (
        part
        for part in parts
        if any(np.array_equal(_scored(index, part[0], part[2]), each) for each in rows)
    )
    return [_target(study, *part) for part in same_rows]


Part = tuple[Scoring, Fit | None, Ids]
"""A score, one of its fits, and the elements that this fit predicted."""


def _parts(study: TracedStudy, scoring: Scoring) -> Iterator[Part]:
    provenance = study.provenance
    everything = np.arange(scoring.labels.strands[0].rows.size)
    if len(scoring.fits) < 2 or scoring.pooled:
        yield scoring, next(iter(scoring.fits), None), everything
        return
    strand = scoring.score.predictions.strands[0]
    owned = [
        part for part in provenance.index.owners_of(strand.rows) if isinstance(part[0], Predict)
    ]
    traced = (part for part in owned if getattr(part[0], "kind", None) != "untraced")
    by_fit = grouped(traced, lambda part: getattr(part[0], "fit", None))
    for number, parts in list(by_fit.items())[:_SAVED_PASSES]:
        yield scoring, provenance.trace.get(Fit, number), distinct(*(at for _, at, _ in parts))


def _scored(index: RowIndex, scoring: Scoring, at: Ids) -> Ids:
    return distinct(index.units(scoring.labels.strands[0].rows)[at])


def _label_cells(index: RowIndex, strand: Strand, fit: Fit | None) -> Iterator[Cells]:
    """An inferred column is believed if it is the model's one outcome, and none of its features."""
    named = frozenset(strand.columns)
    believed = fit and len(named) == 1 and named == fit.outcome.columns - fit.features.columns
    for cells in index.cells(strand):
        shipped = all(named <= set(source.columns) for source in index.sources(cells.rows[:1]))
        yield replace(cells, columns=named) if strand.inferred and believed and shipped else cells


def _target(study: TracedStudy, scoring: Scoring, fit: Fit | None, at: Ids) -> Target:
    """Of all the cells behind the labels, the largest block that the fit does not hold."""
    index = study.provenance.index
    blocks = [
        (number, cells, source)
        for number, strand in enumerate(() if scoring.labels.lost else scoring.labels.strands)
        for cells in _label_cells(index, strand, fit)
        for source in index.sources(cells.rows[:1])
        if cells.columns
    ]
    if not blocks:
        raise RecheckError("The trace does not know the columns that its outcomes came from.")
    held = [fit.features, *(() if scoring.in_fit else (fit.outcome,))] if fit else []
    features = (fit.features if fit else scoring.score.predictions).columns
    wanted = np.zeros(scoring.labels.strands[0].rows.size, bool)
    wanted[at] = True
    in_the_fit = cache(partial(rows_in, index, held))
    found, among_features = [], []
    for number, cells, source in blocks:
        # Of a rate, the count is shuffled and a size that is also a feature is not.
        columns = cells.columns - features or cells.columns
        taken = in_the_fit(columns)
        first, last = np.searchsorted(taken, [source.id, source.id + source.rows + 1])
        free = wanted[cells.positions] & ~np.isin(cells.rows, taken[first:last])
        is_feature = False
        if columns & features:
            # A few outcomes, such as those of first visits, may be features of the other rows.
            given = (each.features for each in scoring.predictions if each.kind == "new")
            unused = free & ~np.isin(cells.rows, rows_in(index, given, columns))
            is_feature = 2 * unused.sum() <= free.sum()
            free = free if is_feature else unused
        kept = cells.positions[free], cells.rows[free]
        found.append(Target(scoring, fit, source, columns, number, *kept))
        among_features += found[-1:] if is_feature else []
    apart = [each for each in found if each not in among_features and len(each.rows)]
    best = max(apart or found, key=lambda target: (len(target.rows), target.rows.max(initial=0)))
    if not len(best.rows):
        raise RecheckError("Its outcomes are also among the values that the model was fitted on.")
    if best.source.is_simulated and not fit:
        raise RecheckError(
            "The script made the outcomes itself, and may have used them before the shuffle."
        )
    return best


def rows_in(index: RowIndex, lineages: Iterable[Lineage], columns: frozenset[str]) -> Ids:
    """The source rows of which some lineages hold any of the columns."""
    return distinct(*(cells.rows for cells in _cells_of(index, lineages, columns)))


def looks_back(
    index: RowIndex, predict: Predict, columns: frozenset[str], rows: Ids, beside: Ids
) -> Mask:
    """The predictions whose features hold one of some cells, as a lagged outcome does.

    `beside` gives for each prediction a row that does not count.
    """
    holding = np.zeros(predict.rows, bool)
    for cells in _cells_of(index, [predict.features] if predict.kind == "new" else [], columns):
        held = np.isin(cells.rows, rows) & (cells.rows != beside[cells.positions])
        if predict.ahead is not None and len(rows):
            # A forecast's latest observation stands for all the earlier ones.
            held = (rows.min() <= cells.rows) & (cells.rows <= rows.max())
        holding[cells.positions[held]] = True
    return holding


def _cells_of(
    index: RowIndex, lineages: Iterable[Lineage], columns: frozenset[str]
) -> Iterator[Cells]:
    strands = (strand for lineage in lineages for strand in lineage.strands)
    return (cells for strand in strands for cells in index.cells(strand) if cells.columns & columns)
