"""The coefficients and statistics of the models that the rerun fitted."""

from collections.abc import Iterator

import numpy as np

from replaudit.exhibits.outputs.output import MODEL_COLUMNS, STATISTICS, Origin, Output
from replaudit.exhibits.sheet import Sheet
from replaudit.provenance.events import Fit, Value
from replaudit.provenance.trace import Trace


def models(trace: Trace) -> Iterator[Output]:
    for value in trace.all(Value):
        if (fit := trace.get(Fit, value.fit)) and not fit.search:
            yield _output(value, fit, trace.runs[value.id])


def _name(fit: Fit) -> str:
    called = f", called from {fit.callers[-1]}" if fit.callers else ""
    turn = f" (pass {fit.passes[-1][1]})" if fit.passes else ""
    return f"the {fit.model} at {fit.place}{called}{turn}"


def _output(value: Value, fit: Fit, run: int) -> Output:
    known = {"observations": fit.rows} | value.statistics
    statistics = [statistic for statistic in STATISTICS if known.get(statistic) is not None]
    terms = len(value.terms)
    table = np.full((terms + len(statistics), len(MODEL_COLUMNS), 1), np.nan)
    for x, column in enumerate(MODEL_COLUMNS):
        if len(numbers := value.columns.get(column, ())) == terms:
            table[:terms, x, 0] = np.array(numbers, float)
    table[terms:, 0, 0] = [known[statistic] for statistic in statistics]
    sheet = Sheet(table, [*value.terms, *statistics], MODEL_COLUMNS)
    return Output(_name(fit), "model", sheet, run=run, origin=Origin(fit.place, fit.id))
