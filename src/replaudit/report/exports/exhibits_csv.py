"""`exhibits.csv`: the script, the line and the output behind each table and figure of the paper."""

from collections.abc import Iterator

from replaudit.grouping import grouped
from replaudit.report import wording
from replaudit.report.exports import spreadsheet
from replaudit.result import Audit, Match, Table
from replaudit.result.figures import Figure, FigurePart

_HEADING = (
    *("exhibit", "script", "line", "output", "numbers", "reproduced"),
    *("status", "model", "data", "caption", "paper"),
)

_Origin = tuple[str | None, int | None, str | None]


def render(audit: Audit) -> str:
    tables = (row for table in audit.tables for row in _rows(table))
    figures = (row for figure in audit.figures for row in _figure_rows(figure))
    return spreadsheet.render(_HEADING, (*tables, *figures))


def matches(table: Table) -> list[Match]:
    return [match for row in table.rows for cell in row for match in cell.matches]


def _rows(table: Table) -> Iterator[tuple[spreadsheet.Value, ...]]:
    origins = grouped(matches(table), _origin)
    for origin, same in origins.items() or [((None, None, None), [])]:
        yield (
            table.label,
            *origin,
            len(same) or table.cells,
            sum(match.status == "matched" for match in same),
            wording.table_status(table),
            "; ".join(dict.fromkeys(match.model for match in same if match.model)),
            "; ".join(dict.fromkeys(match.data for match in same if match.data)),
            table.caption,
            wording.place(table.file, table.line, table.page),
        )


def _figure_rows(figure: Figure) -> Iterator[tuple[spreadsheet.Value, ...]]:
    """A function may save many figures, so the line that called it says more than its own."""
    paper = wording.place(figure.file, figure.line, figure.page)
    for part in figure.parts or [FigurePart(status=figure.status)]:
        code = part.caller or part.writer
        origin = (code.file, code.line) if code else (None, None)
        yield (
            figure.label,
            *origin,
            part.output or part.file,
            None,
            None,
            part.outcome,
            "",
            "",
            figure.caption,
            paper,
        )


def _origin(match: Match) -> _Origin:
    return (None, None, match.output) if match.in_output else (match.file, match.line, match.output)
