"""One score's predictions in a blind rerun, beside those of the first run."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from replaudit.grouping import grouped
from replaudit.provenance.events import Fit, Source
from replaudit.provenance.rows import Ids, Mask, distinct
from replaudit.provenance.samples import kind_of
from replaudit.provenance.scoring import Scoring
from replaudit.rechecks.blind.plans import Plan
from replaudit.rechecks.blind.runs import Run
from replaudit.rechecks.blind.targets import Target, looks_back, rows_in
from replaudit.rechecks.errors import RecheckError

# Adding the same outcomes in another order changes their last bits, and a fit magnifies that.
_TOLERANCE = 1e-5
_FEWEST_CONTINUOUS = 10
_PICKED_BY_LABEL = ("log loss", "rate", "count")


class Comparison(NamedTuple):
    """How many predictions were `compared`, and how many of them `changed`.

    `permuted` says that the labels were only reordered, so that their mean and the like stayed.
    `at_once` says that each model predicted all the rows in one call, so it cannot have learned
    from one on its way to the next. `same_features` says that it is known to have been given the
    very same features, and `answered_otherwise` that the change was already in its answers.
    """

    compared: int
    changed: int
    continuous: bool
    permuted: bool
    at_once: bool
    same_features: bool
    answered_otherwise: bool


def compare(first: Run, second: Run, plan: Plan, target: Target, shuffled: bool) -> Comparison:
    """Raises `RecheckError` if more than the outcomes differed, so that nothing is shown."""
    scoring = target.scoring
    if shuffled and not any(each.shuffled for each in second.provenance.trace.all(Source)):
        name = first.provenance.name(plan.source)
        raise RecheckError(f"The outcomes in {name} cannot be shuffled.")
    other, places = second.counterpart(first, target)
    _check_fitted_rows(first, second, target, other)
    settings = [[fit.settings for fit in each.fits] for each in (scoring, other)]
    if scoring.untraced or other.untraced:
        settings = [each[:1] for each in settings]
    if not shuffled and settings[0] != settings[1]:
        raise RecheckError("Its model's settings or seed change from run to run by themselves.")
    at = distinct(target.at[np.isin(target.rows, plan.rows)])
    if scoring.untraced:
        # Nothing shows whether the features of the others held a shuffled outcome.
        at = at[~first.provenance.scorer.untraced(scoring.score)[at]]
    own = _own(first, plan, target, at)
    if not own.any():
        raise RecheckError("Each of its predictions has one of the shuffled outcomes as a feature.")

    made = _both(first.made(scoring, at), second.made(other, places[at]))
    saved = _both(first.saved(scoring), second.saved(other))
    scored = saved and (saved[0].iloc[at, 1:], saved[1].iloc[places[at], 1:])
    if not (predictions := scored or made):
        raise RecheckError("Its predictions could not be saved.")
    moved = _differs(*predictions) & own
    changed = int(moved.sum())
    answered_otherwise = bool(made and _differs(*made).any())

    permuted = _only_reorders(plan, target)
    if saved and shuffled:
        was, now = saved[0].iloc[:, :1], saved[1].iloc[places, :1]
        if not (relabelled := _differs(was, now)).any():
            raise RecheckError("Shuffling its outcomes at their source did not change its labels.")
        if changed and not answered_otherwise:
            _check_later_steps(target, only_with_label=bool(relabelled[at][moved].all()))
        if changed and permuted and not _moved_as_planned(plan, target, was, now):
            raise RecheckError("Its outcomes were coded otherwise in the second run.")
    digests = [
        [predict.digest for predict, _, _ in run.predictions(each, elements)]
        for run, each, elements in ((first, scoring, at), (second, other, places[at]))
    ]
    return Comparison(
        compared=int(own.sum()),
        changed=changed,
        continuous=_is_continuous(predictions[0][own]),
        permuted=permuted,
        at_once=len(digests[0]) <= len(scoring.score.predictions.strands),
        same_features=bool(digests[0]) and digests[0] == digests[1] and all(digests[0]),
        answered_otherwise=answered_otherwise,
    )


def _both(
    was: pd.DataFrame | None, now: pd.DataFrame | None
) -> tuple[pd.DataFrame, pd.DataFrame] | None:
    return None if was is None or now is None else (was, now)


def _check_later_steps(target: Target, only_with_label: bool) -> None:
    """The model answered as before, so the change came on the way from there to the score."""
    score = target.scoring.score
    if only_with_label and score.by_hand and (score.unfamiliar or score.metric in _PICKED_BY_LABEL):
        raise RecheckError("What it scores may be picked by the label, as the true class's chance.")
    if len(distinct(target.at)) < target.scoring.all_rows and len(target.scoring.fits) > 1:
        raise RecheckError(
            "Its folds share a scale, and the other folds rightly learn from these rows."
        )


def _only_reorders(plan: Plan, target: Target) -> bool:
    """Each label comes from one row alone, and from no column that stays in place."""
    labels = target.scoring.labels
    # Where the features are not known, one of the outcome's columns may be among them.
    is_apart = len(plan.columns) == 1 or bool(target.fit and not target.fit.features.lost)
    one_to_one = len(labels.strands) == 1 and len(distinct(target.at)) == len(target.at)
    return plan.is_permutation and one_to_one and is_apart and plan.columns == labels.columns


def _moved_as_planned(plan: Plan, target: Target, was: pd.DataFrame, now: pd.DataFrame) -> bool:
    """Classes that are coded in the order of their appearance may swap their codes."""
    position = dict(zip(target.rows.tolist(), target.at.tolist(), strict=True))
    takers, givers = ([position[row] for row in ids.tolist()] for ids in (plan.rows, plan.donors))
    return not _differs(was.iloc[givers], now.iloc[takers]).any()


def _check_fitted_rows(first: Run, second: Run, target: Target, other: Scoring) -> None:
    if not (target.fit and other.fits):
        return
    rows = first.numbers(target.fit.outcome)
    # A choice among models may now fall on one that was fitted on other rows.
    same = [fit for fit in other.fits if fit.site == target.fit.site]
    if same and not any(np.array_equal(rows, second.numbers(fit.outcome)) for fit in same):
        raise RecheckError(
            "The model was fitted on other rows, or in another order, in the second run."
        )


def _own(first: Run, plan: Plan, target: Target, at: Ids) -> Mask:
    """The elements whose features hold no shuffled cell.

    A model is often handed whole rows, in which their own outcomes merely lie beside the features.
    """
    index, own = first.provenance.index, np.ones(len(at), bool)
    labelled = np.zeros(target.at.max() + 1, np.int64)
    if not (target.fit and target.fit.features.columns & plan.columns):
        labelled[target.at] = target.rows
    for predict, among, rows in first.predictions(target.scoring, at):
        beside = np.zeros(predict.rows, np.int64)
        beside[rows] = labelled[at[among]]
        own[among] &= ~looks_back(index, predict, plan.columns, plan.rows, beside)[rows]
    return own


def _differs(was: pd.DataFrame, now: pd.DataFrame) -> Mask:
    if was.shape != now.shape:
        return np.ones(len(was), bool)
    differs = np.zeros(len(was), bool)
    for (_, one), (_, other) in zip(was.items(), now.items(), strict=True):
        if "text" in (kind_of(one), kind_of(other)):
            differs |= np.asarray(one, object).astype(str) != np.asarray(other, object).astype(str)
        else:
            a, b = np.asarray(one, float), np.asarray(other, float)
            scale = np.nan_to_num(one.std()) or np.nan_to_num(np.abs(a)).max()
            differs |= ~np.isclose(a, b, rtol=1e-9, atol=_TOLERANCE * scale, equal_nan=True)
    return differs


def _is_continuous(predictions: pd.DataFrame) -> bool:
    """Classes and the leaves of a small tree may well survive a change in the fit."""
    column = predictions.iloc[:, -1]
    fractions = kind_of(column) == "number" and bool((column % 1 != 0).any())
    return fractions and column.nunique() >= _FEWEST_CONTINUOUS


def first_changed_fit(first: Run, second: Run, plan: Plan, target: Target) -> Fit | None:
    """The first fit before the score that was given shuffled outcomes, or came out otherwise."""
    sites = grouped(second.fits_shared_with(first), lambda fit: fit.site)
    again = {site: iter(fits) for site, fits in sites.items()}
    for fit in (
        each for each in first.fits_shared_with(second) if each.id < target.scoring.score.id
    ):
        other = next(again.get(fit.site, iter(())), None)
        outcomes = rows_in(first.provenance.index, [fit.outcome], plan.columns)
        if other is None or other.settings != fit.settings or np.isin(outcomes, plan.rows).any():
            return fit
        if _differs(first.first_predictions(fit), second.first_predictions(other)).any():
            return fit
    return None
