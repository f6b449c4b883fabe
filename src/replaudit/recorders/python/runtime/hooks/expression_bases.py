"""The basis of each expression, and the hooks that hand it on to variables.

Small numbers and names have no identity, so a basis belongs to a variable and not to a value. An
expression works out its own only when it is assigned, passed or tested, so arithmetic is free.
The hooks' names end up among the names of the study's code, so none is a likely name of a column.
"""

from __future__ import annotations

from typing import Any, Callable, Sequence

from ...choices import list_entries, picking, ratings, showing
from ...choices.basis import MOST_PARTS, NONE, Basis, record, singled_out, united
from ...choices.picking import Operand
from ...modelling import models
from ...recording import places
from ...recording.data_kinds import is_data, kind
from ...recording.places import job, shielded

_STATISTICS = {
    "p-value": "pvalues tvalues bse std_errors tstats f_pvalue llr_pvalue summary",
    "criterion": "aic bic aicc hqic bic_llf llf deviance ssr rsquared rsquared_adj prsquared",
}
STATISTICS = {name: by for by, names in _STATISTICS.items() for name in names.split()}
_OF_THE_WHOLE = ("loc", "iloc", "at", "iat", "T", "values")
_LABELS = ("index", "columns", "name")


class Expression:
    """By itself, one that holds all that its operands do."""

    def __init__(self, operands: Sequence[Expression] = ()) -> None:
        self.operands = tuple(each for each in operands if each is not CONSTANT)

    def __init_subclass__(cls) -> None:
        """The study's code calls the methods that are named `on_`, and no fault may reach it."""
        for name, hook in list(vars(cls).items()):
            if name.startswith("on_"):
                setattr(cls, name, places.passing(hook))

    def __reduce__(self) -> tuple[Any, ...]:
        if self is CONSTANT:
            return places.RemoteFunction(__name__, "blank"), ("",)
        return places.RemoteFunction(__name__, "blank"), (type(self).__name__,), vars(self)

    def basis(self) -> Basis:
        found = NONE
        for operand in self.operands:
            own = operand.basis()
            if own is not NONE:
                found = own if found is NONE else united([found, own])
        return found

    def choices(self) -> Basis:
        """What a test passes on to the values that are made under it."""
        found = self.basis()
        return found if found is NONE else found.unrated

    def add(self, basis: Basis) -> None:
        """Its value is changed in place."""


def blank(name: str) -> Expression:
    """An expression of the named class, for unpickling."""
    kinds = [Expression]
    for each in kinds:
        kinds += each.__subclasses__()
    return next((object.__new__(each) for each in kinds if each.__name__ == name), CONSTANT)


CONSTANT: Expression = Expression.__new__(Expression)
CONSTANT.operands = ()


class Variable(Expression):
    def __init__(self) -> None:
        self.cell: list[Any] = [NONE]
        """Variables that name one object share this list. A short list's `Entries` may follow."""

    def basis(self) -> Basis:
        return self.cell[0]  # type: ignore[no-any-return]

    def add(self, basis: Basis) -> None:
        self.cell[:] = [united([self.cell[0], basis])]


class Listed(Expression):
    """A list that is written out."""

    def __init__(self, members: Sequence[Expression]) -> None:
        super().__init__(members)
        self.members = members


class Record(Expression):
    """A tuple, or a dict whose keys are written out."""

    def __init__(self, parts: dict[Any, Expression]) -> None:
        self.parts = parts

    def basis(self) -> Basis:
        return record({key: part.basis() for key, part in self.parts.items()})


class Named(Expression):
    """An attribute, or an entry whose key is written out."""

    def __init__(self, owner: Expression, key: str) -> None:
        self.owner, self.key, self.statistic = owner, key, NONE

    def on_read(self, owner: Any) -> Any:
        self.statistic = statistic_of(STATISTICS[self.key], [owner])
        return owner

    def basis(self) -> Basis:
        held, key = self.owner.basis(), self.key
        if self.statistic is not NONE:
            return singled_out(self.statistic, held.unrated, "p-value")
        if held is NONE or key in _OF_THE_WHOLE:
            return held.whole if key == "T" else held
        if key in ("best_score_", "cv_results_"):
            searches = [each for each in held.flat.choices if each.how == "search"]
            tried = Basis(max(searches, key=lambda c: c.event).among) if searches else NONE
            return singled_out(tried, held.unrated) if key == "best_score_" else tried
        if key in held.parts or key in held.columns or key not in (*_LABELS, "shape", "size"):
            return held.part(key)
        return held.without_ratings() if key in _LABELS else NONE

    def add(self, basis: Basis) -> None:
        self.owner.add(basis if self.key in _OF_THE_WHOLE else record({self.key: basis}))


def statistic_of(by: str, values: Sequence[Any]) -> Basis:
    found = (models.table.get(each) for each in values if id(each) in models.known)
    return ratings.of(by, [model.fit for model in found if model and model.fit])


class Picked(Expression):
    """Any other subscript. `end` says if it takes the `first` or the `last`, or `turns` round."""

    def __init__(self, owner: Expression, key: Expression, end: str, at: int | None) -> None:
        self.owner, self.key, self.end, self.at = owner, key, end, at

    def basis(self) -> Basis:
        held, owner = self.owner.basis(), self.owner
        if held is not NONE and self.at is not None and type(owner) is Variable and owner.cell[1:]:
            held = owner.cell[1].at(self.at) or held
        if held is not NONE and self.end:
            is_turned = self.end == "turns"
            held = picking.turned(held) if is_turned else picking.end_of(held, self.end == "first")
        key = self.key.basis()
        if key is NONE:
            return held.flat if self.key is not CONSTANT and 0 not in held.parts else held
        order = Basis(orders=key.orders) if key.orders else NONE
        return singled_out(united([held, order]), key.unrated)

    def add(self, basis: Basis) -> None:
        self.owner.add(basis)


class Comparison(Expression):
    def __init__(self, left: Expression, right: Expression, greater: bool) -> None:
        self.left, self.right, self.greater = left, right, greater
        self.made, self.has_held = NONE, False
        self.sides: tuple[Operand, ...] = ()

    def basis(self) -> Basis:
        return self.made

    def before_operation(self, hook: Callable[..., Any], left: Any, right: Any) -> Any:
        if ratings.exist:
            self._take_sides(left, right)
        return hook(left, right)

    @shielded
    def _take_sides(self: Any, left: Any, right: Any) -> None:
        one, other = self.left.basis(), self.right.basis()
        self.made = NONE
        if one is not NONE or other is not NONE:
            self.sides = Operand(left, one), Operand(right, other)

    def after_operation(self, result: Any) -> Any:
        if sides := self.sides:
            self.sides = ()
            self._settle(result, *sides)
        return result

    @shielded
    def _settle(self: Any, result: Any, left: Operand, right: Operand) -> None:
        self.has_held = self.has_held or (kind(result) == "scalar" and bool(result))
        self.made = picking.compared(left, right, self.greater, result, self.has_held)


class Gathered(Expression):
    """The elements that a comprehension has made so far."""

    def __init__(self, element: Expression, tests: Expression) -> None:
        self.element, self.tests, self.made = element, tests, NONE

    def basis(self) -> Basis:
        return self.made

    def on_start(self, iterable: Any) -> Any:
        self.made = NONE
        return iterable

    def on_element(self, value: Any) -> Any:
        if ratings.exist:
            own = self.element.basis()
            own = own if own is NONE else ratings.narrowed(own, value)
            self.made = united([self.made, own, self.tests.choices()])
        return value


class Element(Expression):
    """What a loop takes from its iterable, or one member of that. To take all picks none."""

    def __init__(self, iterable: Expression, position: int = 0, count: int = 0) -> None:
        self.iterable, self.position, self.count = iterable, position, count

    def basis(self) -> Basis:
        held = self.iterable.basis()
        if held is NONE or not self.count:
            return held._replace(orders=()) if held.orders else held
        members = held.unpacked(self.count)
        return members[self.position] if members else held.flat


class Assignment(Expression):
    """Each variable gets the basis of its own part of the value, and the choices of the tests."""

    def __init__(
        self, targets: Sequence[tuple[Variable, Expression]] = (), tests: Expression = CONSTANT
    ) -> None:
        self.targets, self.tests = targets, tests

    def on_assign(self, value: Any = None) -> Any:
        if not ratings.exist:
            return value
        under = self.tests.choices()
        if len(self.targets) != 1:
            found = [singled_out(source.basis(), under) for _, source in self.targets]
            for (variable, _), basis in zip(self.targets, found):
                variable.cell = [basis]
            return value
        ((variable, source),) = self.targets
        if type(source) is Variable and under is NONE and kind(value) != "scalar":
            variable.cell = source.cell
        else:
            own = source.basis()
            own = own if own is NONE else ratings.narrowed(own, value)
            variable.cell = [own if under is NONE else singled_out(own, under)]
            if own is not NONE and type(value) in (list, tuple):
                members = [each.basis() for each in getattr(source, "members", ())]
                members = members or own.unpacked(len(value) if type(value) is tuple else 0)
                list_entries.keep_apart(
                    variable.cell, value, [singled_out(each, under) for each in members]
                )
        return value

    def on_break(self) -> None:
        """The loop is left, and its variables stay as they are because of the tests."""
        if ratings.exist and (under := self.tests.basis()) is not NONE:
            choice = picking.stopped(under)
            for variable, _ in self.targets:
                variable.cell = [united([variable.basis(), choice])]


class Store(Expression):
    def __init__(
        self, value: Expression, owner: Expression, key: Expression, tests: Expression
    ) -> None:
        super().__init__([value, owner, key, tests])
        self.value, self.owner, self.key, self.tests = value, owner, key, tests

    def before_operation(
        self, hook: Callable[..., Any], value: Any, container: Any, key: Any
    ) -> Any:
        if ratings.exist:
            self._store(value, container, key)
        return hook(value, container, key)

    @shielded
    def _store(self: Any, value: Any, container: Any, key: Any) -> None:
        if self.basis() is NONE:
            return
        own = ratings.narrowed(self.value.basis(), value)
        own = singled_out(united([own, self.key.choices()]), self.tests.choices())
        held = self.owner.basis()
        is_cell = kind(container) == "indexer" and type(key) is tuple
        name = key[-1] if is_cell else key
        is_table = is_cell or kind(container) == "frame"
        entries = held.columns if is_table else held.parts
        if type(name) is not str or len(entries) >= MOST_PARTS:
            self.owner.add(own)
        elif type(self.owner) is Variable:
            self.owner.cell[0] = held.with_entry(name, own, is_table)
        else:
            self.owner.add(NONE.with_entry(name, own, is_table))


class Function(Expression):
    """One of the study's own. It takes its bases from the call that runs it, and gives one back."""

    def __init__(self, name: str, parameters: dict[str, Variable], positional: int) -> None:
        self.parameters, self.is_constructor = parameters, name == "__init__"
        self._by_position = [*parameters.values()][:positional]

    def on_entry(self) -> None:
        if job.call is not None:
            job.call.enter(self)

    def bind(self, arguments: Sequence[Expression], keywords: dict[str, Expression]) -> None:
        pairs = [*zip(self._by_position, arguments)]
        for argument in arguments[len(pairs) :]:
            self.parameters.get("*", CONSTANT).add(argument.basis())
        for name, argument in keywords.items():
            if name in self.parameters:
                pairs.append((self.parameters[name], argument))
            else:
                self.parameters.get("**", CONSTANT).add(record({name: argument.basis()}))
        for variable, argument in pairs:
            variable.cell = argument.cell if type(argument) is Variable else [argument.basis()]


class Result(Expression):
    def __init__(self, value: Expression, tests: Expression = CONSTANT, of: Any = None) -> None:
        self.value, self.tests, self.function = value, tests, of

    def on_return(self, value: Any) -> Any:
        if ratings.exist:
            own, under = self.value.basis(), self.tests.choices()
            if own is not NONE or under is not NONE:
                self._hand_over(own, under, value)
        return value

    def _hand_over(self, own: Basis, under: Basis, value: Any) -> None:
        own, call = singled_out(ratings.narrowed(own, value), under), job.call
        while call is not None and call.entered is not self.function:
            call = call.outer
        if call or (job.call and not job.call.is_own):
            (call or job.call).receive(own, value)

    def on_show(self, value: Any) -> Any:
        """A notebook shows the value of a bare expression."""
        if ratings.exist and (is_data(value) or kind(value) != "list") and value is not None:
            showing.show(self.value.basis())
        return value
