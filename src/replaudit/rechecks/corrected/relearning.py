"""Learn the steps behind a fit again, from the training rows of a fold alone.

Which column of a table came from which step is found from values, so each link is verified.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

import numpy as np
import pandas as pd

from replaudit.provenance import learned_steps
from replaudit.provenance.events import Learn
from replaudit.provenance.rows import MOST_NAMED, Ids, Mask
from replaudit.rechecks.corrected import source_values, values
from replaudit.rechecks.corrected.handwritten_steps import StepInput
from replaudit.rechecks.corrected.replayed_score import Fold, FoldPlan, ReplayedScore
from replaudit.rechecks.corrected.source_values import units_of
from replaudit.rechecks.corrected.values import Values
from replaudit.rechecks.errors import RecheckError

Edit = Callable[[Ids], list[Values]]
"""Some columns as they should be, given the rows that may be learned from."""

_ROWS_COMPARED = 8


class Relearning:
    def __init__(self, replay: ReplayedScore, steps: Sequence[Learn], plan: FoldPlan) -> None:
        self._replay, self._case = replay, replay.case
        steps = sorted(steps, key=lambda step: step.id)
        self._replayed: set[object] = set()
        self._key = cache(replay.capsules.identity)
        data = replay.data
        # No step saw the rows that a sampler invented, and the plan has none of them.
        used = np.unique(np.concatenate([side for fold in plan.folds for side in fold]))
        self._at = values.positions_in(used, np.arange(len(data.units)))
        self._features = self._wired(data.features.iloc[used], data.origins[used], steps)
        for step in steps:
            if self._key(step) not in self._replayed:
                raise RecheckError(
                    f"The step {step.step} at {step.place} cannot be replayed on the training "
                    "rows alone."
                )

    def features(self, fold: Fold) -> pd.DataFrame:
        return self._features(self._replay.data.origins[fold.train]).iloc[self._at]

    def _wired(
        self, table: pd.DataFrame, rows: Ids, steps: Sequence[Learn]
    ) -> Callable[[Ids], pd.DataFrame]:
        """Later steps explain their columns first, as they may have passed on earlier ones'."""
        edits: list[tuple[list[int], Edit]] = []
        given = values.of_table(table)
        free = dict(enumerate(given))
        saved = {self._key(s): s for s in steps if self._replay.capsules.has(s)}
        order = list(map(self._key, steps))
        for key, step in reversed(saved.items()):
            if key not in self._replayed:
                earlier = [each for each in steps if self._key(each) in order[: order.index(key)]]
                edits += self._from_capsule(step, earlier, free, rows)
        by_hand = [step for step in steps if self._key(step) not in saved]
        for step in by_hand:
            if step.kind == "select":
                edits += self._from_filter(step, free, rows)
        if transforms := [step for step in by_hand if step.kind == "transform"]:
            edits += self._from_handwritten(transforms, free, rows)

        def edited(train: Ids) -> pd.DataFrame:
            columns = [[column] for column in given]
            for places, edit in edits:
                made = edit(train)
                # A selector may keep more columns than it did, or fewer.
                for k, place in enumerate(places, 1):
                    columns[place] = made[k - 1 : k if k < len(places) else None]
            return values.as_table(column for part in columns for column in part)

        return edited

    def _from_capsule(
        self, step: Learn, earlier: Sequence[Learn], free: dict[int, Values], rows: Ids
    ) -> Iterator[tuple[list[int], Edit]]:
        capsules, seen = self._replay.capsules, units_of(self._case, step.data)
        tables = capsules.described(step)
        given, output = tables["features"], tables["output"]
        at = values.positions_in(seen, rows)
        if (at < 0).any() or output.empty or {len(given), len(output)} != {len(seen)}:
            return
        links = _links(free, values.of_table(output.iloc[at]))
        if not links:
            return
        for place in links:
            del free[place]
        self._replayed.add(self._key(step))
        inputs = self._wired(given, seen, earlier)
        whole = len(set(links.values())) == len(output.columns) == len(links)

        def edit(train: Ids) -> list[Values]:
            made = capsules.relearn(step, inputs(train), np.isin(seen, train))
            if len(made) != len(seen) or not (whole or made.shape == output.shape):
                raise RecheckError(
                    f"The step {step.step} gives other columns on the training rows."
                )
            return values.of_table(made.iloc[at, slice(None) if whole else list(links.values())])

        yield (sorted(links, key=links.__getitem__) if whole else list(links)), edit

    def _input_of(self, steps: Sequence[Learn], rows: Ids) -> tuple[StepInput, Ids]:
        seen = learned_steps.seen_rows(self._case.provenance, steps[0])
        every = np.union1d(seen, rows)
        columns = source_values.columns_at(self._case, every)
        if all(len(step.data.columns) < MOST_NAMED for step in steps):
            named = frozenset[str]().union(*(step.data.columns for step in steps))
            columns = {name: column for name, column in columns.items() if name in named}
        return StepInput(columns, np.isin(every, seen), np.searchsorted(every, rows)), every

    def _from_handwritten(
        self, steps: Sequence[Learn], free: dict[int, Values], rows: Ids
    ) -> Iterator[tuple[list[int], Edit]]:
        made, every = self._input_of(steps, rows)
        plain = source_values.columns_at(self._case, rows)
        unchanged = _links(free, list(plain.values()), exact=True)
        explained = {list(plain)[k] for k in unchanged.values()}
        used: set[str] = set()
        before = len(free)
        for place in [place for place in free if place not in unchanged]:
            self._replay.capsules.check_time()
            # A column that a step made from others is more than a rescaling.
            if found := made.transform(free[place], not any(step.across for step in steps)):
                used |= found[1]
                del free[place]
                yield [place], _applied(found[0], made, every)
        left = self._replay.fit.features.columns - explained - used
        for step in steps:
            # A column that nothing explains may hold more of what the step learned.
            unexplained = len(free) > len(unchanged) and (left & step.data.columns or not used)
            if len(free) < before and not unexplained:
                self._replayed.add(self._key(step))

    def _from_filter(
        self, step: Learn, free: dict[int, Values], rows: Ids
    ) -> Iterator[tuple[list[int], Edit]]:
        made, every = self._input_of([step], rows)
        columns, fit = dict(made.columns), self._replay.fit
        outcome = [columns.pop(name) for name in fit.outcome.columns if name in columns]
        source = self._case.provenance.index.sources(every)
        if len(outcome) != 1 or any(
            len(s.columns) > len(self._case.samples.whole(s.id)) for s in source
        ):
            return
        made = StepInput(columns, made.seen, made.at)
        links = _links(free, [column[made.at] for column in columns.values()], exact=True)
        chosen = {list(columns)[k] for k in links.values()}
        if not chosen or chosen != set(made.top_columns(outcome[0], len(chosen), made.seen)):
            return
        for place in links:
            del free[place]
        self._replayed.add(self._key(step))

        def edit(train: Ids) -> list[Values]:
            names = made.top_columns(outcome[0], len(links), made.seen & np.isin(every, train))
            return [columns[name][made.at] for name in names]

        yield list(links), edit


def _applied(transform: Callable[[Mask], Values], made: StepInput, every: Ids) -> Edit:
    return lambda train: [transform(made.seen & np.isin(every, train))[made.at]]


def _links(table: dict[int, Values], output: list[Values], exact: bool = False) -> dict[int, int]:
    """For the places in a table that hold a column of `output`, which one it is.

    Unless `exact`, a gap in the output matches anything, as an imputer's result is not repeatable.
    """

    def matches(column: Values, other: Values, rows: slice) -> bool:
        known = slice(None) if exact else pd.notna(other[rows])
        return values.same(column[rows][known], other[rows][known])

    links: dict[int, int] = {}
    start = 0
    for place, column in table.items():
        # Columns mostly keep their order, so the search goes on from the last match.
        for k in np.roll(np.arange(len(output)), -start).tolist():
            if all(matches(column, output[k], slice(end)) for end in (_ROWS_COMPARED, None)):
                links[place], start = k, k + 1
                break
    return links
