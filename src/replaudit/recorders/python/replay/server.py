"""Open capsules in the second sandbox run, and fit them again on the rows that a recheck sends.

docs/contributing/trace.md gives the protocol. Nothing here chooses rows or computes a score.
"""

from __future__ import annotations

import copy
import importlib
import itertools
import os
import sys
import time
import traceback
from functools import lru_cache
from typing import Any, Callable, Sequence

from ..recording import samples
from ..recording.data_kinds import is_data, kind, length, np, pd, width
from . import capsules

_METHODS = ("predict_proba", "decision_function", "predict")


@lru_cache(maxsize=8)
def _capsule(event: str) -> dict[str, Any]:
    return capsules.load(os.environ["REPLAUDIT_TRACE"], event)


def _read(stem: str) -> list[Any]:
    with open(f"{stem}.texts", encoding="utf-8", newline="") as file:
        kinds, *texts, _ = file.read().split("\0")
    words = np.array([np.nan, *texts], object)
    columns = np.fromfile(f"{stem}.values", "<f8").reshape(len(kinds), -1)
    return [words[c.astype(int)] if k == "t" else c for k, c in zip(kinds, columns)]


def _typed(column: Any, like: Any) -> Any:
    """A column in the type that the study's own had, if it still fits that."""
    dtype = like.dtype
    if dtype.kind == "M":
        return column.astype("datetime64[ms]")
    if column.dtype == object:
        own = {str(value): value for value in set(like)}
        column = np.array([own.get(value, value) for value in column], object)
    elif dtype.kind in "biu" and not np.array_equal(column, column.astype(dtype.type)):
        return column
    if kind(like) == "series":
        return pd.Series(column, name=like.name).astype(dtype)
    return column if dtype.kind in "US" else column.astype(dtype)


def _shaped(columns: Sequence[Any], like: Any) -> Any:
    """Columns in the container that the study's own came in."""
    if kind(like) == "sparse":
        return sys.modules["scipy.sparse"].csr_matrix(np.column_stack(columns))
    if len(columns) != width(like):
        return np.column_stack(columns)
    if kind(like) == "frame":
        typed = (pd.Series(_typed(c, own)) for c, (_, own) in zip(columns, like.items()))
        return pd.concat(typed, axis=1).set_axis(like.columns, axis=1)
    like = like if kind(like) == "series" else np.asarray(like)
    if like.ndim == 1:
        return _typed(columns[0], like)
    table = np.column_stack(columns)
    return table.astype(like.dtype) if like.dtype.kind == table.dtype.kind else table


def _options(capsule: dict[str, Any], positions: Any) -> dict[str, Any]:
    """Weights and offsets go with their rows."""
    options = dict(capsule.get("options", {}))
    for name, value in options.items():
        if is_data(value) and length(value) == length(capsule["features"]):
            if np.all(np.asarray(value) == 1):
                options[name] = np.ones(len(positions))
            elif np.isnan(positions).any():
                raise ValueError(f"{name} is known only for the rows of the fit")
            else:
                options[name] = np.asarray(value)[positions.astype(int)]
    return options


def _fitted(capsule: dict[str, Any], features: Any, outcome: Any, positions: Any) -> Any:
    options = _options(capsule, positions)
    if "estimator" in capsule:
        estimator = copy.deepcopy(capsule["estimator"])
        estimator.fit(features, outcome, **options)
        return estimator
    method, args, kwargs = capsule["call"]
    return getattr(capsule["model"](outcome, features, **options), method)(*args, **kwargs)


def _predictions(model: Any, features: Any, asked: dict[str, Any]) -> dict[str, Any]:
    """Without a call to go by, all that the model can say."""
    methods = [asked["method"]] if asked.get("method") else _METHODS
    options = {"transform": False} if hasattr(model, "params") else asked.get("options", {})
    return {
        name: getattr(model, name)(features, **options) for name in methods if hasattr(model, name)
    }


def describe(stem: str, event: str, fit: str) -> dict[str, Any]:
    capsule = _capsule(event)
    tables = {name: capsule.get(name) for name in ("features", "outcome", "coefficients")}
    if hasattr(capsule.get("step"), "transform"):
        tables["output"] = capsule["step"].transform(copy.deepcopy(capsule["features"]))
    return tables


def refit(stem: str, fit: str, predict: str, sampler: str, seed: str) -> dict[str, Any]:
    capsule = _capsule(fit)
    positions, outcome, *columns = _read(f"{stem}.train")
    features = _shaped(columns, capsule["features"])
    outcome = _shaped([outcome], capsule["outcome"])
    if seed == "0" and capsule.get("random"):
        np.random.set_state(capsule["random"])
    else:
        np.random.seed(int(seed))
    if sampler != "0":
        step = capsules.unfitted(_capsule(sampler)["step"])
        features, outcome = step.fit_resample(features, outcome)
        positions = np.full(length(outcome), np.nan)
    model = _fitted(capsule, features, outcome, positions)
    tested = _shaped(_read(f"{stem}.test"), capsule["features"])
    made = _predictions(model, tested, {} if predict == "0" else _capsule(predict))
    return {"coefficients": capsules.coefficients(model), "predictions": list(made.values())}


def relearn(stem: str, event: str) -> dict[str, Any]:
    capsule = _capsule(event)
    learns, *columns = _read(f"{stem}.train")
    features, rows = _shaped(columns, capsule["features"]), np.flatnonzero(learns)
    step, outcome = capsules.unfitted(capsule["step"]), capsule["outcome"]
    np.random.seed(0)
    step.fit(*(capsules.rows_of(part, rows) for part in (features, outcome) if part is not None))
    return {"output": step.transform(features)}


_REQUESTS: dict[str, Callable[..., dict[str, Any]]] = {
    "describe": describe,
    "refit": refit,
    "relearn": relearn,
}


def _answer(stem: str, reply: str) -> str:
    with open(f"{stem}.request", encoding="utf-8") as file:
        request, *words = file.read().split()
    try:
        for name, value in _REQUESTS[request](stem, *words).items():
            if value is not None:
                samples.write(f"{reply}.{name}", value if name == "predictions" else [value])
    except Exception as error:
        traceback.print_exc()
        return type(error).__name__
    return ""


def serve(requests: str, replies: str) -> None:
    """Answer one request after another, until the process is ended."""
    importlib.import_module("numpy")
    for number in itertools.count(1):
        stem, reply = os.path.join(requests, str(number)), os.path.join(replies, str(number))
        while not os.path.exists(f"{stem}.request"):
            time.sleep(0.002)
        with open(f"{reply}.draft", "w", encoding="utf-8") as file:
            file.write(_answer(stem, reply))
        os.rename(f"{reply}.draft", f"{reply}.done")
