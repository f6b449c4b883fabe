"""The columns of a wide table, kept so that work on one of them costs no time in the others.

Both kinds never change, and remember what all their columns combine to.
"""

from __future__ import annotations

from itertools import chain, zip_longest
from typing import Any, Callable, Iterable, Iterator, Mapping, Sequence

WIDE = 32
"""More columns than this make a table wide."""
_LONGEST_CHAIN = 12

Combine = Callable[[Sequence[Any]], Any]


class WideColumns(Sequence[Any]):
    _whole: Any = None

    def whole(self, combine: Combine) -> Any:
        if self._whole is None:
            self._whole = self._combined(combine)
        return self._whole

    def _combined(self, combine: Combine) -> Any:
        raise NotImplementedError

    def _column(self, position: int) -> Any:
        raise NotImplementedError

    def __getitem__(self, at: Any) -> Any:
        found = range(len(self))[at]
        return tuple(map(self._column, found)) if isinstance(at, slice) else self._column(found)

    def __iter__(self) -> Iterator[Any]:
        return map(self._column, range(len(self)))

    def __reduce__(self) -> tuple[Any, ...]:
        return Blocks.of, (tuple(self),)


class Blocks(WideColumns):
    """Columns in blocks. A changed copy shares the other blocks, and what they combine to."""

    def __init__(self, blocks: list[tuple[Any, ...]], wholes: list[Any]) -> None:
        self._blocks, self._wholes = blocks, wholes
        self._count = WIDE * (len(blocks) - 1) + len(blocks[-1])

    @classmethod
    def of(cls, columns: Iterable[Any]) -> Blocks:
        if isinstance(columns, Blocks):
            return columns
        every = tuple(columns)
        blocks = [every[start : start + WIDE] for start in range(0, len(every), WIDE)]
        return cls(blocks, [None] * len(blocks))

    def replacing(self, changes: Mapping[int, Any]) -> Blocks:
        """Positions beyond the last add columns, and must leave none out."""
        blocks, wholes = self._blocks.copy(), self._wholes.copy()
        for position in sorted(changes):
            number, at = divmod(position, WIDE)
            block = blocks[number] if number < len(blocks) else ()
            blocks[number : number + 1] = [(*block[:at], changes[position], *block[at + 1 :])]
            wholes[number : number + 1] = [None]
        return Blocks(blocks, wholes)

    def changes_since(self, earlier: Blocks) -> Iterator[tuple[Any, Any]]:
        """Each column that was replaced, with the one before it. An added one has None."""
        for old, new in zip_longest(earlier._blocks, self._blocks, fillvalue=()):
            if old is not new:
                yield from (pair for pair in zip_longest(old, new) if pair[0] is not pair[1])

    def _combined(self, combine: Combine) -> Any:
        self._wholes = [w or combine(block) for w, block in zip(self._wholes, self._blocks)]
        return combine(self._wholes)

    def _column(self, position: int) -> Any:
        return self._blocks[position // WIDE][position % WIDE]

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Any]:
        return chain.from_iterable(self._blocks)


class Deferred(WideColumns):
    """Columns that all get one change, which is made to each only when it is asked for."""

    def __init__(self, columns: Sequence[Any], change: Callable[[Any], Any]) -> None:
        depth = columns._depth + 1 if isinstance(columns, Deferred) else 1
        # Each link of a chain keeps its row ids alive, and takes a frame of the stack.
        self._depth: int = depth if depth <= _LONGEST_CHAIN else 1
        self._columns = columns if depth <= _LONGEST_CHAIN else Blocks.of(columns)
        self._change, self._count = change, len(columns)
        self._changed: dict[int, Any] = {}

    def _combined(self, combine: Combine) -> Any:
        changed = self._change(combine(self._columns))
        # Strands that differed may now hold the same rows, and a single lineage is not merged.
        return combine([changed, changed])

    def _column(self, position: int) -> Any:
        if position not in self._changed:
            self._changed[position] = self._change(self._columns[position])
        return self._changed[position]

    def __len__(self) -> int:
        return self._count
