"""What becomes of traced data in an operation that no adapter knows."""

from __future__ import annotations

from typing import Any

from ...lineage import tags
from ...lineage.algebra import Tag, lose, vector
from ...lineage.calls import Call
from ...modelling import tentative_scores
from ...recording.data_kinds import (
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
            if is_data(item) and not tags.reaches(item):
                few = len(result) <= _PROBED_COLUMNS
                tags.put(item, _recover(call, item) if few else call.lost(reordered=True))
        return None
    if tags.reaches(result):
        return None
    return _recover(call, result) if is_data(result) else call.lost(reordered=True)


def changed_in_place(call: Call, value: Any) -> None:
    """An argument's cells were moved in a way that is not known, and so were its views'."""
    tags.moved(value, f"{call.name}()")
    tags.put(value, call.lost(reordered=True)._replace(size=length(value)))
