"""numpy's ufuncs, and the functions that work row by row or find positions."""

from __future__ import annotations

from ...lineage import tags
from ...lineage.algebra import EMPTY, POSITIONS, Tag, combine, lost_rows, vector
from ...lineage.calls import Call, Follow, follows, prepares
from ...modelling import tentative_scores
from ...recording.data_kinds import is_data, kind, length, np
from ..curve_fits import evaluate
from ..operations import arithmetic, fallback, subscripts

_STEPS = {
    "add": "add",
    "subtract": "sub",
    "multiply": "mul",
    "divide": "truediv",
    "true_divide": "truediv",
    "power": "pow",
    "square": "square",
    "sqrt": "root",
    "absolute": "abs",
    "fabs": "abs",
    "negative": "neg",
    "log": "log",
    "log2": "log",
    "equal": "eq",
    "isclose": "eq",
    "not_equal": "ne",
    "less": "lt",
    "less_equal": "le",
    "greater": "gt",
    "greater_equal": "ge",
    "logical_and": "and",
    "logical_or": "or",
    "logical_xor": "xor",
    "logical_not": "invert",
    "invert": "invert",
}


@prepares("ufunc", "*", if_traced=True)
def ufunc(call: Call) -> Follow | None:
    call.inputs()
    if call.name == "matmul":
        return arithmetic.product

    def follow(call: Call) -> Tag | None:
        if isinstance(call.result, tuple):
            return fallback.unknown(call)
        if any(call.result is operand for operand in call.operands):
            tags.edited(call.result)
        return arithmetic.elementwise(
            call, _STEPS.get(call.name, "other"), range(call.function.nin)
        )

    return follow


@follows("numpy", "isclose")
def compare(call: Call) -> Tag | None:
    return arithmetic.elementwise(call, "eq", (0, 1))


@follows("numpy", "where")
def where(call: Call) -> Tag | None:
    if len(call.args) == 1:
        return find_positions(call)
    arms = tuple(bool(arm) if kind(arm) == "scalar" else None for arm in call.args[1:])
    step = "same" if arms == (True, False) else "invert" if arms == (False, True) else "where"
    return arithmetic.elementwise(call, step)


@follows("numpy", "select")
def select_by_conditions(call: Call) -> Tag | None:
    parts = [part for group in call.operands[:2] for part in group if is_data(part)]
    return arithmetic.altered(vector(length(call.result), combine(list(map(call.rows, parts)))))


@follows("numpy array", "clip")
def clip(call: Call) -> Tag | None:
    return arithmetic.elementwise(call, "other")


_BY_ROW = "nan_to_num isin in1d digitize interp cumsum cumprod nancumsum vander fix real polyvander"


@follows("numpy array", _BY_ROW)
def by_row(call: Call) -> Tag | None:
    if call.args and not is_data(call.subject):
        return call.cells.get(0)
    tag = arithmetic.altered(arithmetic.rowwise(call, call.subject))
    return (tag or vector(length(call.result), EMPTY)).drawn(call.draws())


@follows("numpy", "searchsorted")
def search(call: Call) -> Tag | None:
    return arithmetic.altered(arithmetic.rowwise(call, call.argument(1, "v")))


@follows("numpy", "__call__")
def call_object(call: Call) -> Tag | None:
    """A vectorised function or a polynomial."""
    if type(call.subject).__name__ == "poly1d":
        return evaluate(call, call.subject, call.args[1])
    if type(call.subject).__name__ == "vectorize":
        return arithmetic.elementwise(call, "other", range(1, len(call.args)))
    return fallback.unknown(call)


@follows("numpy", "apply_along_axis")
def apply_along_axis(call: Call) -> Tag | None:
    if call.argument(1, "axis") not in (1, -1):
        return fallback.unknown(call)
    return arithmetic.rowwise(call, call.argument(2, "arr"), blend=True)


@follows("numpy", "diff")
def difference(call: Call) -> Tag | None:
    tag, size = call.tag(call.subject), length(call.result)
    if tag is None or not tag.has_rows or tag.across or size > tag.size:
        return fallback.unknown(call)
    later, earlier = tag.take(np.arange(tag.size - size, tag.size)), tag.take(np.arange(size))
    pairs = [combine(pair) for pair in zip(later.columns, earlier.columns)]
    return arithmetic.altered(Tag(size, tuple(pairs)).blended())


_FINDERS = "nonzero flatnonzero argwhere argsort argpartition lexsort"
_SET_OPERATIONS = "setdiff1d intersect1d union1d setxor1d"


@follows("numpy array", f"{_FINDERS} {_SET_OPERATIONS}")
def find_positions(call: Call) -> Tag | None:
    tag = call.tag(call.subject)
    ranked = tentative_scores.ranking_behind(tag.whole) if tag and call.name == "argsort" else None
    if ranked and ranked.whole.predicted and ranked.size == length(call.result):
        return ranked  # Sorting an order gives each row its rank.
    tentative_scores.remember_ranking(tag, subscripts.is_mask(call.subject))
    lineage = call.lost(reordered=True).whole._replace(form=POSITIONS)
    if not isinstance(call.result, tuple):
        return vector(length(call.result), lineage)
    for part in call.result:
        tags.put(part, vector(length(part), lineage))
    return None


@follows("numpy", "unique")
def unique(call: Call) -> Tag | None:
    if not isinstance(call.result, tuple):
        return call.lost(reordered=True)
    inverse = 1 + bool(call.kwargs.get("return_index")) if call.kwargs.get("return_inverse") else 0
    for position, part in enumerate(call.result):
        lost = lost_rows(length(part), "unique()", *call.inputs())
        is_codes = 0 < position == inverse and length(part) == length(call.subject)
        tags.put(part, arithmetic.altered(call.tag(call.subject)) if is_codes else lost)
    return None
