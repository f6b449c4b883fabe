"""The rows that a booster scores while it is fitted, which may say when it stops."""

from __future__ import annotations

from typing import Any, Iterable, Mapping, Sequence

from ...lineage import tags
from ...lineage.calls import Call
from ...lineage.steps import learning
from ...modelling import models, scores
from ...modelling.models import Model
from ...recording.data_kinds import is_data, kind, length, package_of
from .estimators import packages_of

_PATIENCE = "early_stopping_rounds early_stopping_round early_stopping n_iter_no_change"
_ARGUMENTS = {
    "xgboost": {"eval_set"},
    "lightgbm": {"eval_set", "eval_X", "eval_y"},
    "catboost": {"eval_set"},
}


def arguments_of(estimator: Any) -> set[str]:
    """The arguments by which this estimator is known to take rows that it does not fit."""
    if type(estimator).__name__.startswith("HistGradientBoosting"):
        return {"X_val", "y_val"}
    return {name for package in packages_of(estimator) for name in _ARGUMENTS.get(package, ())}


def evaluation_sets(call: Call, estimator: Any, options: Mapping[str, Any]) -> list[Model]:
    given = {name: options.get(name) for name in arguments_of(estimator)}
    pairs = given.get("eval_set") or []
    if is_data(pairs) and pairs and kind(pairs[0]) != "list":
        pairs = [pairs]
    for names in (("eval_X", "eval_y"), ("X_val", "y_val")):
        if given.get(names[0]) is not None:
            sides = (given[name] for name in names)
            pairs = list(zip(*(side if type(side) is tuple else (side,) for side in sides)))
    return [models.of_arguments(call, features, outcome) for features, outcome in pairs]


def stops_early(*settings: Mapping[str, Any]) -> bool:
    callbacks = [each for options in settings for each in options.get("callbacks") or ()]
    named = any("earlystopping" in type(each).__name__.lower() for each in callbacks)
    return named or any(options.get(name) for options in settings for name in _PATIENCE.split())


def _settings(estimator: Any) -> dict[str, Any]:
    members = vars(estimator)
    more = (members.get(name) or {} for name in ("kwargs", "_other_params", "_init_params"))
    return {name: value for each in (members, *more) for name, value in each.items()}


def stopping_tables(estimator: Any, options: Mapping[str, Any], tables: list[Model]) -> list[Model]:
    """Those of the watched tables whose scores chose an estimator's number of trees."""
    if not tables:
        return []
    settings, packages = _settings(estimator), packages_of(estimator)
    if package_of(type(estimator)) == "sklearn":
        stops = settings.get("do_early_stopping_", settings.get("early_stopping"))
    elif "catboost" in packages:
        stops = {**settings, **options}.get("use_best_model") is not False
    else:
        stops = stops_early(options, settings)
    # lightgbm stops by any of its tables, and the others by their last.
    return [] if not stops else tables if "lightgbm" in packages else tables[-1:]


def metric_of(*settings: Mapping[str, Any]) -> str:
    names = (options.get(key) for options in settings for key in ("eval_metric", "metric"))
    named = next(filter(None, names), "loss")
    named = named[-1] if kind(named) == "list" else named
    return named if isinstance(named, str) else "loss"


def of_estimator(
    model: Model, estimator: Any, options: Mapping[str, Any], tables: list[Model]
) -> None:
    if tables:
        metric = metric_of(options, _settings(estimator))
        record(model, stopping_tables(estimator, options, tables), metric)
        histories = vars(estimator).get("evals_result_") or vars(estimator).get("_evals_result")
        library = "lightgbm" if "lightgbm" in packages_of(estimator) else ""
        keep_histories(histories, model, tables, library)


class _History(learning.LearnedStep):
    """The scores of each round. They choose nothing until the study looks for the best of them."""

    scored: Sequence[tuple[Model, Model]] = ()

    def ranked(self) -> None:
        for model, table in self.scored:
            record(model, [table], "loss of each round")


def keep_history(history: Any, scored: Sequence[tuple[Model, Model]]) -> None:
    """`scored` are the fits, each with the rows whose scores are in the history."""
    if scored and scored[0][1].outcome.strands:
        history_step = _History("rounds", [scored[0][1].outcome], only_picks=True)
        history_step.scored = scored
        for values in (history, *(history.values() if kind(history) == "dict" else ())):
            tags.put(values, learning.as_tag(length(values), [history_step]))


def keep_histories(histories: Any, model: Model, tables: Sequence[Any], library: str) -> None:
    """`histories` has an entry for each watched table. lightgbm puts the fitted one first."""
    if library == "lightgbm":
        tables = sorted(tables, key=lambda t: not (t and models.same_outcome(t, model.handed)))
    for history, table in zip((histories or {}).values(), tables):
        keep_history(history, [(model, table)] if table else [])


def record(model: Model, tables: Iterable[Model | None], metric: str) -> None:
    """Record the scores that a fit makes on other rows than its own, as those of a search."""
    for table in tables:
        if table and not models.same_outcome(table, model.handed):
            made = models.predict(model.fit, table.rows, table.features).whole
            scores.score(metric, None, table.rows, made, table.outcome, search=True)
