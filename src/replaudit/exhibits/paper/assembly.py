"""What a reader found, made into a document: notes split off, parts joined, numbers parsed."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from replaudit.exhibits.document import Cell, Document, Grid, Table
from replaudit.exhibits.layout import grid, is_panel
from replaudit.exhibits.limits import MOST_CELLS, MOST_COLUMNS
from replaudit.exhibits.numbers import decimal_comma, is_numeric, table_comma, tidy
from replaudit.exhibits.paper.captions import caption, is_continued, is_note
from replaudit.exhibits.paper.legend import legend
from replaudit.exhibits.paper.oversized_tables import too_large
from replaudit.exhibits.paper.raw_document import RawDocument, RawTable
from replaudit.exhibits.paper.sentences import sentences

_SHORTEST_BARE_NOTE = 60


def assemble(document: RawDocument, file: str) -> Document:
    troubles = list(document.troubles)
    texts = [each.text for raw in document.tables for row in raw.rows for each in row]
    comma = table_comma(texts, decimal_comma(passage.text for passage in document.passages))
    tables: list[Table] = []
    for raw in document.tables:
        width = max(map(len, raw.rows), default=0)
        if width > MOST_COLUMNS or width * len(raw.rows) > MOST_CELLS:
            troubles.append(too_large(raw.place))
            continue
        table = _table(raw, comma)
        if not table.grid.rows:
            continue
        if comma is None and (value := _ambiguous(table.grid)):
            troubles.append(
                f"{raw.place} has {value}, and nothing shows whether its comma marks decimals "
                "or thousands. It was read as thousands; check that against the paper."
            )
        if tables and (joined := _joined(tables[-1], table)):
            tables[-1] = joined
        else:
            tables.append(table)
    return Document(
        file,
        tuple(dict.fromkeys([file, *document.inputs])),
        tuple(_told_apart(tables)),
        tuple(sentences(document.passages, bool(comma))),
        tuple(troubles),
        tuple(document.figures),
    )


def _table(raw: RawTable, comma: bool | None) -> Table:
    rows = [row for row in raw.rows if any(tidy(each.text) for each in row)]
    label, title, numbered = raw.label, raw.caption, raw.numbered
    heading = _texts(rows[0]) if rows and not (label and numbered) else []
    if len(heading) == 1 and (own := caption(heading[0])):
        label, title, numbered, rows = own.label, own.title, True, rows[1:]
    end = _body_end(rows)
    notes = tidy(" ".join([*(" ".join(_texts(row)) for row in rows[end:]), raw.notes]))
    return Table(
        label,
        tidy(title),
        grid(rows[:end], comma=comma),
        raw.file,
        raw.line,
        raw.page,
        notes,
        legend(notes) or legend(title),
        numbered,
    )


def _texts(row: list[Cell]) -> list[str]:
    return [text for each in row if (text := tidy(each.text))]


def _body_end(rows: list[list[Cell]]) -> int:
    end = len(rows)
    for y in reversed(range(1, len(rows))):
        texts = _texts(rows[y])
        text = " ".join(texts)
        if any(map(is_numeric, texts[1:] or texts)):
            break
        if is_note(text) or legend(text) or (len(texts) == 1 and len(text) >= _SHORTEST_BARE_NOTE):
            end = y
        elif len(texts) > 1:
            break
    return end


def _ambiguous(table: Grid) -> str:
    """Counts in thousands are common; a bracketed or starred one could well be an estimate."""
    numbers = (each for row in table.rows for cell in row for each in cell.numbers)
    return next((n.text for n in numbers if "," in n.text and (n.stars or n.bracketed)), "")


def _joined(first: Table, second: Table) -> Table | None:
    """A later page or panel joins its table if it has the same columns."""
    above, below = first.grid, second.grid
    if not first.label or first.label != second.label:
        return None
    if (len(above.rows[0]), above.label_columns) != (len(below.rows[0]), below.label_columns):
        return None
    if second.caption not in ("", first.caption) and not is_continued(second.caption):
        return None
    known = [[each.text for each in row[1:]] for row in above.rows[: above.header_rows]]
    rows = list(above.rows)
    for row in below.rows[: below.header_rows]:
        texts = [each.text for each in row[1:]]
        if any(texts) and texts not in known:
            return None
        if row[0].text and (not any(texts) or is_panel(row[0].text)):
            rows.append((replace(row[0], span=1), *[Cell()] * len(texts)))
    notes = tidy(" ".join(dict.fromkeys([first.notes, second.notes])))
    return replace(
        first,
        grid=replace(above, rows=(*rows, *below.rows[below.header_rows :])),
        notes=notes,
        legend=first.legend or second.legend,
    )


def _told_apart(tables: list[Table]) -> Iterator[Table]:
    """The parts of one table share its caption and its legend, and differ in their labels."""
    legends = {table.label: table.legend for table in tables if table.label and table.legend}
    captions: dict[str, str] = {}
    seen: Counter[str] = Counter()
    for table in tables:
        label = table.label
        seen[label] += 1
        if not label:
            yield table
            continue
        title = captions.setdefault(label, table.caption)
        yield replace(
            table,
            label=label if seen[label] == 1 else f"{label} (part {seen[label]})",
            caption=table.caption or title,
            legend=table.legend or legends.get(label, {}),
        )
