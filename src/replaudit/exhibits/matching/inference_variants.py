"""Intervals and p-values that a table works out from a model in another way than the model does.

Some table packages take the normal distribution where the model takes Student's t, or the reverse.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from replaudit.exhibits.matching.paper_table import Counterpart, PaperTable
from replaudit.exhibits.outputs.output import MODEL_COLUMNS, Output
from replaudit.exhibits.sheet import Floats

_LOWER, _UPPER, _P = map(MODEL_COLUMNS.index, ("lower", "upper", "p-value"))
_LEVELS = (0.95, 0.9, 0.99)
# What the numbers must show for one way among so many to be theirs.
_BORNE_OUT = 8.0

Term = tuple[Output, int]


def variants(
    exhibit: PaperTable, terms: Mapping[int, Term], wanting: set[int]
) -> Iterator[tuple[int, Counterpart]]:
    """For the `wanting` numbers that stand beside the estimates of some `terms`.

    A table has one way throughout, so numbers at one offset from their estimates decide jointly.
    """
    for beside in _by_offset(exhibit, terms).values():
        if wanting.isdisjoint(beside):
            continue
        cells = np.array(list(beside))
        ways = list(_ways(list(beside.values())))
        held = exhibit.holds(cells, np.column_stack([values for _, _, values in ways]))
        bits = exhibit.bits[cells] @ held
        best = int(bits.argmax())
        settled = sum(cell not in wanting for cell in beside)
        if bits[best] >= _BORNE_OUT and held[:, best].sum() > max(settled, len(cells) / 2):
            column, note, values = ways[best]
            for (cell, (output, row)), value in zip(beside.items(), values.tolist(), strict=True):
                if cell in wanting and np.isfinite(value):
                    yield cell, Counterpart(output, (row, column, 0), variant=value, note=note)


def _by_offset(
    exhibit: PaperTable, terms: Mapping[int, Term]
) -> dict[tuple[int, int], dict[int, Term]]:
    groups: defaultdict[tuple[int, int], dict[int, Term]] = defaultdict(dict)
    last: dict[int, int] = {}
    for cell in np.lexsort((exhibit.parts, exhibit.columns)).tolist():
        row = int(exhibit.rows[cell])
        if cell in terms:
            last[row] = cell
        elif row in last:
            across = int(exhibit.columns[cell] - exhibit.columns[last[row]])
            groups[across, int(exhibit.parts[cell])][cell] = terms[last[row]]
    return groups


def _ways(terms: list[Term]) -> Iterator[tuple[int, str, Floats]]:
    from scipy.special import ndtr, ndtri, stdtr, stdtrit  # Slow to import, and seldom needed.

    estimate, error = np.array([output.sheet.values[row, :2, 0] for output, row in terms]).T
    freedom = np.array([_freedom(output) for output, _ in terms])
    reaches = {}
    for level in _LEVELS:
        share = (1 + level) / 2
        reaches[f"a normal {level:.0%} interval"] = ndtri(share) * error
        reaches[f"a {level:.0%} interval from Student's t"] = stdtrit(freedom, share) * error
    reaches["two standard errors from the estimate"] = 2 * error
    for note, reach in reaches.items():
        yield _LOWER, note, estimate - reach
        yield _UPPER, note, estimate + reach
    with np.errstate(all="ignore"):
        ratio = -abs(estimate / error)
    yield _P, "from the normal distribution", 2 * ndtr(ratio)
    yield _P, "from Student's t", 2 * stdtr(freedom, ratio)


def _freedom(model: Output) -> float:
    rows = list(model.sheet.rows)
    known = "residual df" in rows
    return float(model.sheet.values[rows.index("residual df"), 0, 0]) if known else np.nan
