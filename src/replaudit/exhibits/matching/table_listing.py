"""The paper's tables as audit.json lists them, each number traced to its line and its data."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from msgspec.structs import replace

from replaudit import result
from replaudit.exhibits.matching import labels
from replaudit.exhibits.matching.disclosure import Disclosure
from replaudit.exhibits.matching.tables import Comparison
from replaudit.exhibits.outputs.output import Output
from replaudit.provenance.events import Event, Fit, Score, Write
from replaudit.provenance.provenance import Provenance
from replaudit.result import CellStatus
from replaudit.words.grammar import counted

_SOURCES_NAMED = 6
_WITHHELD = "not shown, as it may be a value of one row of the data"


class TableListing:
    def __init__(self, provenance: Provenance) -> None:
        self._provenance = provenance
        self._scorings = {scoring.score.id: scoring for scoring in provenance.scorings}
        self._disclosure = Disclosure(provenance)
        self._behind = cache(self._model_and_data)

    def table(self, comparison: Comparison) -> result.Table:
        table = comparison.table
        equal = ("matched",) if comparison.sourceless.any() else ("matched", "shipped")
        matches: defaultdict[tuple[int, int], list[result.Match]] = defaultdict(list)
        for cell, (y, x, _) in enumerate(comparison.exhibit.sheet.origins.values()):
            match = self._match(comparison, cell)
            if stars := comparison.stars.get(cell):
                parts = ("digits", "stars") if match.status == "differs" else ("stars",)
                match = replace(match, status="differs", note=stars.note, differs_in=parts)
            matches[y, x].append(match)
        rows = tuple(
            tuple(
                result.TableCell(
                    text=cell.text,
                    span=cell.span,
                    heading=y < table.grid.header_rows or x < table.grid.label_columns,
                    matches=tuple(matches[y, x]),
                )
                for x, cell in enumerate(row)
                if cell.span
            )
            for y, row in enumerate(table.grid.rows)
        )
        outputs = sources(comparison)
        return result.Table(
            label=table.label,
            caption=table.caption,
            file=table.file,
            line=table.line,
            page=table.page,
            status=comparison.status,
            cells=len(comparison.judgements),
            matched=sum(match.status in equal for each in matches.values() for match in each),
            reproduced=bool(outputs) and not any(output.shipped for output in outputs),
            sources=tuple(dict.fromkeys(output.name for output in outputs))[:_SOURCES_NAMED],
            reason=" ".join(reasons(comparison)) or None,
            notes=table.notes,
            header_rows=table.grid.header_rows,
            rows=rows,
        )

    def shown(self, comparison: Comparison, cell: int) -> tuple[float | None, str | None]:
        """The source's value on the paper's scale and the note on it, unless it may be private."""
        exhibit, judgement = comparison.exhibit, comparison.judgements[cell]
        assert judgement.counterpart
        if self._disclosure.shows(exhibit, cell, judgement.counterpart):
            return exhibit.as_printed(cell, judgement.counterpart.value), judgement.note
        return None, _WITHHELD if judgement.status == "differs" else judgement.note

    def _match(self, comparison: Comparison, cell: int) -> result.Match:
        judgement, text = comparison.judgements[cell], comparison.exhibit.numbers[cell].text
        if (counterpart := judgement.counterpart) is None:
            return result.Match(text=text, status=judgement.status)
        output, row = counterpart.output, counterpart.index[0]
        origin = output.origin_of(row)
        event = self._provenance.trace.by_id.get(origin.event or 0)
        model, data = self._behind(event) if event else (None, None)
        file, line = origin.place or (output.path, output.lines[row] if output.lines else None)
        value, note = self.shown(comparison, cell)
        return result.Match(
            text=text,
            status=judgement.status,
            value=value,
            output=output.name,
            file=file,
            line=line,
            model=model,
            data=data,
            node=self._provenance.graph.node(event) if event and (model or data) else None,
            note=note,
            in_output=bool(output.path) and not origin.place,
        )

    def _model_and_data(self, event: Event) -> tuple[str | None, str | None]:
        provenance = self._provenance
        fits: tuple[Fit, ...]
        match event:
            case Fit():
                fits, rows = (event,), provenance.fitted_rows(event)
            case Score():
                scoring = self._scorings[event.id]
                fits, rows = scoring.fits[:1], provenance.scored_rows(scoring)
            case Write():
                fits, rows = (), provenance.index.row_set(event.data)
            case _:
                return None, None
        data = ", ".join(f"{s.rows:,} rows of {s.source}" for s in provenance.describe(rows))
        return next((f"{fit.model} at {fit.place}" for fit in fits), None), data or None


def sources(comparison: Comparison) -> list[Output]:
    return list(dict.fromkeys(j.counterpart.output for j in comparison.judgements if j.counterpart))


def reasons(comparison: Comparison) -> Iterator[str]:
    """Why a table is not plainly reproduced."""
    if comparison.counts["differs"]:
        yield f"{_some(comparison, 'differs', 'differs', 'differ')} from the source."
    if comparison.stars:
        yield f"The stars of {counted(len(comparison.stars), 'estimate')} contradict its legend."
    if comparison.counts["close"]:
        notes = dict.fromkeys(j.note or "" for j in comparison.judgements if j.status == "close")
        yield f"{_some(comparison, 'close', 'is', 'are')} close to the source ({'; '.join(notes)})."
    yield from absences(comparison)


def absences(comparison: Comparison) -> Iterator[str]:
    """What is known of the numbers that the rerun does not give."""
    counts = comparison.counts
    if counts["shipped"]:
        names = ", ".join(dict.fromkeys(output.name for output in comparison.in_shipped.values()))
        some = _some(comparison, "shipped", "is", "are")
        yield f"{some} only in the shipped {names}, and not reproduced."
    if counts["unmatched"]:
        yield f"{_some(comparison, 'unmatched', 'matches', 'match')} no output."
        yield from filter(None, [comparison.excuse])
    if counts["unmatched"] == counts.total():
        yield from _nearest(comparison)


def _some(comparison: Comparison, status: CellStatus, singular: str, plural: str) -> str:
    count, total = comparison.counts[status], comparison.counts.total()
    if count == total:
        return f"Its number {singular}" if total == 1 else f"Its {total:,} numbers {plural}"
    return f"{count:,} of its {total:,} numbers {singular if count == 1 else plural}"


def _nearest(comparison: Comparison) -> Iterator[str]:
    if comparison.nearest is None:
        return
    candidate, held = comparison.nearest
    output, sheet = candidate.output, comparison.exhibit.sheet
    theirs, ours = len(output.sheet.rows), len(sheet.rows)
    obstacles = [f"{counted(theirs, 'row')} against {ours:,}"] if theirs != ours else []
    if not candidate.rows_by_label:
        obstacles.append("no identifying column")
    elif not any(labels.plain(row) in candidate.rows_by_label for row in sheet.rows):
        obstacles.append("none of the table's row labels")
    yield (
        f"The nearest is {output.name}, which holds {held:,} of them somewhere, but no "
        "choice of its rows and columns beats chance"
        f"{': it has ' + ', and '.join(obstacles) if obstacles else ''}."
    )
