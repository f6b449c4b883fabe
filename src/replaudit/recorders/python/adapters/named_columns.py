"""Models that get one table, and are told by name which of its columns is the outcome."""

from __future__ import annotations

import re
from typing import Any, Mapping, NamedTuple

from .. import labels
from ..calls import Call
from ..lineage import EMPTY, combine
from ..models import Model
from ..values import kind

_OUTCOME = re.compile(r"(?i)^(y|dv)(_|$)|label|target|outcome|response|duration|event|stop|bound")
_WEIGHT = re.compile(r"(?i)weight")
_BESIDE = re.compile(r"(?i)cluster|entry|start|^id")


class Named(NamedTuple):
    model: Model
    features: Any
    outcome: Any
    weights: dict[str, Any]
    names: tuple[str, ...]
    """The outcome's columns."""


def named_in(call: Call, table: Any, options: Mapping[str, Any]) -> Named | None:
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
    known = labels.by_name(table, call.tag_or_empty(table))
    answers, given = (
        combine([known[name] for name in side] or [EMPTY]) for side in (outcome, features)
    )
    return Named(
        Model(len(table), answers, given),
        table[features],
        table[outcome[0]],
        {"weights": table[weights[0]]} if weights else {},
        tuple(outcome),
    )
