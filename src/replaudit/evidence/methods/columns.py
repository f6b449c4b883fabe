"""The estimates of a table that one fit gave, with the numbers that stand beside them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from replaudit.exhibits.matching.paper_table import Counterpart, PaperTable
from replaudit.exhibits.matching.tables import Comparison
from replaudit.exhibits.outputs.output import STATISTICS, Output
from replaudit.exhibits.sheet import Floats, Ints
from replaudit.grouping import grouped

# For each estimate's cell, the other cells with their columns to its right and their parts.
_Beside = dict[int, list[tuple[tuple[int, int], int]]]


@dataclass(frozen=True)
class Version:
    """A model's output that has all of a column's estimates, in these `rows`."""

    output: Output
    rows: Ints


@dataclass(frozen=True)
class Field:
    """The `cells` that stand at one offset from the `estimates` at these positions of a column."""

    cells: Ints
    estimates: Ints


@dataclass(frozen=True)
class Column:
    """The `versions` of the fit that the estimates in `cells` were matched to come first."""

    exhibit: PaperTable
    cells: Ints
    fields: Sequence[Field]
    versions: Sequence[Version]

    @property
    def all_cells(self) -> list[int]:
        return [*self.cells.tolist(), *(int(cell) for each in self.fields for cell in each.cells)]

    def gives(self, version: Version, field: Field) -> int | None:
        """The column of a model that has all the numbers of a field."""
        values = version.output.sheet.values[version.rows[field.estimates], 1:, 0]
        # Papers often drop the sign of a t statistic.
        held = self.exhibit.holds(field.cells, values) | self.exhibit.holds(field.cells, -values)
        found = np.flatnonzero(held.all(axis=0))
        return int(found[0]) + 1 if len(found) else None


class ModelColumns:
    """A study may fit one model several times, as with `lm` for a test and `felm` for a table.

    So a column's versions are all the outputs with its estimates, whichever fit they are of.
    """

    def __init__(self, outputs: Sequence[Output]) -> None:
        self._models = [output for output in outputs if output.kind == "model"]

    @cached_property
    def _estimates(self) -> tuple[Ints, Floats]:
        """The estimates of all models end to end, after the number of each one's model."""
        each = [output.sheet.values[:, 0, 0] for output in self._models]
        return np.repeat(np.arange(len(each)), [*map(len, each)]), np.concatenate(each)

    def of(self, comparison: Comparison) -> list[Column]:
        exhibit = comparison.exhibit
        terms = dict(_matched_terms(comparison))
        beside = _beside(exhibit, terms)
        columns = []
        for cells in grouped(terms, lambda cell: terms[cell].output.origin.event).values():
            offsets = grouped(
                ((at, *each) for at, cell in enumerate(cells) for each in beside[cell]),
                lambda each: each[1],
            )
            fields = [
                Field(np.array([cell for *_, cell in own]), np.array([at for at, *_ in own]))
                for own in offsets.values()
            ]
            versions = self._versions(exhibit, np.array(cells), [terms[c] for c in cells])
            columns.append(Column(exhibit, np.array(cells), fields, versions))
        return columns

    def _versions(
        self, exhibit: PaperTable, cells: Ints, terms: Sequence[Counterpart]
    ) -> list[Version]:
        versions = []
        owners, estimates = self._estimates
        finest = cells[[exhibit.bits[cells].argmax()]]
        wanted = np.array([[term.value] for term in terms])
        for number in np.unique(owners[exhibit.holds(finest, estimates[None])[0]]).tolist():
            own = np.tile(self._models[number].sheet.values[:, 0, 0], (len(cells), 1))
            held = exhibit.holds(cells, own)
            if held.any(axis=1).all():
                rows = np.where(held, abs(own - wanted), np.inf).argmin(axis=1)
                versions.append(Version(self._models[number], rows))
        return sorted(versions, key=lambda each: each.output.origin != terms[0].output.origin)


def _matched_terms(comparison: Comparison) -> Iterator[tuple[int, Counterpart]]:
    """An estimate whose stars are wrong is still the model's."""
    for cell, judgement in enumerate(comparison.judgements):
        found = judgement.counterpart
        if (
            found
            and found.firm
            and (found.output.kind, found.index[1]) == ("model", 0)
            and found.label not in STATISTICS
            and found.holds(comparison.exhibit, cell)
        ):
            yield cell, found


def _beside(exhibit: PaperTable, terms: dict[int, Counterpart]) -> _Beside:
    """The rest of each estimate's entry, or else of its row up to the next estimate."""
    found: _Beside = defaultdict(list)
    last = None
    for cell in np.lexsort((exhibit.parts, exhibit.columns, exhibit.rows)).tolist():
        if cell in terms:
            last = cell
        elif last is not None and exhibit.rows[cell] == exhibit.rows[last]:
            across = int(exhibit.columns[cell] - exhibit.columns[last])
            own = found[last]
            is_stacked = bool(own) and own[0][0][0] == 0
            if not (across and is_stacked) and not exhibit.shared[cell]:
                own.append(((across, int(exhibit.parts[cell])), cell))
    return found
