"""scikit-learn's functions that check and convert a model's inputs, and leave the rows in order."""

from __future__ import annotations

from ...lineage import tags
from ...lineage.algebra import Tag
from ...lineage.calls import Call, follows
from ...recording.data_kinds import is_data, length, width
from ..operations import fallback

_CHECKS = "check_X_y check_array column_or_1d as_float_array indexable"
_OF_ESTIMATOR = "validate_data _validate_data"


@follows("sklearn", f"{_CHECKS} {_OF_ESTIMATOR}")
def checked(call: Call) -> Tag | None:
    first = int(call.name in _OF_ESTIMATOR.split())
    names = ("X", "array"), ("y",)
    given = [call.argument(first + at, *own) for at, own in enumerate(names)]
    given = list(filter(is_data, call.args if call.name == "indexable" else given))
    results = call.result if type(call.result) in (tuple, list) else [call.result]
    results = list(filter(is_data, results))
    if list(map(length, given)) != list(map(length, results)):
        return fallback.unknown(call)
    for value, result in zip(given, results):
        if result is not value and call.tag(value):
            tag = call.upright(value)
            tags.put(result, tag if width(value) == width(result) else tag.blended())
    return None
