"""The vectors of integers that events refer to. They are most of a large trace."""

import os
import weakref
from collections.abc import Callable
from functools import cache, lru_cache, partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from replaudit.study.inputs import tree

Integers = NDArray[np.int32]

_LONGEST_RUN = 2**28
_MOST_LOADED = 2**20
_READS_KEPT = 4


class Vector:
    """Integers, a run of them, or the means to read them. Each has one object, so it can key a
    cache."""

    __slots__ = ("_held", "_is_full", "size")

    def __init__(self, held: Integers | range | Callable[[], Integers], size: int = 0) -> None:
        self._held, self.size = held, size if callable(held) else len(held)
        self._is_full: bool | None = None

    @property
    def values(self) -> Integers:
        held = self._held
        if isinstance(held, range):
            return np.arange(held.start, held.stop, dtype=np.int32)
        return held() if callable(held) else held

    @property
    def is_full(self) -> bool:
        """Whether no element is 0."""
        if self._is_full is None:
            self._is_full = bool(self.values.all())
        return self._is_full

    def at(self, positions: NDArray[np.int64]) -> NDArray[np.integer]:
        held = self._held
        return positions + held.start if isinstance(held, range) else self.values[positions]


def vectors_in(store: Path) -> Callable[[int, int], Vector]:
    """Gives the vector for an offset and a length. Those of a large file stay on the disk."""
    count = store.stat().st_size // 4 if tree.is_plain(store) else 0
    read = _reader(store) if count > _MOST_LOADED else None
    loaded = np.fromfile(store, "<i4") if count and not read else np.empty(0, "<i4")

    @cache
    def vector(offset: int, length: int) -> Vector:
        if offset < 0 and 0 <= length <= _LONGEST_RUN and length - offset <= 2**31:
            return Vector(range(-offset, length - offset))
        if not 0 <= offset <= offset + length <= count:
            raise ValueError("a vector lies outside its file")
        if read:
            return Vector(partial(read, offset, length), length)
        return Vector(loaded[offset : offset + length])

    return vector


def _reader(store: Path) -> Callable[[int, int], Integers]:
    """The file is held open, as its folder may be moved or deleted before the analysis ends."""
    descriptor = os.open(store, os.O_RDONLY)

    @lru_cache(_READS_KEPT)
    def read(offset: int, length: int) -> Integers:
        return np.frombuffer(os.pread(descriptor, 4 * length, 4 * offset), "<i4")

    weakref.finalize(read, os.close, descriptor)
    return read
