"""Lineages, and the algebra that carries them through row operations."""

from __future__ import annotations

from itertools import chain
from typing import Any, Callable, Iterable, Iterator, Mapping, NamedTuple, Sequence

from ..recording import places
from ..recording.data_kinds import np
from ..recording.writer import trace
from .wide_columns import WIDE, Blocks, Deferred, WideColumns

NO_ROW = 0
UNKNOWN_ROW = -1

POSITIONS = "positions"
"""The form of row numbers, which choose data and are not data themselves."""
BLANK = "blank"
"""The form of an array that was made to be filled."""


class Strand(NamedTuple):
    rows: Any
    """An int32 array. It is shared between columns and values, so it is never changed."""
    columns: tuple[str, ...] = ()
    via: tuple[int, ...] = ()
    inferred: bool = False
    predicted: bool = False
    compared: bool = False
    """These predictions have been set against data. It outlasts the lineage's `form`."""
    crossed: bool = False
    """Broadcasting has set each of these predictions against the labels of all the rows."""


class Lost(NamedTuple):
    what: str
    file: str
    line: int
    columns: tuple[str, ...] = ()
    predicted: bool = False
    reordered: bool = False
    maker: tuple[int, int] | None = None
    """The call of a study's function that gave these as weights: see own_functions.py."""


class Lineage(NamedTuple):
    """Where the elements of one column came from."""

    strands: tuple[Strand, ...] = ()
    draws: tuple[int, ...] = ()
    lost: Lost | None = None
    form: str = ""
    """The operations through which predictions have met data: see score_forms.py."""
    pair: tuple[Any, Any] | None = None
    """The predicted and the actual classes behind a comparison."""
    given: tuple[Strand, ...] = ()
    """The strands of the condition in `p[y == 1]`, which only a score takes up."""
    fit: int = 0
    """The fit whose coefficients these are."""
    learned: tuple[int, ...] = ()
    pending: tuple[Any, ...] = ()
    """What a summary has learned and not yet applied to data: see steps/learning.py."""
    parted_by: tuple[str, ...] = ()
    """The columns behind the mask that picked these rows, which a test of groups has used."""

    @property
    def predicted(self) -> bool:
        for strand in self.strands:
            if strand.predicted:
                return True
        return bool(self.lost and self.lost.predicted)

    @property
    def rooted(self) -> bool:
        """Whether the values come from traced data, followed or not."""
        return bool(self.strands or self.lost)

    @property
    def is_astray(self) -> bool:
        """Whether the values may be those of any rows, and are no summary."""
        is_moved = self.lost and self.lost.reordered
        return bool(is_moved and not (self.strands or self.pending or self.fit))


EMPTY = Lineage()


class AlikeColumns(WideColumns):
    """Several columns that differ only in their one strand's names, and so are moved as one."""

    def __init__(self, common: Lineage, names: Sequence[tuple[str, ...]]) -> None:
        self.common, self.names = common, names

    @classmethod
    def of(cls, columns: Sequence[Lineage]) -> Sequence[Lineage]:
        if type(columns) in (AlikeColumns, Deferred) or len(columns) < 2:
            return columns
        if len(columns[0].strands) != 1:
            return columns
        first = columns[0]
        rows, rest, marks = first.strands[0].rows, first[1:], first.strands[0][2:]
        for c in columns:
            if len(c.strands) != 1 or c.strands[0].rows is not rows or c.pair or c.given:
                return columns
            if c[1:] != rest or c.strands[0][2:] != marks:
                return columns
        return cls(first, [c.strands[0].columns for c in columns])

    def named(self, names: tuple[str, ...]) -> Lineage:
        strand = self.common.strands[0]
        return Lineage((Strand(strand.rows, names, *strand[2:]),), *self.common[1:])

    def _combined(self, combine: Any) -> Lineage:
        whole = self.named(_first_names(self.names))
        return whole._replace(form="", pending=()) if whole.form or whole.pending else whole

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[Lineage]:
        return map(self.named, self.names)

    def __getitem__(self, at: Any) -> Any:
        names: Any = self.names[at]
        return tuple(map(self.named, names)) if isinstance(at, slice) else self.named(names)

    def __reduce__(self) -> tuple[Any, ...]:
        return AlikeColumns, (self.common, self.names)


class Tag(NamedTuple):
    """The lineage of a whole value: one for each column, or one that holds for all of them."""

    size: int
    columns: Sequence[Lineage]
    across: bool = False
    """The first axis runs over columns: a transposed table or, with one axis, a single row."""
    selected: bool = False
    """The rows were selected or united, and have not been given a name since."""

    def column(self, position: int) -> Lineage:
        return self.columns[position if len(self.columns) > 1 else 0]

    def spread(self, width: int) -> list[Lineage]:
        return list(self.columns) if len(self.columns) == width else [self.whole] * width

    @property
    def whole(self) -> Lineage:
        columns = self.columns
        return columns[0] if len(columns) == 1 else combine(columns)

    @property
    def has_rows(self) -> bool:
        columns = self.columns
        if type(columns) is AlikeColumns or (columns and columns[0].strands):
            return True
        return len(columns) > 1 and any(column.strands for column in columns)

    def holding(self, columns: Iterable[Lineage]) -> Tag:
        kept: Any = columns
        if type(kept) not in _SHARING:
            kept = tuple(kept) or (EMPTY,)
            kept = Blocks.of(kept) if len(kept) > WIDE else kept
        return Tag(self.size, kept, self.across, self.selected)

    def widened(self, width: int) -> Tag:
        """The same, with a lineage for each column."""
        return self if len(self.columns) == width else self.holding([self.whole] * width)

    def replacing(self, changes: Mapping[int, Lineage]) -> Tag:
        """Change some columns, or add some after the last."""
        if len(self.columns) > WIDE and 4 * len(changes) < len(self.columns):
            return self.holding(Blocks.of(self.columns).replacing(changes))
        columns = {**dict(enumerate(self.columns)), **changes}
        return self.holding(map(columns.__getitem__, range(len(columns))))

    def mapped(self, change: Callable[[Lineage], Lineage]) -> Tag:
        """Change each column. That may happen later, so the change must depend on nothing else."""
        columns = self.columns
        return self.holding(
            Deferred(columns, change) if len(columns) > WIDE else map(change, columns)
        )

    def blended(self) -> Tag:
        return self.holding([self.whole])

    def take(self, positions: Any) -> Tag:
        """Select rows. A negative position makes an element that has no row."""
        if len(self.columns) > WIDE:
            positions = positions.copy()  # The study may shuffle them before they are used.
        missing = positions < 0
        gaps = missing if np.count_nonzero(missing) else None

        def pick(rows: Any) -> Any:
            picked = rows[positions] if len(rows) else np.zeros(len(positions), "int32")
            if gaps is not None:
                picked[gaps] = NO_ROW
            return picked

        return Tag(len(positions), self._moved(pick, positions), self.across, True)

    def scattered(self, size: int) -> Tag:
        """Select from values without rows. Lost ones are then in no table's order."""
        whole = self.whole
        return vector(size, whole._replace(lost=_reordered(whole.lost)))

    def row(self, position: int) -> Tag:
        return self.rows(slice(position, position + 1 or None), 1)

    def rows(self, part: slice, size: int) -> Tag:
        return Tag(size, self._moved(lambda rows: rows[part], part))

    def _moved(self, pick: Callable[[Any], Any], key: Any) -> Sequence[Lineage]:
        done: dict[int, tuple[Any, Any]] = {}
        moves = not isinstance(key, slice)

        def moved(rows: Any) -> Any:
            if id(rows) not in done:
                done[id(rows)] = rows, pick(rows)
            return done[id(rows)][1]

        def move(strands: tuple[Strand, ...]) -> tuple[Strand, ...]:
            return _occupied([Strand(moved(s.rows), *s[1:]) for s in strands])

        return self.each(
            lambda c: Lineage(
                move(c.strands),
                c.draws,
                _reordered(c.lost) if moves else c.lost,
                c.form,
                c.pair and (c.pair[0][key], c.pair[1][key]),
                c.given and move(c.given),
                *c[6:],
            )
        ).columns

    def drawn(self, draws: tuple[int, ...]) -> Tag:
        return self.each(lambda c: c._replace(draws=latest(c.draws + draws))) if draws else self

    def after_steps(self, learned: tuple[int, ...]) -> Tag:
        return self.each(lambda c: after_steps(c, learned)) if learned else self

    def marked(self, **fields: Any) -> Tag:
        """Set fields of every strand."""

        def mark(column: Lineage) -> Lineage:
            return column._replace(strands=tuple(s._replace(**fields) for s in column.strands))

        return self.mapped(mark) if "columns" in fields else self.each(mark)

    def at(self, positions: Sequence[int]) -> Tag:
        """Select columns."""
        columns = self.columns
        if type(columns) is AlikeColumns and len(positions) > 1:
            return self.holding(
                AlikeColumns(columns.common, [columns.names[at] for at in positions])
            )
        return self.holding([columns[at] for at in positions])

    def each(self, change: Callable[[Lineage], Lineage]) -> Tag:
        """The change must not depend on a column's names."""
        columns = AlikeColumns.of(self.columns)
        if type(columns) is AlikeColumns:
            return self.holding(AlikeColumns(change(columns.common), columns.names))
        return self.mapped(change)


_SHARING = frozenset((AlikeColumns, Blocks, Deferred))


def _first_names(groups: Iterable[tuple[str, ...]]) -> tuple[str, ...]:
    """The first 64 that differ."""
    names: dict[str, None] = {}
    for group in groups:
        for name in group:
            names[name] = None
        if len(names) >= 64:
            break
    return tuple(names)[:64]


def _reordered(lost: Lost | None) -> Lost | None:
    return lost and lost._replace(reordered=True)


def vector(size: int, lineage: Lineage) -> Tag:
    return Tag(size, (lineage,))


def new_ids(event: int, count: int) -> Any:
    return np.arange(event + 1, event + 1 + count, dtype="int32")


def latest(events: Iterable[int], count: int = 8) -> tuple[int, ...]:
    return tuple(sorted(set(events))[-count:])


def after_steps(lineage: Lineage, learned: tuple[int, ...]) -> Lineage:
    return lineage._replace(learned=latest(lineage.learned + learned, 16))


def pending_in(parts: Iterable[Lineage]) -> tuple[Any, ...]:
    """Those of values without rows. An aggregate's stay with its own column."""
    found = [step for part in parts if not part.strands for step in part.pending]
    return tuple(dict.fromkeys(found))[-16:] if found else ()


def draws_of(tags: Iterable[Tag | None]) -> tuple[int, ...]:
    return latest([draw for tag in tags if tag for c in _in_brief(tag) for draw in c.draws])


def _in_brief(tag: Tag) -> Sequence[Lineage]:
    """A tag's columns, or one that stands for them where they are many and all were followed."""
    if len(tag.columns) > WIDE and tag.has_rows and not (whole := tag.whole).lost:
        return (whole,)
    return tag.columns


def names_of(lineage: Lineage) -> tuple[str, ...]:
    names = [name for strand in lineage.strands for name in strand.columns]
    return tuple(dict.fromkeys([*names, *(lineage.lost.columns if lineage.lost else ())]))[:64]


def _occupied(strands: list[Strand]) -> tuple[Strand, ...]:
    if len(strands) > 1:
        return tuple([strand for strand in strands if strand.rows.any()] or strands[:1])
    return tuple(strands)


def same_rows(left: Any, right: Any) -> bool:
    if left is right:
        return True
    if len(left) != len(right):
        return False
    return not len(left) or bool(left[0] == right[0] and (left == right).all())


def united(strands: Sequence[Strand], rows: Any) -> Strand:
    _, columns, via, inferred, predicted, compared, crossed = zip(*strands)
    names = _first_names(columns)
    marks = any(inferred), predicted[0], any(compared), any(crossed)
    return Strand(rows, names, latest(chain(*via), 4), *marks)


def _foremost(losses: Sequence[Lost]) -> Lost:
    """Weights that meet other lost values may have been trained further."""
    lost = max(losses, key=lambda each: each.predicted)
    is_mixed = lost.maker and any(each.maker != lost.maker for each in losses)
    return lost._replace(maker=None) if is_mixed else lost


def with_strands(strands: Iterable[Strand], parts: Sequence[Lineage]) -> Lineage:
    _, draws, lost, _, _, _, fits, learned, _, parted_by = zip(*(parts or [EMPTY]))
    kept = tuple(strands)[:16]
    return Lineage(
        kept,
        latest(chain(*draws)),
        _foremost([*filter(None, lost)]) if any(lost) else None,
        fit=max(fits),
        learned=latest(chain(*learned), 16) if any(learned) else (),
        pending=() if kept else pending_in(parts),
        parted_by=parted_by[0],
    )


def combine(lineages: Sequence[Lineage]) -> Lineage:
    """The lineage of values that were computed, row by row, from all of these."""
    if len(lineages) == 1:
        return lineages[0]
    if type(lineages) in _SHARING:
        return lineages.whole(combine)  # type: ignore[attr-defined,no-any-return]
    alike: list[list[Strand]] = []
    for strand in (strand for lineage in lineages for strand in lineage.strands):
        for group in alike:
            if group[0].rows is strand.rows or same_rows(group[0].rows, strand.rows):
                group.append(strand)
                break
        else:
            if len(alike) < 16:
                alike.append([strand])
    strands = (group[0] if len(group) == 1 else united(group, group[0].rows) for group in alike)
    return with_strands(strands, lineages)


def lose(what: str, inputs: Iterable[Tag | None], reordered: bool = False) -> Lineage:
    columns = [column for tag in inputs if tag for column in _in_brief(tag)]
    draws = latest(draw for column in columns for draw in column.draws)
    learned = latest((event for column in columns for event in column.learned), 16)
    rowless = Lineage(draws=draws, learned=learned, pending=pending_in(columns))
    if columns and not any(column.rooted for column in columns):
        return rowless._replace(fit=max(column.fit for column in columns))
    earlier = [column.lost for column in columns if column.lost]
    followed = any(column.strands for column in columns)
    lost = Lost(
        *(earlier[0][:3] if earlier and not followed else (what, *places.here())),
        tuple(dict.fromkeys(name for column in columns[:64] for name in names_of(column)))[:64],
        any(column.predicted for column in columns),
        reordered or any(lost.reordered for lost in earlier),
        _foremost(earlier).maker if earlier and not followed else None,
    )
    return rowless._replace(lost=lost)


def lost_rows(size: int, what: str, *inputs: Tag | None) -> Tag:
    """The tag of values that may be any of the inputs' rows, in any order."""
    return vector(size, lose(what, inputs, reordered=True))


def encode(lineage: Lineage) -> dict[str, Any]:
    if places.stale_cause:
        lineage = Lineage(lost=Lost(places.FAILED, *places.stale_cause))
    lost = lineage.lost and _filled(
        **dict(zip(("what", "file", "line"), lineage.lost)), predicted=lineage.lost.predicted
    )
    strands = [
        _filled(
            rows=trace.vector(s.rows),
            columns=s.columns,
            via=s.via,
            inferred=s.inferred,
            predicted=s.predicted,
            crossed=s.crossed,
        )
        for s in lineage.strands
    ]
    return _filled(strands=strands, draws=lineage.draws, lost=lost, learned=lineage.learned)


def _filled(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}
