"""Read the calls in hot code: what they change, and where they lead in the study's own code."""

from __future__ import annotations

import ast
import builtins
import re
import sys
from collections import ChainMap
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple, Sequence

from ...modelling import models
from ...recording import places
from ...recording.data_kinds import kind, np, package_of
from ..mending import MENDS
from ..syntax import closure_of, last_name
from . import flows, marks
from .expressions import ExpressionReader
from .flows import CONSTANT, NOTHING, UNKNOWN, VARYING, Flow, computed, either
from .marks import Source, TracingNeededError
from .reach import Change, Scope

_BY_METHOD = {
    "grow": "append extend",
    "update": "add update setdefault discard fill subtract appendleft popleft set_params",
    "move": "pop popitem remove insert sort reverse clear put resize rotate partition",
}
_METHODS = {name: how for how, names in _BY_METHOD.items() for name in names.split()}
# These change their first argument.
_FUNCTIONS = "shuffle copyto put place putmask fill_diagonal at heappush heappop insort setattr"
# These read or write files, run code elsewhere, or go on from rows that other passes gave them.
_NEVER = re.compile(
    r"read_.*|load|dump|save.*|write.+|exec|locals|globals|vars|Parallel|delayed|submit|starmap"
    r"|imap.*|apply_async|Thread|Process|partial_fit|import_module|__import__"
)
# Only some modules' functions of these names need an intervention.
_COMMON_NAMES = ("append", "insert", "copy", "move", "run", "call", "use", "main", "trange")
_WRITING = ("write", "writelines", "writerow", "writerows")
_RANDOM = ("random", "numpy.random")
# These may write an event.
_TELLING = re.compile(
    r"fit|predict|score|forecast|lstsq|linregress|cross_val|train|seed|rng|rand|sample|choice"
    r"|shuffle|permut|rvs|write"
)
_PURE = "len range isinstance int float str bool abs min max round enumerate zip"
_SUMMARIES = "mean median std var nanmean nanmedian nanstd average quantile percentile"
_SAME_OBJECT = "get setdefault pop values items asarray ravel reshape view squeeze next iter"
_LISTING = "zip enumerate list tuple sorted reversed tqdm dict"
_DEEPEST = 12


class Closure(NamedTuple):
    """A function that a pass defines."""

    source: Source
    scope: Scope


class CallReader(ExpressionReader):
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self._top, self._calling = self.scope, []  # type: Scope, list[Source]
        self.may_skip = False
        """A `continue` or a `return` may have passed over the present statement."""

    @property
    def top(self) -> Scope:
        return self._top

    def body(self, statements: Sequence[Any]) -> bool:
        raise NotImplementedError

    def kept(self, flow: Flow) -> Flow:
        return flows.under(flow, self.at.test, self.at.branches, self.at.line)

    def change(self, how: str, target: Flow, flow: Flow, node: Any = None, **fields: Any) -> None:
        """Note a change in place. That of a value which the pass has made stays in its variable."""
        flow, branches = self.kept(flow), self.at.branches
        is_certain = not (branches or self.may_skip)
        self.risk(only_if_scoring=True) if flow.varies else None
        self.risk() if how in ("update", "move") and target.lookups else None
        own = target.view.container if target.view and not target.view.rows else target.value
        for container in target.within:
            is_own = container is own or kind(container) == "array"
            details = fields if container is own else {}
            if target.view and target.view.rows and container is target.view.container:
                details = {"rows": target.view.rows, "flow": computed([flow, target])}
                details = details if kind(container) == "list" else {}
            found = Change(how if is_own else "inside", container, flow, branches, is_certain)
            self.reach.changes.append(found._replace(**details))
        while isinstance(node, (ast.Subscript, ast.Attribute, ast.Call)):
            node = node.func if isinstance(node, ast.Call) else node.value
        if isinstance(node, ast.Name) and (scope := self._scope_of(node.id)):
            before = self.variable(node.id)
            if node.id in scope.own and before.value is UNKNOWN:
                made = flows.holding([before, flow])
                # A row is still that row, if it gets only values of its own.
                is_own = {e.track for e in flow.reads} <= {e.track for e in before.reads}
                view = before.view if is_own and before.reads and not flow.lookups else None
                view = view if kind(view and view.container) == "list" else None
                made = made._replace(like=before.like, within=before.within, view=view)
                scope.flows[node.id] = made

    def _on_Lambda(self, node: Any) -> Flow:
        return Flow(varies=True, functions=(Closure(node.source, self.scope),))

    def _on_Call(self, node: Any) -> Flow:
        is_method, name = isinstance(node.func, ast.Attribute), last_name(node)
        receiver = self.read(node.func.value) if is_method else CONSTANT
        function = self._method(receiver, name) if is_method else self.read(node.func)
        if name == "len" and node.args:
            return Flow(varies=self.owner(node.args[0]).varies)
        args = list(map(self.read, node.args))
        keywords = {each.arg or "**": self.read(each.value) for each in node.keywords}
        if any(isinstance(each, ast.Starred) for each in node.args):
            args, keywords["**"] = [], flows.holding([*args, *keywords.values()])
        if _leads_to_study(function):
            return self.called(function, args, keywords)
        method = _of_class(receiver.like, name)
        if method:
            return self.called(Flow(method), [receiver, *args], keywords)
        value = function.value
        owner = value.__self__ if type(value) in (BuiltinFunctionType, MethodType) else None
        if not (is_method or owner is None or isinstance(owner, ModuleType)):
            receiver, is_method = self.fixed(owner), True
        name = getattr(value, "__name__", name) if callable(value) else name
        is_method = is_method and not isinstance(receiver.value, ModuleType)
        self._check(name, receiver, function, args)
        given = [*args, *keywords.values()]
        if any(each.view and each.lookups for each in (receiver, *given)):
            self.risk()
        made = computed([receiver, function, *given, *self._called_back(receiver, given)])
        made = made._replace(
            varies=made.varies or name not in _PURE.split(), lines=made.lines | {node.lineno}
        )
        self._note_changes(node, name, receiver if is_method else None, args, keywords)
        return self._result(name, receiver, args, made)

    def _method(self, receiver: Flow, name: str) -> Flow:
        is_known = receiver.value is not UNKNOWN and kind(receiver.value) == "other"
        found = self.attribute(receiver, name) if is_known else CONSTANT
        return found if found.value is not UNKNOWN or found.functions else CONSTANT

    def _result(self, name: str, receiver: Flow, args: list[Flow], made: Flow) -> Flow:
        if name in _SUMMARIES.split() and not made.reads:
            return made._replace(sure=None)
        if name == "int" and len(args) == 1:
            return made._replace(keys=args[0].keys)
        if name in ("min", "max") and receiver is CONSTANT and len(args) == 2:
            is_bound = any(type(each.value) is int for each in args) and any(e.keys for e in args)
            if is_bound:
                bounded = self.keyed(np.minimum if name == "min" else np.maximum, *args)
                return made._replace(keys=bounded.keys)
        view = receiver.view if name == "get" and args and not receiver.varies else None
        if view and view.tag and view.by_label and view.names is None and not view.rows:
            at = self.rows_of(view, args[0])
            if at and not any(each.sure is not None for each in args[1:]):
                return self.picked(view, at)._replace(keys=None, lines=made.lines)
        if name not in _SAME_OBJECT.split() and name not in _LISTING.split():
            return made
        parts = [self.element(each) for each in (receiver, *args) if each.within]
        held = flows.holding([made, *parts])
        if name == "get" and args and args[0].sure:
            held = held._replace(sure=args[0].sure)
        return held._replace(like=next((each.like for each in parts), UNKNOWN))

    def _check(self, name: str, receiver: Flow, function: Flow, args: list[Flow]) -> None:
        source = args[0].value if name == "next" and args else UNKNOWN
        is_shared = source is not UNKNOWN and package_of(type(source)) != "itertools"
        if is_shared or _acts_outside(name, receiver.value, function.value):
            raise TracingNeededError(f"{name}()")
        draws = kind(receiver.value) in ("generator", "random")
        if draws or _TELLING.search(name) or getattr(receiver.value, "__name__", "") in _RANDOM:
            self.risk(is_call=True)
        elif name == "print" and any(each.varies and not each.keys for each in args):
            self.risk(only_if_scoring=True)

    def _note_changes(
        self, node: Any, name: str, receiver: Flow | None, args: list[Flow], named: dict[str, Flow]
    ) -> None:
        given = computed([*args, *named.values()])
        given = given._replace(lines=given.lines | {node.lineno})
        if "out" in named:
            self.change("update", named["out"], given)
        if (
            name in _FUNCTIONS.split()
            and args
            and not (receiver and receiver.view and name != "shuffle")
        ):
            self.change("move", args[0], given, node.args[0])
        elif receiver is None:
            return
        elif named.get("inplace", CONSTANT).value is True:
            self.change("move", receiver, given, node.func)
        elif name.startswith("fit") or id(receiver.value) in models.known:
            if name.startswith("fit") or name in _METHODS:
                self.change("move", receiver, given, node.func)
        elif name in _METHODS and kind(receiver.value) not in ("frame", "series", "scalar"):
            self.change(_METHODS[name], receiver, given, node.func)
        elif name == "update":
            self.change("move", receiver, given, node.func)

    def _called_back(self, receiver: Flow, given: list[Flow]) -> list[Flow]:
        """A library may call any of the study's functions that it gets, with any of the rest."""
        functions = [each for each in given if _leads_to_study(each)]
        if not functions:
            return []
        rest = flows.holding([self.element(each) for each in (receiver, *given)])
        rest = rest._replace(varies=True, within=(), functions=())
        return [self.called(each, [], {"**": rest}) for each in functions]

    def called(self, function: Flow, args: Sequence[Flow], keywords: dict[str, Flow]) -> Flow:
        value = function.value
        if function.functions:
            return either([self._of_closure(each, args, keywords) for each in function.functions])
        if isinstance(value, type):
            made = Flow(varies=True, like=value)
            self.called(Flow(value.__init__), [made, *args], keywords)  # type: ignore[misc]
            return flows.holding([*args, *keywords.values(), made])._replace(like=value)
        if type(value) is MethodType:
            args = [self.fixed(value.__self__), *args]
            value = value.__func__
        source = marks.source_of(value)
        if source is None:
            raise TracingNeededError("a function that has no copy as it was written")
        outside = ChainMap(closure_of(value), value.__globals__, vars(builtins))
        names = value.__code__.co_varnames[: value.__code__.co_argcount]
        defaults = {**dict(zip(names[::-1], (value.__defaults__ or ())[::-1]))}
        defaults.update(value.__kwdefaults__ or {})
        given = {name: self.fixed(each) for name, each in defaults.items()}
        return self.enter(source, Scope(outside, source.own_names), args, keywords, given)

    def _of_closure(self, made: Closure, args: Sequence[Flow], keywords: dict[str, Flow]) -> Flow:
        scope = Scope(made.scope.outside, made.source.own_names, made.scope)
        written = made.source.node.args
        defaults = dict(zip((each.arg for each in written.args[::-1]), written.defaults[::-1]))
        outer, self.scope = self.scope, made.scope
        given = {name: self.read(each) for name, each in defaults.items()}
        self.scope = outer
        return self.enter(made.source, scope, args, keywords, given)

    def enter(
        self,
        source: Source,
        scope: Scope,
        args: Sequence[Flow],
        keywords: dict[str, Flow],
        defaults: dict[str, Flow],
    ) -> Flow:
        """Read a function's body. The keyword `**` may stand for any parameter."""
        rest = flows.holding([*args, *keywords.values(), VARYING])
        if source in self._calling:
            return rest._replace(sure=NOTHING if rest.lookups else rest.sure)
        if len(self._calling) > _DEEPEST:
            raise TracingNeededError("calls that go too deep")
        written, anything = source.node.args, keywords.get("**")
        names = [each.arg for each in (*written.posonlyargs, *written.args)]
        for name in (*names, *(each.arg for each in written.kwonlyargs)):
            default = [each for each in (defaults.get(name), anything) if each]
            scope.flows[name] = keywords.get(name) or either(default or [VARYING])
        scope.flows.update(zip(names, args))
        scope.flows.update({each.arg: rest for each in (written.vararg, written.kwarg) if each})
        scope.shared = source.shared_names
        self.reach.called.add(source)
        self._calling.append(source)
        outer, self.scope = (self.scope, self.at, self.may_skip), scope
        if isinstance(source.node, ast.Lambda):
            scope.results.append(self.read(source.node.body))
        else:
            self.body(source.node.body)
        self.scope, self.at, self.may_skip = outer
        self._calling.pop()
        return either(scope.results or [CONSTANT])


def _leads_to_study(function: Flow) -> bool:
    value = function.value
    is_callable = type(value) in (FunctionType, MethodType) or isinstance(value, type)
    return bool(function.functions) or (is_callable and places.is_study(value))


def _of_class(like: Any, name: str) -> Any:
    """A method of the study's own, of an object that differs from pass to pass."""
    cls = like if isinstance(like, type) else type(like)
    method = next((vars(each)[name] for each in cls.__mro__ if name in vars(each)), None)
    return method if type(method) is FunctionType and places.is_study(method) else None


def _acts_outside(name: str, receiver: Any, function: Any) -> bool:
    """Whether a call may need an intervention, use a file, or run code that is not read here."""
    if name in _COMMON_NAMES:
        module = receiver.__name__ if isinstance(receiver, ModuleType) else package_of(function)
        return receiver is sys.path or module in set(MENDS.get(name, ())) - {"tqdm"}
    if name in _WRITING:
        return receiver is UNKNOWN  # The watched passes have marked a file that stays open.
    if name == "eval":
        return function is builtins.eval
    return name in MENDS or bool(_NEVER.fullmatch(name))
