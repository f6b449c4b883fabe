"""The folds that a study should have used."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.model_selection import TimeSeriesSplit

from replaudit.evidence.related_rows.relatives import Relatives, UndecidedError
from replaudit.provenance.events import Draw, Learn
from replaudit.provenance.learned_steps import oversampling
from replaudit.provenance.rows import Ids
from replaudit.rechecks.judging import Classes
from replaudit.rechecks.obstacle import Obstacle
from replaudit.rechecks.trial import Fold, Plan, Trial
from replaudit.rules.rule import Doubt

_FOLDS = 5
_FEWEST_ROWS = 20
# With fewer rows left, a worse score would say more about their number than about the fault.
_LEAST_KEPT = 0.4
_MOST_STRATA = 20


def mended(trial: Trial, doubt: Doubt) -> Plan:
    """A split with any other fault that is known would give a wrong number in turn."""
    copying = list(oversampling(trial.case.provenance, trial.scoring))
    if trial.scoring.in_fit and not (copying or doubt.relatives):
        plan, rows = _held_out(trial), _distinct(trial)
    elif copying:
        rows = _real(trial, copying)
        plan = _cross_validation(trial, rows, trial.pool.units, "")
    else:
        plan = Plan(trial.plan.scores, "fitted again on the study's own split")
        rows = _distinct(trial)
    if relatives := doubt.relatives or _relatives(trial, plan):
        plan = _KEPT_APART[relatives.kind](trial, rows, relatives)
    return _oversampled(trial, plan, rows, copying) if copying else plan


def _relatives(trial: Trial, plan: Plan) -> Relatives | None:
    train, test = (trial.pool.units[side] for side in plan.folds[0])
    try:
        return trial.case.kinship.of_split(trial.scoring.fits[0], (train, test))
    except UndecidedError as cause:
        raise Obstacle(f"A new split could not be checked for related rows: {cause}.") from None


def _held_out(trial: Trial) -> Plan:
    """The study's own split if it has one, and else cross-validation."""
    units = trial.pool.units
    apart = [[_apart(fold, units) for fold in folds] for folds in trial.plan.scores]
    pairs = list(zip(trial.plan.folds, Plan(apart).folds, strict=True))
    if all(_kept(trial, old.train, new.train) >= _LEAST_KEPT for old, new in pairs):
        return Plan(apart, "fitted again without the scored rows, and scored on them")
    train, test = trial.plan.folds[0]
    new = test[~np.isin(units[test], units[train])]
    if len(new) >= _FEWEST_ROWS and len(trial.plan.folds) == 1 and _kept(trial, test, new):
        return Plan(
            [[Fold(train, new)]], f"scored on the {len(new):,} rows that it was not fitted on"
        )
    return _own_split(trial) or _cross_validation(trial, _distinct(trial), units, "")


def _kept(trial: Trial, before: Ids, after: Ids) -> float:
    """The share of rows that is left, in the class that loses most, if it is not a tiny one."""
    share, classes = len(after) / len(before), Classes(trial.pool.outcome)
    coded = classes.coded(trial.pool.outcome)
    for each in classes.all if len(classes.all) <= _MOST_STRATA else ():
        if (count := np.sum(coded[before] == each)) >= _FEWEST_ROWS:
            share = min(share, np.sum(coded[after] == each) / count)
    return share


def _apart(fold: Fold, keys: Ids) -> Fold:
    return Fold(fold.train[~np.isin(keys[fold.train], keys[fold.test])], fold.test)


def _own_split(trial: Trial) -> Plan | None:
    fitted = trial.pool.units[trial.plan.folds[0].train]
    for split in trial.case.splits.all:
        rows = split.held_out.rows
        if np.isin(fitted, split.training.rows).mean() < _LEAST_KEPT or len(rows) < _FEWEST_ROWS:
            continue
        if not np.isin(fitted, np.union1d(split.training.rows, rows)).all():
            continue
        if (pool := trial.pool.extended(trial.case, trial.fit, rows)) is not None:
            trial.pool = pool
            test = pool.at(np.intersect1d(rows, pool.units))
            place = split.held_out.table.place
            method = f"fitted without the part held out at {place}, and scored on it"
            return Plan([[_apart(Fold(trial.plan.folds[0].train, test), pool.units)]], method)
    return None


def _distinct(trial: Trial) -> Ids:
    """The fitted rows, and those scored ones that are new."""
    pool = trial.pool
    fitted = np.isfinite(pool.positions)
    return np.flatnonzero(fitted | ~np.isin(pool.units, pool.units[fitted]))


def _cross_validation(trial: Trial, rows: Ids, keys: Ids, kept: str) -> Plan:
    """Rows of one key stay together, and rare classes are spread over the folds."""
    _, first, groups = np.unique(keys[rows], return_index=True, return_inverse=True)
    if len(first) < _FOLDS:
        raise Obstacle("The data have too few independent rows for a cross-validation.")
    classes = Classes(trial.pool.outcome)
    order = np.random.default_rng(0).permutation(len(first))
    if len(classes.all) <= _MOST_STRATA:
        order = order[
            np.argsort(classes.coded(trial.pool.outcome[rows[first]])[order], kind="stable")
        ]
    sides = (np.argsort(order) % _FOLDS)[groups]
    folds = [Fold(rows[sides != side], rows[sides == side]) for side in range(_FOLDS)]
    method = f"scored by seeded {_FOLDS}-fold cross-validation of {len(rows):,} rows{kept}"
    return Plan([folds], method, keys)


def _keys(trial: Trial, relatives: Relatives) -> Ids:
    """Numbers from 0 in the order of the keys. A row that has none gets a number of its own."""
    options = (relatives.keys(rows) for rows in (trial.pool.units, trial.pool.origins))
    keys = max(options, key=lambda keys: np.isfinite(keys).sum())
    if relatives.sampled or not np.isfinite(keys).any():
        raise Obstacle("Which rows are related is not known for all the rows of this model.")
    ranks = np.unique(keys, return_inverse=True)[1]
    own = np.unique(trial.pool.units, return_inverse=True)[1]
    return np.where(np.isnan(keys), -1 - own, ranks)


def _without_copies(trial: Trial, rows: Ids, relatives: Relatives) -> Plan:
    keys = _keys(trial, relatives)
    once = rows[np.sort(np.unique(keys[rows], return_index=True)[1])]
    return _cross_validation(trial, once, keys, ", with each record taken once")


def _by_subject(trial: Trial, rows: Ids, relatives: Relatives) -> Plan:
    kept = f", with each {relatives.columns[0]} in one fold"
    return _cross_validation(trial, rows, _keys(trial, relatives), kept)


def _by_time(trial: Trial, rows: Ids, relatives: Relatives) -> Plan:
    keys, column = _keys(trial, relatives), relatives.columns[0]
    rows = rows[keys[rows] >= 0]
    times = np.unique(keys[rows])
    if (len(trial.plan.folds) > 1 or trial.scoring.in_fit) and len(times) > _FOLDS:
        cuts = [(times[early], times[late]) for early, late in TimeSeriesSplit(_FOLDS).split(times)]
        method = f"scored on {_FOLDS} stretches of {column}, each after a fit on all earlier rows"
    else:
        train, test = trial.plan.folds[0]
        start = np.quantile(keys[rows], len(train) / (len(train) + len(test)))
        cuts = [(times[times <= start], times[times > start])]
        method = f"fitted on the earlier rows by {column}, and scored on as many of the latest"
    folds = [Fold(*(rows[np.isin(keys[rows], side)] for side in cut)) for cut in cuts]
    # Errors at neighbouring times go together, so stretches of time are resampled.
    stretch = max(round(len(times) ** (1 / 3)), 1)
    return Plan([[fold] for fold in folds], method, keys // stretch)


_KEPT_APART = {"copies": _without_copies, "subject": _by_subject, "time": _by_time}


def _real(trial: Trial, copying: Sequence[Learn | Draw]) -> Ids:
    """The rows as they were before the oversampling."""
    units = trial.pool.units
    real = units > 0
    if sampler := next((step for step in copying if isinstance(step, Learn)), None):
        real &= np.isin(units, trial.case.provenance.index.row_set(sampler.data))
    rows = np.flatnonzero(real)
    return rows[np.sort(np.unique(units[rows], return_index=True)[1])]


def _oversampled(trial: Trial, plan: Plan, real: Ids, copying: Sequence[Learn | Draw]) -> Plan:
    """Only the training side of each fold is oversampled."""
    method = f"{plan.method}. Only real rows were split, and only training rows oversampled"
    sampler = next((step for step in copying if isinstance(step, Learn)), None)
    if sampler and trial.capsules.has(sampler):
        return replace(plan, method=method, sampler=sampler)
    units = trial.pool.units
    if not np.isin(units[units > 0], units[real]).all():
        raise Obstacle(f"The rows that were invented at {copying[0].place} cannot be made again.")
    scores = [[Fold(_copied(trial, f.train), f.test) for f in folds] for folds in plan.scores]
    return replace(plan, scores=scores, method=method)


def _copied(trial: Trial, train: Ids) -> Ids:
    """Each class is topped up with copies, to the share that it had in the study's fit."""
    classes = Classes(trial.pool.outcome)
    if len(classes.all) > _MOST_STRATA:
        raise Obstacle("The oversampling was not by class, and cannot be made again.")
    coded, rng = classes.coded(trial.pool.outcome), np.random.default_rng(0)
    fitted = coded[trial.plan.folds[0].train]
    members = [(train[coded[train] == each], np.sum(fitted == each)) for each in classes.all]
    members = [(rows, wanted) for rows, wanted in members if len(rows) and wanted]
    scale = max(len(rows) / wanted for rows, wanted in members)
    copies = (rng.choice(rows, round(wanted * scale) - len(rows)) for rows, wanted in members)
    return np.concatenate([train, *copies])
