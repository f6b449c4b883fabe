"""Why a step has other rows than the table that it was made from."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from replaudit.grouping import grouped
from replaudit.provenance.events import (
    Derive,
    Draw,
    Event,
    Fit,
    Group,
    Join,
    Lineage,
    Predict,
    Score,
    Source,
    Stack,
    Strand,
    Vector,
    Write,
)
from replaudit.provenance.provenance import Provenance
from replaudit.provenance.rows import MOST_NAMED, Ids, Mask, as_ids, distinct
from replaudit.provenance.samples import Samples
from replaudit.result.models import Changer, RowChange

# To name a column that fewer rows lack would tell something of those rows.
_FEWEST_LACKING = 10
_MOST_PREDICTIONS = 4


class _Origin(NamedTuple):
    """An earlier step, with the strand of it that has the later step's rows."""

    event: Event
    lineage: Lineage
    ids: Ids


class RowChanges:
    """Without `samples` of the sources, nothing is known of missing values."""

    def __init__(self, provenance: Provenance, samples: Samples | None = None) -> None:
        self._provenance, self._samples = provenance, samples
        self.of = cache(self._of)
        self._holes = cache(self._holes_of)
        trace = provenance.trace
        self._predictions = grouped(trace.all(Predict), lambda each: each.fit)
        self._tables = grouped(
            (table for table in trace.all(Derive) if table.data.strands),
            lambda table: table.data.strands[0].rows,
        )

    def _of(self, event: Event) -> RowChange | None:
        """None if it has just the rows of its origin, or if its rows are not known."""
        lineage = self._lineage(event)
        strand = self._provenance.index.main(lineage)
        if strand is None or not (origins := self._origins(strand)):
            return None
        ids, earlier = as_ids(strand.rows), np.concatenate([each.ids for each in origins])
        is_reshaped = isinstance(event, Group | Stack)
        if not (is_reshaped or origins[1:]) and np.array_equal(ids, earlier):
            return None
        known, kept = int(np.isin(ids, earlier).sum()), _shared(ids, earlier)
        owners = self._provenance.index.owners_of(strand.rows)
        untraced = sum(len(at) for owner, at, _ in owners if _is_untraced(owner))
        change = RowChange(
            origins=tuple(dict.fromkeys(self._provenance.graph.label(o.event) for o in origins)),
            before=len(earlier),
            after=getattr(event, "rows", 0) or len(ids),
            by="split"
            if self._is_half(event, ids, earlier)
            else self._kind(event, lineage, origins),
            parts=len(origins),
            dropped=len(earlier) - kept,
            weightless=min(getattr(event, "weightless", 0), len(earlier) - kept),
            repeated=known - kept,
            added=max(len(ids) - known - untraced, 0),
            untraced=untraced,
        )
        if is_reshaped:
            return change
        if change.after != len(ids) or (kept == len(ids) == len(earlier) and not origins[1:]):
            return None
        is_plain = change.dropped and not origins[1:] and not isinstance(event, Score)
        return self._with_missing(change, event, origins[0], ids) if is_plain else change

    def _lineage(self, event: Event) -> Lineage:
        match event:
            case Derive() | Write():
                return event.data
            case Fit():
                return event.outcome if event.outcome.strands else event.features
            case Predict() if event.kind == "new":
                return event.features
            case Predict() if fit := self._provenance.trace.get(Fit, event.fit):
                return Lineage() if event.rows == fit.rows else event.features
            case Score():
                return event.predictions
            case Group() | Stack():
                # These events name no table, but equal vectors are one object.
                same = [
                    each.id for each in self._tables.get(event.members, ()) if each.id < event.id
                ]
                return Lineage((Strand(event.members, via=tuple(same[-1:])),))
        return Lineage()

    def _origins(self, strand: Strand) -> list[_Origin]:
        """The smallest table that has all the rows, or else the several that were put together.

        A strand names only the last few steps that it passed, and then its rows' owners stand in.
        """
        ids, by_id = as_ids(strand.rows), self._provenance.trace.by_id
        ids = ids[ids > 0]
        passed = [each for via in strand.via if (each := self._origin(by_id.get(via), ids))]
        if whole := [each for each in passed if np.isin(ids, each.ids).all()]:
            return [min(whole, key=lambda each: len(each.ids))]
        if passed and np.isin(ids, np.concatenate([each.ids for each in passed])).all():
            return passed
        owners = (o for o, _, _ in self._provenance.index.owners_of(strand.rows))
        return [_owned(owner) for owner in owners if not _is_untraced(owner)]

    def _origin(self, event: Event | None, ids: Ids) -> _Origin | None:
        if isinstance(event, Source | Group | Stack | Predict) and not _is_untraced(event):
            return _owned(event)
        if not (isinstance(event, Derive | Write) and event.data.strands):
            return None
        theirs, *others = (as_ids(strand.rows) for strand in event.data.strands)
        if others:
            theirs = max([theirs, *others], key=lambda each: int(np.isin(ids, each).sum()))
        return _Origin(event, event.data, theirs)

    def _is_half(self, event: Event, ids: Ids, earlier: Ids) -> bool:
        """Whether a fit and its predictions share out the rows, as in a cross-validation."""
        others: Sequence[Event | None] = ()
        if isinstance(event, Fit):
            others = self._predictions.get(event.id, [])[:_MOST_PREDICTIONS]
        elif isinstance(event, Predict):
            others = [self._provenance.trace.get(Fit, event.fit)]
        strands = (self._provenance.index.main(self._lineage(other)) for other in others if other)
        return any(
            _shared(np.concatenate([ids, as_ids(strand.rows)]), earlier) == len(earlier)
            for strand in strands
            if strand and strand.rows.size + len(ids) == len(earlier)
        )

    def _kind(self, event: Event, lineage: Lineage, origins: Sequence[_Origin]) -> Changer:
        if isinstance(event, Group | Stack):
            return "aggregate" if isinstance(event, Group) else "stack"
        if isinstance(event, Derive) and event.part:
            return "split"
        new = set(lineage.draws).difference(*(each.lineage.draws for each in origins))
        draws = (self._provenance.trace.get(Draw, number) for number in new)
        if not isinstance(event, Score) and any(draw and draw.resample for draw in draws):
            return "draw"
        if isinstance(event, Fit | Score):
            return "call"
        widened = len(lineage.strands) > max(len(each.lineage.strands) for each in origins)
        return "join" if widened and isinstance(event, Derive) else "filter"

    def _with_missing(
        self, change: RowChange, event: Event, origin: _Origin, ids: Ids
    ) -> RowChange:
        """A column accounts for the dropped rows that lack it, if no kept row does.

        Any column of a table may be empty in a few of the rows that a filter drops, so there the
        columns must account for them all. A model drops rows for its own variables only.
        """
        is_fit = isinstance(event, Fit)
        if change.by == "split" or not (is_fit or change.by == "filter"):
            return change
        if is_fit and not origin.lineage.strands[1:] and len(_vectors(event)) > 1:
            origin = self._joined(origin, event)
        kept = np.isin(origin.ids, ids)
        used = frozenset[str]().union(*(each.columns for each in event.lineages))
        lacking = {
            name: mask
            for name, mask in self._lacking(origin, used if 0 < len(used) < MOST_NAMED else None)
            if mask.any() and not mask[kept].any()
        }
        covered, names = np.zeros(len(kept), bool), []
        for name in sorted(lacking, key=lambda each: -int(lacking[each].sum())):
            if (lacking[name] & ~covered).any():
                covered |= lacking[name]
                names.append(name)
        missing = min(int(covered.sum()), change.dropped - change.weightless)
        if not missing or not (is_fit or missing == change.dropped):
            return change
        named = tuple(name for name in names if lacking[name].sum() >= _FEWEST_LACKING)
        return replace(change, missing=missing, columns=named, unnamed=len(names) - len(named))

    def _joined(self, origin: _Origin, fit: Event) -> _Origin:
        """A join that keeps a table's rows as they are need not make a step of its own."""
        for join in reversed(self._provenance.trace.all(Join)):
            alike = (s.rows for s in join.data.strands if s.rows.size == len(origin.ids))
            if join.id < fit.id and any(np.array_equal(v.values, origin.ids) for v in alike):
                return origin._replace(lineage=join.data)
        return origin

    def _lacking(self, origin: _Origin, names: frozenset[str] | None) -> Iterator[tuple[str, Mask]]:
        """For the sources' columns, the table's rows that have no value. A join may leave some."""
        for strand in origin.lineage.strands:
            match self._provenance.index.owners_of(strand.rows):
                case [(Source() as source, at, rows)]:
                    unmatched, holes = as_ids(strand.rows) == 0, self._holes(source)
                    for name in source.columns if unmatched.any() else holes:
                        if names is None or name in names:
                            mask = unmatched.copy()
                            mask[at] = holes[name][rows] if name in holes else False
                            yield name, mask

    def _holes_of(self, source: Source) -> dict[str, Mask]:
        """The columns that have missing values, with the rows that do."""
        columns = self._samples.saved_whole(source.id) if self._samples else []
        # Only a name that the trace has is judged for privacy.
        masks = ((c.name, np.isnan(c.values)) for c in columns if c.name in source.columns)
        return {name: mask for name, mask in masks if len(mask) == source.rows and mask.any()}


def _owned(owner: Source | Group | Stack | Predict) -> _Origin:
    rows = Vector(range(owner.id + 1, owner.id + 1 + owner.rows))
    return _Origin(owner, Lineage((Strand(rows),)), as_ids(rows))


def _vectors(event: Event) -> set[Vector]:
    return {strand.rows for lineage in event.lineages for strand in lineage.strands}


def _is_untraced(event: Event) -> bool:
    return isinstance(event, Predict) and event.kind == "untraced"


def _shared(ids: Ids, others: Ids) -> int:
    """How many elements can be paired off with an equal one of the `others`."""
    if len(distinct(ids)) == len(ids):
        return int(np.isin(ids, others).sum())
    (own, counts), (theirs, their_counts) = (
        np.unique(each, return_counts=True) for each in (ids, others)
    )
    _, at, their_at = np.intersect1d(own, theirs, assume_unique=True, return_indices=True)
    return int(np.minimum(counts[at], their_counts[their_at]).sum())
