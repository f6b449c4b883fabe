"""Tables and outputs for the tests of matching, made without a study."""

import numpy as np

from replaudit.exhibits.document import Table
from replaudit.exhibits.layout import grid
from replaudit.exhibits.matching.output_index import OutputIndex
from replaudit.exhibits.matching.paper_table import PaperTable
from replaudit.exhibits.matching.tables import Outputs, compare
from replaudit.exhibits.outputs.output import MODEL_COLUMNS, Output
from replaudit.exhibits.sheet import Sheet

LEGEND = {1: 0.1, 2: 0.05, 3: 0.01}


def file(values, rows=None, columns=None, name="out.csv", **fields):
    values = np.array(values, float)[:, :, None]
    sheet = Sheet(values, rows or [""] * len(values), columns or [""] * values.shape[1])
    return Output(name, "file", sheet, **fields)


def model(terms, observations, **statistics):
    """Each term has its estimate, standard error and p-value."""
    statistics = {"observations": observations} | statistics
    values = np.full((len(terms) + len(statistics), len(MODEL_COLUMNS), 1), np.nan)
    values[: len(terms), [0, 1, 3], 0] = list(terms.values())
    values[len(terms) :, 0, 0] = list(statistics.values())
    return Output("the lm", "model", Sheet(values, [*terms, *statistics], MODEL_COLUMNS))


def table(text, caption="", notes=""):
    rows = [[cell.strip() for cell in line.split("|")] for line in text.strip().splitlines()]
    return Table("Table 1", caption, grid(rows), "p.md", notes=notes, legend=LEGEND)


def compared(text, *outputs, caption="", notes="", whole=True, unseeded=False, paper=()):
    """`paper` holds the other tables."""
    indexes = (OutputIndex([o for o in outputs if o.shipped == s]) for s in (False, True))
    others = [PaperTable.of(table(each)) for each in paper]
    against = Outputs(*indexes, whole, lambda *_: unseeded, unseeded, others)
    return compare(table(text, caption, notes), against)


def starred(comparison):
    return {comparison.exhibit.numbers[cell].text: s.note for cell, s in comparison.stars.items()}


def off(comparison):
    pairs = zip(comparison.exhibit.numbers, comparison.judgements, strict=True)
    return {n.text: j.status for n, j in pairs if j.status != "matched"}
