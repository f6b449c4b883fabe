"""The probes of one split: for copies, for shared subjects and for neighbours in time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import numpy as np
import pandas as pd

from replaudit.evidence.related_rows import copies, subjects, times
from replaudit.evidence.related_rows.folds import Folds
from replaudit.evidence.related_rows.neighbours import Neighbours
from replaudit.evidence.related_rows.related import Kind, RelatedRows, UndecidedError
from replaudit.provenance.events import Fit
from replaudit.provenance.rows import MOST_NAMED, Ids, Mask, distinct
from replaudit.provenance.samples import Floats, columns_of, numbers_of
from replaudit.provenance.source_table import SourceTable
from replaudit.study.inputs.settings import Settings

_FEWEST_COPIES = 5
_LEAST_COPIED = 0.05
_LEAST_AGREEMENT, _FULL_AGREEMENT = 0.7, 0.99
_LEAST_RELATED = 0.2
# The share of the time line that counts as a row's neighbourhood, on each side.
_NEIGHBOURHOOD = 0.05
_WIDEST_RANDOM_GAP = 4


class ColumnRoles:
    """What a table's columns are, whichever way its rows are split."""

    def __init__(self, table: SourceTable, settings: Settings) -> None:
        self.table, self.declared = table, settings.subjects
        self.subjects = subjects.candidates(table, settings.subjects)
        self.lines = times.lines(table.frame, settings.times)
        self.record_keys = cache(lambda names: copies.record_keys(table.frame[list(names)]))
        parts = table.parts.values()
        self.compared = tuple(
            name for name in table.shared if not all(copies.is_identifier(p[name]) for p in parts)
        )

    @cached_property
    def multiplied_keys(self) -> Floats | None:
        return copies.multiplied_keys(self.table.frame[list(self.compared)])


@dataclass(eq=False)
class Probes:
    """`rows` are the source rows of the fit, in its order."""

    roles: ColumnRoles
    folds: Folds
    fit: Fit
    rows: Ids
    values: Callable[[], pd.DataFrame]

    def findings(self) -> Iterator[RelatedRows]:
        """The most specific come first: copies are also one subject, and often of one date."""
        yield from self._copies(self.roles.record_keys(self.roles.compared))
        yield from self._subjects(named=True)
        yield from self._copies_for_the_model()
        yield from self._multiplied_records()
        yield from self._subjects(named=False)
        yield from self._times()

    def _found(self, kind: Kind, names: tuple[str, ...], keys: Floats, at: Mask) -> RelatedRows:
        table, scored = self.roles.table, self.folds.scored
        rows, taken = distinct(scored[at]), partial(table.taken, keys)
        return RelatedRows(kind, names, rows, distinct(scored), taken, sampled=table.coverage < 1)

    def _copies(self, keys: Floats | None, shown: tuple[str, ...] = ()) -> Iterator[RelatedRows]:
        if keys is not None:
            # A row can be on both sides with other outcomes, and is then no copy of itself.
            counts = self.folds.fitted_relatives(keys, own=False)
            enough = len(distinct(self.folds.scored[counts > 0])) >= _FEWEST_COPIES
            if enough and self.folds.share(counts) >= _LEAST_COPIED:
                yield self._found("copies", shown, keys, counts > 0)

    def _copies_for_the_model(self) -> Iterator[RelatedRows]:
        """Copies may differ in what the model never sees, such as the date of an extract. Equal
        features with other outcomes are no copies, but repeated measurements."""
        frame, names = self.roles.table.frame, self._features
        texts = [(name,) for name in names if copies.is_prose(frame[name])]
        if any(each.named and each.name in self.fit.features.columns for each in self._repeating):
            return
        for each in dict.fromkeys([names, *texts]):
            keys = self.roles.record_keys(each)
            if keys is not None and self._agreement(keys) >= _LEAST_AGREEMENT:
                yield from self._copies(keys, each)

    def _multiplied_records(self) -> Iterator[RelatedRows]:
        """People who share all their traits, as in a table of counts, differ in their outcomes."""
        names = list(self._features)
        if len(self.fit.features.columns) >= MOST_NAMED:
            names = [name for name in self.roles.compared if name not in self.fit.outcome.columns]
        if names and (keys := self.roles.multiplied_keys) is not None:
            features = copies.plain_keys(self.roles.table.frame[names])
            if self._agreement(features) >= _FULL_AGREEMENT:
                yield from self._copies(keys)

    @cached_property
    def _features(self) -> tuple[str, ...]:
        used = self.fit.features.columns - self.fit.outcome.columns
        return tuple(name for name in self.roles.compared if name in used)

    def _agreement(self, keys: Floats) -> float:
        """How far rows of one key have the very same outcome. Any good model gets close ones."""
        frame = self.roles.table.frame
        outcome = [name for name in self.fit.outcome.columns if name in frame]
        return Neighbours(frame[outcome].astype("category")).resemblance(keys) if outcome else 0

    def _subjects(self, named: bool) -> Iterator[RelatedRows]:
        found = []
        for candidate in (each for each in self._repeating if each.named == named):
            keys, counts = candidate.keys, self.folds.fitted_relatives(candidate.keys)
            if self.folds.share(counts) < _LEAST_RELATED or self._is_modelled(candidate):
                continue
            # Rows of one age, say, may be one subject's, whom the split did keep apart.
            if not named and (self._is_area(keys) or not self.folds.ignores(keys)):
                continue
            dependence = subjects.dependence(candidate, self._at_fit(keys), self._neighbours)
            if dependence and not self._is_forecast(keys):
                related = self._found("subject", (candidate.name,), keys, counts > 0)
                found.append(replace(related, dependence=dependence))
        # A subject's own column has more values than one of its traits.
        yield from sorted(found, key=lambda each: -len(np.unique(each.keys(self.rows))))

    @cached_property
    def _repeating(self) -> list[subjects.Candidate]:
        coverage, used = self.roles.table.coverage, self.folds.used
        return [each for each in self.roles.subjects if each.repeats(each.keys[used], coverage)]

    def _is_modelled(self, candidate: subjects.Candidate) -> bool:
        """A model with a term for each subject is meant for known subjects, and so for their
        traits and the groups that they belong to."""
        name, features = candidate.name, self.fit.features.columns
        if name in self.fit.outcome.columns or name in self.roles.declared:
            return name in self.fit.outcome.columns
        terms = (
            each.keys
            for each in self._repeating
            if each.name in features and (each.named or not each.ordered or self._is_factor(each))
        )
        return name in features or any(subjects.determines(k, candidate.keys) for k in terms)

    def _is_area(self, keys: Floats) -> bool:
        """A model of coordinates is meant to learn from what lies nearby, as in the same town."""
        columns, used = self.roles.table.frame, self.fit.features.columns
        return subjects.are_areas([columns[name] for name in used if name in columns], keys)

    def _is_factor(self, candidate: subjects.Candidate) -> bool:
        """Numbers may be taken as labels, as in `factor(x)`, or be spread over indicators."""
        return subjects.are_labels_in(columns_of(self._values)[1:], self._at_fit(candidate.keys))

    def _is_forecast(self, keys: Floats) -> bool:
        """A forecast for the same subjects at later times is sound."""
        counters = (
            numbers_of(column)
            for name, column in self.roles.table.frame.items()
            if name not in self.fit.outcome.columns and times.may_count_periods(column)
        )
        every = [*(line.keys for line in self.roles.lines if line.sure), *counters]
        return any(self.folds.scores_later(keys, each) for each in every)

    def _times(self) -> Iterator[RelatedRows]:
        """Scored rows count if fitted rows lie just before and after them, which blocks avoid."""
        used = self.folds.used
        for line in self.roles.lines:
            if not line.sure and line.name in self.fit.features.columns | self.fit.outcome.columns:
                continue
            known = np.unique(line.keys[used][np.isfinite(line.keys[used])])
            ranks = np.where(np.isnan(line.keys), np.nan, np.searchsorted(known, line.keys))
            reach = _NEIGHBOURHOOD * len(known)
            width = max(reach / 2, 2) if line.sure else _WIDEST_RANDOM_GAP
            between = self.folds.enclosed(ranks, width)
            if between.mean() < _LEAST_RELATED:
                continue
            if not (line.sure or times.drifts(self._values, self.rows)):
                continue
            found = self._neighbours.dependence(self._at_fit(ranks), reach)
            if found and (line.sure or subjects.is_abrupt(found)):
                yield replace(
                    self._found("time", (line.name,), line.keys, between), dependence=found
                )

    @cached_property
    def _values(self) -> pd.DataFrame:
        if (values := self.values()).empty:
            raise UndecidedError("the values that its model was fitted on could not be saved")
        return values

    @cached_property
    def _neighbours(self) -> Neighbours:
        barriers = self.folds.barriers([each.keys for each in self.roles.subjects])
        return Neighbours(self._values, [self._at_fit(keys) for keys in barriers])

    def _at_fit(self, keys: Floats) -> Floats:
        return self.roles.table.taken(keys, self.rows[: len(self._values)])
