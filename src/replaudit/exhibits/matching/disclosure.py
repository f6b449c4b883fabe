"""Which values of the outputs a report may show. A table can list rows of the data."""

from replaudit.exhibits.matching import labels
from replaudit.exhibits.matching.paper_table import Counterpart, PaperTable
from replaudit.exhibits.outputs.output import Output
from replaudit.provenance.events import Source, Write
from replaudit.provenance.provenance import Provenance
from replaudit.words.lists import holds

_FEWEST_ROWS = 10


class Disclosure:
    """A value is shown if something says that it sums rows up, or if ten rows share it."""

    def __init__(self, provenance: Provenance) -> None:
        self._provenance = provenance
        sources = provenance.trace.all(Source)
        self._variables = {labels.plain(name) for each in sources for name in each.columns}
        self._of_rows: dict[Output, bool | None] = {}

    def shows(self, exhibit: PaperTable, cell: int, found: Counterpart) -> bool:
        output, (row, column, part) = found.output, found.index
        sheet = output.sheet
        if output.kind in ("model", "scores"):
            return True
        if (sheet.values[:, column, part] == found.value).sum() >= _FEWEST_ROWS:
            return True
        if output not in self._of_rows:
            self._of_rows[output] = self._holds_rows(output)
        heading = "" if output.is_text else sheet.columns[column]
        names = (*exhibit.names(cell), sheet.rows[row], heading)
        if self._of_rows[output] or any(holds(name, "extreme") for name in names):
            return False
        if self._of_rows[output] is False or exhibit.shared[cell] or _is_an_estimate(exhibit, cell):
            return True
        if labels.is_worded(heading) and labels.plain(heading) in self._variables:
            # A variable's own name says nothing, even if it is "score" or "total".
            return holds(sheet.rows[row], "summary")
        return any(holds(words, "summary") for words in (*names, exhibit.table.caption))

    def _holds_rows(self, output: Output) -> bool | None:
        """Whether a written file has a row for each row of the data, if the trace can tell."""
        index = self._provenance.index
        write = self._provenance.trace.get(Write, output.origin.event or 0)
        if not (write and (strand := index.main(write.data))):
            return None
        behind = len(index.source_rows(strand))
        return behind < 2 * strand.rows.size if behind else None


def _is_an_estimate(exhibit: PaperTable, cell: int) -> bool:
    """Only an estimate has stars, or an error in brackets."""
    numbers = exhibit.entry(cell)
    return any(number.stars for number in numbers) or (len(numbers) > 1 and numbers[-1].bracketed)
