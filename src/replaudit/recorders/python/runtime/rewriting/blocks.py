"""Rewrite functions, branches and loops. Those that may be plain keep a copy as written."""

from __future__ import annotations

import ast
import copy
from typing import Any, Sequence

from ..hooks import fast_path
from ..hooks.loops import ComprehensionSite, LoopSite
from ..hooks.sites import Site
from ..hooks.slots import NOWHERE, Slot
from ..syntax import last_name, names_in
from .assignments import AssignmentRewriter, term_of
from .site_calls import load

# These compile a function's bytecode, which must therefore stay as it was written.
_COMPILERS = {"jit", "njit", "vectorize", "guvectorize", "cfunc", "stencil", "script"}


class BlockRewriter(AssignmentRewriter):
    def __init__(self, tree: ast.AST) -> None:
        super().__init__()
        eager = map(fast_path.eager_argument, ast.walk(tree))
        self._consumed = {node for node in eager if isinstance(node, ast.GeneratorExp)}
        self._compiled = {
            last_name(argument)
            for node in ast.walk(tree)
            if isinstance(node, ast.Call) and last_name(node.func) in ("jit", "njit")
            for argument in node.args
        }

    def _is_written(self, site: Site) -> Any:
        """The test of whether this thread is in a loop that runs as it was written."""
        thread = ast.Attribute(self.constant(site), "thread", ast.Load())
        return ast.Attribute(thread, "written", ast.Load())

    def is_compiled(self, node: Any) -> bool:
        names = {last_name(decorator) for decorator in getattr(node, "decorator_list", ())}
        return bool(names & _COMPILERS) or getattr(node, "name", None) in self._compiled

    def _scope(self, node: Any) -> Any:
        if self.is_compiled(node):
            return node
        outer = self._variables, self._conditions, self._guards, self._in_class
        self._variables, self._conditions, self._guards = {}, (), ()
        is_nested_in_class, self._in_class = self._in_class, isinstance(node, ast.ClassDef)
        may_be_plain = isinstance(node, (ast.FunctionDef, ast.Lambda)) and not is_nested_in_class
        found = fast_path.of_function(node) if may_be_plain else None
        written = copy.deepcopy(node.body) if found else None
        self.generic_visit(node)
        if isinstance(node, ast.Lambda):
            node.body = self._returned(node.body)
        if not self._in_class:
            self._receive(node)
        if found:
            self._keep_body(node, written, found)
        self._variables, self._conditions, self._guards, self._in_class = outer
        return node

    def _keep_body(self, node: Any, written: Any, found: fast_path.Reach) -> None:
        site = Site()
        site.reach_of_function = found
        if isinstance(node, ast.Lambda):
            node.body = ast.IfExp(self._is_written(site), written, node.body)
            return
        start = int(ast.get_docstring(node) is not None)
        either = ast.If(self._is_written(site), written, node.body[start:])
        node.body[start:] = [ast.copy_location(either, node)]

    def _receive(self, node: Any) -> None:
        names = [load(parameter.arg) for parameter in (*node.args.posonlyargs, *node.args.args)]
        if not names:
            return
        entered = self._hook(self._site("", names), "entered", names, node)
        if isinstance(node, ast.Lambda):
            node.body = ast.BoolOp(ast.Or(), [entered, node.body])
        else:
            node.body.insert(int(ast.get_docstring(node) is not None), ast.Expr(entered))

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
        return node

    def _iterate(self, node: Any, collector: ComprehensionSite | None = None) -> LoopSite:
        site = LoopSite(self._pattern(node.target), collector)
        node.iter = self._perform(site, "loop", [node.iter], node.iter)
        return site

    def _may_turn(self, site: LoopSite, body: Sequence[Any], whole: Any) -> bool:
        if not self._in_class and not getattr(whole, "orelse", None):
            site.body = fast_path.of_loop(body)
            site.whole = fast_path.of_loop([whole])
        found = site.whole or site.body
        names = [name for name, *_ in found.paths if name] if found else []
        site.variables = {name: self._slot(load(name)) for name in names}
        return found is not None

    def _rest(self, site: LoopSite, written: Any) -> list[Any]:
        within: Any = ast.With(
            [ast.withitem(self._hook(site, "written", [], written), None)], [written]
        )
        test = self._hook(site, "written", [], written)
        return [ast.copy_location(ast.If(test, [within], []), written)]

    def _loop_body(self, node: Any) -> Any:
        """A test before a `continue` or a `break` has no say after its loop."""
        verdicts = self._verdicts
        self.generic_visit(node)
        self._verdicts = verdicts
        return node

    def visit_For(self, node: Any) -> Any:
        written = copy.deepcopy(node)
        outer, self._conditions = self._conditions, ()
        site = self._iterate(self._loop_body(node))
        self._conditions = outer
        node.body[:0] = self._starred(node.target, site.target)
        if self._may_turn(site, [written.target, *written.body], written):
            written.iter = ast.Attribute(self._hook(site, "written", [], node), "rest", ast.Load())
            node.orelse = self._rest(site, written)
        return node

    def visit_While(self, node: Any) -> Any:
        site, written = LoopSite(), copy.deepcopy(node)
        self._loop_body(node)
        node.body.insert(0, ast.Expr(self._hook(site, "repeat", [], node)))
        if self._may_turn(site, [written], written):
            node.test = ast.BoolOp(ast.And(), [self._hook(site, "stays", [], node), node.test])
            node.orelse = self._rest(site, written)
        return ast.copy_location(ast.With([ast.withitem(self.constant(site), None)], [node]), node)

    def _comprehension(self, node: Any) -> Any:
        if any(generator.is_async for generator in node.generators):
            return node
        written = copy.deepcopy(node)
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
        setattr(node, field, self._hook(site, "element", [made], made))
        is_single = len(node.generators) == 1
        for generator in node.generators:
            loop = self._iterate(generator, site if is_single else None)
            if isinstance(made, ast.Constant):
                generator.ifs = [self._tally(test) for test in generator.ifs]
        if is_single and (isinstance(node, ast.ListComp) or node in self._consumed):
            self._keep_written(loop, node, written)
        self._variables = outer
        result = self._hook(site, "collect", [self._hook(site, "begin", [], node), node], node)
        result.slot = NOWHERE
        return result

    visit_ListComp = visit_SetComp = visit_DictComp = visit_GeneratorExp = _comprehension

    def _keep_written(self, site: LoopSite, node: Any, written: Any) -> None:
        (traced,), (plain,) = node.generators, written.generators
        whole = ast.ListComp(written.elt, [plain])
        if self._may_turn(site, [plain.target, written.elt, *plain.ifs], whole):
            node.elt = ast.IfExp(self._is_written(site), written.elt, node.elt)
            pairs = zip(plain.ifs, traced.ifs)
            traced.ifs = [ast.IfExp(self._is_written(site), *pair) for pair in pairs]
