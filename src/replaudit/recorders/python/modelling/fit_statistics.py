"""The numbers that a paper may quote from a fit. A fault here loses no rows, so it is no gap."""

from __future__ import annotations

import copy
import math
from contextlib import suppress
from typing import Any, Callable, Sequence

from ..recording import places
from ..recording.data_kinds import np
from .models import Model

FITS_PER_PLACE = 100
MOST_TERMS = 500

_COLUMNS = {"standard error": "bse", "statistic": "tvalues", "p-value": "pvalues"}
_STATISTICS = {
    "observations": "nobs",
    "r2": "rsquared",
    "adjusted r2": "rsquared_adj",
    "pseudo r2": "prsquared",
    "log likelihood": "llf",
    "aic": "aic",
    "bic": "bic",
    "deviance": "deviance",
    "null deviance": "null_deviance",
    "f statistic": "fvalue",
    "residual df": "df_resid",
    "model df": "df_model",
}
_seen: dict[Any, set[bytes]] = {}


def of_statsmodels(model: Model, results: Any) -> None:
    with suppress(Exception), np.errstate(all="ignore"):
        inner = vars(results).get("_results", results)
        if not (_is_wanted(model) and _is_new(inner.params, str(getattr(inner, "cov_type", "")))):
            return
        # Results compute lazily and remember, so the study's own must stay as they were.
        own = copy.copy(inner)
        own._cache = dict(getattr(inner, "_cache", {}))
        terms = [str(name) for name in own.model.data.param_names]
        if own.params.ndim == 2:
            classes = range(1, own.params.shape[1] + 1)
            terms = [f"{number}:{term}" for number in classes for term in terms]
        columns = {"estimate": own.params.T}
        for name, attribute in _COLUMNS.items():
            with suppress(Exception):
                columns[name] = getattr(own, attribute).T
        with suppress(Exception):
            columns["lower"], columns["upper"] = np.moveaxis(np.asarray(own.conf_int()), -1, 0)
        statistics = {name: finite(getattr, own, key) for name, key in _STATISTICS.items()}
        statistics["residual standard error"] = finite(lambda: own.mse_resid**0.5)
        _record(model, terms, columns, statistics)


def of_estimator(model: Model, estimator: Any, names: Sequence[str] | None) -> None:
    """`names` are those of the columns that reached the estimator, if they are known."""
    with suppress(Exception):
        members = vars(estimator)
        if "coef_" not in members or not _is_wanted(model):
            return
        slopes = np.atleast_2d(np.asarray(members["coef_"], float))
        intercepts = np.broadcast_to(members.get("intercept_", math.nan), len(slopes))
        estimates = np.column_stack([intercepts, slopes])
        if not _is_new(estimates):
            return
        names = members.get("feature_names_in_", names)
        if names is None or len(names) != slopes.shape[1]:
            names = [f"x{number}" for number in range(1, min(slopes.shape[1], MOST_TERMS) + 1)]
        terms = ["intercept", *map(str, names)]
        if len(slopes) > 1:
            classes = members.get("classes_", range(1, len(slopes) + 1))
            terms = [f"{name}:{term}" for name in classes[:MOST_TERMS] for term in terms]
        _record(model, terms, {"estimate": estimates}, {})


def _is_wanted(model: Model) -> bool:
    if _is_resampled(model) and places.place().get("passes"):
        return False
    return len(_seen.get(places.call_path(), ())) < FITS_PER_PLACE


def _is_new(estimates: Any, variant: str = "") -> bool:
    seen = _seen.setdefault(places.call_path(), set())
    count = len(seen)
    seen.add(np.ravel(estimates)[:MOST_TERMS].tobytes() + variant.encode())
    return len(seen) > count


def _is_resampled(model: Model) -> bool:
    if not (model.outcome.draws and model.outcome.strands):
        return False
    rows = model.outcome.strands[0].rows
    # A resample nearly always repeats a row among its first few.
    first = rows[: 4 * int(len(rows) ** 0.5)].tolist()
    return len(set(first)) < len(first) or not np.diff(np.sort(rows)).all()


def finite(compute: Callable[..., Any], *arguments: Any) -> float | None:
    try:
        value = float(compute(*arguments))
    except Exception:
        return None
    return value if math.isfinite(value) else None


def _record(
    model: Model, terms: list[str], columns: dict[str, Any], statistics: dict[str, float | None]
) -> None:
    places.record(
        "value",
        fit=model.fit,
        terms=terms[:MOST_TERMS],
        columns={
            name: [finite(float, value) for value in np.ravel(column)[:MOST_TERMS]]
            for name, column in columns.items()
        },
        statistics={name: value for name, value in statistics.items() if value is not None},
    )
