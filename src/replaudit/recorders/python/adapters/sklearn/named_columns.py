"""Models that get a whole table, and are told by name which of its columns to use."""

from __future__ import annotations

import re
from typing import Any, Callable, Mapping, NamedTuple

from ...lineage import tags
from ...lineage.algebra import EMPTY, Lineage, combine, names_of, same_rows
from ...lineage.calls import Call
from ...lineage.pandas_labels import by_name
from ...modelling.models import Model
from ...recording import places
from ...recording.data_kinds import has_named_columns, kind, np, package_of
from .estimators import first_step
from .own_transformers import StepWatcher

_OUTCOME = re.compile(r"(?i)^(y|dv)(_|$)|label|target|outcome|response|duration|event|stop|bound")
_RUNNING_OTHER_CODE = ("FunctionTransformer", "FeatureUnion", "ColumnTransformer")
_WEIGHT = re.compile(r"(?i)weight")
_BESIDE = re.compile(r"(?i)cluster|entry|start|^id")


class NamedColumns(NamedTuple):
    model: Model
    features: Any
    outcome: Any
    weights: dict[str, Any]


def named_in(call: Call, table: Any, options: Mapping[str, Any]) -> NamedColumns | None:
    """`options` are the arguments of the fit and of the model's constructor."""
    if kind(table) != "frame":
        return None
    columns = {k: v for k, v in options.items() if isinstance(v, str) and v in table.columns}
    outcome = [column for key, column in columns.items() if _OUTCOME.search(key)]
    if not outcome:
        return None
    weights = [column for key, column in columns.items() if _WEIGHT.search(key)]
    beside = [column for key, column in columns.items() if _BESIDE.search(key)]
    features = [name for name in table.columns if name not in (*outcome, *weights, *beside)]
    if isinstance(options.get("formula"), str):
        words = re.findall(r"\w+", options["formula"])
        features = [name for name in features if name in words]
    call.originate(table)
    known = by_name(table, call.tag_or_empty(table))
    answers, given = (
        combine([known[name] for name in side] or [EMPTY]) for side in (outcome, features)
    )
    model = Model(len(table), answers, given, named=tuple(outcome))
    weighing = {"weights": table[weights[0]]} if weights else {}
    return NamedColumns(model, table[features], table[outcome[0]], weighing)


def read_by(call: Call, estimator: Any, table: Any, outcome: Any) -> Callable[[], Any]:
    """Gives, after the fit, the part of a table that got past the first step of a pipeline."""
    first = first_step(estimator)
    if not (has_named_columns(table) and hasattr(first, "transform")):
        return lambda: table
    watch = StepWatcher(call, table, [] if first is estimator else [first], once=True)
    columns, tag = table.columns, call.tag_or_empty(table)

    def read() -> Any:
        watch.close()
        # The step may have added columns to the very table.
        is_whole = kind(table) == "polars" or table.columns is columns
        own = table if is_whole else table.reindex(columns=columns)
        used = None
        if type(first).__name__ == "ColumnTransformer":
            used = _picked(first, own)
        if used is None and _may_pick(first):
            given = tag.spread(len(columns))
            used = _without_outcome(given, call.rows(outcome), watch.passed_on(first, given))
        if used is None or used.all() or not used.any():
            return table
        at = np.flatnonzero(used).tolist()
        part = own[:, at] if kind(own) == "polars" else own.iloc[:, at]
        tags.put(part, tag.at(at) if len(tag.columns) == len(used) else tag.blended())
        return part

    return read


def _may_pick(step: Any) -> bool:
    is_library = package_of(type(step)) in ("sklearn", "imblearn")
    return not is_library or type(step).__name__ in _RUNNING_OTHER_CODE


def _without_outcome(columns: list[Lineage], outcome: Lineage, passed: list[bool]) -> Any:
    answers, used = set(names_of(outcome)), np.array(passed, bool)
    # A lag of the outcome has its name, but other rows.
    rows = outcome.strands[0].rows if answers and outcome.strands else ()
    is_outcome = [
        set(names_of(c)) == answers and any(same_rows(s.rows, rows) for s in c.strands)
        for c in columns
    ]
    if (used & is_outcome).any():
        places.gap(
            "This pipeline gets its outcome among its features, and the recorder cannot tell "
            "whether its steps leave that column out."
        )
    return used & ~np.array(is_outcome, bool)


def _positions(names: list[Any], columns: Any) -> Any:
    """A `ColumnTransformer` takes text for names, and a slice of names holds its last one."""
    if isinstance(columns, slice):
        start, stop = columns.start, columns.stop
        first = names.index(start) if isinstance(start, str) else start
        return slice(first, names.index(stop) + 1 if isinstance(stop, str) else stop, columns.step)
    given = np.ravel(columns).tolist()
    return [names.index(each) if isinstance(each, str) else each for each in given]


def _picked(first: Any, table: Any) -> Any:
    used, dropped = np.zeros((2, table.shape[1]), bool)
    for _, step, columns in first.transformers:
        if places.is_study(columns):
            return None
        columns = columns(table) if callable(columns) else columns
        at = _positions(list(table.columns), columns)
        (dropped if isinstance(step, str) and step == "drop" else used)[at] = True
    if not (isinstance(first.remainder, str) and first.remainder == "drop"):
        used |= ~dropped
    return used
