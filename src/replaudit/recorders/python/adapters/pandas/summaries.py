"""pandas: summaries, counts and correlations."""

from __future__ import annotations

from typing import Any

from ...lineage import origins
from ...lineage.algebra import Tag
from ...lineage.calls import Call, axis_of
from ...lineage.steps import offers
from ...modelling import scores, tentative_scores
from ...recording.data_kinds import kind, np, pd, shape, width
from ..operations import arithmetic
from .tables import column_of, method

_SUMMARIES = "sum mean median std var min max prod any all count nunique idxmax idxmin sem skew"


@method(_SUMMARIES)
def reduce(call: Call) -> Tag | None:
    return arithmetic.reduce(call, call.name, axis_of(call, 1, 0))


@method("describe quantile mode cov unique", "frame series index")
def summarise(call: Call) -> Tag | None:
    if call.name in ("describe", "quantile", "mode"):
        return arithmetic.statistic(call, call.subject)
    return arithmetic.summary(call)


@method("value_counts")
def count_values(call: Call) -> Tag | None:
    tag = call.tag(call.subject)
    if tag and kind(call.subject) == "series":
        if call.subject.dtype == bool and tag.whole.form:
            scores.reduction(tag, "mean", call.subject.mean())
        else:
            scores.reduction(tag, "mean" if call.kwargs.get("normalize") else "sum", None)
        if tag.has_rows and not tag.across and not tag.whole.predicted:
            groups = _positions_in(call.result.index, call.subject)
            return origins.group(tag, groups, len(call.result))
    elif tag and tag.whole.predicted:
        named = tentative_scores.named_columns(call.subject, tag, call.operands[1:])
        tentative_scores.note(tag.size, named or tag.columns, "crosstab")
    return arithmetic.summary(call)


def _positions_in(index: Any, values: Any) -> Any:
    """Each distinct value is looked up once, as that is slow for texts."""
    codes, distinct = pd.factorize(values)
    holes = np.flatnonzero(codes < 0)[:1]
    missing = index.get_indexer(values.iloc[holes]) if len(holes) else [-1]
    return np.append(index.get_indexer(distinct), missing)[codes]


@method("corr")
def correlate(call: Call) -> Tag | None:
    table, other = call.subject, call.argument(1, "other")
    tag = call.tag_or_empty(table)
    if kind(other) == "series":
        right = column_of(call, other, table.index).whole
        scores.between("correlation", call.result, len(table), tag.whole, right, None)
    elif shape(call.result) == (2, 2) == (2, width(table)):
        left, right = tag.spread(2)
        scores.between("correlation", call.result.iloc[0, 1], len(table), left, right, None)
    else:
        tentative_scores.meeting(tag.size, tag.columns)
        offers.note_correlations(call.name, tag.columns)
    return arithmetic.statistic(call, table, other, across=True)


@method("corrwith")
def correlate_columns(call: Call) -> Tag | None:
    columns = [column for tag in call.inputs() for column in tag.columns]
    tentative_scores.meeting(len(call.subject), columns)
    offers.note_correlations(call.name, columns)
    return arithmetic.statistic(call, call.subject, call.argument(1, "other"), across=True)
