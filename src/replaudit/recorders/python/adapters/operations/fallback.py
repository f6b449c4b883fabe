"""What becomes of traced data in an operation that no adapter knows.

Another package's function may also learn from rows, or change them, where nothing is traced.
"""

from __future__ import annotations

import sys
import zlib
from typing import Any

from ...lineage import tags
from ...lineage.algebra import Tag, lose, vector
from ...lineage.calls import Call, Follow
from ...lineage.steps import learning
from ...modelling import tentative_scores
from ...recording import places
from ...recording.data_kinds import (
    PANDAS,
    column_values,
    comparable,
    is_data,
    kind,
    length,
    np,
    same_values,
    shape,
    width,
)

_PROBED_COLUMNS = 8
# These change their arguments only in calls that have adapters.
_WELL_KNOWN = frozenset(("builtins", "numpy", "pandas", "matplotlib", "seaborn", "array", "list"))
# Those of their functions that learn from rows have adapters.
_ADAPTED = frozenset(("scipy", "sklearn", "statsmodels", "patsy", "ufunc", "sparse", "functools"))


def _find(haystack: Any, needles: Any) -> Any:
    """The position of each needle, if all are found and the haystack's values tell rows apart."""
    if haystack.dtype.kind == needles.dtype.kind == "O":
        haystack, needles = haystack.astype(str), needles.astype(str)
    if haystack.dtype.kind != needles.dtype.kind or haystack.dtype.kind not in "fUM":
        return None
    # Whole numbers turn up by chance, as counts, ranks and positions.
    if needles.dtype.kind == "f" and (needles == np.round(needles)).all():
        return None
    if not (haystack == needles[0]).any():
        return None
    order = np.argsort(haystack, kind="stable")
    ordered = haystack[order]
    found = np.searchsorted(ordered, needles).clip(max=len(ordered) - 1)
    single = np.searchsorted(ordered, needles, side="right") - found == 1
    return order[found] if (single & (ordered[found] == needles)).all() else None


def infer(before: Any, tag: Tag, after: Any) -> Tag | None:
    """Recover the rows of a result whose values all come unchanged from an input's rows."""
    if not tag.has_rows or tag.across or "sparse" in (kind(before), kind(after)):
        return None
    if not 0 < len(shape(after)) <= 2 or shape(before)[1:] != shape(after)[1:]:
        return None
    if not length(after) or not length(before):
        return None
    columns = range(width(before))
    for probe in columns[:_PROBED_COLUMNS]:
        positions = _find(column_values(before, probe), column_values(after, probe))
        if positions is not None and all(
            same_values(column_values(before, j)[positions], column_values(after, j))
            for j in columns
        ):
            return tag.take(positions).marked(inferred=True)
    return None


def is_permutation(before: Any, after: Any) -> bool:
    if "sparse" in (kind(before), kind(after)) or shape(before) != shape(after):
        return False
    old, new = map(np.ravel, comparable(before, after))
    return not same_values(old, new) and same_values(np.sort(old), np.sort(new))


def _may_be_moved(before: Any, after: Any) -> bool:
    """Whether a result has another length than its input, or only the input's values elsewhere."""
    if "sparse" in (kind(before), kind(after)) or shape(before) != shape(after):
        return length(before) != length(after)
    old, new = map(np.ravel, comparable(before, after))
    return not same_values(old, new) and bool((np.isin(new, old) | (new != new)).all())


def _recover(call: Call, result: Any) -> Tag:
    traced = [(v, tag) for v in call.operands for tag in [call.tag(v)] if tag and is_data(v)]
    rowed = [(value, tag) for value, tag in traced if tag.has_rows]
    try:
        found = [tag for tag in (infer(value, tag, result) for value, tag in rowed) if tag]
        if len(found) == 1:
            return found[0].drawn(call.draws())
        reordered = any(_may_be_moved(value, result) for value, _ in rowed)
    except (TypeError, ValueError):
        reordered = True  # Ragged or unordered values cannot be compared.
    return vector(length(result), lose(f"{call.name}()", call.inputs(), reordered))


def unknown(call: Call) -> Tag | None:
    result = call.result
    if result is None or not call.inputs():
        return None
    tentative_scores.unknown_function(call)
    if kind(result) == "list" and result and is_data(result[0]):
        # Such a list may only hold the study's own objects, which keep their tags.
        for item in result:
            if is_data(item) and not tags.holds_tag(item):
                few = len(result) <= _PROBED_COLUMNS
                tags.put(item, _recover(call, item) if few else call.lost(reordered=True))
        return None
    if tags.holds_tag(result):
        return None
    return _recover(call, result) if is_data(result) else call.lost(reordered=True)


def changed_in_place(call: Call, value: Any) -> None:
    """An argument's cells were moved in a way that is not known, and so were its views'."""
    tags.moved(value, f"{call.name}()")
    tags.put(value, call.lost(reordered=True)._replace(size=length(value)))


def _checksums(value: Any) -> set[int]:
    """One for each of a table's numeric columns, as pandas may regroup them at any time."""
    blocks = tags.blocks_of(value)
    numeric = [each for each in blocks if type(each) is np.ndarray and each.dtype.kind in "biuf"]
    parts = [line for each in numeric for line in each] if kind(value) == "frame" else numeric
    return {zlib.crc32(each.ravel(order="K").data) for each in parts}


def _is_compiled(function: Any) -> bool:
    return "numba" in sys.modules and places.is_study(getattr(function, "py_func", None))


def prepare_unknown(call: Call) -> Follow:
    """The eight rows that each use compares would miss most changes to a few cells."""
    if call.owner in _WELL_KNOWN:
        return unknown
    given = [v for v in call.operands if kind(v) in ("array", *PANDAS) and id(v) in tags.known]
    rowed = [value for value in given if call.tag_or_empty(value).has_rows]
    before = list(map(_checksums, rowed))

    def follow(call: Call) -> Tag | None:
        for value, checksums in zip(rowed, before):
            if not checksums <= _checksums(value):
                changed_in_place(call, value)
        parts = call.result if type(call.result) is tuple else [call.result]
        # A function that gives only numbers is judged as any other metric or summary.
        if rowed and _is_compiled(call.function) and any(map(is_data, parts)):
            places.gap("numba compiles this function, so what it does with rows was not checked.")
        return _with_unseen_step(call, unknown(call), rowed)

    return follow


def _with_unseen_step(call: Call, tag: Tag | None, rowed: list[Any]) -> Tag | None:
    """A lost column takes the rows of the table that it is put in, so it must keep the doubt."""
    if not (tag and tag.whole.lost and is_data(call.result)) or call.owner in _ADAPTED:
        return tag
    seen = [call.rows(value) for value in rowed if length(value) == length(call.result) > 1]
    return learning.apply_to(tag, learning.of(call.name, seen, learning.UnseenStep))
