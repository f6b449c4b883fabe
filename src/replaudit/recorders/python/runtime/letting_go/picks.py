"""Read a function before a library maps it, to find whose rows it may return besides its own."""

from __future__ import annotations

import ast
import builtins
from collections import ChainMap
from functools import partial
from itertools import islice
from types import MethodType
from typing import Any, NamedTuple, Sequence

from ...lineage import tags
from ...lineage.algebra import Tag
from ...recording.data_kinds import kind
from ..syntax import body_of, names_in
from .flows import CONSTANT, NOTHING, Flow, Lookup, computed
from .marks import Source, TracingNeededError, source_of
from .reach import Reach, Scope
from .statements import StatementReader

REDUCTIONS = (
    "mean median mode std var sem sum prod min max count size nunique any all quantile percentile "
    "average nanmean nanmedian nanstd nansum nanmin nanmax describe value_counts corr cov "
    "corrcoef pearsonr spearmanr kendalltau ttest_ind linregress polyfit lstsq fit"
)
_SAMPLED = 64
# No code stands on this line, so it marks all that is made from the argument.
_ARGUMENT = -1


class Callee(NamedTuple):
    """A function of the study's, with what it gets besides the mapped values."""

    function: Any
    source: Source
    before: tuple[Any, ...]
    after: Sequence[Any]
    keywords: dict[str, Any]

    @classmethod
    def of(cls, function: Any, after: Sequence[Any], keywords: dict[str, Any]) -> Callee | None:
        before: tuple[Any, ...] = ()
        if type(function) is partial:
            keywords = {**function.keywords, **keywords}
            function, before = function.func, function.args
        if type(function) is MethodType:
            function, before = function.__func__, (function.__self__, *before)
        source = source_of(function)
        return cls(function, source, before, after, keywords) if source else None

    def read(self, reader: StatementReader, given: Sequence[Flow]) -> Flow:
        args = [*map(reader.fixed, self.before), *given, *map(reader.fixed, self.after)]
        keywords = {name: reader.fixed(value) for name, value in self.keywords.items()}
        return reader.called(Flow(self.function), args, keywords)

    def cells_read(self) -> list[int] | None:
        """The positions in its one argument, if it uses that only as in `a[0]` or `a.iloc[-1]`."""
        node = self.source.node
        if self.before or not node.args.args:
            return None
        name, parts = node.args.args[0].arg, list(ast.walk(body_of(node)))
        found = [at for at in (_position_in(each, name) for each in parts) if at is not None]
        uses = sum(isinstance(each, ast.Name) and each.id == name for each in parts)
        return found if 0 < uses == len(found) else None

    def cell_returned(self) -> int | None:
        """That position, if the function does nothing but return the cell."""
        node, read = self.source.node, self.cells_read()
        last = body_of(node).body[-1]
        result = last.value if isinstance(last, ast.Return) else last
        is_only = read and len(read) == 1
        return _position_in(result, node.args.args[0].arg) if is_only else None


def _position_in(node: Any, name: str) -> int | None:
    if not isinstance(node, ast.Subscript):
        return None
    owner, key = node.value, node.slice
    if isinstance(owner, ast.Attribute) and owner.attr in ("iloc", "iat", "values"):
        owner = owner.value
    key = key.value if type(key).__name__ == "Index" else key  # type: ignore[attr-defined]
    is_negative = isinstance(key, ast.UnaryOp) and isinstance(key.op, ast.USub)
    number = getattr(getattr(key, "operand", None) if is_negative else key, "value", None)
    if getattr(owner, "id", None) != name or type(number) is not int:
        return None
    return -number if is_negative else number


class Picks(NamedTuple):
    tables: list[Tag]
    """Those from which single rows may go into the result. A summary of many rows is no pick."""
    remembers: bool
    """The result may hold what an earlier call was given."""


class _PickReader(StatementReader):
    """It reads on where no pass could be let go, as the rows matter there too."""

    remembers = False

    def read(self, node: Any) -> Flow:
        try:
            return super().read(node)
        except Exception:
            made = computed(map(self.variable, names_in([node])))
            if isinstance(node, ast.stmt):
                self.scope.results.append(self.element(made))
            return made

    def bind(self, name: str, flow: Flow) -> None:
        try:
            super().bind(name, flow)
        except TracingNeededError:
            self.remembers |= _ARGUMENT in flow.lines

    def element(self, owner: Flow) -> Flow:
        found = super().element(owner)
        if kind(owner.value) in ("list", "dict") and any(not e.tag for e in found.lookups):
            parts = owner.value.values() if kind(owner.value) == "dict" else owner.value
            held = map(tags.get, islice(parts, _SAMPLED))
            return found._replace(lookups=frozenset(Lookup(each, "") for each in held))
        return found

    def operated(self, operation: Any, left: Flow, right: Flow) -> Flow:
        """One cell that all rows meet, as in `x / d.x[0]`, adds no row, just as for a column."""
        if _ARGUMENT in left.lines | right.lines:
            left, right = (e if e.varies or e.sure is None else CONSTANT for e in (left, right))
        return super().operated(operation, left, right)

    def _check(self, *_: Any) -> None:
        """Files and interventions bring in no rows that can be told beforehand."""

    def _result(self, name: str, receiver: Flow, args: list[Flow], made: Flow) -> Flow:
        is_reduced = name in REDUCTIONS.split() and (name not in ("min", "max") or len(args) < 2)
        if is_reduced:
            return made._replace(sure=None, lookups=NOTHING, carried=NOTHING)
        return super()._result(name, receiver, args, made)

    def _store(self, target: Any, flow: Flow) -> None:
        """A dict that is filled by the argument's keys is a cache, which only recodes them."""
        is_dict = kind(self.owner(target.value).value) == "dict"
        if not (is_dict and _ARGUMENT in self.read(target.slice).lines):
            super()._store(target, flow)


def picks_of(callee: Callee, count: int) -> Picks:
    """`count` values are mapped at once. A second reading knows what the first found changed."""
    given, reach = [Flow(varies=True, lines=frozenset([_ARGUMENT]))] * count, None
    for _ in range(2):
        reach = Reach(reach)
        top = Scope(ChainMap(callee.function.__globals__, vars(builtins)), set())
        reader = _PickReader(reach, top, 0)
        result = callee.read(reader, given)
        if not (reach.changes or reach.members):
            break
    assert reach is not None
    kept = reach.closed(Flow(carried=result.carried))
    lookups = kept.lookups | (NOTHING if result.sure is None else result.lookups)
    tables = {id(each.tag): each.tag for each in lookups if each.tag and each.tag.has_rows}
    return Picks(list(tables.values()), reader.remembers or _ARGUMENT in kept.lines)
