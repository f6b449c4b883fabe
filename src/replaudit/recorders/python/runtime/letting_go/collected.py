"""The summary of what a comprehension makes, which is out of reach until it is complete."""

from __future__ import annotations

from array import array
from typing import Any, Mapping

from ...lineage import tags
from ...lineage.algebra import EMPTY, Tag, vector
from ...lineage.elements import YieldedValues
from ...recording.data_kinds import kind, np
from .evidence import Evidence
from .marks import TracingNeededError
from .reach import Change
from .summaries import GrownList, Stretch


class Collected(GrownList):
    """While it is watched, its elements also go into a list of its own."""

    def __init__(self, yielded: YieldedValues, evidence: Evidence, is_list: bool, is_even: bool):
        """`is_even` says that each pass makes one element."""
        change = Change("grow", None, evidence.reach.result, frozenset(), is_even)
        super().__init__([], [change], evidence)
        self._yielded, self._is_list, self._is_even = yielded, is_list, is_even
        self.kept: Any = None
        """For each untraced element, how many passes of its stretch were still to come."""
        self.end = 0
        self._objects: list[tuple[int, int | None, Any]] = []

    def add(self, value: Any, cell: Tag | None) -> None:
        self.items.append(value)
        tags.append(self.items, len(self.items) - 1, cell)

    def check(self) -> None:
        super().check()
        if self.shape.has_rows and not self._is_list:
            raise TracingNeededError("rows that are handed on one by one")

    def begin(self, scope: Mapping[str, Any]) -> None:
        is_tagged = self.has_rows or self._evidence.scores or self.cells.make(None, 0) != EMPTY
        self.kept = array("q") if is_tagged and not self._is_even else None

    def settle(self, stretch: Stretch) -> None:
        yielded, count = self._yielded, (stretch.end or 0) - stretch.first
        count = count if self.kept is None else len(self.kept)
        passes = None
        if self.has_rows and self.kept is None:
            passes = stretch.first + np.arange(count)
        elif self.has_rows:
            passes = self.end - 1 - np.array(self.kept, "int64")
        if self._has_objects and not self._has_scalars:
            is_counted = self._is_even or self.kept is not None
            self._objects.append((yielded.count, count if is_counted else None, passes))
        elif count:
            made = self.cells.make(passes, count)
            yielded.stretches[yielded.count] = vector(count, made)
        yielded.count += count

    def tag_objects(self, result: Any) -> None:
        values = list(result.values()) if type(result) is dict else result
        for start, count, passes in self._objects if type(values) is list else ():
            end = len(values) if count is None else start + count
            if values is result and end == len(values) > start and kind(values[-1]) != "scalar":
                self.items, self._size = result, start
                self.tag_added(passes)
            else:
                self.shape.put(
                    values[start:end], [None] * (end - start) if passes is None else passes
                )
