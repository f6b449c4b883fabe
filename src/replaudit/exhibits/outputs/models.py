"""The coefficients and statistics of the models that the rerun fitted."""

from collections.abc import Iterator

import numpy as np

from replaudit.exhibits.outputs.output import MODEL_COLUMNS, STATISTICS, Method, Origin, Output
from replaudit.exhibits.sheet import Sheet
from replaudit.provenance.events import ErrorKind, Errors, Fit, Value
from replaudit.provenance.trace import Trace

ERROR_NAMES: dict[ErrorKind | None, str] = {
    "plain": "plain",
    "robust": "heteroskedasticity-robust",
    "clustered": "clustered",
    "hac": "autocorrelation-robust",
    "bootstrap": "bootstrap",
    "design": "design-based",
    None: "other",
}


def models(trace: Trace) -> Iterator[Output]:
    """Each fit with its own standard errors, and again with each set that was worked out later."""
    own = {value.fit: value for value in trace.all(Value)}
    for value in (*trace.all(Value), *trace.all(Errors)):
        if (fit := trace.get(Fit, value.fit)) and not fit.search:
            yield _output(value, own.get(fit.id, value), fit, trace.runs[value.id])


def fit_name(fit: Fit) -> str:
    called = f", called from {fit.callers[-1]}" if fit.callers else ""
    turn = f" (pass {fit.passes[-1][1]})" if fit.passes else ""
    return f"the {fit.model} at {fit.place}{called}{turn}"


def _name(fit: Fit, method: Method) -> str:
    if not method.later:
        return fit_name(fit)
    errors = f"{ERROR_NAMES[method.errors]} errors"
    which = f"its {errors}" if method.later == fit.place else f"the {errors} of {method.later}"
    return f"{fit_name(fit)} with {which}"


def _output(value: Value, own: Value, fit: Fit, run: int) -> Output:
    known = {"observations": fit.rows} | own.statistics | value.statistics
    statistics = [statistic for statistic in STATISTICS if known.get(statistic) is not None]
    terms = len(value.terms)
    table = np.full((terms + len(statistics), len(MODEL_COLUMNS), 1), np.nan)
    for x, column in enumerate(MODEL_COLUMNS):
        if len(numbers := value.columns.get(column, ())) == terms:
            table[:terms, x, 0] = np.array(numbers, float)
    table[terms:, 0, 0] = [known[statistic] for statistic in statistics]
    sheet = Sheet(table, [*value.terms, *statistics], MODEL_COLUMNS)
    later = value.place if isinstance(value, Errors) else None
    method = Method(value.kind, value.clusters, own.weighted, later)
    origin = Origin(fit.place, fit.id)
    return Output(_name(fit, method), "model", sheet, run=run, origin=origin, method=method)
