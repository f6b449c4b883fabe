"""The coefficients and statistics of the models that the rerun fitted."""

from collections.abc import Iterator

import numpy as np

from replaudit.outputs.output import MODEL_COLUMNS, STATISTICS, Origin, Output
from replaudit.paper.sheet import Sheet
from replaudit.provenance.events import Fit, Value
from replaudit.provenance.trace import Trace


def models(trace: Trace) -> Iterator[Output]:
    for process in trace.processes:
        for value in process.events:
            if isinstance(value, Value) and (fit := trace.get(Fit, value.fit)) and not fit.search:
                yield from _outputs(value, fit, process.run)


def model_name(fit: Fit) -> str:
    called = f", called from {fit.callers[-1]}" if fit.callers else ""
    turn = f" (pass {fit.passes[-1][1]})" if fit.passes else ""
    return f"the {fit.model} at {fit.place}{called}{turn}"


def _outputs(value: Value, fit: Fit, run: int) -> Iterator[Output]:
    name, origin = model_name(fit), Origin(fit.place, fit.id)
    table = np.full((len(value.terms), len(MODEL_COLUMNS), 1), np.nan)
    for x, column in enumerate(MODEL_COLUMNS):
        if len(numbers := value.columns.get(column, ())) == len(value.terms):
            table[:, x, 0] = np.array(numbers, float)
    if value.terms:
        yield Output(
            name, "model", Sheet(table, value.terms, MODEL_COLUMNS), run=run, origin=origin
        )
    known = {"observations": fit.rows} | value.statistics
    rows = [statistic for statistic in STATISTICS if known.get(statistic) is not None]
    sheet = Sheet(np.array([known[row] for row in rows], float).reshape(-1, 1, 1), rows, ("value",))
    yield Output(name, "statistics", sheet, run=run, origin=origin)
