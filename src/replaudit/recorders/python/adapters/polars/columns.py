"""polars: the methods that compute columns, within rows, within groups or over a whole table."""

from __future__ import annotations

from typing import Any, NamedTuple

from ...lineage import elements, origins, recipes, tags
from ...lineage.algebra import Lineage, Tag, lose, lost_rows, vector
from ...lineage.calls import Call, Follow, prepares
from ...lineage.recipes import Operand
from ...lineage.steps import pending_steps
from ...lineage.wide_columns import WIDE
from ...modelling import scores, tentative_scores
from ...recording.data_kinds import is_polars_frame, kind, length, np
from ..operations import fallback
from .expressions import Column, Evaluation, summed_up
from .tables import as_frame, collected, columns_of, flattened, matched, method, names, table_of

_IN_PLACE = ("scatter", "insert_column", "replace_column", "drop_in_place", "setitem")


class _Grouped(NamedTuple):
    evaluation: Evaluation
    selected: Any
    """The keys of each of the table's rows."""


_grouped: tags.SideTable[_Grouped] = tags.SideTable()
_spaces: tags.SideTable[Operand] = tags.SideTable()
"""The series behind each namespace, such as `series.dt`."""


def evaluation_of(call: Call, table: Any) -> Evaluation:
    call.originate(table)
    return Evaluation(as_frame(table), columns_of(call, table))


def outputs_of(call: Call, evaluation: Evaluation) -> dict[str, Column]:
    given = [recipes.operand(call, value) for value in flattened(call.args[1:])]
    named = {name: recipes.operand(call, value) for name, value in call.kwargs.items()}
    return evaluation.outputs(given, named)


def _finished(call: Call, evaluation: Evaluation, made: dict[str, Column]) -> dict[str, Lineage]:
    if all(each.is_summary for each in made.values()) and not call.name.startswith("with_"):
        return {name: summed_up(call.name, each) for name, each in made.items()}
    known = {name: evaluation.beside_rows(each) for name, each in made.items()}
    if length(call.result) == len(evaluation.frame):
        return known
    return {name: lose(f"{call.name}()", [vector(1, c)], True) for name, c in known.items()}


@method("select select_seq with_columns with_columns_seq")
def compute(call: Call) -> Tag | None:
    if not is_polars_frame(call.subject):
        return call.lost(reordered=True)
    evaluation = evaluation_of(call, call.subject)
    made = _finished(call, evaluation, outputs_of(call, evaluation))
    tag, result = call.upright(call.subject), call.result
    if not call.name.startswith("with_"):
        return table_of(result, made, tag.selected)
    count = call.subject.width
    if count > WIDE and tag.has_rows and tag.size == len(result):
        changes = {
            result.get_column_index(name): origins.adopt_rows(lineage, tag, name)
            for name, lineage in made.items()
        }
        return tag.widened(count).replacing(changes)
    return table_of(result, {**evaluation.known, **made}, tag.selected)


@method("*")
def as_expression(call: Call) -> Tag | None:
    """Most methods of a series or a table are the expression of that name on all its columns."""
    space = _spaces.get(call.subject)
    table, result = space.value if space else call.subject, call.result
    if _grouped.get(table):
        return aggregate(call)
    if kind(table) != "polars" or not call.is_method:
        return fallback.unknown(call)
    if call.name in _IN_PLACE or result is table:
        return changed(call)
    if kind(result) not in ("polars", "scalar"):
        return fallback.unknown(call)
    evaluation, recipe = evaluation_of(call, table), recipes.of_call(call)
    if call.name.endswith("_horizontal") or call.name in ("describe", "corr", "value_counts"):
        tentative_scores.meeting(len(table), list(evaluation.known.values()))
    recipe.operands[0] = recipes.operand(call, table)
    made = evaluation.made(recipe, result if kind(result) == "scalar" else None)
    if kind(result) == "scalar":
        tag = vector(1, summed_up(call.name, made[0]))
        pending_steps.remember(result, tag)
        return tag
    if len(made) != len(names(result)):
        return call.lost(reordered=True)
    return table_of(result, _finished(call, evaluation, dict(zip(names(result), made))))


@prepares("polars", "setitem", if_traced=True)
def prepare_change(call: Call) -> Follow:
    call.inputs()
    return changed


def changed(call: Call) -> Tag | None:
    tags.put(call.subject, lost_rows(length(call.subject), f"{call.name}()", *call.inputs()))
    return None


@method("item")
def item(call: Call) -> Tag | None:
    tag = call.tag(call.subject)
    if tag is None or tag.size != 1 or len(tag.columns) != 1:
        return vector(1, lose("item()", [tag], reordered=True))
    if tag.whole.pending:
        pending_steps.remember(call.result, tag)
    return tag


@prepares("polars", "getattr")
def attribute(call: Call) -> Follow | None:
    if call.args[1] == "height":
        scores.count(call.subject)
    if call.args[1] not in ("dt", "str", "cat"):
        return None

    def follow(call: Call) -> Tag:
        _spaces.put(call.result, Operand(call.subject))
        return lost_rows(1, call.args[1], call.tag(call.subject))

    return follow


@method("group_by")
def group(call: Call) -> Tag | None:
    table = collected(call.subject)
    if kind(table) != "polars":
        return call.lost(reordered=True)
    named = {name: key for name, key in call.kwargs.items() if name != "maintain_order"}
    keys = list(flattened(call.args[1:]))
    selected = table.select(*keys, **named)
    known = columns_of(call, table)
    grouped = _Grouped(Evaluation(table, known, [*keys, *named.values()]), selected)
    _grouped.put(call.result, grouped)
    by = grouped.evaluation.by
    if len(by) == 2 and any(key.predicted for key in by):
        pair = tuple(column.to_numpy() for column in selected)
        scores.between("crosstab", None, len(table), by[0], by[1], pair)
    tag = call.upright(table)

    def describe(_: int, pair: Any) -> elements.Item:
        own = pair[1].select(*keys, **named).head(1)
        at = np.flatnonzero(matched(selected, own) == 0)
        return None, tag.take(at) if len(at) == len(pair[1]) else lost_rows(
            len(pair[1]), "group_by()", tag
        )

    elements.streams.put(call.result, elements.Stream(describe))
    return lost_rows(1, "group_by()", tag)


@method("agg")
def aggregate(call: Call) -> Tag | None:
    grouped, result = _grouped.get(call.subject), call.result
    if grouped is None or not is_polars_frame(result):
        return call.lost(reordered=True)
    evaluation, keys = grouped
    if call.name == "agg":
        made = outputs_of(call, evaluation)
    elif call.name in ("len", "count", "mean", "sum", "median", "min", "max", "first", "last"):
        others = [name for name in result.columns[keys.width :] if name in evaluation.known]
        made = {name: _short_form(call.name, evaluation, name) for name in others}
    else:
        return call.lost(reordered=True)
    made.update({name: Column(key, True) for name, key in zip(keys.columns, evaluation.by)})
    numbers = matched(keys, result.select(keys.columns))
    if (numbers < 0).any():
        return call.lost(reordered=True)
    rows = Tag(len(keys), tuple(each.lineage for each in made.values()))
    known = {
        name: new._replace(pending=old.steps)
        if old.is_summary
        else lose("agg()", [vector(1, old.lineage)], reordered=True)
        for (name, old), new in zip(made.items(), origins.group(rows, numbers, len(result)).columns)
    }
    return table_of(result, known)


def _short_form(how: str, evaluation: Evaluation, name: str) -> Column:
    """`groups.mean()` is `groups.agg(pl.mean(name))` for each column."""
    return evaluation.made(recipes.Recipe(how, [Operand(name)], {}))[0]
