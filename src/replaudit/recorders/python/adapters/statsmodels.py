"""statsmodels with arrays and formulas."""

from __future__ import annotations

from typing import Any

from ..lineage import tags
from ..lineage.algebra import Lineage, Lost, Tag, draws_of, vector
from ..lineage.calls import Call, Follow, follows, prepares
from ..lineage.pandas_labels import numbered
from ..lineage.steps import applying
from ..modelling import arguments, fit_statistics, models, scores
from ..modelling.forecasts import histories
from ..modelling.models import Model
from ..modelling.score_forms import DIFFERENCE
from ..recording import places, samples
from ..recording.data_kinds import PANDAS, is_data, kind, length, shape
from ..replay import capsules
from . import decompositions, time_series
from .formulas import kept_rows, size_of, variables
from .operations import fallback
from .sklearn.estimators import is_nested

_WEIGHTS = ("weights", "freq_weights", "var_weights", "offset", "exposure")
_WEIGHING = _WEIGHTS[:3]
# Besides the weights and the subset, these have a value for each of the model's own rows.
_OF_MODELS = arguments.names(
    f"{' '.join(_WEIGHTS)} formula data endog exog subset groups time dates status entry strata "
    "sigma exog_re exog_vc exog_infl exog_precision exog_tvtp exog_coint exog_scale exog_smooth "
    "exog_noise dep_data ident smoother instrument constraint constraints family cov_struct "
    "deterministic lags order fixed drop_cols var_type bw eval_env endog_names"
)
# A fit's starting values do not decide where it ends.
_OF_FITS = arguments.names("start_params cov_kwds alpha L1_wt constraints free groups time")
_OF_PREDICTIONS = arguments.names(
    "exog params offset exposure weights var_weights row_labels exog_infl exog_precision endog "
    "exog_smooth strata y_values index agg_weights exog_oos pred_kwds"
)
_CRITERIA = arguments.names(
    "aic bic bic_llf llf deviance rsquared rsquared_adj prsquared fvalue f_pvalue llr llr_pvalue"
)
_LEFT_OUT = {"resid_press": DIFFERENCE, "ess_press": f"{DIFFERENCE} square"}
_COVARIANCES = (
    "cov_hc0 cov_hc1 cov_hc2 cov_hc3 cov_white_simple cov_cluster cov_cluster_2groups cov_hac "
    "cov_hac_simple cov_nw_panel cov_nw_groupsum"
)
_ROBUST_PARTS = {form.format(k): f"cov_HC{k}" for form in ("HC{}_se", "cov_HC{}") for k in range(4)}
_OF_FORMULAS = ("formula", "design_info", "model_spec", "missing_idx")


def _register(call: Call, tag: Tag, index: Any, formula: str = "") -> None:
    built, data = call.result, call.result.data
    given = arguments.named(call)
    dropped, subset = getattr(data, "missing_row_idx", None), given.get("subset")
    if subset is not None and index is not None and tag.has_rows:
        at = numbered(index).loc[subset].to_numpy()
        tag, index = tag.take(at), index[at]
    kept = kept_rows(tag, len(built.endog), index, getattr(data, "row_labels", None), dropped)
    outcome, features = kept.spread(2)
    model = Model(kept.size, outcome, features, formula=formula)
    weights = [getattr(built, name, None) for name in _WEIGHING]
    weights = [each for each in weights if shape(each) == (model.rows,)]
    drawn = draws_of(call.tag(given.get(name)) for name in (*_WEIGHING, "subset"))
    model = models.weighted(model, models.weighted_rows(weights), drawn)
    unknown = arguments.unknown(given, _OF_MODELS, tag.size)
    models.table.put(built, models.unknown(model, unknown))


def _from_arrays(call: Call) -> None:
    outcome, features = call.argument(0, "endog"), call.argument(1, "exog")
    features = features if is_data(features) else None
    call.originate(outcome, features)
    tag = Tag(length(outcome), (call.rows(outcome), call.rows(features)))
    given: list[Any] = [features, outcome]
    index = next((value.index for value in given if kind(value) in PANDAS), None)
    _register(call, tag, index)


@follows("statsmodels", "from_formula", always=True)
def from_formula(call: Call) -> None:
    formula, data = str(call.argument(0, "formula")), call.argument(1, "data")
    data = call.kwargs.get("data", data if kind(data) in ("frame", "dict") else call.argument(2))
    call.originate(*(data.values() if kind(data) == "dict" else [data]))
    left, _, right = formula.partition("~")
    features = applying.of_formula(call, call.argument(0, "formula"), variables(call, right, data))
    sides = (variables(call, left, data), features)
    tag = Tag(size_of(sides, length(data)), sides)
    _register(call, tag, data.index if kind(data) == "frame" else None, right)


def _remember(results: Any, model: Model) -> None:
    for holder in (results, time_series.unwrapped(results)):
        models.table.put(holder, model)


@prepares("statsmodels", "fit fit_regularized fit_constrained")
def fit(call: Call) -> Follow | None:
    built = call.subject
    model, name = models.table.get(built), type(built).__name__
    if is_nested() and not (model and model.outcome.strands):
        return None
    if histories.get(built):
        return time_series.fit
    if decompositions.unfitted.get(built):
        return decompositions.fit
    if model is None:
        if hasattr(built, "endog") and hasattr(built, "predict"):
            places.gap(f"The recorder did not see which rows this {name} was given.")
        return fallback.unknown

    def follow(call: Call) -> None:
        data = [getattr(built, part, None) for part in ("exog", "endog", *_WEIGHTS)]
        terms = [str(term) for term in (getattr(built, "exog_names", None) or ())][:64]
        outcome = getattr(built, "endog_names", None)
        options = [value for value in call.operands[1:] if kind(value) == "scalar"]
        family = type(getattr(built, "family", None)).__name__
        settings = models.digest_of(name, family, outcome, terms, options)
        fitted = models.fit(
            name,
            models.unknown(model, arguments.unknown(arguments.named(call), _OF_FITS, model.rows)),
            [part for part in data if is_data(part) and length(part) == model.handed.rows],
            terms=terms,
            settings=settings,
        )
        _remember(call.result, fitted)
        classes = name.endswith(("Logit", "Probit")) or family == "Binomial"
        kept = models.weighted_rows([each for each in data[2:5] if model.given and is_data(each)])
        samples.of_fit(fitted.fit, name, data[1], data[0], classes, kept)
        capsules.of_fit(fitted.fit, settings, lambda: _capsule(call, kept))
        groups = (call.kwargs.get("cov_kwds") or {}).get("groups")
        fit_statistics.of_statsmodels(fitted, call.result, groups)

    return follow


def _capsule(call: Call, kept: Any) -> dict[str, Any]:
    """A formula is replayed as the design matrix that it gave."""
    built = call.subject
    given = built._get_init_kwds().items()
    options = {name: v for name, v in given if v is not None and name not in _OF_FORMULAS}
    return {
        "model": type(built),
        **capsules.fitted_data(built.exog, built.endog, options, kept),
        "call": (call.name, call.args[1:], call.kwargs),
        "coefficients": capsules.coefficients(call.result),
    }


def _design_matrix(call: Call, features: Any) -> dict[str, Any]:
    transform = call.argument(2, "transform", default=True)
    return {"features": call.subject._transform_predict_exog(features, transform)[0]}


@prepares("statsmodels", "getattr")
def attribute(call: Call) -> Follow | None:
    owner, name = call.args
    model = models.table.get(owner)
    if model is None:
        return part_of_prediction
    if histories.get(owner) and (follow := time_series.attribute(owner, name)):
        return follow
    if name in ("endog", "exog"):
        own = model.handed
        return lambda call: vector(own.rows, own.outcome if name == "endog" else own.features)
    if model.fit and name == "params":
        return lambda call: models.coefficients(model, length(call.result))
    if model.fit and name in ("pvalues", "tvalues"):
        return lambda call: models.importances(model, "p-values", length(call.result))
    if model.fit and name in _CRITERIA:
        return lambda call: models.importances(model, name, 1)
    if model.fit and (matrix := _ROBUST_PARTS.get(name)):
        return lambda call: fit_statistics.of_covariance(
            model, owner, matrix, getattr(owner, matrix), None
        )
    if model.fit and name in _LEFT_OUT:
        return lambda call: _left_out(call, model, name)
    if type(owner).__name__.endswith("Influence") and name != "resid":
        return None
    makers = {"fittedvalues": models.fitted, "mu": models.fitted, "resid": models.residuals}
    make: Any = makers.get(name.partition("_")[0])
    if not (model.fit and make):
        return None
    return lambda call: make(model) if length(call.result) == model.handed.rows else _lost(call)


def _left_out(call: Call, model: Model, name: str) -> Tag | None:
    """Each PRESS residual is the error of a fit without its row."""
    errors = models.residuals(model, "out-of-bag", _LEFT_OUT[name])
    if is_data(call.result):
        return errors
    scores.reduction(errors, "sum", call.result)
    return None


@follows("statsmodels", "get_influence OLSInfluence", always=True)
def influence(call: Call) -> None:
    models.share(call.subject, call.result)


def _lost(call: Call) -> Tag:
    lost = Lost(f"{call.name}() of a time series", *places.here(), predicted=True)
    return vector(length(call.result), Lineage(lost=lost))


@follows(
    "statsmodels", "predict get_prediction forecast get_forecast forecast_interval", always=True
)
def predict(call: Call) -> Tag | None:
    results, result = call.subject, call.result
    if histories.get(results):
        return time_series.predict(call)
    model, features = models.table.get(results), call.argument(1, "exog")
    if not hasattr(results, "params"):
        fit = call.tag_or_empty(call.argument(1, "params")).whole.fit
        model, features = model and model._replace(fit=fit), call.argument(2, "exog")
    size = length(result if is_data(result) else _predicted_mean(result))
    unknown = arguments.unknown_predictions(call, _OF_PREDICTIONS, size)
    if unknown:
        return unknown._replace(size=size)
    is_own = features is None and "forecast" not in call.name and "start" not in call.kwargs
    if is_own and model and size == model.handed.rows:
        return models.fitted(model)
    if kind(features) not in ("dict", "list", "array", *PANDAS) or hasattr(results, "forecast"):
        return _lost(call)._replace(size=size)
    call.originate(*(features.values() if kind(features) == "dict" else [features]))
    lineage = call.rows(features)
    if model and model.formula and kind(features) in ("frame", "dict"):
        lineage = variables(call, model.formula, features)
    lineage = lineage if lineage.rooted else call.rows(features)
    if size == 1 and len(shape(features)) == 1 and call.tag_or_empty(features).size == 1:
        lineage = call.tag_or_empty(features).whole
    tag = vector(size_of((lineage,), size), lineage)
    kept = getattr(result, "index", getattr(result, "row_labels", None))
    index = features.index if kind(features) == "frame" and tag.size != size else None
    tag = kept_rows(tag, size, index, kept if index is not None else None, None)
    return models.predict(
        model.fit if model else 0, size, tag.whole, capsule=lambda: _design_matrix(call, features)
    )


def _predicted_mean(prediction: Any) -> Any:
    return getattr(prediction, "predicted_mean", getattr(prediction, "predicted", None))


@follows("statsmodels", "summary_frame conf_int pred_int")
def part_of_prediction(call: Call) -> Tag | None:
    tag = tags.get(call.subject)
    is_part = tag and tag.whole.predicted and tag.size == length(call.result)
    return tag if is_part else fallback.unknown(call)


@follows("statsmodels", "get_robustcov_results", always=True)
def same_fit(call: Call) -> None:
    model = models.table.get(call.subject)
    if model:
        _remember(call.result, model)
        fit_statistics.of_later_results(model, call.result, call.name, call.kwargs.get("groups"))


@follows("statsmodels", _COVARIANCES, always=True)
def covariance(call: Call) -> None:
    """Two-way clustering also gives the matrix of each way alone."""
    model = models.table.get(call.subject)
    matrix = call.result[0] if type(call.result) is tuple else call.result
    if model:
        groups = call.argument(1, "group") if call.name == "cov_cluster" else None
        fit_statistics.of_covariance(model, call.subject, call.name, matrix, groups)


@follows("statsmodels", "pred_table", always=True)
def prediction_table(call: Call) -> None:
    model = models.table.get(call.subject)
    if model:
        scores.of_fitted("confusion matrix", None, model)


@follows("statsmodels", "mse rmse meanabs")
def measure(call: Call) -> None:
    left, right = map(call.rows, call.operands[:2])
    scores.score(call.name, call.result, length(call.subject), left, right)


@prepares("statsmodels", "*")
def other(call: Call) -> Follow | None:
    cls = call.function
    if time_series.is_model(cls):
        return time_series.build
    is_model = isinstance(cls, type) and any(base.__name__ == "Model" for base in cls.__mro__)
    if is_model and is_data(call.argument(0, "endog")):
        return _from_arrays
    return fallback.unknown if call.is_traced() else None
