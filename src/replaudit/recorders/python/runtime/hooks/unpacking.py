"""The hooks of displays that unpack a row, as in `(*row, p)` and `{**row, "p": p}`."""

from __future__ import annotations

from typing import Any

from ...lineage import elements, entries, tags
from ...lineage.algebra import Tag
from ...recording.data_kinds import is_data, kind
from ...recording.places import shielded
from .sites import Site


class UnpackedSite(Site):
    """Holds a traced value that a star unpacks, until its display is made."""

    whole: Any = None

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "whole": None}

    def unpacked(self, value: Any) -> Any:
        """A frame unpacks into the names of its columns, which are of no row."""
        self.whole = value if id(value) in tags.known and kind(value) != "frame" else None
        return value


class UnpackingSite(Site):
    def display(self, items: Any) -> Any:
        stars = [slot for slot in self.operands if type(slot) is UnpackedSite]
        if any(slot.tag for slot in self.operands) or any(s.whole is not None for s in stars):
            shielded(self._tag)(items)
        for star in stars:
            star.whole = None
        return items

    def _tag(self, items: Any) -> None:
        values = list(items.values()) if type(items) is dict else items
        if not any(map(is_data, values)):
            cells = self._by_key(items) if type(items) is dict else self._in_order(items)
            tags.put(items, elements.record(cells))

    def _by_key(self, items: dict[Any, Any]) -> list[Tag | None]:
        unpacked: dict[Any, Tag | None] = {}
        for slot in self.operands:
            row: Any = getattr(slot, "whole", None)
            if kind(row) == "dict":
                found = zip(row, entries.cells(row) or [tags.get(row)] * len(row))
                unpacked.update((key, cell) for key, cell in found if items[key] is row[key])
        own = {id(slot.value): slot.tag for slot in self.operands if slot.tag}
        return [unpacked.get(key) or own.get(id(value)) for key, value in items.items()]

    def _in_order(self, items: Any) -> list[Any]:
        """With one star, the other parts say how long its own was."""
        stars = [slot for slot in self.operands if type(slot) is UnpackedSite]
        cells: list[Any] = []
        for slot in self.operands:
            if type(slot) is not UnpackedSite:
                cells.append(slot.read(items[len(cells)]))
            elif is_data(slot.whole):
                stream: Any = elements.stream_of(slot.whole)
                cells += map(stream.next, items[len(cells) : len(cells) + len(slot.whole)])
            elif len(stars) == 1 and slot.whole is None:
                cells += [None] * (len(items) - len(self.operands) + 1)
            else:
                return []
        return cells
