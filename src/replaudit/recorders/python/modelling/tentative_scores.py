"""Record wherever predictions come together with data, whatever follows.

Such a score is tentative, and docs/contributing/trace.md says how the analysis settles it.
"""

from __future__ import annotations

import math
import re
from collections import Counter
from typing import Any, Iterable, Sequence

from ..lineage import pandas_labels
from ..lineage.algebra import Lineage, Tag, combine, names_of
from ..lineage.calls import Call
from ..lineage.steps import learning
from ..recording import places
from ..recording.data_kinds import is_data, kind, length, np, shape
from . import models, score_forms, scores
from .score_forms import is_compared, is_label

# A place that has shown this many has nothing new to show. Single rows add up to one score.
_MOST_ROWS, _MOST_VECTORS = 500, 50
DECOMPOSITIONS = ("seasonal_decompose", "STL", "MSTL")
_FEW = 32
_ONLY_SHOWING = "builtins logging matplotlib seaborn plotly plotnine altair bokeh tabulate IPython"
_SHOWING = re.compile(r"plot|scatter|^hist$|^line$|^barh?$|^to_|save|dump|write")

CROSSING = {"at", "take_along_axis", "choose", "eval", "query", "intersect1d", "intersection"}

_shown: Counter[Any] = Counter()
_rankings: dict[tuple[str, int], Tag] = {}
"""The predictions or the mask that each place last turned into positions."""


def note(
    rows: int, lineages: Sequence[Lineage], reduction: str = "none", function: str = "", **more: Any
) -> None:
    """`lineages` stand side by side, and some may be of errors, which hold both sides."""
    lineages = [each for each in lineages if all(len(s.rows) == rows for s in each.strands)]
    predicted = [each for each in lineages if each.predicted]
    holding = [each for each in lineages if is_label(each) or is_compared(each)]
    if not (rows and predicted and holding):
        return
    site = places.call_path()
    _shown[site] += 1
    if _shown[site] <= (_MOST_ROWS if rows == 1 else _MOST_VECTORS):
        data = combine([*holding, *(Lineage(each.given) for each in holding)])
        scores.score(function, None, rows, combine(predicted), data, reduction=reduction, **more)


def meeting(rows: int, lineages: Sequence[Lineage]) -> None:
    """The operands of one operation, unless their predictions have met data before."""
    if len(lineages) > 1 and any(each.predicted for each in lineages):
        note(rows, [each for each in lineages if not is_compared(each)])


def restores_component(operation: str, operands: Sequence[Sequence[Lineage]]) -> bool:
    """A forecast of an adjusted series gets its seasons back, which sets it against no outcome."""
    if operation not in ("add", "mul"):
        return False
    steps = [learning.of_events(each[0].learned) for each in operands if not each[0].predicted]
    return bool(steps) and all(any(s.name in DECOMPOSITIONS for s in each) for each in steps)


def grouped(rows: int, keys: Sequence[Lineage], values: Sequence[Lineage]) -> None:
    """A table of `values` by the groups that `keys` make."""
    by = "prediction" if any(key.predicted for key in keys) else "data" if keys else "number"
    of = "data" if any(map(is_label, values)) else "prediction"
    of = "compared" if any(map(is_compared, values)) else of
    note(rows, [*keys, *values], "groups", operations=[by, of])


def mixture(tag: Tag) -> None:
    """Values that are summed up after an unknown way of combining the two sides."""
    for column in tag.columns if tag.whole.predicted else ():
        if not is_compared(column) and not column.given:
            data = tuple(strand for strand in column.strands if not strand.predicted)
            meeting(tag.size, [column, column._replace(strands=data, lost=None)] if data else [])


def crossing(call: Call) -> None:
    """An operation in which one side picks from the other, or a text names both."""
    parts = [part for v in call.operands for part in (v if type(v) is tuple else [v])]
    found = [(part, call.tag(part)) for part in parts]
    sides: list[Tag] = []
    for value, tag in found:
        if tag and kind(value) == "frame":
            sides += [tag.holding([c]) for c in named_columns(value, tag, call.operands)]
        elif tag:
            sides.append(ranking_behind(tag.whole) or tag)
    rows = next((tag.size for tag in sides if tag.has_rows and tag.whole.predicted), 0)
    meeting(rows, [tag.whole for tag in sides if tag.has_rows])


def remember_ranking(tag: Tag | None, is_mask: bool) -> None:
    if tag and tag.has_rows and (is_mask or tag.whole.predicted):
        _rankings[places.here()] = tag


def ranking_behind(positions: Lineage) -> Tag | None:
    return _rankings.get(positions.lost[1:3]) if positions.lost else None


def chosen_by(table: Tag, chooser: Lineage) -> Tag:
    """Sorting or filtering a table sets nothing against anything yet.

    But its columns remember by what they were chosen, for the sake of a later mean, as in the
    precision of the top decile.
    """
    if not (chooser.strands and (chooser.predicted or table.whole.predicted)):
        return table

    def is_opposite(column: Lineage) -> bool:
        meets = score_forms.meeting(column, chooser) and not (column.form or column.given)
        return meets and _is_outcome(chooser if column.predicted else column)

    if not any(map(is_opposite, table.columns)):
        return table
    given = chooser.strands
    return table.holding(c._replace(given=given) if is_opposite(c) else c for c in table.columns)


def _is_outcome(lineage: Lineage) -> bool:
    # A script that only loads a model does not know its outcome.
    return not (models.outcomes and models.outcomes.isdisjoint(names_of(lineage)))


def named_columns(table: Any, tag: Tag, arguments: Iterable[Any]) -> list[Lineage]:
    """The columns of a table that some arguments name, alone, in a list or in a formula."""
    if kind(table) != "frame":
        return []
    texts = [
        text
        for argument in arguments
        for text in (argument[:64] if kind(argument) == "list" else [argument])
        if isinstance(text, str)
    ]
    names = dict.fromkeys([*texts, *re.findall(r"\w+", " ".join(texts))])
    known = pandas_labels.by_name(table, tag) if names else {}
    return [known[name] for name in names if name in known]


def unknown_function(call: Call) -> None:
    """A function with no adapter may be a metric, if it sums up predictions and data."""
    if call.owner in _ONLY_SHOWING.split() or _SHOWING.search(call.name):
        return
    given = [(value, call.tag(value)) for value in call.operands if is_data(value)]
    rowed = [(value, tag) for value, tag in given if tag and not tag.across]
    if not any(tag.whole.predicted for _, tag in rowed):
        return
    rows, result = max(tag.size for _, tag in rowed), call.result
    held = result if kind(result) == "list" else getattr(result, "__dict__", {}).values()
    if any(part is value for part in list(held)[:64] for value, _ in rowed):
        return
    lineages = [
        lineage
        for value, tag in rowed
        for lineage in (
            named_columns(value, tag, call.operands) if kind(value) == "frame" else [tag.whole]
        )
    ]
    plain = [each for each in lineages if not is_compared(each)]
    sides, count = [tag.whole for _, tag in rowed if tag.has_rows], _count_of_numbers(result)
    is_pair = len(sides) == 2 and all(len(side.strands[0].rows) == rows for side in sides)
    is_pair = is_pair and score_forms.meeting(*sides) and not any(map(is_compared, sides))
    if is_data(result) and length(result) == rows:
        note(rows, plain)
    elif not lineages and not call.is_method and 0 < count < rows:
        # It may find its own columns in the table.
        columns = [c for _, tag in rowed for c in tag.columns if not is_compared(c)]
        note(rows, [c for c in columns if c.predicted or _is_outcome(c)], function=call.name)
    elif is_pair and 0 < count < min(rows, _FEW):
        scores.score(call.name, result, rows, sides[0], sides[1], reduction="numbers")
    else:
        note(rows, plain, "summary", call.name)


def _count_of_numbers(result: Any) -> int:
    parts = list(result.values()) if isinstance(result, dict) else result
    if isinstance(parts, (tuple, list)):
        return sum(map(_count_of_numbers, parts[:_FEW]))
    if is_data(parts):
        return math.prod(shape(parts))
    return int(isinstance(parts, (float, np.floating)))
