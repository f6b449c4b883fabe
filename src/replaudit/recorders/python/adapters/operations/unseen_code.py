"""Functions of other packages may learn from rows, or change them, where nothing is traced."""

from __future__ import annotations

import sys
import zlib
from typing import Any

from ...lineage import tags
from ...lineage.algebra import Tag
from ...lineage.calls import Call, Follow
from ...lineage.steps import learning
from ...recording import places
from ...recording.data_kinds import PANDAS, is_data, kind, length, np
from . import fallback

# These change their arguments only in calls that have adapters.
_WELL_KNOWN = frozenset(("builtins", "numpy", "pandas", "matplotlib", "seaborn", "array", "list"))
# Those of their functions that learn from rows have adapters.
_ADAPTED = frozenset(("scipy", "sklearn", "statsmodels", "patsy", "ufunc", "sparse", "functools"))


def _checksums(value: Any) -> set[int]:
    """One for each of a table's numeric columns, as pandas may regroup them at any time."""
    blocks = tags.blocks_of(value)
    numeric = [each for each in blocks if type(each) is np.ndarray and each.dtype.kind in "biuf"]
    parts = [line for each in numeric for line in each] if kind(value) == "frame" else numeric
    return {zlib.crc32(each.ravel(order="K").data) for each in parts}


def _is_compiled(function: Any) -> bool:
    return "numba" in sys.modules and places.is_study(getattr(function, "py_func", None))


def prepare(call: Call) -> Follow:
    """The eight rows that each use compares would miss most changes to a few cells."""
    if call.owner in _WELL_KNOWN:
        return fallback.unknown
    given = [v for v in call.operands if kind(v) in ("array", *PANDAS) and id(v) in tags.known]
    rowed = [value for value in given if call.tag_or_empty(value).has_rows]
    before = list(map(_checksums, rowed))

    def follow(call: Call) -> Tag | None:
        for value, checksums in zip(rowed, before):
            if not checksums <= _checksums(value):
                fallback.changed_in_place(call, value)
        parts = call.result if type(call.result) is tuple else [call.result]
        # A function that gives only numbers is judged as any other metric or summary.
        if rowed and _is_compiled(call.function) and any(map(is_data, parts)):
            places.gap("numba compiles this function, so what it does with rows was not checked.")
        return _with_unseen_step(call, fallback.unknown(call), rowed)

    return follow


def _with_unseen_step(call: Call, tag: Tag | None, rowed: list[Any]) -> Tag | None:
    """A lost column takes the rows of the table that it is put in, so it must keep the doubt."""
    if not (tag and tag.whole.lost and is_data(call.result)) or call.owner in _ADAPTED:
        return tag
    seen = [call.rows(value) for value in rowed if length(value) == length(call.result) > 1]
    return learning.apply_to(tag, learning.of(call.name, seen, learning.UnseenStep))
