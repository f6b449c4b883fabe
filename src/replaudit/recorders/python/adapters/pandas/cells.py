"""pandas: the methods that keep each row, and change its values or columns."""

from __future__ import annotations

import re
from typing import Any

from ...lineage import origins, tags
from ...lineage.algebra import EMPTY, Lineage, Tag, combine, vector
from ...lineage.calls import Call, axis_of, follows
from ...lineage.pandas_labels import by_name, columns_like
from ...lineage.steps import later_rows, learning
from ...recording.data_kinds import PANDAS, is_data, kind, length, width
from ..operations import arithmetic, fallback
from .tables import fill_in_rows, method

_SAME_VALUES = (
    "copy astype to_numpy to_frame to_series convert_dtypes infer_objects rename rename_axis "
    "set_axis add_prefix add_suffix round swaplevel droplevel ravel to_period to_timestamp "
    "tz_localize tz_convert"
)


@method(_SAME_VALUES, "frame series index")
def same_cells(call: Call) -> Tag | None:
    return call.tag(call.subject)


_MISSING = ("isna", "isnull", "notna", "notnull")
_RECODINGS = (
    "replace isin isna isnull notna notnull between rank cumsum cumprod cummax cummin interpolate "
    "ffill bfill pad backfill applymap map duplicated get_level_values strftime"
)


def _nameless(column: Lineage) -> Lineage:
    return vector(1, column).marked(columns=()).whole


@method(_RECODINGS, "frame series index")
def recode(call: Call) -> Tag | None:
    table, mapping = call.subject, call.argument(1, "arg", "func")
    tag = arithmetic.rowwise(call, table)
    if tag and call.name in _MISSING and kind(table) == "frame" and not tag.across:
        # A count of a row's holes owes nothing to the columns that have none.
        pairs = zip(tag.spread(width(table)), table.isna().any())
        return arithmetic.altered(tag.holding(c if holes else _nameless(c) for c, holes in pairs))
    looked_up = call.tag(mapping) if call.name == "map" and is_data(mapping) else None
    if tag and looked_up and looked_up.has_rows and mapping.index.is_unique:
        tag = beside_keys(looked_up.take(mapping.index.get_indexer(table)), tag)
    elif tag and call.name == "map" and any(t.whole.predicted for t in call.inputs()[1:]):
        return call.lost(reordered=True)
    tag = arithmetic.altered(tag) or vector(length(call.result), EMPTY)
    return _from_later_rows(call, tag).drawn(call.draws())


def beside_keys(found: Tag, keys: Tag) -> Tag:
    """Values that were looked up have their own rows, and those of their keys."""
    found = learning.looked_up(found, keys)
    origins.join([keys, found], keyed=True)
    return keys.holding([combine([found.whole, keys.whole])])


def _from_later_rows(call: Call, tag: Tag) -> Tag:
    if kind(call.subject) in PANDAS and later_rows.fills_from_later(call.name, call.kwargs):
        return later_rows.filled(call.name, call.subject, tag)
    return tag


@follows("pandas", "to_numeric to_datetime to_timedelta cut qcut isna isnull notna notnull")
@follows("pandas series", "factorize")
def recode_function(call: Call) -> Tag | None:
    if not is_data(call.subject):
        return call.cells.get(0)
    counted = call.name == "cut" and kind(call.argument(1, "bins")) == "scalar"
    own = arithmetic.summary_steps(call, call.subject) if counted or call.name == "qcut" else ()
    if not isinstance(call.result, tuple):
        tag = arithmetic.altered(arithmetic.rowwise(call, call.subject))
        return tag and learning.apply_to(tag, own)
    if own:
        tags.put(call.result[1], learning.as_tag(len(call.result[1]), own))
    tag = arithmetic.altered(call.tag(call.subject))
    tags.put(call.result[0], tag and learning.apply_to(tag, own))
    return None


@follows("accessor", "*")
def accessor_method(call: Call) -> Tag | None:
    tag = call.tag(call.subject)
    if tag is None or not is_data(call.result):
        return tag
    same = length(call.result) == tag.size and kind(call.result) in PANDAS
    others = [call.rows(value) for value in call.operands[1:] if kind(value) == "series"]
    lineage = combine([tag.whole, *others])
    return arithmetic.altered(tag.holding([lineage])) if same else call.lost()


_STEPS = {"div": "truediv", "divide": "truediv", "subtract": "sub", "multiply": "mul"}
_ARITHMETIC = "add sub mul truediv floordiv mod pow eq ne lt le gt ge abs radd rsub rmul rdiv"


@method(f"{_ARITHMETIC} {' '.join(_STEPS)} where mask clip fillna combine_first")
def calculate(call: Call) -> Tag | None:
    down = axis_of(call, 99) == 0 or call.name in ("where", "mask")
    if call.name == "fillna" and call.kwargs.get("method"):
        return _from_later_rows(call, call.tag_or_empty(call.subject))
    call.args += [value for value in call.kwargs.values() if kind(value) in PANDAS]
    if call.name == "fillna" and kind(call.subject) == "frame" and kind(call.args[-1]) != "frame":
        return call.tag(call.subject)
    if call.name in ("fillna", "combine_first") and kind(call.args[-1]) == "series":
        # A filler that was lost, such as a mean, does not make the filled column's rows unknown.
        if call.tag_or_empty(call.args[-1]).has_rows:
            return arithmetic.elementwise(call, "other")
        return arithmetic.rowwise(call, call.subject)
    step = "same" if call.name == "fillna" else _STEPS.get(call.name, call.name)
    return arithmetic.elementwise(call, step, down=down)


@method("eval", "frame")
def evaluate(call: Call) -> Tag | None:
    tag = call.tag(call.subject)
    if tag is None or length(call.result) != tag.size or "@" in str(call.argument(1, "expr")):
        return fallback.unknown(call)
    table, result, text = call.subject, call.result, str(call.argument(1, "expr"))
    known = by_name(table, tag)
    words = {*re.findall(r"\w+", text), *re.findall(r"`(.*?)`", text)}
    read = combine([known[name] for name in known if name in words] or [tag.whole])
    if kind(result) != "frame":
        return vector(tag.size, read)
    assigned = re.findall(r"^\s*`?([\w ]+?)`?\s*=(?!=)", text, re.M)
    return tag.holding(read if n in assigned else known.get(n, read) for n in result.columns)


@method("select_dtypes reset_index set_index", "frame series")
def change_columns(call: Call) -> Tag | None:
    table, result = call.subject, call.result
    tag = call.tag(table)
    if tag is None or tag.across:
        return tag and call.lost()
    if kind(table) == "series" and kind(result) == "frame":
        return fill_in_rows(call, tag.holding([EMPTY] * (width(result) - 1) + [tag.whole]))
    return fill_in_rows(call, columns_like(table, tag, result, EMPTY)) if tag.has_rows else tag


@follows("pandas", "get_dummies")
def dummies(call: Call) -> Tag | None:
    table, tag = call.subject, call.tag(call.subject)
    if tag is None or kind(table) != "frame":
        return tag and arithmetic.altered(tag.blended())
    known = by_name(table, tag)
    encoded = [name for name in known if name not in call.result.columns]

    def origin(name: Any) -> Lineage:
        stems = [old for old in encoded if str(name).startswith(str(old))] or encoded
        return known[name] if name in known else combine([known[old] for old in stems])

    return tag.holding(map(origin, call.result.columns))


@method("squeeze")
def squeeze(call: Call) -> Tag | None:
    tag = call.tag(call.subject)
    return tag and (tag._replace(across=True) if length(call.result) != tag.size else tag)
