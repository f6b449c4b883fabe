"""The numbers that a paper may quote from a fit. A fault here loses no rows, so it is no gap."""

from __future__ import annotations

import copy
import math
from contextlib import suppress
from typing import Any, Callable, NamedTuple, Sequence

from ..recording import places
from ..recording.data_kinds import np
from . import error_kinds
from .models import Model

FITS_PER_PLACE = 100
MOST_TERMS = 500
MOST_ERRORS = 24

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
_OF_LINEARMODELS = {
    "observations": "nobs",
    "r2": "rsquared",
    "adjusted r2": "rsquared_adj",
    "within r2": "rsquared_within",
    "log likelihood": "loglik",
    "residual df": "df_resid",
}


class _Summary(NamedTuple):
    """The fit whose `value` event also speaks for its repeats, and the errors that followed."""

    fit: int
    errors: set[bytes]


_seen: dict[Any, dict[bytes, _Summary]] = {}
_summaries: dict[int, _Summary] = {}


def of_statsmodels(model: Model, results: Any, groups: Any = None) -> None:
    """`groups` are the clusters as the study gave them."""
    with suppress(Exception), np.errstate(all="ignore"):
        if not _is_wanted(model):
            return
        own = _copy_of(results)
        if not _is_new(model, own.params, getattr(own, "cov_params_default", ())):
            return
        statistics = {name: finite(getattr, own, key) for name, key in _STATISTICS.items()}
        statistics["residual standard error"] = finite(lambda: own.mse_resid**0.5)
        kind = error_kinds.of_statsmodels(own)
        method: dict[str, Any] = {"kind": kind, "clusters": error_kinds.cluster_names(groups)}
        weighted = _is_weighted(own.model) if kind else None
        _record(model, _terms(own), _columns(own), statistics, weighted=weighted, **method)


def of_later_results(model: Model, results: Any, function: str, groups: Any) -> None:
    """Results that differ from the fit's own only in their errors."""
    with suppress(Exception), np.errstate(all="ignore"):
        if _has_room(model):
            own = _copy_of(results)
            kind = error_kinds.of_statsmodels(own)
            _record_errors(model, own, _columns(own), function, kind, groups)


def of_covariance(model: Model, results: Any, function: str, matrix: Any, groups: Any) -> None:
    """The errors in a `matrix` that `function`, such as `cov_hc1`, made for the fit's `results`."""
    with suppress(Exception), np.errstate(all="ignore"):
        if _has_room(model):
            own = _copy_of(results)
            own._cache, own.cov_params_default = {}, np.asarray(matrix)
            kind, columns = error_kinds.named(function[4:]), _columns(own)
            # Tests of clustered errors have no agreed degrees of freedom.
            for name in ("p-value", "lower", "upper") if kind == "clustered" else ():
                columns.pop(name, None)
            _record_errors(model, own, columns, function, kind, groups)


def of_linearmodels(model: Model, results: Any, weights: Any, **method: Any) -> None:
    with suppress(Exception), np.errstate(all="ignore"):
        own = copy.copy(results)
        if not (_is_wanted(model) and _is_new(model, own.params, own.std_errors)):
            return
        lower, upper = np.asarray(own.conf_int()).T
        columns = {"estimate": own.params, "standard error": own.std_errors}
        columns.update({"statistic": own.tstats, "p-value": own.pvalues})
        statistics = {name: finite(getattr, own, key) for name, key in _OF_LINEARMODELS.items()}
        statistics["f statistic"] = finite(lambda: own.f_statistic.stat)
        terms = [str(term) for term in own.params.index]
        columns.update(lower=lower, upper=upper)
        _record(model, terms, columns, statistics, weighted=_varies(weights), **method)


def _copy_of(results: Any) -> Any:
    """Results compute lazily and remember, so the study's own must stay as they were."""
    inner = vars(results).get("_results", results)
    own = copy.copy(inner)
    own._cache = dict(getattr(inner, "_cache", {}))
    return own


def _terms(results: Any) -> list[str]:
    terms = [str(name) for name in results.model.data.param_names]
    if results.params.ndim < 2:
        return terms
    classes = range(1, results.params.shape[1] + 1)
    return [f"{number}:{term}" for number in classes for term in terms]


def _columns(results: Any) -> dict[str, Any]:
    columns = {"estimate": results.params.T}
    for name, attribute in _COLUMNS.items():
        with suppress(Exception):
            columns[name] = getattr(results, attribute).T
    with suppress(Exception):
        columns["lower"], columns["upper"] = np.moveaxis(np.asarray(results.conf_int()), -1, 0)
    return columns


def _is_weighted(built: Any) -> bool | None:
    """A generalised model keeps the working weights of its last step as `weights`."""
    is_general = hasattr(built, "var_weights") and not hasattr(built, "cov_struct")
    names = ("freq_weights", "var_weights", "n_trials") if is_general else ("weights",)
    if any(_varies(getattr(built, name, None)) for name in names):
        return True
    return None if getattr(built, "sigma", None) is not None else False


def _varies(weights: Any) -> bool:
    return weights is not None and bool(np.ptp(np.asarray(weights)) > 0)


def _has_room(model: Model) -> bool:
    return model.fit in _summaries and len(_summaries[model.fit].errors) < MOST_ERRORS


def _record_errors(
    model: Model, own: Any, columns: dict[str, Any], function: str, kind: str | None, groups: Any
) -> None:
    key = b"".join(np.asarray(column).tobytes() for column in columns.values())
    if key not in _summaries[model.fit].errors:
        _summaries[model.fit].errors.add(key)
        method = {"kind": kind, "clusters": error_kinds.cluster_names(groups)}
        _record(model, _terms(own), columns, {}, "errors", function=function, **method)


def of_estimator(model: Model, estimator: Any, names: Sequence[str] | None) -> None:
    """`names` are those of the columns that reached the estimator, if they are known."""
    with suppress(Exception):
        members = vars(estimator)
        if "coef_" not in members or not _is_wanted(model):
            return
        slopes = np.atleast_2d(np.asarray(members["coef_"], float))
        intercepts = np.broadcast_to(members.get("intercept_", math.nan), len(slopes))
        estimates = np.column_stack([intercepts, slopes])
        if not _is_new(model, estimates):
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


def _is_new(model: Model, estimates: Any, errors: Any = ()) -> bool:
    key = b"".join(np.ravel(each)[:MOST_TERMS].tobytes() for each in (estimates, errors))
    seen = _seen.setdefault(places.call_path(), {})
    _summaries[model.fit] = seen.setdefault(key, _Summary(model.fit, set()))
    return seen[key].fit == model.fit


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
    model: Model,
    terms: list[str],
    columns: dict[str, Any],
    statistics: dict[str, float | None],
    event: str = "value",
    **method: Any,
) -> None:
    places.record(
        event,
        fit=_summaries[model.fit].fit,
        terms=terms[:MOST_TERMS],
        columns={
            name: [finite(float, value) for value in np.ravel(column)[:MOST_TERMS]]
            for name, column in columns.items()
        },
        statistics={name: value for name, value in statistics.items() if value is not None},
        **method,
    )
