"""One score's predictions in a blind rerun, beside those of the first run."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from replaudit.grouping import grouped
from replaudit.provenance.events import Fit, Lineage, Predict, Source
from replaudit.provenance.provenance import Provenance
from replaudit.provenance.rows import Ids, Mask, as_ids, distinct
from replaudit.provenance.samples import Samples, kind_of
from replaudit.provenance.scoring import Scoring
from replaudit.rechecks.blind.plans import Plan
from replaudit.rechecks.blind.targets import Target, looks_back, rows_in
from replaudit.rechecks.errors import RecheckError

# Adding the same outcomes in another order changes their last bits, and a fit magnifies that.
_TOLERANCE = 1e-5
_FEWEST_CONTINUOUS = 10
_PICKED_BY_LABEL = ("log loss", "rate", "count")


@dataclass(frozen=True)
class Run:
    """What one run of the study recorded."""

    provenance: Provenance
    samples: Samples

    @cached_property
    def _passes(self) -> dict[Hashable, list[Scoring]]:
        every = {s.score.id: s for s in (*self.provenance.tentative, *self.provenance.scorings)}
        return grouped((every[number] for number in sorted(every)), _moment)

    def counterpart(self, first: "Run", target: Target) -> Scoring:
        """The same score on the same rows. Workers may deliver their passes in any order."""

        def on_its_rows(run: Run) -> list[Scoring]:
            same = run._passes.get(_moment(target.scoring), [])
            return [each for each in same if np.array_equal(run.ordered(each, target)[0], rows)]

        rows = first.ordered(target.scoring, target)[0]
        if _moment(target.scoring) not in self._passes:
            raise RecheckError("The second run did not reach this score.")
        turn = [each.score.id for each in on_its_rows(first)].index(target.scoring.score.id)
        if len(found := on_its_rows(self)) <= turn:
            raise RecheckError("Other rows were scored in the second run.")
        return found[turn]

    def ordered(self, scoring: Scoring, target: Target) -> tuple[Ids, Ids]:
        """The number of a source row behind each label, rising, and the labels' positions."""
        strands = scoring.labels.strands[target.strand : target.strand + 1]
        numbers = self.numbers(Lineage(strands))
        order = np.argsort(numbers, kind="stable")
        return numbers[order], order

    def numbers(self, lineage: Lineage) -> Ids:
        """Ids differ between runs, and the rows' numbers in their sources do not."""
        index, strand = self.provenance.index, self.provenance.index.main(lineage)
        numbers = np.zeros(strand.rows.size if strand else 0, np.int64)
        for cells in index.cells(strand) if strand else ():
            np.maximum.at(numbers, cells.positions, index.numbers(cells.rows))
        return numbers

    def saved(self, scoring: Scoring) -> pd.DataFrame | None:
        """The labels, and then the predictions as they reached the score."""
        table = self.samples.of(scoring.score.id)
        whole = len(table) == scoring.labels.strands[0].rows.size and table.index.name != "row"
        return table if whole and table.shape[1] > 1 else None

    def made(self, scoring: Scoring, at: Ids) -> pd.DataFrame | None:
        """The predictions behind some elements, as the models gave them."""
        sides = []
        for strand in scoring.score.predictions.strands:
            parts = []
            for owner, among, rows in self.provenance.index.owners(as_ids(strand.rows)[at]):
                table = self.samples.of(owner.id)
                if not isinstance(owner, Predict) or len(table) != owner.rows:
                    return None
                parts.append(table.iloc[rows].set_axis(among))
            sides += [pd.concat(parts).reindex(range(len(at)))] if parts else []
        return pd.concat(sides, axis=1) if sides else None

    def first_predictions(self, fit: Fit) -> pd.DataFrame:
        return self.samples.of(self._first_predict.get(fit.id, 0))

    @cached_property
    def _first_predict(self) -> dict[int | None, int]:
        return {each.fit: each.id for each in reversed(self.provenance.trace.all(Predict))}

    def predictions(self, scoring: Scoring, at: Ids) -> Iterator[tuple[Predict, Ids, Ids]]:
        for strand in scoring.score.predictions.strands:
            for owner, among, rows in self.provenance.index.owners(as_ids(strand.rows)[at]):
                if isinstance(owner, Predict):
                    yield owner, among, rows


def _moment(scoring: Scoring) -> Hashable:
    return scoring.score.site, scoring.score.metric


class Comparison(NamedTuple):
    """How many predictions were `compared`, and how many of them `changed`.

    `permuted` says that the labels were only reordered, so that their mean and the like stayed.
    `at_once` says that each model predicted all the rows in one call, so it cannot have learned
    from one on its way to the next. `model_changed` says that it answered otherwise to the very
    same features.
    """

    compared: int
    changed: int
    continuous: bool
    permuted: bool
    at_once: bool
    model_changed: bool


def compare(first: Run, second: Run, plan: Plan, target: Target, shuffled: bool) -> Comparison:
    """Raises `RecheckError` if more than the outcomes differed, so that nothing is shown."""
    scoring = target.scoring
    if shuffled and not any(each.shuffled for each in second.provenance.trace.all(Source)):
        raise RecheckError(
            f"The outcomes in {first.provenance.name(plan.source)} cannot be shuffled."
        )
    other = second.counterpart(first, target)
    _check_fitted_rows(first, second, target, other)
    at = distinct(target.at[np.isin(target.rows, plan.rows)])
    places = np.empty(scoring.labels.strands[target.strand].rows.size, np.int64)
    places[first.ordered(scoring, target)[1]] = second.ordered(other, target)[1]

    was, now = first.saved(scoring), second.saved(other)
    permuted = plan.is_permutation and len(scoring.labels.strands) == 1
    permuted &= plan.columns == scoring.labels.columns and len(distinct(target.at)) == len(
        target.at
    )
    recoded = False
    made = first.made(scoring, at), second.made(other, places[at])
    if was is not None and now is not None:
        was, now = was.iloc[at], now.iloc[places[at]]
        if shuffled:
            reordered = _are_reordered(was.iloc[:, 0], now.iloc[:, 0])
            recoded, permuted = permuted and not reordered, reordered
        was, now = was.iloc[:, 1:], now.iloc[:, 1:]
    if was is None or now is None or _may_be_picked_by_label(scoring):
        was, now = made
    if was is None or now is None:
        raise RecheckError("Its predictions could not be saved.")

    own = _own(first, plan, target, at)
    if not own.any():
        raise RecheckError("Each of its predictions has one of the shuffled outcomes as a feature.")
    changed = int(_differs(was, now)[own].sum())
    if changed and recoded:
        raise RecheckError("Its outcomes were coded otherwise in the second run.")
    digests = [
        [predict.digest for predict, _, _ in run.predictions(each, elements)]
        for run, each, elements in ((first, scoring, at), (second, other, places[at]))
    ]
    same_features = digests[0] == digests[1] and all(digests[0])
    answers = [table for table in made if table is not None]
    return Comparison(
        compared=int(own.sum()),
        changed=changed,
        continuous=_is_continuous(was[own]),
        permuted=permuted,
        at_once=len(digests[0]) <= len(scoring.score.predictions.strands),
        model_changed=same_features and len(answers) == 2 and bool(_differs(*answers).any()),
    )


def _may_be_picked_by_label(scoring: Scoring) -> bool:
    """What reaches such a score may be the chance of the true class, which follows the label."""
    score = scoring.score
    return score.by_hand and (score.unfamiliar or score.metric in _PICKED_BY_LABEL)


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


def _are_reordered(was: pd.Series, now: pd.Series) -> bool:
    """Whether the labels are the same ones in another order."""
    if not _differs(was.to_frame(), now.to_frame()).any():
        raise RecheckError("Shuffling its outcomes at their source did not change its labels.")
    before, after = (np.sort(_plain(labels).to_numpy()) for labels in (was, now))
    return not _differs(pd.DataFrame(before), pd.DataFrame(after)).any()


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


def _plain(column: pd.Series) -> pd.Series:
    return column.astype(str) if kind_of(column) == "text" else column.astype(float)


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
    again = {
        site: iter(fits) for site, fits in grouped(second.provenance.fits, lambda f: f.site).items()
    }
    for fit in (each for each in first.provenance.fits if each.id < target.scoring.score.id):
        other = next(again.get(fit.site, iter(())), None)
        outcomes = rows_in(first.provenance.index, [fit.outcome], plan.columns)
        if other is None or other.settings != fit.settings or np.isin(outcomes, plan.rows).any():
            return fit
        if _differs(first.first_predictions(fit), second.first_predictions(other)).any():
            return fit
    return None
