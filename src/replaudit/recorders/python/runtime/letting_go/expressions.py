"""Read the expressions of hot code, with the values that its names have now."""

from __future__ import annotations

import ast
import operator
from types import FunctionType, MethodType, ModuleType
from typing import Any, Sequence

from ...lineage import tags
from ...lineage.algebra import NO_ROW
from ...lineage.steps import pending_steps
from ...recording import places
from ...recording.data_kinds import PANDAS, is_integer, kind, np
from . import flows, views
from .flows import (
    CONSTANT,
    NOTHING,
    UNKNOWN,
    VARYING,
    Flow,
    Keys,
    Lookup,
    computed,
    either,
)
from .marks import Branch, TracingNeededError
from .reach import Member, Position, Reach, Risk, Scope
from .views import View

_OPERATORS: dict[type, Any] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}
_INDEXERS = {"loc": True, "at": True, "iloc": False, "iat": False}
_SIZES = ("shape", "size", "ndim", "columns", "dtype", "dtypes")
EVERYTHING = Flow(value=slice(None))


class ExpressionReader:
    def __init__(self, reach: Reach, scope: Scope, since: int) -> None:
        self.reach, self.scope, self.since = reach, scope, since
        self.at = Position()
        self._fixed: dict[int, Flow] = {}

    def read(self, node: Any) -> Flow:
        method = getattr(self, f"_on_{type(node).__name__}", None)
        if method is None:
            raise TracingNeededError(type(node).__name__)
        return method(node)  # type: ignore[no-any-return]

    def _on_Compare(self, node: Any) -> Flow:
        sides = [self.read(each) for each in (node.left, *node.comparators)]
        if isinstance(node.ops[0], (ast.Eq, ast.NotEq)) and any(each.varies for each in sides):
            self.reach.has_missing_keys |= any(views.has_missing(each.view) for each in sides)
        return computed(sides)

    def _on_JoinedStr(self, node: Any) -> Flow:
        parts = (each for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr))
        return computed(map(self.read, parts))

    _on_FormattedValue = _on_JoinedStr

    def _on_BoolOp(self, node: Any) -> Flow:
        parts = list(map(self.read, node.values))
        return flows.holding(parts)._replace(sure=either(parts).sure)

    def risk(self, **fields: Any) -> None:
        if self.at.branches:
            self.reach.risks.append(Risk(self.at.branches, self.at.line, **fields))

    def fixed(self, value: Any) -> Flow:
        """The flow of an object that all passes share."""
        if kind(value) == "scalar" or isinstance(value, (ModuleType, type)) or callable(value):
            return Flow(value)
        if id(value) not in self._fixed:
            view = views.view_of(value)
            if view and view.tag and kind(value) in PANDAS:
                self.reach.tables[id(value)] = value, view.tag
            found = views.whole(view) if view else Flow(within=(value,))
            if not found.lookups and any(each.has_rows for each in pending_steps.tags_in(value)):
                found = found._replace(lookups=frozenset([Lookup(tags.get(value))]))
            if id(value) in self.reach.changed:
                found = found._replace(varies=True, carried=frozenset([id(value)]))
            self._fixed[id(value)] = found._replace(value=value)
        return self._fixed[id(value)]

    def member(self, member: Member, value: Any) -> Flow:
        """A variable that the pass assigns, as the pass before has left it."""
        before = self.reach.before.get(member)
        like = UNKNOWN if kind(value) == "scalar" else value
        found = Flow(varies=True, carried=frozenset([member]), sure=NOTHING, like=like)
        if before is None:
            return found
        found = found._replace(within=before.within, functions=before.functions)
        if not before.sure:
            has_rows = before.reads or any(each.key is not None for each in before.lookups)
            return found._replace(sure=NOTHING if has_rows else None)
        tracks = self.reach.tracks
        later = {
            track: tracks.number(np.append(NO_ROW, tracks.rows[track][:-1]).astype("int32"))
            for track in {each.track for each in before.reads}
        }
        reads = frozenset(each._replace(track=later[each.track]) for each in before.reads)
        return found._replace(reads=reads, sure=frozenset(later[each] for each in before.sure))

    def _on_Constant(self, node: Any) -> Flow:
        return Flow(node.value)

    def _on_Name(self, node: Any) -> Flow:
        found = self.variable(node.id)
        self.reach.taken_over |= found.carried
        if found.lookups or found.carried or self._is_summary(found):
            self.risk(name=node.id if self._scope_of(node.id).is_pass else "")
        return found

    def _is_summary(self, flow: Flow) -> bool:
        return flow.value is not UNKNOWN and any(pending_steps.tags_in(flow.value, 0))

    def _scope_of(self, name: str) -> Scope:
        scope = self.scope
        while name not in scope.own and scope.parent:
            scope = scope.parent
        return scope

    def variable(self, name: str) -> Flow:
        scope = self._scope_of(name)
        if name in scope.flows:
            return scope.flows[name]
        value = scope.outside.get(name, UNKNOWN)
        if name in scope.own:
            return self.member(Member(0, name), value) if scope.is_pass else VARYING
        top = self.top
        # A function reads the loop's own variables as globals, or from its closure.
        if name in top.own and top.outside.get(name, UNKNOWN) is value and scope is not top:
            return top.flows.get(name) or self.member(Member(0, name), value)
        return self.entry(scope.globals, name, value)

    @property
    def top(self) -> Scope:
        raise NotImplementedError

    def entry(self, space: Any, name: str, value: Any) -> Flow:
        """A global or an attribute."""
        member = Member(id(space), name)
        if member in self.reach.members:
            return self.reach.members[member]
        if member in self.reach.before or value is UNKNOWN:
            return self.member(member, value)
        return self.fixed(value)

    def _on_UnaryOp(self, node: Any) -> Flow:
        found = self.read(node.operand)
        is_number = isinstance(node.op, ast.USub) and type(found.value) is int
        return Flow(-found.value) if is_number else computed([found])

    def _on_BinOp(self, node: Any) -> Flow:
        return self.operated(node.op, self.read(node.left), self.read(node.right))

    def operated(self, operation: Any, left: Flow, right: Flow) -> Flow:
        return self.keyed(_OPERATORS.get(type(operation)), left, right)

    def keyed(self, apply: Any, left: Flow, right: Flow) -> Flow:
        """The result of an operation, which is known for every pass if its operands are."""
        made = computed([left, right])
        sides = [each.keys or each.value for each in (left, right)]
        if not (apply and all(type(each) in (Keys, int) for each in sides)):
            return made
        if not made.varies:
            return made._replace(value=apply(*sides)) if sides[1] else made
        name = apply.__name__, *(getattr(each, "name", each) for each in sides)

        def make() -> Any:
            return apply(*(np.asarray(getattr(each, "vector", each)) for each in sides))

        return made._replace(keys=Keys(name, make))

    def _on_Tuple(self, node: Any) -> Flow:
        parts = tuple(map(self.read, node.elts))
        is_fixed = not any(isinstance(each, ast.Starred) for each in node.elts)
        return flows.record(parts)._replace(parts=parts if is_fixed else None)

    def _on_List(self, node: Any) -> Flow:
        made = self._on_Tuple(node)
        parts = made.parts or ()
        if parts and all(type(each.value) is str for each in parts):
            return Flow([each.value for each in parts])
        # One row is also picked as a table, by a list of its key.
        return made._replace(parts=None, keys=parts[0].keys if len(parts) == 1 else None)

    _on_Set = _on_List

    def _on_Dict(self, node: Any) -> Flow:
        keys = [self.read(each) for each in node.keys if each]
        return flows.holding([flows.record(list(map(self.read, node.values))), *keys])

    def _on_Starred(self, node: Any) -> Flow:
        return self.element(self.read(node.value))

    def _on_Index(self, node: Any) -> Flow:
        """Python 3.8 wraps each subscript."""
        return self.read(node.value)

    def _on_ExtSlice(self, node: Any) -> Flow:
        parts = tuple(map(self.read, node.dims))
        return computed(parts)._replace(parts=parts)

    def _on_Slice(self, node: Any) -> Flow:
        if not (node.lower or node.upper or node.step):
            return EVERYTHING
        lower, upper, step = (
            self.read(each) if each else CONSTANT for each in (node.lower, node.upper, node.step)
        )
        is_one = lower.keys and upper.keys and upper.keys.name == ("add", lower.keys.name, 1)
        made = computed([lower, upper, step])
        return made._replace(keys=lower.keys if is_one and not node.step else None, like=slice)

    def sides(self, node: Any, test: Flow) -> list[tuple[int, Branch]]:
        """The sides that a pass may take. A test that is the same in all passes leaves one."""
        if test.is_rated:
            raise TracingNeededError("a choice by ratings")
        found = list(enumerate(node.sides))
        taken = [(at, side) for at, side in found if side.taken >= self.since]
        return found if test.varies or not taken else taken

    def inside(self, branch: Branch, test: Flow) -> Position:
        tests = computed([self.at.test, test])
        return self.at._replace(branches=self.at.branches | {branch}, test=tests)

    def _on_IfExp(self, node: Any) -> Flow:
        test, outer, found = self.read(node.test), self.at, []
        for at, side in self.sides(node, test):
            self.at = self.inside(side, test)
            arm = self.read(node.orelse if at else node.body)
            self.risk(only_if_scoring=True) if arm.varies else None
            found.append(flows.under(arm, CONSTANT, self.at.branches, node.lineno))
            self.at = outer
        made = either(found)
        if not test.varies:
            return made
        nameless = {each._replace(strand=each.strand._replace(columns=())) for each in test.reads}
        joined = computed([made, test._replace(reads=frozenset(nameless))])
        joined = joined if made.sure is None else joined._replace(sure=made.sure)
        return joined._replace(within=made.within, functions=made.functions, like=made.like)

    def _on_Attribute(self, node: Any) -> Flow:
        return self.attribute(self.owner(node.value), node.attr)

    def owner(self, node: Any) -> Flow:
        """A value of which only a part is wanted, so that the whole is no risk yet."""
        is_table = isinstance(node, ast.Name) and self.variable(node.id).view is not None
        return self.variable(node.id) if is_table else self.read(node)

    def attribute(self, owner: Flow, name: str) -> Flow:
        value, view = owner.value, owner.view
        if isinstance(value, ModuleType):
            return self.entry(vars(value), name, getattr(value, name, UNKNOWN))
        if name in _SIZES:
            return Flow(varies=owner.varies and not view)
        if view and (found := self._of_view(owner, view, name)):
            return found
        if value is not UNKNOWN and kind(value) == "other":
            return self._of_object(owner, value, name)
        self.risk() if view and owner.lookups else None
        return self.element(owner)._replace(like=UNKNOWN)

    def _of_object(self, owner: Flow, value: Any, name: str) -> Flow:
        space = getattr(value, "__dict__", {})
        if name in space and not isinstance(value, type):
            found = self.entry(space, name, space[name])
            self.reach.taken_over |= found.carried
            self.risk() if found.lookups else None
            return found
        cls = value if isinstance(value, type) else type(value)
        member = next((vars(each)[name] for each in cls.__mro__ if name in vars(each)), UNKNOWN)
        function = getattr(member, "__func__", member)
        if isinstance(member, property) and places.is_study(member.fget):
            return self.called(Flow(member.fget), [owner], {})
        if type(function) is FunctionType:
            is_free = isinstance(member, staticmethod) or (cls is value and function is member)
            receiver = value if function is member else cls
            return Flow(function if is_free else MethodType(function, receiver))
        if kind(member) in ("scalar", "list", "dict", "array"):
            return self.entry(space, name, member)
        return self.element(owner)

    def called(self, function: Flow, args: Sequence[Flow], keywords: dict[str, Flow]) -> Flow:
        raise NotImplementedError

    def _of_view(self, owner: Flow, view: View, name: str) -> Flow | None:
        if view.rows:
            if name == "Index" and owner.parts:
                return owner.parts[0]
            if name == "name" and view.label:
                return Flow(varies=True, keys=view.label)
            is_named = name != "name" or owner.like is tuple
            return self._cell(view, view.at(name)) if is_named else None
        if kind(view.container) not in PANDAS:
            return None
        table = owner._replace(value=UNKNOWN)
        if name in _INDEXERS:
            return table._replace(view=view._replace(by_label=_INDEXERS[name], is_indexer=True))
        if name == "values":
            return table._replace(view=view._replace(by_label=False, is_indexer=True))
        return None if hasattr(type(view.container), name) else self._column(owner, view.at(name))

    def _cell(self, row: View, column: View | None) -> Flow | None:
        if column is None or row.rows is None:
            return None
        return self.picked(column._replace(rows=None), row.rows)

    def _column(self, table: Flow, column: View | None) -> Flow | None:
        found = column and views.whole(column._replace(is_indexer=False))
        return found and found._replace(varies=table.varies, carried=table.carried)

    def picked(self, view: View, rows: Keys) -> Flow:
        """Cells that the loop writes in other passes no longer have the rows that they have now."""
        written = [
            change
            for change in self.reach.changed.get(id(view.container), ())
            if None in (change.column, view.column) or change.column == view.column
        ]
        found = views.read(view, rows, self.reach.tracks)
        if not written:
            return found
        carried = frozenset([id(view.container)])
        if all(each.rows and np.array_equal(each.rows.vector, rows.vector) for each in written):
            return found._replace(keys=None, carried=carried)
        has_rows = view.tag or any(each.flow.sure is not None for each in written)
        return Flow(varies=True, carried=carried, sure=NOTHING if has_rows else None)

    def element(self, owner: Flow) -> Flow:
        """Any part of a value."""
        if kind(owner.value) in ("list", "dict") or (owner.view and owner.value is not UNKNOWN):
            return views.part_of(owner.value)._replace(carried=owner.carried)
        is_lost = owner.view and views.is_lost(tags.get(owner.view.container))
        sure = NOTHING if (owner.lookups or is_lost) and owner.sure is None else owner.sure
        return owner._replace(value=UNKNOWN, keys=None, view=None, parts=None, sure=sure)

    def _on_Subscript(self, node: Any) -> Flow:
        owner, key = self.owner(node.value), self.read(node.slice)
        value, view = owner.value, owner.view
        if view and view.rows:
            found = self._of_row(owner, view, key)
        elif view:
            found = self._of_table(owner, view, key, node.slice)
        elif owner.parts and type(key.value) is int and key.value < len(owner.parts):
            found = owner.parts[key.value]
        else:
            found = None
        if found:
            return found
        is_there = kind(key.value) == "scalar" and key.value in _keys_of(value)
        if is_there and kind(value[key.value]) != "scalar" and not self._is_restocked(value):
            return self.fixed(value[key.value])
        part = self.element(owner)
        self.risk() if view and part.lookups else None
        # A dict or a list without rows only recodes its key, whose own rows the result has.
        key = key if part.sure is None or kind(value) == "dict" else _without_rows(key)
        made = computed([part, key])
        return made._replace(within=part.within, like=part.like, functions=part.functions)

    def _is_restocked(self, container: Any) -> bool:
        return any(each.how != "inside" for each in self.reach.changed.get(id(container), ()))

    def _of_row(self, owner: Flow, view: View, key: Flow) -> Flow | None:
        label = key.value
        if owner.parts and type(label) is int and label >= 0:
            if label == 0:
                return owner.parts[0]
            label -= 1
        if kind(label) != "scalar":
            return self._any_cell(view, key) if key.varies and not key.is_inner else None
        return self._cell(view, view.at(label, owner.like is tuple))

    def _any_cell(self, view: View, key: Flow) -> Flow:
        """The watched passes may not show all the columns that it comes from."""
        self.risk()
        found = Flow(varies=True, lookups=frozenset([Lookup(view.tag, "?")]), sure=NOTHING)
        return computed([found, _without_rows(key)]) if view.tag else computed([key])

    def split(self, view: View, key: Flow) -> tuple[Flow, Flow]:
        """A subscript as its keys for rows and for columns."""
        if kind(view.container) == "frame" and not view.is_indexer and view.column is None:
            is_rows = key.like is slice or key.lookups or key is EVERYTHING
            return (key, EVERYTHING) if is_rows else (EVERYTHING, key)
        if key.parts and len(key.parts) == 2 and view.names:
            return key.parts[0], key.parts[1]
        return key, EVERYTHING

    def rows_of(self, view: View, key: Flow) -> Keys | None:
        if key.keys is None:
            return None
        if key.like is slice and view.by_label:
            return (
                None
                if view.is_indexer
                else views.positions(view._replace(by_label=False), key.keys)
            )
        return views.positions(view, key.keys)

    def _of_table(self, owner: Flow, view: View, key: Flow, written: Any) -> Flow | None:
        rows, columns = self.split(view, key)
        if view.tag is None and not (
            rows.keys and view.names is None and view.container is not None
        ):
            return None
        if rows is EVERYTHING and columns.varies and columns.sure is None:
            if not columns.is_inner:
                raise TracingNeededError("another column in each pass")
            self.risk()
            return owner._replace(value=UNKNOWN, view=None)
        if columns.varies and not columns.is_inner and rows is not EVERYTHING:
            return self._any_cell(view, key)
        if kind(columns.value) == "scalar":
            column = view.at(columns.value, not view.by_label)
            if column and rows is EVERYTHING:
                return self._column(owner, column)
            if column is None:
                return None
            view = column
        elif rows is EVERYTHING and not columns.varies:
            return owner._replace(value=UNKNOWN, view=self._narrowed(view, columns.value))
        if view.tag is None:
            return self._of_keys(owner, view, rows)
        at = self.rows_of(view, rows)
        if at:
            found = self.picked(view, at)
            is_row = columns is EVERYTHING and rows.like is not slice
            return found._replace(view=found.view if is_row else None, lines=key.lines)
        self.risk()
        found = Flow(lookups=frozenset([Lookup(view.tag, row_key(written))]), sure=NOTHING)
        is_shared = kind(view.container) in ("array", "list") and rows.like is slice
        made = computed([found, _without_rows(key), owner._replace(lookups=NOTHING)])
        return made._replace(within=owner.within if is_shared or view.names else ())

    def _narrowed(self, view: View, labels: Any) -> View | None:
        parts = [view.at(label) for label in labels] if type(labels) is list else [None]
        if view.tag is None or not all(parts):
            return None
        columns = [part.tag.columns[0] for part in parts if part and part.tag]
        return view._replace(tag=view.tag.holding(columns), names=labels)

    def _of_keys(self, owner: Flow, view: View, rows: Flow) -> Flow | None:
        """A cell of a vector without rows, which may be a key itself."""
        first = next(iter(view.container), None)
        if owner.varies or rows.keys is None or not is_integer(first) or view.by_label:
            return None
        inner, container = rows.keys, view.container
        keys = Keys((id(container), inner.name), lambda: np.asarray(container)[inner.vector])
        return computed([self.element(owner), rows])._replace(keys=keys)


def row_key(subscript: Any) -> str:
    """The text of a subscript's part for rows."""
    subscript = subscript.value if type(subscript).__name__ == "Index" else subscript
    parts = getattr(subscript, "dims", None) or (type(subscript) is ast.Tuple and subscript.elts)
    return row_key(parts[0]) if parts else ast.dump(subscript)


def _without_rows(key: Flow) -> Flow:
    return key._replace(reads=NOTHING, sure=None, lookups=NOTHING)


def _keys_of(container: Any) -> Any:
    found = kind(container)
    return container if found == "dict" else range(len(container) if found == "list" else 0)
