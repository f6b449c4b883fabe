"""Distinct rows on the two sides of a split that are copies, one subject or neighbours in time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial

import numpy as np

from replaudit.evidence.related_rows import copies, fit_values, subjects, times
from replaudit.evidence.related_rows.folds import Folds, Split
from replaudit.evidence.related_rows.held_out import HeldOut
from replaudit.evidence.related_rows.neighbours import Neighbours
from replaudit.evidence.related_rows.records import Records, all_columns
from replaudit.evidence.related_rows.related import Dependence, Kind, RelatedRows, UndecidedError
from replaudit.provenance.events import Fit, Source, Strand
from replaudit.provenance.provenance import Provenance
from replaudit.provenance.rows import Ids, Mask, distinct
from replaudit.provenance.samples import Column, Floats, Sample, Samples
from replaudit.study.inputs.settings import Settings

_FEWEST_COPIES = 5
_LEAST_COPIED = 0.05
_LEAST_AGREEMENT = 0.7
_LEAST_RELATED = 0.2
# The share of the time line that counts as a row's neighbourhood, on each side.
_NEIGHBOURHOOD = 0.05
_WIDEST_RANDOM_GAP = 4


class _Source:
    """What some records' columns are, whichever way they are split."""

    def __init__(self, records: Records, settings: Settings) -> None:
        self.records = records
        self.subjects = subjects.candidates(records, settings.subjects)
        self.lines = times.lines(records, settings.times)
        self.record_keys = cache(self._record_keys)

    @cached_property
    def compared(self) -> tuple[str, ...]:
        """The columns that all parts have, but for identifiers."""
        found = (
            (name, [part.named.get(name) for part in self.records.parts])
            for name in self.records.columns
        )
        return tuple(
            name
            for name, parts in found
            if all(each and each.kind == self.records.columns[name].kind for each in parts)
            and not all(copies.is_identifier(each) for each in parts if each)
        )

    def _record_keys(self, names: tuple[str, ...]) -> Floats | None:
        return copies.record_keys([self.records.columns[name] for name in names])


class RelatedRowSearch:
    def __init__(self, provenance: Provenance, samples: Samples, settings: Settings) -> None:
        self._index, self._sources = provenance.index, provenance.trace.all(Source)
        self._records = lru_cache(8)(lambda sources: Records(sources, self._sample))
        self._source = lru_cache(8)(lambda sources: _Source(self._records(sources), settings))
        self._samples = samples
        self._declared = settings.subjects

    def _sample(self, source: Source) -> Sample:
        reads = {
            each.columns: each
            for each in reversed(self._sources if source.key else [source])
            if self._index.canonical(each) is source and each.rows == source.rows
        }
        return all_columns([self._samples.of(each.id) for each in reversed(reads.values())])

    def of_all(
        self, every: Sequence[HeldOut]
    ) -> dict[HeldOut, RelatedRows | UndecidedError | None]:
        """Several metrics of one model on the same rows are probed once."""
        probed: dict[object, RelatedRows | UndecidedError | None] = {}
        for held_out in (each for each in every if each.identity not in probed):
            try:
                probed[held_out.identity] = self._of_score(held_out)
            except UndecidedError as cause:
                probed[held_out.identity] = cause
        return {held_out: probed[held_out.identity] for held_out in every}

    def _of_score(self, held_out: HeldOut) -> RelatedRows | None:
        splits = held_out.outcome_splits()
        if len(repeated := held_out.repeated_rows()):
            scored = distinct(*(rows for _, rows in splits))
            return RelatedRows("copies", (), repeated, scored, lambda rows: rows.astype(float))
        found = (self._of_fit(fit, held_out, splits) for fit in held_out.variants())
        return next(filter(None, found), None)

    def _of_fit(self, fit: Fit, held_out: HeldOut, splits: Sequence[Split]) -> RelatedRows | None:
        outcome, features = self._index.main(fit.outcome), self._index.main(fit.features)
        found = self._relatives(fit, outcome, splits)
        if found or not (outcome and features):
            return found
        apart = set(self._index.sources_of(outcome)).isdisjoint(self._index.sources_of(features))
        return self._relatives(fit, features, held_out.feature_splits()) if apart else None

    def of_split(self, fit: Fit, split: Split) -> RelatedRows | None:
        """For other fitted and scored rows than the study's."""
        return self._relatives(fit, self._index.main(fit.outcome), [split])

    def _relatives(
        self, fit: Fit, strand: Strand | None, splits: Sequence[Split]
    ) -> RelatedRows | None:
        rows = distinct(*(side for split in splits for side in split))
        every = self._index.sources(rows)
        # Rows that a sampler invented beside real ones have none of their columns.
        source = self._source(tuple(filter(_is_data, every)) or tuple(every))
        if unsaved := [each for each in source.records.unsaved if _is_data(each)]:
            raise UndecidedError(f"the values of {unsaved[0].name} could not be saved")
        folds = Folds(source.records, splits)
        if strand is None or not len(folds.scored):
            return None
        rows = fit_values.representatives(self._index, strand)
        values = partial(fit_values.values_of, fit, self._index, self._samples, self._records)
        search = _Search(source, folds, fit, rows, values, self._declared)
        return next(search.relatives(), None)


def _is_data(source: Source) -> bool:
    """What a script makes up is probed only where it was saved."""
    return source.kind in ("file", "bundled")


@dataclass(eq=False)
class _Search:
    """`rows` are the source rows of the fit, in its order."""

    source: _Source
    folds: Folds
    fit: Fit
    rows: Ids
    values: Callable[[], Sequence[Column]]
    declared: Sequence[str]

    def relatives(self) -> Iterator[RelatedRows]:
        """The most specific come first: copies are also one subject, and often of one date."""
        yield from self._copies(self.source.compared, ())
        yield from self._subjects(named=True)
        yield from self._copies_for_the_model()
        yield from self._subjects(named=False)
        yield from self._times()

    def _found(
        self,
        kind: Kind,
        names: tuple[str, ...],
        keys: Floats,
        at: Mask,
        found: Dependence | None = None,
    ) -> RelatedRows:
        records, scored = self.source.records, self.folds.scored
        return RelatedRows(
            kind,
            names,
            distinct(scored[at]),
            distinct(scored),
            lambda rows: records.taken(keys, rows),
            records.coverage < 1,
            found,
        )

    def _copies(self, names: tuple[str, ...], shown: tuple[str, ...]) -> Iterator[RelatedRows]:
        if (keys := self.source.record_keys(names)) is not None:
            # A row can be on both sides with other outcomes, and is then no copy of itself.
            counts = self.folds.fitted_relatives(keys, own=False)
            enough = len(distinct(self.folds.scored[counts > 0])) >= _FEWEST_COPIES
            if enough and self.folds.share(counts) >= _LEAST_COPIED:
                yield self._found("copies", shown, keys, counts > 0)

    def _copies_for_the_model(self) -> Iterator[RelatedRows]:
        """Copies may differ in what the model never sees, such as the date of an extract. Equal
        features with other outcomes are no copies, but repeated measurements."""
        records, used = self.source.records, self.fit.features.columns - self.fit.outcome.columns
        outcome = [records.columns[n] for n in self.fit.outcome.columns if n in records.columns]
        names = tuple(name for name in self.source.compared if name in used)
        texts = [(name,) for name in names if copies.is_prose(records.columns[name])]
        for_known_subjects = any(each.named and each.name in used for each in self._repeating)
        for each in dict.fromkeys([names, *texts]) if outcome and not for_known_subjects else ():
            keys = self.source.record_keys(each)
            if keys is not None and Neighbours(outcome).resemblance(keys) >= _LEAST_AGREEMENT:
                yield from self._copies(each, each)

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
                found.append(
                    self._found("subject", (candidate.name,), keys, counts > 0, dependence)
                )
        # A subject's own column has more values than one of its traits.
        yield from sorted(found, key=lambda each: -len(np.unique(each.keys(self.rows))))

    @cached_property
    def _repeating(self) -> list[subjects.Candidate]:
        coverage, used = self.source.records.coverage, self.folds.used
        return [each for each in self.source.subjects if each.repeats(each.keys[used], coverage)]

    def _is_modelled(self, candidate: subjects.Candidate) -> bool:
        """A model with a term for each subject is meant for known subjects, and so for their
        traits and the groups that they belong to."""
        name, features = candidate.name, self.fit.features.columns
        if name in self.fit.outcome.columns or name in self.declared:
            return name in self.fit.outcome.columns
        terms = (
            each.keys
            for each in self._repeating
            if each.name in features and (each.named or not each.ordered or self._is_factor(each))
        )
        return name in features or any(subjects.determines(k, candidate.keys) for k in terms)

    def _is_area(self, keys: Floats) -> bool:
        """A model of coordinates is meant to learn from what lies nearby, as in the same town."""
        columns, used = self.source.records.columns, self.fit.features.columns
        return subjects.are_areas([columns[name] for name in used if name in columns], keys)

    def _is_factor(self, candidate: subjects.Candidate) -> bool:
        """Numbers may be taken as labels, as in `factor(x)`, or be spread over indicators."""
        return subjects.are_labels_in(self._values[1:], self._at_fit(candidate.keys))

    def _is_forecast(self, keys: Floats) -> bool:
        """A forecast for the same subjects at later times is sound."""
        counters = (
            column.values
            for name, column in self.source.records.columns.items()
            if name not in self.fit.outcome.columns and times.may_count_periods(column)
        )
        every = [*(line.keys for line in self.source.lines if line.sure), *counters]
        return any(self.folds.scores_later(keys, each) for each in every)

    def _times(self) -> Iterator[RelatedRows]:
        """Scored rows count if fitted rows lie just before and after them, which blocks avoid."""
        used = self.folds.used
        for line in self.source.lines:
            if not line.sure and line.name in self.fit.features.columns | self.fit.outcome.columns:
                continue
            known = np.unique(line.keys[used][np.isfinite(line.keys[used])])
            ranks = np.where(np.isnan(line.keys), np.nan, np.searchsorted(known, line.keys))
            reach = _NEIGHBOURHOOD * len(known)
            width = max(reach / 2, 2) if line.sure else _WIDEST_RANDOM_GAP
            between = self.folds.enclosed(ranks, width)
            if between.mean() < _LEAST_RELATED or not (line.sure or self._drifts()):
                continue
            found = self._neighbours.dependence(self._at_fit(ranks), reach)
            if found and (line.sure or subjects.is_abrupt(found)):
                yield self._found("time", (line.name,), line.keys, between, found)

    def _drifts(self) -> bool:
        outcome = self._neighbours.outcome
        order = np.argsort(self.rows[: len(outcome.values)], kind="stable")
        return times.drifts([outcome, *self._neighbours.features], order)

    @cached_property
    def _values(self) -> Sequence[Column]:
        if not (values := self.values()):
            raise UndecidedError("the values that its model was fitted on could not be saved")
        return values

    @cached_property
    def _neighbours(self) -> Neighbours:
        barriers = self.folds.barriers([each.keys for each in self.source.subjects])
        return Neighbours(self._values, [self._at_fit(keys) for keys in barriers])

    def _at_fit(self, keys: Floats) -> Floats:
        return self.source.records.taken(keys, self.rows[: len(self._values[0].values)])
