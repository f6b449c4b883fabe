"""How each of polars' expressions was made. It has no rows until a table evaluates it."""

from __future__ import annotations

from typing import Any, NamedTuple

from ..recording.data_kinds import attributes_of, is_data
from . import tags
from .algebra import Tag
from .calls import Call
from .steps import pending_steps


class Operand(NamedTuple):
    value: Any
    tag: Tag | None = None


class Recipe(NamedTuple):
    name: str
    operands: list[Operand]
    """A method's receiver comes first."""
    options: dict[str, Operand]
    is_method: bool = False
    space: str = ""
    """The class of the receiver, if that is a namespace such as `dt`."""

    def setting(self, position: int, name: str, default: Any = None) -> Any:
        if position < len(self.operands):
            return self.operands[position].value
        return self.options.get(name, Operand(default)).value


_made: tags.SideTable[Recipe] = tags.SideTable()


def _key(expression: Any) -> Any:
    """An expression shares this with its namespaces, which are made anew at each use."""
    return attributes_of(expression).get("_pyexpr", expression)


def operand(call: Call, value: Any, cell: Tag | None = None) -> Operand:
    if is_data(value):
        return Operand(value, call.upright(value) if call.tag(value) else None)
    return Operand(value, cell or next(pending_steps.tags_in(value, 0), None))


def of_call(call: Call) -> Recipe:
    receiver = type(call.subject).__name__ if call.is_method else ""
    return Recipe(
        call.name.rstrip("_"),  # As in `not_`, or the `date_` behind `pl.date`.
        [operand(call, value, call.cells.get(at)) for at, value in enumerate(call.args)],
        {name: operand(call, value) for name, value in call.kwargs.items()},
        call.is_method,
        receiver if receiver.endswith("NameSpace") else "",
    )


def note(call: Call) -> None:
    if not any(_key(call.result) is _key(value) for value in call.args):
        _made.put(_key(call.result), of_call(call))


def behind(expression: Any) -> Recipe | None:
    return _made.get(_key(expression))
