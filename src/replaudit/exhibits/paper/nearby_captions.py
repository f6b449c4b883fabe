"""Captions and notes tied to their tables, in formats that are a run of paragraphs and tables."""

from collections.abc import Sequence

from replaudit.exhibits.document import Cell
from replaudit.exhibits.layout import is_panel
from replaudit.exhibits.numbers import tidy
from replaudit.exhibits.paper.captions import caption, is_note
from replaudit.exhibits.paper.legend import legend
from replaudit.exhibits.paper.nearby_pictures import figures_among
from replaudit.exhibits.paper.raw_document import Passage, RawDocument, RawTable

Element = Passage | RawTable

_MOST_BETWEEN = 2
_LONGEST_TITLE = 300


def with_captions(blocks: Sequence[Element], troubles: Sequence[str] = ()) -> RawDocument:
    figures = list(figures_among(blocks))
    blocks = [each for each in blocks if isinstance(each, RawTable) or tidy(each.text)]
    tables = {at: each for at, each in enumerate(blocks) if isinstance(each, RawTable)}
    bare = [at for at, table in tables.items() if not table.label]
    above = {at: k for at in bare if (k := _caption_near(blocks, at, -1)) is not None}
    below = {at: k for at in bare if (k := _caption_near(blocks, at, 1)) is not None}
    used: set[int] = set()
    for side in sorted((above, below), key=len, reverse=True):
        for at, k in side.items():
            if not tables[at].label and k not in used:
                used |= _entitle(tables[at], blocks, k, at)
    for at, table in tables.items():
        _continue(table, blocks, at, used)
        _annotate(table, blocks, at, used)
    document = RawDocument(list(tables.values()), troubles=list(troubles), figures=figures)
    labels = {table.label for table in document.tables}
    for at, block in enumerate(blocks):
        if isinstance(block, RawTable) or at in used:
            continue
        found = caption(block.text)
        if not found:
            document.passages.append(block)
        elif found.label not in labels:
            place = RawTable([], block.file, found.label, line=block.line).place
            document.troubles.append(
                f"{place} has no table beside its caption; it may be a picture. Compare it by hand."
            )
    return document


def _caption_near(blocks: Sequence[Element], at: int, step: int) -> int | None:
    for k in range(at + step, at + step * (_MOST_BETWEEN + 2), step):
        block = blocks[k] if 0 <= k < len(blocks) else None
        if not isinstance(block, Passage):
            return None
        if caption(block.text):
            return k
        if not is_note(block.text) and (step > 0 or len(block.text) > _LONGEST_TITLE):
            return None
    return None


def _entitle(table: RawTable, blocks: Sequence[Element], k: int, at: int) -> set[int]:
    first, *rest = (each for each in blocks[k : max(at, k + 1)] if isinstance(each, Passage))
    found = caption(first.text)
    assert found
    table.label, table.line = found.label, first.line
    table.caption = "" if found.continued else found.title
    if found.title or not rest:
        return {k}
    table.caption = rest[0].text
    return {k, k + 1}


def _continue(table: RawTable, blocks: Sequence[Element], at: int, used: set[int]) -> None:
    """A table under a panel's heading, straight after another, is a part of that one."""
    if table.label or at < 2:
        return
    earlier, heading = blocks[at - 2 : at]
    if isinstance(earlier, RawTable) and isinstance(heading, Passage) and is_panel(heading.text):
        table.label, table.line = earlier.label, earlier.line
        table.rows.insert(0, [Cell(heading.text, line=heading.line)])
        used.add(at - 1)


def _annotate(table: RawTable, blocks: Sequence[Element], at: int, used: set[int]) -> None:
    for k in range(at + 1, len(blocks)):
        block = blocks[k]
        if isinstance(block, RawTable):
            return
        if k in used:
            continue
        if not (is_note(block.text) or legend(block.text)):
            return
        table.notes += " " + block.text
        used.add(k)
