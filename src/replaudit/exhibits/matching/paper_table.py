"""A paper's table as a flat list of numbers, and the ways to lay it over an output."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from replaudit.exhibits.document import Cell, Number, Table
from replaudit.exhibits.matching import labels, rounding
from replaudit.exhibits.outputs.output import Output
from replaudit.exhibits.sheet import Floats, Index, Ints, Mask, Sheet, fold


@dataclass(frozen=True, eq=False)
class View:
    """A sheet flattened to records and fields: rows by columns, or `turned`, columns by rows."""

    sheet: Sheet
    turned: bool

    @cached_property
    def matrix(self) -> Floats:
        values = self.sheet.values.swapaxes(0, 1) if self.turned else self.sheet.values
        return values.reshape(len(values), -1)

    @property
    def parts(self) -> int:
        return int(self.sheet.values.shape[2])

    @property
    def records(self) -> Sequence[str]:
        return self.sheet.columns if self.turned else self.sheet.rows

    def field_label(self, field: int) -> str:
        return (self.sheet.rows if self.turned else self.sheet.columns)[field // self.parts]

    def flat(self, rows: Ints, columns: Ints, parts: Ints) -> tuple[Ints, Ints]:
        records, others = (columns, rows) if self.turned else (rows, columns)
        return records, others * self.parts + parts

    def index(self, record: int, field: int) -> Index:
        other, part = divmod(int(field), self.parts)
        return (other, int(record), part) if self.turned else (int(record), other, part)


@dataclass(frozen=True, eq=False)
class PaperTable:
    """Number `n` stands at `rows[n]`, `columns[n]`, `parts[n]` of the sheet.

    `low` and `high` bound each of its readings. `bits` is how much a hit on it shows. `scales`
    is the factor by which it is larger than its source.
    """

    table: Table
    sheet: Sheet
    numbers: Sequence[Number]
    rows: Ints
    columns: Ints
    parts: Ints
    low: Floats
    high: Floats
    bits: Floats
    scales: Floats

    @classmethod
    def of(cls, table: Table) -> "PaperTable":
        sheet = fold(table.grid)
        numbers = [table.grid.rows[y][x].numbers[k] for y, x, k in sheet.origins.values()]
        rows, columns, parts = np.array(list(sheet.origins), np.int64).reshape(-1, 3).T
        around = f"{table.caption} {table.notes}"
        contexts = (f"{around} {sheet.rows[r]} {sheet.columns[c]}" for r, c, _ in sheet.origins)
        bounds = np.array(list(map(rounding.readings, numbers, contexts)))
        low, high = bounds.reshape(-1, len(rounding.READINGS), 2).transpose(2, 0, 1)
        spread = np.fmax.reduce(sheet.values, initial=-np.inf) - np.fmin.reduce(
            sheet.values, initial=np.inf
        )
        bits = -np.log2(rounding.chances(numbers, 2 * spread[columns, parts]))
        return cls(table, sheet, numbers, rows, columns, parts, low, high, bits, np.ones(len(bits)))

    def rescaled(self, scales: Floats) -> "PaperTable":
        """A number with a factor of its own is not also read as a percentage or an exponent."""
        changed = (scales != self.scales)[:, None]
        other = changed & np.isin(np.arange(self.low.shape[1]), rounding.CONVERTING)
        low, high = (each * (self.scales / scales)[:, None] for each in (self.low, self.high))
        low, high = np.where(other, np.inf, low), np.where(other, -np.inf, high)
        return replace(self, low=low, high=high, scales=scales)

    def __len__(self) -> int:
        return len(self.numbers)

    def cell(self, number: int) -> Cell:
        index = int(self.rows[number]), int(self.columns[number]), int(self.parts[number])
        y, x, _ = self.sheet.origins[index]
        return self.table.grid.rows[y][x]

    def names(self, number: int) -> tuple[str, str]:
        """The labels of its row and its column."""
        return self.sheet.rows[self.rows[number]], self.sheet.columns[self.columns[number]]

    def labelled(self, test: Callable[[str], bool]) -> Mask:
        """The numbers whose row or column has a label that passes a test."""
        rows, columns = (
            np.array([*map(test, each)], bool) for each in (self.sheet.rows, self.sheet.columns)
        )
        return np.asarray(rows[self.rows] | columns[self.columns])

    @cached_property
    def values(self) -> Floats:
        return np.array([number.value for number in self.numbers])

    @cached_property
    def halves(self) -> Floats:
        return np.array([number.half for number in self.numbers])

    @cached_property
    def sizes(self) -> Mask:
        """A mean or an estimate may be labelled "Number of children" too."""
        whole = np.nan_to_num(self.sheet.values % 1).sum(axis=2) == 0
        return np.asarray(self.labelled(labels.is_size) & whole[self.rows, self.columns])

    @cached_property
    def tested(self) -> Mask:
        """The numbers of entries that have stars, or an error or an interval in brackets."""
        pairs = zip(self.numbers, self.parts.tolist(), strict=True)
        marked = [bool(n.stars or (part and n.bracketed and not n.percent)) for n, part in pairs]
        entries = self.rows * len(self.sheet.columns) + self.columns
        return np.isin(entries, entries[marked])

    @cached_property
    def shared(self) -> Mask:
        """Sample sizes, measures of fit and labels, in which different results agree."""
        return self.labelled(labels.is_measure_of_fit) | self.sizes | self.keys

    @property
    def keys(self) -> Mask:
        """Numbers that name the rows, as deciles or thresholds do: most rise in equal steps."""
        steps = np.diff(self.sheet.values[:, 0, 0]).round(9)
        unlabelled = not any(self.sheet.rows) and len(self.sheet.columns) > 1
        even = len(steps) > 1 and (steps > 0).all() and np.mean(steps == np.median(steps)) > 0.5
        return np.asarray((self.columns == 0) & bool(unlabelled and even))

    @cached_property
    def exact(self) -> Mask:
        """All but bounds, such as `<0.001`."""
        return np.array([not number.bound for number in self.numbers], bool)

    def reading(self, number: int, value: float) -> int:
        """The reading under which a value comes nearest to the printed number."""
        possible = np.flatnonzero(self.low[number] <= self.high[number]).tolist()
        printed = abs(self.numbers[number].value / self.scales[number])
        return int(min(possible, key=lambda k: abs(abs(rounding.as_printed(value, k)) - printed)))

    def as_printed(self, number: int, value: float) -> float:
        """An output's value, on the scale on which the paper prints the number."""
        return rounding.as_printed(value, self.reading(number, value)) * float(self.scales[number])

    def conversion(self, number: int, value: float) -> str | None:
        """How an output's value becomes the printed number, if it is not simply rounded."""
        if (scale := self.scales[number]) == 1:
            return rounding.READINGS[self.reading(number, value)]
        size = max(scale, 1 / scale)
        factor = f"{size:,.0f}" if size >= 100 else f"{size:.3g}"
        return f"printed times {factor}" if scale > 1 else f"printed in units of {factor}"

    @cached_property
    def views(self) -> tuple[View, ...]:
        """Turning the output is enough, unless entries have parts."""
        upright = View(self.sheet, turned=False)
        return (upright, View(self.sheet, turned=True)) if upright.parts > 1 else (upright,)

    def flat(self, view: View) -> tuple[Ints, Ints]:
        return view.flat(self.rows, self.columns, self.parts)

    @cached_property
    def fields(self) -> Ints:
        """Each number's column, with the parts of an entry told apart."""
        return self.flat(self.views[0])[1]

    def entry(self, cell: int) -> list[Number]:
        """A number with those that belong to it, as an estimate with its standard error."""
        same = (self.rows == self.rows[cell]) & (self.columns == self.columns[cell])
        return [self.numbers[each] for each in np.flatnonzero(same).tolist()]

    def holds(self, cells: Ints, values: Floats) -> Mask:
        """Whether the numbers `cells` can stand for `values`, one value or one row of them each."""
        shape = (len(cells), *(1,) * (values.ndim - 1), self.low.shape[1])
        low, high = self.low[cells].reshape(shape), self.high[cells].reshape(shape)
        return np.asarray(((low <= values[..., None]) & (values[..., None] <= high)).any(axis=-1))

    def stands_for(self, cell: int, value: float) -> bool:
        return bool(((self.low[cell] <= value) & (value <= self.high[cell])).any())


@dataclass(frozen=True)
class Counterpart:
    """`firm` says that numbers around it match, and not merely that it is near.

    `variant` is a model's number as it comes out by another convention, which `note` names.
    """

    output: Output
    index: Index
    firm: bool = True
    variant: float | None = None
    note: str | None = None

    @property
    def value(self) -> float:
        return float(self.output.sheet.values[self.index] if self.variant is None else self.variant)

    @property
    def label(self) -> str:
        return self.output.sheet.rows[self.index[0]]

    def holds(self, exhibit: PaperTable, cell: int) -> bool:
        return exhibit.stands_for(cell, self.value)


# Some numbers of a table, each with its counterpart.
Pairs = dict[int, Counterpart]
