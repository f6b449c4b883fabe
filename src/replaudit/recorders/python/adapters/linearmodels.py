"""linearmodels' panel and instrumental-variable regressions."""

from __future__ import annotations

from typing import Any, Callable

from ..lineage.algebra import Tag, combine, draws_of, vector
from ..lineage.calls import Call, Follow, follows, prepares
from ..modelling import arguments, error_kinds, fit_statistics, models
from ..modelling.models import Model
from ..recording import places, samples
from ..recording.data_kinds import PANDAS, is_data, kind, length, np
from .formulas import kept_rows, size_of, variables
from .operations import fallback

_FEATURES = ("exog", "endog", "instruments", "other_effects", "absorb")
_OF_MODELS = arguments.names(
    f"{' '.join(_FEATURES)} dependent formula data weights interactions clusters"
)
_OF_FITS = arguments.names("clusters starting initial_weight")


def _is_regression(built: Any) -> bool:
    """A system of equations has no one outcome."""
    return hasattr(getattr(built, "dependent", None), "drop")


def _table(part: Any) -> Any:
    return part.dataframe if hasattr(part, "dataframe") else part.pandas


def _register(call: Call, tag: Tag, given: Any, formula: str = "") -> None:
    """The library drops incomplete rows and lone units, and refuses a weight of zero."""
    built, options = call.result, arguments.named(call)
    labels = _table(built.dependent).index
    complete = np.ravel(getattr(built, "not_null", getattr(built, "notnull", ())))
    dropped = np.flatnonzero(~complete) if len(complete) == tag.size else None
    index = given.index if kind(given) in PANDAS else None
    kept = kept_rows(tag, len(labels), index, labels, dropped)
    outcome, features = kept.spread(2)
    model = Model(kept.size, outcome, features, formula=formula)
    model = models.weighted(model, None, draws_of([call.tag(options.get("weights"))]))
    unknown = arguments.unknown(options, _OF_MODELS, tag.size)
    models.table.put(built, models.unknown(model, unknown))


def _from_arrays(call: Call) -> None:
    if not _is_regression(call.result):
        return
    given = arguments.named(call)
    outcome = given["dependent"]
    features = [given[name] for name in _FEATURES if is_data(given.get(name))]
    call.originate(outcome, *features)
    sides = (call.rows(outcome), combine([call.rows(each) for each in features]))
    _register(call, Tag(length(outcome), sides), outcome)


@follows("linearmodels", "from_formula", always=True)
def from_formula(call: Call) -> None:
    if not _is_regression(call.result):
        return
    given = arguments.named(call)
    left, _, right = str(given["formula"]).partition("~")
    data = given["data"]
    call.originate(data)
    sides = (variables(call, left, data), variables(call, right, data))
    _register(call, Tag(size_of(sides, length(data)), sides), data, right)


@follows("linearmodels", "fit", always=True)
def fit(call: Call) -> None:
    built, results = call.subject, call.result
    model, name = models.table.get(built), type(built).__name__
    if model is None:
        places.gap(f"The recorder did not see which rows this {name} was given.")
        return
    outcome, features, weights = map(_table, (built.dependent, built.exog, built.weights))
    terms = [str(term) for term in results.params.index][:64]
    options = {key: value for key, value in call.kwargs.items() if kind(value) == "scalar"}
    effects = [getattr(built, f"{each}_effects", None) for each in ("entity", "time")]
    fitted = models.fit(
        name,
        models.unknown(model, arguments.unknown(arguments.named(call), _OF_FITS, model.rows)),
        [part for part in (features, outcome, weights) if length(part) == model.rows],
        terms=terms,
        settings=models.digest_of(name, list(outcome.columns), terms, options, effects),
    )
    models.table.put(results, fitted)
    samples.of_fit(fitted.fit, name, outcome, features, False)
    fit_statistics.of_linearmodels(fitted, results, weights, **_errors(call, outcome.index))


def _errors(call: Call, index: Any) -> dict[str, Any]:
    results, options = call.result, call.kwargs
    found = error_kinds.named(getattr(results, "cov_type", None) or results._cov_type)
    if found != "clustered":
        return {"kind": found}
    levels = zip(("cluster_entity", "cluster_time"), index.names)
    names = [name for option, name in levels if options.get(option)]
    groups = options.get("clusters", getattr(results, "cov_config", {}).get("clusters"))
    if not names and groups is None:
        return {"kind": "robust"}  # Each row is then its own cluster.
    names = [name for name in names if isinstance(name, str)]
    return {"kind": found, "clusters": [*names, *error_kinds.cluster_names(groups)]}


def _of_own_rows(call: Call, model: Model, make: Callable[[Model], Tag]) -> Tag:
    """A model of differences or of units' means has fewer of these than it has rows."""
    if length(call.result) == model.rows:
        return make(model)
    return vector(length(call.result), models.unfollowed(f"{call.name}()", predicted=True))


@prepares("linearmodels", "getattr")
def attribute(call: Call) -> Follow | None:
    model, name = models.table.get(call.subject), call.args[1]
    if not (model and model.fit):
        return None
    if name == "params":
        return lambda call: models.coefficients(model, length(call.result))
    if name in ("pvalues", "tstats"):
        return lambda call: models.importances(model, "p-values", length(call.result))
    make: Any = {"fitted_values": models.fitted, "resids": models.residuals}.get(name)
    return (lambda call: _of_own_rows(call, model, make)) if make else None


@follows("linearmodels", "predict", always=True)
def predict(call: Call) -> Tag | None:
    given, size = arguments.named(call), length(call.result)
    model = models.table.get(call.subject)
    fit = model.fit if model else 0
    if "params" in given:
        fit = call.tag_or_empty(given["params"]).whole.fit
    tables = [given[name] for name in ("data", "exog", "endog") if is_data(given.get(name))]
    if not tables:
        only_fitted = list(call.result.columns) == ["fitted_values"]
        if model and only_fitted:
            return _of_own_rows(call, model, models.fitted)
        return vector(size, models.unfollowed("predict()", predicted=True))
    call.originate(*tables)
    lineage = combine([call.rows(each) for each in tables])
    if model and model.formula and "data" in given:
        lineage = variables(call, model.formula, tables[0])
    index = tables[0].index if kind(tables[0]) in PANDAS else None
    tag = kept_rows(vector(length(tables[0]), lineage), size, index, call.result.index, None)
    return models.predict(fit, size, tag.whole)


@prepares("linearmodels", "*")
def other(call: Call) -> Follow | None:
    if isinstance(call.function, type) and is_data(call.argument(0, "dependent")):
        return _from_arrays if hasattr(call.function, "fit") else fallback.unknown
    return fallback.unknown if call.is_traced() else None
