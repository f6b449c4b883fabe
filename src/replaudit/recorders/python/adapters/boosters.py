"""xgboost and lightgbm: their own interfaces, and the scores that stop a fit early."""

from __future__ import annotations

import weakref
from typing import Any, Iterable

from .. import draws, models, places, recovery, samples, scores, tags
from ..calls import RECOGNISERS, Call, Follow, follows, prepares
from ..lineage import Tag, vector
from ..models import Model
from ..values import is_data, kind, length, np, package_of
from . import estimators, sklearn

LIBRARIES = "xgboost lightgbm"
_METRICS = {
    **dict.fromkeys(("logloss", "mlogloss", "binary_logloss", "multi_logloss"), "log loss"),
    **dict.fromkeys(("error", "merror", "binary_error", "multi_error"), "error rate"),
    "l1": "mae",
    "l2": "mse",
}
_PATIENCE = "early_stopping_rounds early_stopping_round early_stopping n_iter_no_change"
_CLASSIFYING = ("binary", "multi", "cross_entropy")

_values: tags.SideTable[tuple[Any, Any]] = tags.SideTable()
"""The outcome and features in each of the libraries' tables, for a fit's digest and sample."""


@follows(LIBRARIES, "DMatrix QuantileDMatrix Dataset create_valid", always=True)
def table(call: Call) -> None:
    features = call.argument(int(call.is_method), "data")
    outcome = call.argument(1 + call.is_method, "label")
    if is_data(features):
        call.originate(features, outcome)
        model = Model(length(features), call.rows(outcome), call.rows(features))
        models.table.put(call.result, model)
        _values.put(call.result, (outcome, features))


@follows(LIBRARIES, "set_label", always=True)
def label(call: Call) -> None:
    model, outcome = models.table.get(call.subject), call.argument(1, "label")
    if model:
        call.originate(outcome)
        models.table.put(call.subject, model._replace(outcome=call.rows(outcome)))
        _values.put(call.subject, (outcome, (_values.get(call.subject) or (None, None))[1]))


@follows(LIBRARIES, "get_label", always=True)
def labels(call: Call) -> Tag | None:
    model = models.table.get(call.subject)
    return model and vector(model.rows, model.outcome)


def _part(model: Model, rows: Any) -> Model:
    outcome, features = Tag(model.rows, (model.outcome, model.features)).take(rows).columns
    return Model(len(rows), outcome, features)


@follows(LIBRARIES, "slice subset", always=True)
def select(call: Call) -> None:
    model = models.table.get(call.subject)
    if model and not model.fit:
        rows = np.asarray(call.argument(1, "rindex", "used_indices"), "int64")
        models.table.put(
            call.result, _part(model, np.sort(rows) if call.name == "subset" else rows)
        )


def _stops_early(*settings: Any) -> bool:
    callbacks = [each for options in settings for each in options.get("callbacks") or ()]
    named = any("earlystopping" in type(each).__name__.lower() for each in callbacks)
    return named or any(options.get(name) for options in settings for name in _PATIENCE.split())


def _watch(model: Model, watched: Iterable[Model | None], metric: str) -> None:
    """The rows whose score says when to stop have chosen the number of trees."""
    for part in watched:
        if part:
            made = models.predict(model.fit, part.rows, part.features).whole
            name = _METRICS.get(metric, metric)
            scores.score(name, None, part.rows, made, part.outcome, search=True)


def _metric(options: Any) -> str:
    named = options.get("eval_metric") or options.get("metric") or "loss"
    named = named[-1] if kind(named) == "list" else named
    return named if isinstance(named, str) else "loss"


def _fit(call: Call, data: Any, model: Model, rows: Any = None, **fields: Any) -> Model:
    options = dict(call.argument(0, "params") or {})
    outcome, features = _values.get(data) or (None, None)
    terms, rounds = estimators.terms_of(features), call.argument(2, "num_boost_round")
    name = f"{call.owner}.{call.name}"
    model = models.fit(
        name,
        model,
        [features, outcome] if rows is None and is_data(outcome) else (),
        terms=terms,
        settings=models.digest_of(name, options, rounds, terms),
        **fields,
    )
    classes = str(options.get("objective")).startswith(_CLASSIFYING)
    samples.of_fit(model.fit, name, outcome, features, classes, rows)
    return model


def _training_rows(call: Call) -> tuple[Any, Model | None]:
    data = call.argument(1, "dtrain", "train_set")
    model = models.table.get(data)
    if model is None:
        places.gap(f"The recorder did not see which rows {call.owner}.{call.name}() was given.")
    return data, model


@follows(LIBRARIES, "train", always=True)
def train(call: Call) -> None:
    data, given = _training_rows(call)
    if given is None:
        return
    model, options = _fit(call, data, given), dict(call.argument(0, "params") or {})
    models.table.put(call.result, model)
    watched = call.argument(3, "evals", "valid_sets") or []
    watched = list(watched) if kind(watched) == "list" else [watched]
    if _stops_early(call.kwargs, options):
        # xgboost stops by its last table, and lightgbm by all but the one that it fits.
        tables = [pair[0] for pair in watched[-1:]] if call.owner == "xgboost" else watched
        _watch(model, (models.table.get(t) for t in tables if t is not data), _metric(options))


@prepares(LIBRARIES, "cv")
def cross_validate(call: Call) -> Follow | None:
    """Both libraries cut each fold's training rows from the table, and then its test rows."""
    data, given = _training_rows(call)
    if given is None:
        return None
    whole: Model = given
    name = "slice" if call.owner == "xgboost" else "subset"
    cuts: list[Any] = []
    owner = weakref.ref(data)

    def cut(rows: Any, *args: Any, **kwargs: Any) -> Any:
        cuts.append(np.array(rows, "int64"))
        return getattr(type(owner()), name)(owner(), rows, *args, **kwargs)

    setattr(data, name, cut)

    def follow(call: Call) -> None:
        delattr(data, name)
        options, loop = dict(call.argument(0, "params") or {}), places.Loop()
        search = _stops_early(call.kwargs, options) or None
        drawn = draws.draw(f"{call.owner}.cv", call.kwargs.get("seed", 0))
        metric = _metric({"metric": call.kwargs.get("metrics"), **options})
        for fitted, tested in zip(cuts[::2], cuts[1::2]):
            loop.advance(places.study_frame())
            model = _fit(call, data, _part(whole, fitted), fitted, search=search, draws=drawn)
            part = _part(whole, tested)
            made = models.predict(model.fit, part.rows, part.features).whole
            title = _METRICS.get(metric, metric)
            scores.score(title, None, part.rows, made, part.outcome, search=search)
        loop.frame = 0

    return follow


def _predict(call: Call) -> Tag | None:
    data, model = call.argument(1, "data"), models.table.get(call.subject)
    if is_data(data):
        return sklearn.predictions(call, call.subject, data)
    given = models.table.get(data)
    if given is None:
        return recovery.unknown(call) or call.lost()
    return models.predict(model.fit if model else 0, given.rows, given.features)


def _fit_watching(call: Call) -> Follow | None:
    """The scikit-learn interface, where `eval_set` holds pairs of features and outcomes."""
    fit, estimator = sklearn.prepare_fit(call), call.subject
    pairs = call.kwargs.get("eval_set") or []
    if call.kwargs.get("eval_X") is not None:
        sides = (call.kwargs[name] for name in ("eval_X", "eval_y"))
        pairs = list(zip(*(side if type(side) is tuple else (side,) for side in sides)))
    pairs = [pairs] if type(pairs) is tuple and pairs and kind(pairs[0]) != "list" else list(pairs)
    options = {**vars(estimator), **(vars(estimator).get("kwargs") or {})}
    if fit is None or not _stops_early(call.kwargs, options):
        return fit
    pairs = pairs if "lightgbm" in _packages(estimator) else pairs[-1:]
    refit: Follow = fit

    def follow(call: Call) -> None:
        refit(call)
        model = models.table.get(estimator)
        for features, outcome in pairs:
            call.originate(features, outcome)
            if model and features is not call.argument(1, "X"):
                part = Model(length(features), call.rows(outcome), call.rows(features))
                _watch(model, [part], _metric({**options, **call.kwargs}))

    return follow


def _packages(value: Any) -> set[str]:
    return {package_of(cls) for cls in type(value).__mro__}


def _same_model(call: Call) -> None:
    model = models.table.get(call.subject)
    if model:
        models.table.put(call.result, model)


def recognise(call: Call) -> Follow | None:
    if call.name not in ("fit", "predict", "inplace_predict", "get_booster") or not call.is_method:
        return None
    if _packages(call.subject).isdisjoint(LIBRARIES.split()):
        return None
    if call.name == "fit":
        return _fit_watching(call)
    if call.name == "get_booster":
        return _same_model
    return _predict if type(call.subject).__name__ == "Booster" else None


@prepares(LIBRARIES, "*")
def other(call: Call) -> Follow | None:
    model = models.table.get(call.subject) if call.is_method else None
    if model and model.fit and call.name in ("get_score", "get_fscore", "feature_importance"):
        return lambda call: models.importances(model, call.name, length(call.result))
    if call.name == "getattr" and call.args[1] == "booster_":
        return _same_model
    if call.name == "getattr":
        return sklearn.attribute(call)
    return recovery.unknown if call.is_traced() else None


RECOGNISERS.insert(0, recognise)
