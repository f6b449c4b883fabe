"""The basis of a call's result. Calls that rank, show or change their arguments go by name."""

from __future__ import annotations

import re
from io import IOBase
from types import FunctionType, MethodType
from typing import Any, Callable, Sequence

from ...choices import list_entries, picking, ratings, showing
from ...choices.basis import MOST_RATINGS, NONE, Basis, record, singled_out, united
from ...choices.picking import Candidates, Operand, Order
from ...recording import places
from ...recording.data_kinds import ARRAYS, kind
from ...recording.places import job
from .expression_bases import CONSTANT, Expression, Function, Variable, statistic_of

_NAMES = {
    "_greatest": "max amax nanmax argmax nanargmax idxmax nlargest maximize",
    "_least": "min amin nanmin argmin nanargmin idxmin nsmallest minimize minimize_scalar optimize "
    "fmin fminbound brute golden brent differential_evolution dual_annealing basinhopping "
    "gp_minimize forest_minimize",
    "_sorts": "sorted sort argsort sort_values most_common",
    "_ends": "head first next drop_duplicates tail last pop",
    "_turns": "reversed flip",
    "_changes": "append extend add insert update remove discard setdefault set_params put heappush",
    "_tests": "summary summary2 conf_int t_test summary_col Stargazer anova_lm",
    "_shows": "print pprint display info warning debug echo to_string to_markdown write "
    "writelines writerow writerows",
    "_saves": "write_text dump save savez savetxt to_csv to_excel to_latex to_html to_json "
    "to_pickle to_parquet",
    "_prints_tests": "print_summary",
    "_reads": "open load loadtxt genfromtxt read_text read_csv read_table read_excel read_json "
    "read_pickle read_parquet",
    "_counts": "len range isinstance type isfinite isnan",
    "_labels": "keys index",
    "_pairs": "zip enumerate",
    "_names": "dict assign SimpleNamespace",
}
_EFFECTS = {name: effect for effect, names in _NAMES.items() for name in names.split()}
# Their results hold their arguments' records as they were.
_KEEPS_RECORDS = (
    *("list", "tuple", "copy", "deepcopy", "dict", "zip", "enumerate", "next", "pop"),
    *("open", "load", "loads", "dumps", "read", "read_text"),
)
# These give two rates, and then the cut-offs, which are no ratings.
_CURVES = ("roc_curve", "precision_recall_curve", "det_curve")
# A call without a name is one such as `Parallel()(jobs)`.
_WAITING = ("", "parallel", "map", "starmap", "list", "result", "get")
_AT_ANY_TIME = ("_tests", "_prints_tests", "_reads", "_saves")
"""These matter even if no argument has a basis."""
_IN_PLACE = ("sort", "optimize", "maximize")


class CallBasis(Expression):
    def __init__(
        self,
        name: str,
        function: Expression,
        arguments: Sequence[Expression],
        keywords: dict[str, Expression],
        tests: Expression,
    ) -> None:
        """`function` is the receiver of a method. Starred arguments are keywords named `*`."""
        super().__init__([function, *arguments, *keywords.values()])
        self.name, self.function, self.tests = name, function, tests
        self.arguments, self.keywords = arguments, keywords
        self.effect = _EFFECTS.get(name)
        self.made = NONE

    def basis(self) -> Basis:
        return self.made

    given = Expression.basis

    def as_record(self, skipped: int = 0) -> Basis:
        """The arguments by position and by name. The record itself has the function's basis."""
        if "*" in self.keywords:
            return self.given().flat
        functions = (each.basis().flat for each in (self.function, *self.arguments[:skipped]))
        given = [*enumerate(self.arguments[skipped:]), *self.keywords.items()]
        return united([*functions, record({key: each.basis() for key, each in given})])

    def before_operation(
        self, hook: Callable[..., Any], function: Any, /, *args: Any, **kwargs: Any
    ) -> Any:
        outer = job.call
        # A call that raised is still there, and must not pile up in a loop.
        if outer is not None and outer.call is self and outer.entered is None:
            outer = outer.outer
        running = job.call = RunningCall()
        running.call, running.outer = self, outer
        if type(function) is FunctionType or type(function) is MethodType:
            running.function = function
        if self.effect:
            running.values = function, args, kwargs
        return hook(function, *args, **kwargs)

    def after_operation(self, result: Any) -> Any:
        running = job.call
        while running is not None and running.call is not self:
            running = running.outer
        if running is None:
            return result
        job.call = running.outer
        if running.callbacks:
            running.callbacks.close()
        if ratings.exist or running.events or self.effect in _AT_ANY_TIME:
            try:
                self.made = running.finish(result)
            except Exception as error:
                places.fault(error)
        return result


class RunningCall:
    """One run of a call. Most have nothing to keep, so the class holds the defaults."""

    call: CallBasis
    outer: RunningCall | None
    function: Any = None
    entered: Function | None = None
    """The function of the study's that it started last."""
    values: Any = None
    """The function, its arguments and its keywords, if its name has an effect."""
    events: tuple[tuple[str, bool, int], ...] = ()
    """Those that it has recorded, each with whether it is a search's, and its id."""
    is_own = False
    callbacks: Any = None
    """Counts the calls that a library makes back to the study's functions."""
    loop: places.Loop | None = None
    """The passes of those calls, if its adapter counts them."""
    grouped: Any = None
    """The table whose groups those calls get, with its tag."""
    origin: Any = None
    """Tells the rows of the tables that untraced calls have made of those groups."""
    instance = CONSTANT
    returned = NONE
    numbers: tuple[Any, ...] = ()
    """What the study's functions have returned to it."""

    def chosen(self, terms: Sequence[str]) -> list[int]:
        """The choices behind its arguments. Of a table, only the columns in a model's terms."""
        given = self.call.given().flat if ratings.exist else NONE
        names = re.findall(r"\w+", " ".join(terms)) if given.columns else ()
        used = united([given, *(given.columns.get(name, NONE).flat for name in names)])
        return sorted(choice.event for choice in used.choices)

    def enter(self, function: Function) -> None:
        """Give the parameters of a function of the study's their bases."""
        variables = function.parameters.values()
        for variable in variables:
            variable.cell = [NONE]
        if self.is_own:
            return  # An operator or a loop within the called function has started another.
        is_new = function.is_constructor and self.function is None
        code = getattr(self.function, "__code__", None)
        self.is_own = is_new or (code is not None and function in code.co_consts)
        self.entered = function
        if is_new and variables:
            self.instance = Variable()
            self.instance.cell = next(iter(variables)).cell
        if not self.is_own or "*" in self.call.keywords:
            given = self.call.given()
            if self.values and self._takes_an_iterator():
                given = self._with(given)
            for variable in variables:
                variable.cell[0] = given._replace(orders=()) if given.orders else given
            return
        is_bound = type(self.function) is MethodType
        receiver = [self.instance] if is_new else [self.call.function] if is_bound else []
        function.bind([*receiver, *self.call.arguments], self.call.keywords)

    def receive(self, basis: Basis, value: Any) -> None:
        self.returned = united([self.returned, basis])
        if len(self.numbers) < MOST_RATINGS:
            members = basis.unpacked(len(value)) if type(value) is tuple else []
            rated = (value[at] for at, each in enumerate(members) if each.ratings)
            self.numbers += tuple(ratings.numbers_in(next(rated, value))[:1])

    def finish(self, result: Any) -> Basis:
        while ratings.from_workers and self.call.name in _WAITING and not job.place:
            self.receive(ratings.from_workers.pop(), None)
        if getattr(self.call.function, "name", "") == "delayed" and type(result) is tuple:
            ratings.of_tasks.put(result, self.call.as_record())
        if self.is_own:
            made = united([self.returned, self.instance.basis()])
        else:
            effect, made = self.call.effect, self.call.given()
            is_idle = made is NONE is self.returned and effect not in (*_AT_ANY_TIME, "_changes")
            made = (
                getattr(self, effect)(made, result) if effect and not is_idle else self._with(made)
            )
            made = made if made is NONE else self._shaped(made, result)
        if self.events:
            is_measured = any(event == "measure" for event, _, _ in self.events)
            return ratings.narrowed(self._after_events(made), result, is_measured)
        return made if made is NONE else ratings.narrowed(made, result)

    def _with(self, given: Basis) -> Basis:
        return given if self.returned is NONE else united([given, self.returned])

    def _shaped(self, made: Basis, result: Any) -> Basis:
        if kind(result) == "frame":
            return made.as_table(result.columns)
        keeps = self.call.name in _KEEPS_RECORDS or self.call.effect in (
            "_sorts",
            "_greatest",
            "_least",
        )
        return made if keeps or self.call.effect == "_names" or self.returned.parts else made.flat

    def _after_events(self, made: Basis) -> Basis:
        scores, tried = (
            ratings.of(
                "score", [each[2] for each in self.events if each[:2] == ("measure", is_search)]
            )
            for is_search in (False, True)
        )
        if self.call.name in _CURVES:
            scores = record({0: scores, 1: scores, 2: NONE})
        search = picking.choose("search", tried.ratings)
        if self.call.name == "fit":
            self.call.function.add(search)
        # The operators in a function that a call runs, such as a sort's key, record events too.
        if self.returned is not NONE and self.call.name != "fit" and not tried.ratings:
            return made if self.call.effect else united([made, scores])
        return united([made.unrated, scores, search])

    def _operands(self) -> list[Operand]:
        """The receiver, if the function is a method, and the positional arguments."""
        function, args, _ = self.values
        receiver = getattr(function, "__self__", None)
        is_method = kind(receiver) in ("list", "dict", *ARRAYS)
        own = [Operand(receiver, self.call.function.basis())] if is_method else []
        if "*" in self.call.keywords:
            return [*own, *(Operand(each, self.call.given()) for each in args)]
        return [*own, *(Operand(v, each.basis()) for v, each in zip(args, self.call.arguments))]

    def _candidates(self, given: Basis, result: Any, how: str) -> Candidates:
        operands = self._operands()
        if self.returned is not NONE or not operands:
            return Candidates(list(self.numbers), self.returned, how)
        counted = self.call.name in ("nlargest", "nsmallest") and type(operands[0].value) is int
        value, own = picking.sorted_by(operands[counted:], self.values[2], result)
        return Candidates(ratings.numbers_in(value), given if own is NONE else own, how)

    def _extreme(self, side: str, given: Basis, result: Any) -> Basis:
        if not self._with(given).whole.ratings:
            return self._with(given)
        choice = self._candidates(given, result, "extreme").take(side)
        self._change_in_place(choice)
        subject = next((each.value for each in self._operands()), None)
        is_label = self.call.name[:3] in ("arg", "idx") or kind(subject) == "dict"
        given = self._with(given) if self._takes_an_iterator() else given
        return singled_out(given.unrated if is_label else given, choice)

    def _takes_an_iterator(self) -> bool:
        """The functions that make its elements run only within this call."""
        return any(hasattr(type(each), "__next__") for each in self.values[1][:1])

    def _greatest(self, given: Basis, result: Any) -> Basis:
        return self._extreme("greatest", given, result)

    def _least(self, given: Basis, result: Any) -> Basis:
        return self._extreme("least", given, result)

    def _change_in_place(self, basis: Basis) -> None:
        if self.call.name in _IN_PLACE or self.values[2].get("inplace"):
            self.call.function.add(basis)

    def _sorts(self, given: Basis, result: Any) -> Basis:
        if not self._with(given).whole.ratings:
            return given
        options = self.values[2]
        rising = options.get(
            "ascending", not options.get("reverse", self.call.name == "most_common")
        )
        candidates = self._candidates(given, result, "order")
        order = Order(candidates, not (rising[0] if type(rising) is list else rising))
        orders = (order,) if candidates.among else ()
        self._change_in_place(Basis(orders=orders))
        given = self._with(given) if self._takes_an_iterator() else given
        made = (given.unrated if self.call.name == "argsort" else given)._replace(orders=orders)
        return (
            picking.end_of(made, True)
            if self.call.name == "most_common" and self.call.arguments
            else made
        )

    def _ends(self, given: Basis, _: Any) -> Basis:
        is_last = self.call.name in ("tail", "last") or (
            self.call.name == "pop" and not self.call.arguments
        )
        return picking.end_of(given, not is_last)

    def _turns(self, given: Basis, _: Any) -> Basis:
        return picking.turned(given)

    def _changes(self, given: Basis, result: Any) -> Basis:
        if result is not None and self.call.name not in ("set_params", "setdefault"):
            return given
        added = [each.basis() for each in (*self.call.arguments, *self.call.keywords.values())]
        if len(added) == 1 == len(self.values[1]) and added[0] is not NONE:
            added = [ratings.narrowed(added[0], self.values[1][0])]
        elif self.call.name == "update" and not (self.call.arguments or "*" in self.call.keywords):
            added = [record(dict(zip(self.call.keywords, added)))]
        target = self.call.arguments[0] if self.call.name == "heappush" else self.call.function
        own, items = united([*added, self.call.tests.choices()]), self._named_values()[0]
        if self.call.name == "append" and type(items) is list and type(target) is Variable:
            list_entries.append(target.cell, items, own)
        else:
            target.add(own)
        return NONE if result is None else given

    def _named_values(self) -> list[Any]:
        function, args, kwargs = self.values
        return [getattr(function, "__self__", None), *args, *kwargs.values()]

    def _tests(self, given: Basis, _: Any) -> Basis:
        values = self._named_values()
        listed = (each for value in values if type(value) in (list, tuple) for each in value)
        tests = statistic_of("p-value", [*values, *listed])
        return given if tests is NONE else singled_out(tests, given.unrated, "p-value")

    def _prints_tests(self, given: Basis, result: Any) -> Basis:
        return self._shows(self._tests(given, result), result)

    def _shows(self, given: Basis, result: Any) -> Basis:
        showing.show(given)
        showing.save(given, [each for each in self._named_values() if isinstance(each, IOBase)])
        return given if type(result) is str else NONE

    def _saves(self, given: Basis, result: Any) -> Basis:
        """A call that names the file replaces it. What goes through an open file adds to it."""
        values = self._named_values()
        if not any(isinstance(each, IOBase) for each in values):
            showing.forget(values)
            showing.save(given, values)
        return self._shows(given, result)

    def _reads(self, given: Basis, result: Any) -> Basis:
        if self.call.name == "open" and "w" in str(getattr(result, "mode", "")):
            showing.forget([result])
            return NONE
        return united([given, showing.load(self._named_values())])

    def _counts(self, given: Basis, _: Any) -> Basis:
        return given.unrated if self.call.name == "range" else NONE

    def _labels(self, given: Basis, _: Any) -> Basis:
        return given.without_ratings()

    def _pairs(self, given: Basis, _: Any) -> Basis:
        if "*" in self.call.keywords:
            return given
        members = [each.basis() for each in self.call.arguments]
        members = members if self.call.name == "zip" else [NONE, *members[:1]]
        orders = Basis(orders=given.orders) if given.orders else NONE
        return united([record(dict(enumerate(members))), orders])

    def _names(self, given: Basis, _: Any) -> Basis:
        if "*" in self.call.keywords or "**" in self.call.keywords:
            return self._with(given.flat)
        named = record({name: each.basis() for name, each in self.call.keywords.items()})
        others = (each.basis().flat for each in (self.call.function, *self.call.arguments))
        return self._with(united([named, *others]))
