"""Pictures tied to their captions, in formats that are a run of paragraphs and tables."""

import base64
import binascii
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from urllib.parse import unquote, unquote_to_bytes

from replaudit.exhibits.document import Cell, Figure, Picture
from replaudit.exhibits.numbers import is_numeric, tidy
from replaudit.exhibits.paper.captions import Caption, caption
from replaudit.exhibits.paper.raw_document import Passage, RawTable, unnumbered

_LONGEST_PANEL_HEADING = 120
_REMOTE = re.compile(r"(?i)(?:https?:)?//")


@dataclass
class _Item:
    """A caption, the pictures of one figure, or both."""

    place: Passage
    head: Caption | None = None
    pictures: list[Picture] = field(default_factory=list)


def linked(address: str, title: str) -> list[Picture]:
    """A picture on the web is not fetched."""
    if not address.startswith("data:"):
        local = address and not _REMOTE.match(address)
        return [Picture(unquote(re.split("[?#]", address)[0]), title=title)] if local else []
    kind, _, data = address.partition(",")
    content = unquote_to_bytes(data)
    try:
        content = base64.b64decode(content) if kind.endswith("base64") else content
    except binascii.Error:
        return []
    return [Picture(content=content, title=title)]


def has_numbers(rows: Sequence[Sequence[Cell]]) -> bool:
    """A table of pictures that has none only lays out a figure's panels."""
    return any(is_numeric(tidy(cell.text)) for row in rows for cell in row)


def figures_among(blocks: Sequence[Passage | RawTable]) -> Iterator[Figure]:
    runs = list(_runs(blocks))
    pairs = [run for run in runs if len(run) > 1]
    below = sum(bool(run[0].pictures) - bool(run[-1].pictures) for run in pairs) >= 0
    for run in runs:
        for step in (-1, 1) if below else (1, -1):
            _pair(run, step)
    items = [item for run in runs for item in run]
    shown = {item.head.label for item in items if item.head and item.pictures}
    count = 0
    for item in items:
        count += bool(item.pictures)
        place, head = item.place, item.head or _own_caption(item.pictures)
        if head and (item.pictures or (head.title and head.label not in shown)):
            shown.add(head.label)
            yield Figure(head.label, head.title, place.file, place.line, None, (*item.pictures,))
        elif item.pictures:
            bare = unnumbered(tidy(item.pictures[0].title), place.file, place.line, item.pictures)
            yield bare if place.line else replace(bare, label=f"Picture {count} of {place.file}")


def _own_caption(pictures: Sequence[Picture]) -> Caption | None:
    return caption(pictures[0].title, "Figure") if pictures else None


def _runs(blocks: Sequence[Passage | RawTable]) -> Iterator[list[_Item]]:
    """Captions and pictures with no more than short lines between them."""
    run: list[_Item] = []
    for block in blocks:
        text = tidy(block.text) if isinstance(block, Passage) else ""
        head = caption(text, "Figure")
        if isinstance(block, Passage) and (head or block.pictures):
            last = run[-1] if run else None
            if last and not (head or last.head) and _are_panels(last.pictures, block.pictures):
                last.pictures += block.pictures
            else:
                run.append(_Item(block, head, list(block.pictures)))
        elif text and run and run[-1].head and not run[-1].head.title:
            run[-1].head = Caption(run[-1].head.label, text)
        elif isinstance(block, RawTable) or block.heading or len(text) > _LONGEST_PANEL_HEADING:
            yield run
            run = []
    yield run


def _are_panels(first: Sequence[Picture], second: Sequence[Picture]) -> bool:
    return _own_caption(first) == _own_caption(second)


def _pair(run: list[_Item], step: int) -> None:
    """Give each caption that has none the pictures on one side of it."""
    for at, item in enumerate(run):
        other = run[at + step] if 0 <= at + step < len(run) else None
        if item.head and not item.pictures and other and not other.head:
            item.pictures, other.pictures = other.pictures, []
