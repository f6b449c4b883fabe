"""The folds that a study should have used."""

from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.model_selection import TimeSeriesSplit

from replaudit.evidence.related_rows.related import RelatedRows, UndecidedError
from replaudit.provenance.events import Learn, Place
from replaudit.provenance.learned_steps import oversampling
from replaudit.provenance.rows import Ids
from replaudit.rechecks.corrected.replayed_score import Fold, FoldPlan, ReplayedScore
from replaudit.rechecks.corrected.score_methods import Classes
from replaudit.rechecks.errors import RecheckError

_FOLDS = 5
_FEWEST_ROWS = 20
# With fewer rows left, a worse score would say more about their number than about the fault.
_LEAST_KEPT = 0.4
_MOST_STRATA = 20


def corrected_folds(replay: ReplayedScore, relatives: RelatedRows | None) -> FoldPlan:
    """A split with any other fault that is known would give a wrong number in turn."""
    copying = list(oversampling(replay.case.provenance, replay.scoring))
    sampler = next((step for step in copying if isinstance(step, Learn)), None)
    if replay.scoring.in_fit and not (copying or relatives):
        plan, rows = _held_out(replay), _distinct(replay)
    elif copying:
        rows = _real(replay, sampler)
        plan = _cross_validation(replay, rows, replay.data.units, "")
    else:
        plan = FoldPlan(replay.plan.scores, "fitted again on the study's own split")
        rows = _distinct(replay)
    if relatives := relatives or _relatives(replay, plan):
        plan = _kept_apart(replay, rows, relatives)
    return _oversampled(replay, plan, rows, sampler, copying[0].place) if copying else plan


def _relatives(replay: ReplayedScore, plan: FoldPlan) -> RelatedRows | None:
    train, test = (replay.data.units[side] for side in plan.folds[0])
    try:
        return replay.case.related_search.of_split(replay.scoring.fits[0], (train, test))
    except UndecidedError as cause:
        raise RecheckError(f"A new split could not be checked for related rows: {cause}.") from None


def _held_out(replay: ReplayedScore) -> FoldPlan:
    """The study's own split if it has one, and else cross-validation."""
    units = replay.data.units
    apart = [[_apart(fold, units) for fold in folds] for folds in replay.plan.scores]
    pairs = list(zip(replay.plan.folds, FoldPlan(apart).folds, strict=True))
    if all(_kept(replay, old.train, new.train) >= _LEAST_KEPT for old, new in pairs):
        return FoldPlan(apart, "fitted again without the scored rows, and scored on them")
    train, test = replay.plan.folds[0]
    new = test[~np.isin(units[test], units[train])]
    if len(new) >= _FEWEST_ROWS and len(replay.plan.folds) == 1 and _kept(replay, test, new):
        return FoldPlan(
            [[Fold(train, new)]], f"scored on the {len(new):,} rows that it was not fitted on"
        )
    return _own_split(replay) or _cross_validation(replay, _distinct(replay), units, "")


def _kept(replay: ReplayedScore, before: Ids, after: Ids) -> float:
    """The share of rows that is left, in the class that loses most, if it is not a tiny one."""
    share, classes = len(after) / len(before), Classes(replay.data.outcome)
    for each in classes.all if len(classes.all) <= _MOST_STRATA else ():
        if (count := np.sum(classes.of_rows[before] == each)) >= _FEWEST_ROWS:
            share = min(share, np.sum(classes.of_rows[after] == each) / count)
    return share


def _apart(fold: Fold, keys: Ids) -> Fold:
    return Fold(fold.train[~np.isin(keys[fold.train], keys[fold.test])], fold.test)


def _own_split(replay: ReplayedScore) -> FoldPlan | None:
    fitted = replay.data.units[replay.plan.folds[0].train]
    for split in replay.case.splits.all:
        rows = split.held_out.rows
        if np.isin(fitted, split.training.rows).mean() < _LEAST_KEPT or len(rows) < _FEWEST_ROWS:
            continue
        if not np.isin(fitted, np.union1d(split.training.rows, rows)).all():
            continue
        if (data := replay.data.extended(replay.case, replay.fit, rows)) is not None:
            replay.data = data
            test = data.at(np.intersect1d(rows, data.units))
            place = split.held_out.table.place
            method = f"fitted without the part held out at {place}, and scored on it"
            return FoldPlan([[_apart(Fold(replay.plan.folds[0].train, test), data.units)]], method)
    return None


def _distinct(replay: ReplayedScore) -> Ids:
    """The fitted rows, and those scored ones that are new."""
    data = replay.data
    fitted = np.isfinite(data.positions)
    return np.flatnonzero(fitted | ~np.isin(data.units, data.units[fitted]))


def _cross_validation(replay: ReplayedScore, rows: Ids, keys: Ids, kept: str) -> FoldPlan:
    """Rows of one key stay together, and rare classes are spread over the folds."""
    _, first, groups = np.unique(keys[rows], return_index=True, return_inverse=True)
    if len(first) < _FOLDS:
        raise RecheckError("The data have too few independent rows for a cross-validation.")
    classes = Classes(replay.data.outcome)
    order = np.random.default_rng(0).permutation(len(first))
    if len(classes.all) <= _MOST_STRATA:
        order = order[np.argsort(classes.of_rows[rows[first]][order], kind="stable")]
    sides = (np.argsort(order) % _FOLDS)[groups]
    folds = [Fold(rows[sides != side], rows[sides == side]) for side in range(_FOLDS)]
    method = f"scored by seeded {_FOLDS}-fold cross-validation of {len(rows):,} rows{kept}"
    return FoldPlan([folds], method, keys)


def _keys(replay: ReplayedScore, relatives: RelatedRows) -> Ids:
    """Numbers from 0 in the order of the keys. A row that has none gets a number of its own."""
    options = (relatives.keys(rows) for rows in (replay.data.units, replay.data.origins))
    keys = max(options, key=lambda keys: np.isfinite(keys).sum())
    if relatives.sampled or not np.isfinite(keys).any():
        raise RecheckError("Which rows are related is not known for all the rows of this model.")
    ranks = np.unique(keys, return_inverse=True)[1]
    own = np.unique(replay.data.units, return_inverse=True)[1]
    return np.where(np.isnan(keys), -1 - own, ranks)


def _kept_apart(replay: ReplayedScore, rows: Ids, relatives: RelatedRows) -> FoldPlan:
    keys = _keys(replay, relatives)
    if relatives.kind == "time":
        return _by_time(replay, rows, keys, relatives.columns[0])
    if relatives.kind == "subject":
        kept = f", with each {relatives.columns[0]} in one fold"
        return _cross_validation(replay, rows, keys, kept)
    once = rows[~pd.Index(keys[rows]).duplicated()]
    return _cross_validation(replay, once, keys, ", with each record taken once")


def _by_time(replay: ReplayedScore, rows: Ids, keys: Ids, column: str) -> FoldPlan:
    rows = rows[keys[rows] >= 0]
    times = np.unique(keys[rows])
    if (len(replay.plan.folds) > 1 or replay.scoring.in_fit) and len(times) > _FOLDS:
        cuts = [(times[early], times[late]) for early, late in TimeSeriesSplit(_FOLDS).split(times)]
        method = f"scored on {_FOLDS} stretches of {column}, each after a fit on all earlier rows"
    else:
        train, test = replay.plan.folds[0]
        start = np.quantile(keys[rows], len(train) / (len(train) + len(test)))
        cuts = [(times[times <= start], times[times > start])]
        method = f"fitted on the earlier rows by {column}, and scored on as many of the latest"
    folds = [Fold(*(rows[np.isin(keys[rows], side)] for side in cut)) for cut in cuts]
    # Errors at neighbouring times go together, so stretches of time are resampled.
    stretch = max(round(len(times) ** (1 / 3)), 1)
    return FoldPlan([[fold] for fold in folds], method, keys // stretch)


def _real(replay: ReplayedScore, sampler: Learn | None) -> Ids:
    """The rows as they were before the oversampling."""
    units = replay.data.units
    real = units > 0
    if sampler:
        real &= np.isin(units, replay.case.provenance.index.row_set(sampler.data))
    return np.flatnonzero(real & ~pd.Index(units).duplicated())


def _oversampled(
    replay: ReplayedScore, plan: FoldPlan, real: Ids, sampler: Learn | None, place: Place
) -> FoldPlan:
    """Only the training side of each fold is oversampled."""
    method = f"{plan.method}. Only real rows were split, and only training rows oversampled"
    if sampler and replay.capsules.has(sampler):
        return replace(plan, method=method, sampler=sampler)
    units = replay.data.units
    if not np.isin(units[units > 0], units[real]).all():
        raise RecheckError(f"The rows that were invented at {place} cannot be made again.")
    scores = [[Fold(_copied(replay, f.train), f.test) for f in folds] for folds in plan.scores]
    return replace(plan, scores=scores, method=method)


def _copied(replay: ReplayedScore, train: Ids) -> Ids:
    """Each class is topped up with copies, to the share that it had in the study's fit."""
    classes = Classes(replay.data.outcome)
    if len(classes.all) > _MOST_STRATA:
        raise RecheckError("The oversampling was not by class, and cannot be made again.")
    coded, rng = classes.of_rows, np.random.default_rng(0)
    fitted = coded[replay.plan.folds[0].train]
    members = [(train[coded[train] == each], np.sum(fitted == each)) for each in classes.all]
    members = [(rows, wanted) for rows, wanted in members if len(rows) and wanted]
    scale = max(len(rows) / wanted for rows, wanted in members)
    copies = (rng.choice(rows, round(wanted * scale) - len(rows)) for rows, wanted in members)
    return np.concatenate([train, *copies])
