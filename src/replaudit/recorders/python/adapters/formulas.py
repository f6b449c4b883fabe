"""Formulas and design matrices, as statsmodels, patsy and formulaic make them."""

from __future__ import annotations

import re
from typing import Any, Mapping

from ..lineage import tags
from ..lineage.algebra import EMPTY, Lineage, Tag, combine, lose, vector
from ..lineage.calls import Call, follows
from ..lineage.pandas_labels import by_name, positions_of, same_index
from ..recording import places
from ..recording.data_kinds import PANDAS, is_data, kind, length, np, width
from .operations import arithmetic

_VARIABLE = re.compile(r"""Q\(\s*(['"])(.*?)\1\s*\)|([^\W\d]\w*)(?:\.(\w+)|\[['"](.*?)['"]\])?""")


def variables(call: Call, terms: str, data: Any) -> Lineage:
    """The lineage of the variables in one side of a formula, from the data or the study's own."""
    known: Mapping[Any, Lineage] = {}
    if kind(data) in PANDAS:
        known = by_name(data, call.tag_or_empty(data))
    elif kind(data) == "dict":
        known = {name: call.rows(value) for name, value in data.items() if is_data(value)}
    frame = places.study_frame()
    found = []
    for match in _VARIABLE.finditer(terms):
        name, member = match[2] or match[3], match[4] or match[5]
        if name in known:
            found.append(known[name])
            continue
        value: Any = frame.f_locals.get(name, frame.f_globals.get(name))
        if kind(value) == "frame" and member in value.columns:
            found.append(by_name(value, call.tag_or_empty(value))[member])
        elif (
            is_data(value)
            and kind(value) != "list"
            and (data is None or len(value) == length(data))
        ):
            call.originate(value)
            found.append(call.rows(value))
    return combine(found)._replace(form="", pair=None) if found else EMPTY


def size_of(lineages: tuple[Lineage, ...], default: int) -> int:
    return next((len(s.rows) for lineage in lineages for s in lineage.strands), default)


def kept_rows(tag: Tag, rows: int, index: Any, kept_labels: Any, dropped: Any) -> Tag:
    """The rows that are left once those with missing values are dropped."""
    if not tag.has_rows or (tag.size == rows and kept_labels is None):
        return tag._replace(size=rows)
    at = None
    if index is not None and kind(kept_labels) == "index":
        same = same_index(index, kept_labels)
        at = np.arange(rows) if same else positions_of(index, kept_labels)
    if at is None and dropped is not None:
        at = np.delete(np.arange(tag.size), dropped)
    if at is None and tag.size == rows:
        return tag
    if at is None or len(at) != rows or (at < 0).any():
        return vector(rows, lose("the dropping of missing values", [tag]))
    return tag.take(at)


@follows("patsy formulaic", "dmatrices dmatrix model_matrix")
def design_matrices(call: Call) -> None:
    formula, data = call.argument(0, "formula_like", "spec"), call.argument(1, "data")
    is_pair = not hasattr(call.result, "shape")
    parts = str(formula).partition("~")[::2] if is_pair else [str(formula)]
    for terms, matrix in zip(parts, call.result if is_pair else [call.result]):
        lineage = variables(call, terms, data) if isinstance(formula, str) else call.rows(data)
        tag = vector(size_of((lineage,), length(matrix)), lineage)
        index, kept, dropped = None, None, None
        if kind(data) == "frame":
            index, kept = data.index, getattr(matrix, "index", None)
            used = [
                name
                for name in data.columns
                if re.search(rf"\b{re.escape(str(name))}\b", str(formula))
            ]
            dropped = np.flatnonzero(data[used].isna().any(axis=1))
        tags.put(matrix, kept_rows(tag, length(matrix), index, kept, dropped))


@follows("patsy", "build_design_matrices")
def build_design_matrices(call: Call) -> None:
    data = call.argument(1, "data")
    for matrix in call.result:
        same = length(matrix) == length(data)
        tags.put(matrix, vector(length(matrix), call.rows(data) if same else call.lost().whole))


@follows("statsmodels", "add_constant add_trend")
def add_constant(call: Call) -> Tag | None:
    data, result = call.subject, call.result
    tag = call.tag(data)
    if tag is None or width(result) == width(data):
        return tag
    if tag.across or call.name != "add_constant":
        return arithmetic.rowwise(call, data, blend=True)
    columns = tag.spread(width(data))
    first = call.argument(1, "prepend", default=True)
    return tag.holding([EMPTY, *columns] if first else [*columns, EMPTY])
