"""A table that lists all the rated columns, as they came, says nothing by its names.

Names that are taken from it by position, or by what they are, were not chosen by the ratings.
"""

from __future__ import annotations

from typing import Any, Sequence

from ...recording.data_kinds import column_values, kind, np, width
from .. import tags
from ..algebra import Tag, names_of
from ..calls import Call
from . import screening
from .learning import LearnedStep

# These pick rows by their arguments alone, and so by ratings only if an argument holds some.
_PICKING = (
    "getattr getitem get head tail drop take copy round rename set_index reset_index to_frame "
    "astype tolist to_list to_numpy list"
)
_LABELLED = ("frame", "series")

_unranked: tags.SideTable[bool] = tags.SideTable()


def followed(call: Call, tag: Tag, held: Sequence[LearnedStep], by_ratings: bool) -> Tag:
    """The tag of a call's result. `by_ratings` says that more than its subject holds ratings."""
    result = call.result
    if call.name in screening.CONSTRUCTING:
        whole = kind(result) in _LABELLED and all(_lists_all(each, len(result)) for each in held)
        if whole and _is_in_rated_order(result, held):
            _unranked.put(result, True)
            for step in held:
                step.is_listed = True
        return tag
    keeps_rows = call.name == "assign" or (call.name in _PICKING.split() and not by_ratings)
    if not (keeps_rows and _unranked.get(_table(call))) or _is_given_a_function(call):
        return tag
    # A single position, as `idxmin()` gives, may bear no sign of where it came from.
    if type(result) is str and any(each.is_ranked for each in held):
        return tag
    if _are_candidates(result, held):
        return tag.holding(column._replace(pending=()) for column in tag.columns)
    if kind(result) in _LABELLED:
        _unranked.put(result, True)
    return tag


def changed(call: Call) -> None:
    """A table that is sorted or filtered in place may be ranked from then on."""
    if call.kwargs.get("inplace") and call.name not in ("rename", "set_index", "reset_index"):
        _unranked.drop(call.subject)


def _table(call: Call) -> Any:
    return call.subject.obj if kind(call.subject) == "indexer" else call.subject


def _lists_all(step: LearnedStep, rows: int) -> bool:
    screen = screening.of(step)
    sizes = (screen.size, screen.count) if screen else (step.extent,)
    return rows in sizes and not step.is_ranked


def _rated(held: Sequence[LearnedStep]) -> list[str]:
    screen = screening.of(held[-1])
    return list(screen.rated if screen else (n for c in held[-1].seen for n in names_of(c)))


def _is_in_rated_order(table: Any, held: Sequence[LearnedStep]) -> bool:
    """Records may have been sorted before they were put in the table."""
    places = {name: at for at, name in enumerate(_rated(held))}
    for column in (table.index, *(column_values(table, at) for at in range(width(table)))):
        found = [places.get(name, -1) for name in column if type(name) is str]
        if found and found[0] >= 0 and found == sorted(found):
            return True
    return False


def _is_given_a_function(call: Call) -> bool:
    keys = (part for key in call.args[1:] for part in (key if type(key) is tuple else [key]))
    return any(map(callable, keys))


def _are_candidates(value: Any, held: Sequence[LearnedStep]) -> bool:
    """Other text, such as a column of stars, does come from the ratings."""
    if type(value) is not str and kind(value) not in ("series", "index", "array", "list"):
        return False
    first = np.ravel(np.asarray(value, object))[:1]
    return any(type(name) is str and name in _rated(held) for name in first)
