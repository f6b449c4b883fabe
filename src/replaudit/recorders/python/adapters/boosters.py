"""xgboost and lightgbm: their own interfaces."""

from __future__ import annotations

import weakref
from typing import Any, NamedTuple

from ..lineage import draws, files, tags
from ..lineage.algebra import EMPTY, Tag, combine, draws_of, vector
from ..lineage.calls import RECOGNISERS, Call, Follow, follows, prepares
from ..modelling import arguments, models, scores
from ..modelling.models import Model
from ..recording import places, samples
from ..recording.data_kinds import is_data, kind, length, np
from ..replay import capsules
from .operations import fallback
from .sklearn import attributes, early_stopping, estimators, predicting
from .sklearn.fit_arguments import CONTINUED

LIBRARIES = "xgboost lightgbm"
_CLASSIFYING = ("binary", "multi", "cross_entropy")
_OF_TABLES = arguments.names(
    "data label weight base_margin init_score group qid position reference ref feature_names "
    "feature_name feature_types feature_weights categorical_feature params"
)
_OF_TRAINING = arguments.names(
    "params dtrain train_set evals valid_sets valid_names evals_result callbacks folds xgb_model "
    "init_model feature_name categorical_feature"
)


class _Table(NamedTuple):
    """The values in one of the libraries' tables, for a fit's digest and sample."""

    outcome: Any = None
    features: Any = None
    weights: Any = None
    drawn: tuple[int, ...] = ()


_values: tags.SideTable[_Table] = tags.SideTable()


def _set(call: Call, data: Any, given: dict[str, Any]) -> None:
    """Take up the fields that a table is made with, or that are set later."""
    model, values = models.table.get(data), _values.get(data) or _Table()
    if model is None:
        return
    for name, value in given.items():
        if name == "label" and is_data(value):
            call.originate(value)
            model, values = model._replace(outcome=call.rows(value)), values._replace(outcome=value)
        elif name == "weight" and length(value) == model.rows:
            values = values._replace(weights=np.array(value), drawn=draws_of([call.tag(value)]))
        elif name in ("base_margin", "margin", "init_score") and length(value) == model.rows:
            model = model._replace(features=combine([model.features, call.rows(value)]))
    bounds = [v for n, v in given.items() if n.startswith("label_") and is_data(v)]
    if bounds:
        model = model._replace(outcome=combine([model.outcome, *map(call.rows, bounds)]))
    understood = {*_OF_TABLES, "margin", "label_lower_bound", "label_upper_bound"}
    models.table.put(data, models.unknown(model, arguments.unknown(given, understood, model.rows)))
    _values.put(data, values)


@follows(LIBRARIES, "DMatrix QuantileDMatrix Dataset create_valid", always=True)
def table(call: Call) -> None:
    given = arguments.named(call)
    features = given.get("data")
    if is_data(features):
        call.originate(features, given.get("label"))
        models.table.put(call.result, Model(length(features), EMPTY, call.rows(features)))
        _values.put(call.result, _Table(features=features))
        _set(call, call.result, given)


@follows(LIBRARIES, "set_label set_weight set_base_margin set_init_score set_info", always=True)
def set_field(call: Call) -> None:
    _set(call, call.subject, arguments.named(call))


@follows(LIBRARIES, "set_field set_float_info", always=True)
def set_by_name(call: Call) -> None:
    _set(call, call.subject, {call.argument(1, "field", "field_name"): call.argument(2, "data")})


@follows(LIBRARIES, "get_label", always=True)
def labels(call: Call) -> Tag | None:
    model = models.table.get(call.subject)
    return model and vector(model.rows, model.outcome)


@follows(LIBRARIES, "slice subset", always=True)
def select(call: Call) -> None:
    model, values = models.table.get(call.subject), _values.get(call.subject) or _Table()
    if model and not model.fit:
        rows = np.asarray(call.argument(1, "rindex", "used_indices"), "int64")
        rows = np.sort(rows) if call.name == "subset" else rows
        models.table.put(call.result, model.part(rows))
        outcome, features, weights = (
            None if each is None else capsules.rows_of(each, rows) for each in values[:3]
        )
        _values.put(call.result, _Table(outcome, features, weights, values.drawn))


def _learned_from(call: Call, model: Model) -> Model:
    given = arguments.named(call)
    for name in CONTINUED:
        if given.get(name) is not None:
            earlier = models.table.get(given[name]) or files.saved_model(given[name])
            model = models.continued(model, earlier) if earlier else models.unknown(model, name)
    # A function that is handed each fold's tables may give back any others.
    name = "fpreproc" if given.get("fpreproc") else ""
    return models.unknown(model, name or arguments.unknown(given, _OF_TRAINING, model.rows))


def _fit(call: Call, data: Any, model: Model, rows: Any = None, **fields: Any) -> Model:
    options = dict(call.argument(0, "params") or {})
    outcome, features, weights, drawn = _values.get(data) or _Table()
    terms, rounds = estimators.terms_of(features), call.argument(2, "num_boost_round")
    name, whole = f"{call.owner}.{call.name}", rows is None and is_data(outcome)
    rows = np.arange(model.rows) if rows is None else rows
    # A fit that goes on from the last is no repeat of it, even on the same rows.
    whole = whole and all(call.kwargs.get(each) is None for each in CONTINUED)
    kept = models.weighted_rows([] if weights is None else [weights[rows]])
    model = models.fit(
        name,
        _learned_from(call, models.weighted(model, kept, drawn)),
        [each for each in (features, outcome, weights) if whole and each is not None],
        terms=terms,
        settings=models.digest_of(name, options, rounds, terms),
        **fields,
    )
    classes = str(options.get("objective")).startswith(_CLASSIFYING)
    samples.of_fit(
        model.fit, name, outcome, features, classes, rows if kept is None else rows[kept]
    )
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
    watched = call.argument(3, "evals", "valid_sets") or []
    watched = list(watched) if kind(watched) == "list" else [watched]
    tables = [models.table.get(each[0] if call.owner == "xgboost" else each) for each in watched]
    if early_stopping.stops_early(call.kwargs, options):
        # xgboost stops by its last table, and lightgbm by any.
        deciding = tables[-1:] if call.owner == "xgboost" else tables
        early_stopping.record(model, deciding, early_stopping.metric_of(options))
    kept = (getattr(each, "eval_result", None) for each in call.kwargs.get("callbacks") or ())
    histories = call.kwargs.get("evals_result") or next(filter(None, kept), None)
    early_stopping.keep_histories(histories, model, tables, call.owner)
    models.table.put(call.result, model)


@prepares(LIBRARIES, "cv")
def cross_validate(call: Call) -> Follow | None:
    """Both libraries cut each fold's training rows from the table, and then its test rows."""
    data, given = _training_rows(call)
    if given is None:
        return None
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
        search = early_stopping.stops_early(call.kwargs, options) or None
        drawn = draws.draw(f"{call.owner}.cv", call.kwargs.get("seed", 0))
        metric = early_stopping.metric_of({"metric": call.kwargs.get("metrics")}, options)
        scored = []
        for fitted, tested in zip(cuts[::2], cuts[1::2]):
            loop.advance(places.study_frame())
            model = _fit(call, data, given.part(fitted), fitted, search=search, draws=drawn)
            part = given.part(tested)
            made = models.predict(model.fit, part.rows, part.features).whole
            scores.score(metric, None, part.rows, made, part.outcome, search=search)
            scored.append((model, part))
        loop.frame = 0
        early_stopping.keep_history(call.result, [] if search else scored)

    return follow


def _predict(call: Call) -> Tag | None:
    data, model = call.argument(1, "data"), models.table.get(call.subject)
    if is_data(data):
        return predicting.predictions(call, call.subject, data)
    given = models.table.get(data)
    if given is None:
        return fallback.unknown(call) or call.lost()
    return models.predict(model.fit if model else 0, given.rows, given.features)


@follows(LIBRARIES, "save_model", always=True)
def save(call: Call) -> None:
    model = models.table.get(call.subject)
    path = files.path_of(call.argument(1, "fname", "filename"))
    if model and path:
        files.write_objects(path, (files.record_write(path, model.outcome), {(): (None, model)}))


@follows(LIBRARIES, "load_model Booster", always=True)
def load(call: Call) -> None:
    loaded = call.subject if call.is_method else call.result
    given = arguments.named(call)
    model = files.saved_model(given.get("fname", given.get("model_file")))
    models.table.drop(loaded)
    if model:
        models.table.put(loaded, model)


def _same_model(call: Call) -> None:
    models.share(call.subject, call.result)


def recognise(call: Call) -> Follow | None:
    if call.name not in ("predict", "inplace_predict", "get_booster") or not call.is_method:
        return None
    if estimators.packages_of(call.subject).isdisjoint(LIBRARIES.split()):
        return None
    if call.name == "get_booster":
        return _same_model
    return _predict if type(call.subject).__name__ == "Booster" else None


@prepares(LIBRARIES, "*")
def other(call: Call) -> Follow | None:
    model = models.table.get(call.subject) if call.is_method else None
    if model and model.fit and call.name in ("get_score", "get_fscore", "feature_importance"):
        return lambda call: models.importances(model, call.name, length(call.result))
    if model and model.fit and call.name in ("update", "boost", "refit"):
        places.gap(f"The recorder cannot follow the rows that {call.name}() adds to this model.")
    if call.name == "getattr" and call.args[1] == "booster_":
        return _same_model
    if call.name == "getattr":
        return attributes.attribute(call)
    return fallback.unknown if call.is_traced() else None


RECOGNISERS.insert(0, recognise)
