"""Read one pass of hot code, statement by statement, to find all that it can reach."""

from __future__ import annotations

import ast
import builtins
from collections import ChainMap
from typing import Any, Callable, Mapping, Sequence

from ...recording.data_kinds import kind
from . import flows, marks
from .calls import CallReader, Closure
from .expressions import EVERYTHING, row_key
from .flows import CONSTANT, NOTHING, UNKNOWN, VARYING, Flow, computed, either
from .marks import Branch, TracingNeededError
from .reach import Member, Position, Reach, Risk, Scope


class StatementReader(CallReader):
    """Each statement's method says whether the next one can be reached."""

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self._left: list[list[Any]] = [[]]
        """For each running loop, the states in which a pass was left early."""

    def body(self, statements: Sequence[Any]) -> bool:
        for statement in statements:
            if hasattr(statement, "is_guard"):
                continue
            self.at = self.at._replace(line=statement.lineno)
            if self.read(statement) is False:  # type: ignore[comparison-overlap]
                return False
        return True

    def _state(self) -> Any:
        return dict(self.scope.flows), dict(self.reach.members)

    def _restore(self, state: Any) -> None:
        self.scope.flows, self.reach.members = dict(state[0]), dict(state[1])

    def _merge(self, states: Sequence[Any]) -> None:
        """A variable that only some ways assign keeps, on the others, what it had before."""
        self._restore(({}, {}))
        names = {name for own, _ in states for name in own}
        members = {member for _, own in states for member in own}
        merged = {
            name: either([own.get(name) or self.variable(name) for own, _ in states])
            for name in names
        }
        self.reach.members = {
            member: either([own.get(member) or self.member(member, UNKNOWN) for _, own in states])
            for member in members
        }
        self.scope.flows = merged

    def _ways(self, ways: Sequence[tuple[Any, Flow, Callable[[], bool]]]) -> bool:
        before, outer, states, open_ways = self._state(), self.at, [], []
        for branch, test, run in ways:
            self._restore(before)
            self.at = self.inside(branch, test) if branch else outer
            counts = len(self.reach.risks), len(self.reach.changes), len(self.scope.results)
            goes_on = run()
            if branch and branch.is_guarded and branch.taken < self.since:
                self._close(branch, outer, before, *counts)
            if goes_on:
                states.append(self._state())
                open_ways.append(self.at)
            self.at = outer
        self._merge(states or [before])
        if len(open_ways) == 1 < len(ways):
            self.at = open_ways[0]  # What follows an early exit stands under its test.
        return bool(states)

    def _close(self, branch: Branch, outer: Position, before: Any, *counts: int) -> None:
        """A way that looks rows up must be awaited anyway, so it need not blur the other ways."""
        reach, (risks, changes, results) = self.reach, counts
        if all(each.only_if_scoring or each.name for each in reach.risks[risks:]):
            return
        reach.closed_branches.add(branch)
        reach.risks.append(Risk(outer.branches | {branch}, outer.line))
        reach.changes[changes:] = [e._replace(flow=VARYING) for e in reach.changes[changes:]]
        del self.scope.results[results:]
        state: Any = self.scope.flows, reach.members
        for own, earlier in zip(state, before):
            own.update({key: VARYING for key, flow in own.items() if flow is not earlier.get(key)})

    def _on_If(self, node: Any) -> bool:
        test, blocks = self.read(node.test), (node.body, node.orelse)
        sides = self.sides(node, test)
        return self._ways(
            [
                (side if test.varies or len(sides) > 1 else None, test, self._runner(blocks[at]))
                for at, side in sides
            ]
        )

    def _runner(self, block: Sequence[Any]) -> Callable[[], bool]:
        return lambda: self.body(block)

    def _on_Try(self, node: Any) -> bool:
        before, outer = self._state(), self.at
        goes_on = self.body(node.body)
        tried, self.at = self._state(), self.at if goes_on else outer
        ways: list[Any] = [(None, CONSTANT, lambda: goes_on and self.body(node.orelse))]

        def handle(handler: Any) -> bool:
            self._merge([before, tried])
            self.bind(handler.name, VARYING) if handler.name else None
            return self.body(handler.body)

        ways += [(each.sides[0], VARYING, lambda h=each: handle(h)) for each in node.handlers]
        # An error may pass over any change that the body makes.
        self.reach.changes = [each._replace(is_certain=False) for each in self.reach.changes]
        goes_on = self._ways(ways)
        return self.body(node.finalbody) and goes_on

    def _on_With(self, node: Any) -> bool:
        for item in node.items:
            entered = computed([self.read(item.context_expr)])
            self.assign(item.optional_vars, entered) if item.optional_vars else None
        return self.body(node.body)

    def _repeat(self, node: Any, start: Callable[[], Flow], rest: Callable[[], Any]) -> None:
        """An inner loop is read twice, for what one of its passes hands to the next."""
        outer = self.at
        for _ in range(2):
            self._left.append([self._state()])
            self.at = self.inside(node.sides[0], start()._replace(reads=NOTHING, sure=None))
            rest()
            self._merge([self._state(), *self._left.pop()])
            self.at = outer

    def _taken(self, iterable: Flow) -> Flow:
        found = self.element(iterable)
        if found.is_rated:
            raise TracingNeededError("a choice by ratings")
        return found._replace(varies=True, is_inner=iterable.is_inner or not iterable.varies)

    def _on_For(self, node: Any) -> bool:
        iterable = self.read(node.iter)

        def start() -> Flow:
            self.assign(node.target, self._taken(iterable))
            return iterable

        self._repeat(node, start, self._runner(node.body))
        self.body(node.orelse)
        return True

    def _on_While(self, node: Any) -> bool:
        self._repeat(node, lambda: self.read(node.test), self._runner(node.body))
        self.body(node.orelse)
        return True

    def element_of(self, node: Any, item: Flow | None = None) -> Flow:
        """What a comprehension makes. `item` is what it takes from its first iterable."""
        names = {
            each.id
            for g in node.generators
            for each in ast.walk(g.target)
            if type(each) is ast.Name
        }
        outer = self.scope, self.at
        for generator in node.generators:
            taken = item or self._taken(self.read(generator.iter))
            if self.scope is outer[0]:
                self.scope, item = Scope(self.scope.outside, names, self.scope), None
            self.assign(generator.target, taken)
            for test in map(self.read, generator.ifs):
                if test.is_rated:
                    raise TracingNeededError("a choice by ratings")
                self.at = self.at._replace(test=computed([self.at.test, test]))
        if any(generator.ifs for generator in node.generators):
            self.at = self.inside(node.sides[0], CONSTANT)
        parts = (node.key, node.value) if isinstance(node, ast.DictComp) else (node.elt,)
        made = flows.holding(map(self.read, parts))
        made = flows.under(made, self.at.test._replace(sure=None), self.at.branches, node.lineno)
        self.scope, self.at = outer
        return made._replace(varies=True)

    _on_ListComp = _on_SetComp = _on_DictComp = _on_GeneratorExp = element_of

    def _on_Continue(self, node: Any) -> bool:
        self._left[-1].append(self._state())
        self.may_skip = self.may_skip or (len(self._left) == 1 and isinstance(node, ast.Continue))
        return False

    def _on_Break(self, node: Any) -> bool:
        if len(self._left) == 1:
            self.reach.may_stop = True
            self.risk(only_if_scoring=True)
        return self._on_Continue(node)

    def _on_Return(self, node: Any) -> bool:
        found = self.read(node.value) if node.value else CONSTANT
        self.scope.results.append(self.kept(found))
        self.may_skip = True
        self.risk(only_if_scoring=True) if found.varies else None
        if self.scope.is_pass:
            parts = getattr(node.value, "elts", [node.value] if node.value else [])
            if found.varies and not all(isinstance(p, (ast.Name, ast.Constant)) for p in parts):
                raise TracingNeededError("a result that would leave without its tag")
            self.reach.returned |= {each.id for each in parts if isinstance(each, ast.Name)}
            self.reach.may_stop = True
            self._left[0].append(self._state())
        return False

    def _on_Raise(self, node: Any) -> bool:
        return False

    def _on_Yield(self, node: Any) -> Flow:
        self.scope.results.append(self.kept(self.read(node.value) if node.value else CONSTANT))
        return VARYING

    _on_YieldFrom = _on_Yield

    def _on_Pass(self, node: Any) -> None:
        """Nor does a declaration change any value."""

    _on_Global = _on_Nonlocal = _on_Pass

    def _on_Expr(self, node: Any) -> None:
        self.read(node.value)

    def _on_Assert(self, node: Any) -> None:
        self.read(node.test)

    def _on_Import(self, node: Any) -> None:
        self.risk(is_call=True)

    _on_ImportFrom = _on_Import

    def _on_FunctionDef(self, node: Any) -> None:
        if node.decorator_list or not hasattr(node, "source"):
            raise TracingNeededError("a decorated function")
        self.bind(node.name, Flow(varies=True, functions=(Closure(node.source, self.scope),)))

    def _on_Delete(self, node: Any) -> None:
        for target in node.targets:
            if not isinstance(target, ast.Name):
                self.change("move", self.read(target.value), VARYING, target)

    def _on_Assign(self, node: Any) -> None:
        value = self.read(node.value)
        for target in node.targets:
            self.assign(target, value)

    def _on_AnnAssign(self, node: Any) -> Flow:
        value = self.read(node.value) if node.value else CONSTANT
        self.assign(node.target, value) if node.value else None
        return value

    _on_NamedExpr = _on_AnnAssign

    def _on_AugAssign(self, node: Any) -> None:
        target, value = node.target, self.read(node.value)
        before = self.read(target)
        is_kept = before.value is not UNKNOWN and kind(before.value) != "scalar"
        if is_kept:
            self.change("grow" if kind(before.value) == "list" else "update", before, value)
            return
        if kind(before.like) in ("list", "array") and isinstance(target, ast.Name):
            self.change("update", before, value)
        made = self.operated(node.op, before, value)._replace(value=UNKNOWN, varies=True)
        self.assign(target, made._replace(within=before.within, like=before.like))

    def bind(self, name: str, flow: Flow) -> None:
        self.risk(only_if_scoring=True) if flow.varies and not flow.carried else None
        if name not in self.scope.shared:
            self._scope_of(name).flows[name] = self.kept(flow)
        elif name in self.scope.globals and self._scope_of(name).parent is None:
            is_own = name in self.top.own and self.scope.globals is self.top.outside.maps[0]  # type: ignore[attr-defined]
            self._set(self.scope.globals, name, flow, is_own)
        else:
            raise TracingNeededError("a variable of an outer function")

    def _set(self, space: Any, name: str, flow: Flow, is_own: bool = False) -> None:
        if is_own:
            self.top.flows[name] = either([self.variable(name), self.kept(flow)])
        else:
            self.reach.spaces[id(space)] = space
            self.reach.members[Member(id(space), name)] = self.kept(flow)._replace(
                value=UNKNOWN, varies=True
            )

    def assign(self, target: Any, flow: Flow) -> None:
        if isinstance(target, ast.Name):
            self.bind(target.id, flow)
        elif isinstance(target, ast.Starred):
            self.assign(target.value, flow)
        elif isinstance(target, (ast.Tuple, ast.List)):
            for part, each in zip(target.elts, self._unpacked(flow, len(target.elts))):
                self.assign(part, each)
        elif isinstance(target, ast.Subscript):
            self._store(target, flow)
        else:
            owner = self.read(target.value)
            if kind(owner.value) == "other" and type(getattr(owner.value, "__dict__", 0)) is dict:
                self._set(vars(owner.value), target.attr, flow)
            else:
                self.change("move", owner, flow, target)

    def _unpacked(self, flow: Flow, count: int) -> Sequence[Flow]:
        if flow.view and flow.view.rows:
            if len(flow.view.names) + len(flow.parts or ()) == count:
                row = flow._replace(like=tuple)
                return [self._of_row(row, flow.view, Flow(at)) or VARYING for at in range(count)]
        elif flow.parts and len(flow.parts) == count:
            return flow.parts
        return [self.element(flow)] * count

    def _store(self, target: Any, flow: Flow) -> None:
        owner, key = self.owner(target.value), self.read(target.slice)
        flow = flow._replace(lines=flow.lines | key.lines, carried=flow.carried | key.carried)
        view = owner.view
        if view is None or view.rows:
            self.change("store", owner, flow, target)
            return
        if view.column is not None:
            raise TracingNeededError("a store into a column that was taken out")
        rows, columns = self.split(view, key)
        column = columns.value if kind(columns.value) == "scalar" else None
        if rows is EVERYTHING and columns.varies and not columns.is_inner:
            raise TracingNeededError("another column in each pass")
        if kind(view.container) == "frame" and rows is EVERYTHING:
            self.change("update", owner, flow, target, column=column if view.by_label else None)
            return
        known = None if column is None else view.at(column, not view.by_label)
        # Keys are only worked out where ids are at stake.
        at = self.rows_of(view, rows) if view.tag or flow.sure is not None or flow.lookups else None
        label = known.column if known else column
        fields = {"key": row_key(target.slice), "is_masked": bool(rows.lookups), "column": label}
        self.change("store", owner, flow, target, rows=at, **fields)


def read_pass(
    own: set[str], scope: Mapping[str, Any], since: int, run: Callable[[StatementReader], Any]
) -> Reach:
    """`run` reads the pass. It is read again once it is known what earlier passes have changed."""
    reach = None
    for reading in range(3):
        top = Scope(scope, own)
        top.is_pass, reach = True, Reach(reach)
        reader = StatementReader(reach, top, since)
        reach.result = run(reader) or CONSTANT
        reader._merge([reader._state(), *reader._left[0]])
        _read_unseen_calls(reader, since)
        reach.members.update({Member(0, name): flow for name, flow in top.flows.items()})
        taken_over = (reach.members.get(each, CONSTANT) for each in reach.taken_over)
        if reading and all(flow.sure is None for flow in taken_over):
            break
    assert reach is not None
    return reach


def _read_unseen_calls(reader: StatementReader, since: int) -> None:
    """Operators and libraries also run the study's functions, with objects that are not known."""
    for source, (time, space) in list(marks.entered.items()):
        if time >= since and source not in reader.reach.called:
            anything = Flow(varies=True, within=(UNKNOWN,))
            scope = Scope(ChainMap(space, vars(builtins)), source.own_names)
            reader.enter(source, scope, [], {"**": anything}, {})
