"""Rewrite functions, branches and loops. Each keeps a copy as written, for when it is let go."""

from __future__ import annotations

import ast
from typing import Any, Sequence

from ..hooks.loops import ComprehensionSite, LoopSite
from ..slots import NOWHERE, Slot
from ..syntax import in_scope, last_name, names_in
from .assignments import AssignmentRewriter, term_of
from .site_calls import hook_call, load
from .written_copies import start_of, switched

# These compile a function's bytecode, which must therefore stay as it was written.
_COMPILERS = {"jit", "njit", "vectorize", "guvectorize", "cfunc", "stencil", "script"}
# These run through a generator before anything else can happen.
_CONSUMERS = "sum fsum mean fmean min max any all list tuple set sorted join fromiter Counter dict"
_PAUSES = (ast.Yield, ast.YieldFrom, ast.Await, ast.AsyncFor, ast.AsyncWith)
# Python allows 20 blocks within one another, and a loop that can be let go takes three.
_MOST_BLOCKS = 14


def _depth(node: Any) -> int:
    """How many blocks stand within one another in a statement, as it was written."""
    inner = max(map(_depth, ast.iter_child_nodes(node)), default=0) if _has_block(node) else 0
    return inner + 2 * isinstance(node, (ast.For, ast.While, ast.With, ast.Try))


def _has_block(node: Any) -> bool:
    return isinstance(node, (ast.stmt, ast.ExceptHandler)) and not hasattr(node, "decorator_list")


class BlockRewriter(AssignmentRewriter):
    def __init__(self, tree: ast.AST) -> None:
        super().__init__()
        calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
        eager = (call for call in calls if call.args and last_name(call) in _CONSUMERS.split())
        self._consumed = {
            call.args[0] for call in eager if not call.keywords or len(call.args) == 1
        }
        self._compiled = {
            last_name(argument)
            for call in calls
            if last_name(call) in ("jit", "njit")
            for argument in call.args
        }
        self._within: Any = tree
        self._blocks = 0

    def _flag(self, holder: Any, name: str = "written") -> Any:
        return ast.Attribute(self.constant(holder), name, ast.Load())

    def is_compiled(self, node: Any) -> bool:
        names = {last_name(decorator) for decorator in getattr(node, "decorator_list", ())}
        return bool(names & _COMPILERS) or getattr(node, "name", None) in self._compiled

    def _scope(self, node: Any) -> Any:
        if self.is_compiled(node):
            return node
        outer = self._variables, self._conditions, self._guards, self._in_class
        around, self._within, self._blocks = (self._within, self._blocks), node, 0
        self._variables, self._conditions, self._guards = {}, (), ()
        self._in_class = isinstance(node, ast.ClassDef)
        self.generic_visit(node)
        if isinstance(node, ast.Lambda):
            node.body = self._returned(node.body)
        if not self._in_class:
            self._receive(node)
        if hasattr(node, "written"):
            self._keep_body(node, node.written)
        self._variables, self._conditions, self._guards, self._in_class = outer
        self._within, self._blocks = around
        return node

    def _keep_body(self, node: Any, written: Any) -> None:
        called = hook_call(self.constant(written.source), "on_called", [], node)
        test = ast.BoolOp(ast.Or(), [self._flag(written.source), called])
        if isinstance(node, ast.Lambda):
            node.body = switched(test, written.body, node.body, node)
        elif written.body[(start := start_of(node)) :]:
            node.body[start:] = [switched(test, written.body[start:], node.body[start:], node)]

    def _receive(self, node: Any) -> None:
        names = [load(parameter.arg) for parameter in (*node.args.posonlyargs, *node.args.args)]
        if not names:
            return
        entered = self._hook(self._site("", names), "entered", names, node)
        if isinstance(node, ast.Lambda):
            node.body = ast.BoolOp(ast.Or(), [entered, node.body])
        else:
            node.body.insert(start_of(node), ast.Expr(entered))

    def _returned(self, value: Any) -> Any:
        tests = (*self._guards, *self._conditions)
        if isinstance(value, ast.Constant) and tests:
            value = self._arm(value, "mix", tests, Slot())
        if self._slot(value) is NOWHERE:
            return value
        return self._hook(self._site("", [value]), "returned", [value], value)

    def visit_Return(self, node: Any) -> Any:
        node.value = node.value and self._returned(self.visit(node.value))
        return node

    visit_FunctionDef = visit_AsyncFunctionDef = visit_ClassDef = visit_Lambda = _scope

    def _block(self, statements: Sequence[Any]) -> list[Any]:
        block: Any = self.generic_visit(ast.Module(list(statements), []))
        return list(block.body)

    def visit_If(self, node: Any) -> Any:
        node.test = self.visit(node.test)
        added = (term_of(each) for each in node.body)
        if any(isinstance(value, ast.Constant) for value in added):
            node.test = self._tally(node.test)
        outer, guards = self._conditions, self._guards
        self._conditions = (*outer, self._slot(node.test))
        earlier, self._verdicts = self._verdicts, (*self._verdicts, self._slot(node.test))
        node.body, node.orelse = self._block(node.body), self._block(node.orelse)
        skips = isinstance(node.body[-1], (ast.Continue, ast.Break))
        self._verdicts = (*earlier, self._slot(node.test)) if skips else earlier
        # What follows an early return also depends on its test.
        leaves = isinstance(node.body[-1], ast.Return)
        self._conditions = outer
        self._guards = (*guards, self._slot(node.test)) if leaves else guards
        return self._marked(node, node.body, node.orelse)

    def visit_ExceptHandler(self, node: Any) -> Any:
        return self._marked(self.generic_visit(node), node.body)

    def _marked(self, node: Any, *blocks: list[Any]) -> Any:
        for side, block in enumerate(blocks):
            like = block[0] if block and hasattr(block[0], "lineno") else node
            block.insert(0, ast.copy_location(ast.Expr(self._taken(node, side, like)), like))
        return node

    def _can_let_go(self, site: LoopSite, node: Any) -> bool:
        written = node.written
        is_deep = self._blocks + 3 + _depth(written) > _MOST_BLOCKS
        if (
            self._in_class
            or is_deep
            or any(isinstance(each, _PAUSES) for each in in_scope(written))
        ):
            return False
        site.written_as, site.scope = written, getattr(self._within, "written", written)
        site.variables = {name: self._slot(load(name)) for name in names_in([written])}
        return True

    def _loop_body(self, node: Any, blocks: int) -> Any:
        """A test before a `continue` or a `break` has no say after its loop."""
        verdicts, self._blocks = self._verdicts, self._blocks + blocks
        self.generic_visit(node)
        self._verdicts, self._blocks = verdicts, self._blocks - blocks
        return self._marked(node, node.body)

    def _by_stretches(self, site: LoopSite, context: Any, node: Any, written: Any) -> Any:
        """A stretch that ends by itself leads to the next, and a `break` leaves them all."""
        otherwise, node.orelse = node.orelse, [ast.Continue()]
        written.orelse.append(ast.Continue())
        test, has_more = (self._hook(site, name, [], node) for name in ("is_let_go", "has_stretch"))
        body = [switched(test, [ast.copy_location(written, node)], [node], node), ast.Break()]
        stretches: Any = ast.copy_location(ast.While(has_more, body, otherwise), node)
        stretches.loop = node
        return ast.copy_location(ast.With([ast.withitem(context, None)], [stretches]), node)

    def visit_For(self, node: Any) -> Any:
        site = LoopSite(self._pattern(node.target))
        can_let_go = self._can_let_go(site, node)
        outer, self._conditions = self._conditions, ()
        self._loop_body(node, 3 if can_let_go else 1)
        self._conditions = outer
        node.body[:0] = self._starred(node.target, site.target)
        node.iter = begun = self._perform(site, "loop", [node.iter], node.iter)
        if not can_let_go:
            return node
        node.iter = self._hook(site, "stretch", [], begun)
        written = ast.For(node.written.target, node.iter, node.written.body, [])
        return self._by_stretches(site, begun, node, written)

    def visit_While(self, node: Any) -> Any:
        site = LoopSite()
        can_let_go = self._can_let_go(site, node)
        self._loop_body(node, 3 if can_let_go else 2)
        node.body.insert(0, ast.Expr(self._hook(site, "on_pass", [], node)))
        if not can_let_go:
            return ast.copy_location(
                ast.With([ast.withitem(self.constant(site), None)], [node]), node
            )
        node.test = ast.BoolOp(ast.And(), [self._hook(site, "stays", [], node), node.test])
        # The untraced passes are counted as those of a `for` loop are.
        stop = [ast.Expr(self._hook(site, "stop", [], node)), ast.Continue()]
        test = ast.copy_location(ast.If(node.written.test, [ast.Pass()], stop), node)
        tick = ast.Attribute(self.constant(site), "tick", ast.Store())
        ticks = self._hook(site, "stretch", [], node)
        written = ast.For(tick, ticks, [test, *node.written.body], [])
        return self._by_stretches(site, self.constant(site), node, written)

    def _comprehension(self, node: Any) -> Any:
        if any(generator.is_async for generator in node.generators):
            return node
        first = self.visit(node.generators[0].iter)
        node.generators[0].iter = ast.Constant(None)
        outer = self._variables
        own = names_in(generator.target for generator in node.generators)
        self._variables = {name: slot for name, slot in outer.items() if name not in own}
        self.generic_visit(node).generators[0].iter = first
        field = "value" if isinstance(node, ast.DictComp) else "elt"
        made = getattr(node, field)
        tests = [test for generator in node.generators for test in generator.ifs]
        site = ComprehensionSite("", [self._slot(part) for part in (made, *tests)])
        element = self._hook(site, "element", [made], made)
        setattr(node, field, ast.BoolOp(ast.Or(), [self._taken(node, 0, made), element]))
        loops: list[LoopSite] = []
        for generator in node.generators:
            loops.append(LoopSite(self._pattern(generator.target), None if loops else site))
            generator.iter = self._perform(loops[-1], "loop", [generator.iter], generator.iter)
            if isinstance(made, ast.Constant):
                generator.ifs = [self._tally(test) for test in generator.ifs]
        loops[0].takes_whole_rows = len(loops) == 1
        if not isinstance(node, ast.GeneratorExp) or node in self._consumed:
            self._keep_written(loops[0], node, node.written)
        self._variables = outer
        result = self._hook(site, "collect", [self._hook(site, "begin", [], node), node], node)
        result.slot = NOWHERE
        return result

    visit_ListComp = visit_SetComp = visit_DictComp = visit_GeneratorExp = _comprehension

    def _keep_written(self, site: LoopSite, node: Any, written: Any) -> None:
        if self._in_class or any(
            isinstance(e, (ast.NamedExpr, *_PAUSES)) for e in ast.walk(written)
        ):
            return
        site.written_as = written
        pairs = list(zip(node.generators, written.generators))
        for name in ("key", "value") if isinstance(node, ast.DictComp) else ("elt",):
            sides = getattr(written, name), getattr(node, name)
            setattr(node, name, switched(self._flag(site), *sides, sides[0]))
        for traced, plain in pairs:
            traced.ifs = [
                switched(self._flag(site), a, b, a) for a, b in zip(plain.ifs, traced.ifs)
            ]
        for traced, plain in pairs[1:]:
            traced.iter = switched(self._flag(site), plain.iter, traced.iter, plain.iter)
        if len(pairs) > 1 or written.generators[0].ifs:
            is_uncounted = ast.UnaryOp(ast.Not(), self._flag(site, "counter"))
            counted = ast.BoolOp(
                ast.Or(), [is_uncounted, ast.Call(self._flag(site, "counter"), [], [])]
            )
            node.generators[-1].ifs.append(
                switched(self._flag(site), counted, ast.Constant(True), node)
            )
