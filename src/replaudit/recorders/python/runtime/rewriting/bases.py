"""Add the hooks that carry bases to a syntax tree that already has its sites."""

from __future__ import annotations

import ast
from collections import ChainMap
from typing import Any, Sequence

from ..hooks import global_bases
from ..hooks.call_bases import CallBasis
from ..hooks.expression_bases import (
    CONSTANT,
    STATISTICS,
    Assignment,
    Comparison,
    Element,
    Expression,
    Function,
    Gathered,
    Listed,
    Named,
    Picked,
    Record,
    Result,
    Store,
    Variable,
)
from ..hooks.loop_bases import Kept, Term, add_total
from ..syntax import in_scope
from .blocks import BlockRewriter
from .node_shapes import end_taken, is_held_owner, is_written, literal, position_of
from .site_calls import hook_call

_NOT_CODE = ("annotation", "returns", "pattern", "type_params")


def _mixed(operands: Sequence[Expression]) -> Expression:
    inner = (
        o for each in operands for o in (each.operands if type(each) is Expression else [each])
    )
    found = list(dict.fromkeys(inner))
    return Expression(found) if len(found) > 1 else found[0] if found else CONSTANT


class BasisRewriter:
    """Each method changes a node in place, and those for expressions give its `Expression`."""

    def __init__(self, sites: BlockRewriter, path: str) -> None:
        self._sites, self._is_notebook = sites, not path.endswith(".py")
        self._globals = global_bases.of_file(path)
        self._locals: ChainMap[str, Any] = ChainMap()
        self._imported: dict[str, str] = {}
        self._tests: tuple[Expression, ...] = ()
        self._returns: tuple[Expression, ...] = ()
        """The tests of earlier returns, on which the later ones depend too."""
        self._set: list[Expression] = []
        """The variables and named entries that the statements so far assign."""
        self._within: Function | None = None
        self._loop: tuple[int, list[tuple[Variable, Expression]]] = (0, [])

    def _hook(self, holder: Expression, name: str, args: Sequence[Any], like: Any) -> Any:
        return hook_call(self._sites.constant(holder), name, args, like)

    def _statement(self, holder: Expression, name: str, like: Any) -> Any:
        return ast.copy_location(ast.Expr(self._hook(holder, name, [], like)), like)

    def _wrap(self, node: Any, holder: Expression) -> None:
        """`site.hook(...)()` becomes `h.after_operation(h.before_operation(site.hook, ...)())`."""
        inner = node.func
        inner.args.insert(0, inner.func)
        inner.func = self._hook(holder, "before_operation", [], inner).func
        performed = ast.copy_location(ast.Call(inner, [], []), node)
        node.func, node.args = self._hook(holder, "after_operation", [], node).func, [performed]

    def _variable(self, name: str) -> Variable:
        return self._locals[name] if name in self._locals else self._globals[name]

    def _site(self, node: Any) -> Any:
        owner = getattr(getattr(node, "func", None), "value", None)
        return (
            self._sites.constants.get(str(owner.value)) if isinstance(owner, ast.Constant) else None
        )

    def visit(self, node: Any) -> Expression:
        method = getattr(self, f"_on_{type(node).__name__}", self._children)
        return method(node) or CONSTANT

    def _children(self, node: Any) -> Expression:
        found = []
        for field, value in ast.iter_fields(node):
            if isinstance(value, list) and value and isinstance(value[0], ast.stmt):
                self._block(value)
            elif field not in _NOT_CODE:
                parts = value if isinstance(value, list) else [value]
                found += [self.visit(part) for part in parts if isinstance(part, ast.AST)]
        return _mixed(found)

    def _block(self, statements: list[Any], *tests: Expression) -> None:
        outer, self._tests = self._tests, (*self._tests, *tests)
        for statement in list(statements):
            if isinstance(statement, ast.Break):
                depth, targets = self._loop
                stop = Assignment(targets, _mixed(self._tests[depth:]))
                statements.insert(
                    statements.index(statement), self._statement(stop, "on_break", statement)
                )
            else:
                self.visit(statement)
        self._tests = outer

    def _on_Name(self, node: Any) -> Expression:
        return self._variable(node.id)

    def _on_Import(self, node: Any) -> None:
        for alias in node.names:
            self._imported[alias.asname or alias.name] = alias.name.rpartition(".")[2]

    def _on_ImportFrom(self, node: Any) -> None:
        self._on_Import(node)
        module = global_bases.of_module[(node.module or "").rpartition(".")[2]]
        for alias in node.names:
            if alias.name == "*":
                global_bases.import_all(module, self._globals, self._tree)
            self._globals.setdefault(alias.asname or alias.name, module[alias.name])

    def _on_Module(self, node: Any) -> None:
        self._tree = node
        self._block(node.body)

    def _on_Tuple(self, node: Any) -> Expression:
        members = [self.visit(each) for each in node.elts]
        is_series = any(type(each) is Record for each in members)
        if is_series or any(isinstance(each, ast.Starred) for each in node.elts):
            return _mixed(members)
        return CONSTANT if _mixed(members) is CONSTANT else Record(dict(enumerate(members)))

    def _on_List(self, node: Any) -> Expression:
        members = [self.visit(each) for each in node.elts]
        is_fixed = not any(isinstance(each, ast.Starred) for each in node.elts)
        return Listed(members) if is_fixed and _mixed(members) is not CONSTANT else _mixed(members)

    def _on_Dict(self, node: Any) -> Expression:
        keys = [key and literal(key) for key in node.keys]
        if not all(type(key) is str for key in keys):
            return self._children(node)
        return Record(dict(zip(keys, map(self.visit, node.values))))

    def _on_IfExp(self, node: Any) -> Expression:
        return self.visit(node.orelse) if is_written(node) else self._children(node)

    def _on_Call(self, node: Any) -> Expression:
        if getattr(node.func, "attr", "") in ("tally", "counted") and (summing := self._site(node)):
            summing.term = Term([self._children(node)])
            return summing.term  # type: ignore[no-any-return]
        site = self._site(node.func)
        hook = node.func.func.attr if site else ""
        args = node.func.args if site else []
        if hook == "call":
            return self._call(node, *args)
        if hook == "binary" and site.operation in ("lt", "le", "gt", "ge"):
            greater = site.operation.startswith("g")
            made = Comparison(self.visit(args[0]), self.visit(args[1]), greater)
            self._wrap(node, made)
            return made
        if hook == "store":
            value, owner, key = map(self.visit, args)
            add_total(
                owner, _mixed([value, *self._tests]), is_updated=any(map(is_held_owner, args))
            )
            if type(name := literal(args[2])) is str:
                self._set.append(Named(owner, name))
            store, inner = Store(value, owner, key, _mixed(self._tests)), node.func
            args.insert(0, inner.func)
            inner.func = self._hook(store, "before_operation", [], inner).func
            return CONSTANT
        if hook == "attribute" and str(literal(args[1])).endswith("_"):
            # To read what an estimator has fitted may record the search that it made.
            read = CallBasis(args[1].value, self._part(args), [], {}, CONSTANT)
            self._wrap(node, read)
            return read
        return self._part(args) if hook in ("item", "attribute") else self._children(node)

    def _call(self, node: Any, function: Any, *args: Any) -> Expression:
        is_method = isinstance(function, ast.Attribute)
        receiver = self.visit(function.value if is_method else function)
        arguments = [self.visit(each) for each in args]
        keywords = {each.arg or "*": self.visit(each.value) for each in node.func.keywords}
        if any(isinstance(each, ast.Starred) for each in args):
            arguments, keywords["*"] = [], _mixed([*arguments, keywords.get("*", CONSTANT)])
        name = function.attr if is_method else getattr(function, "id", "")
        if name == "get" and args and type(key := literal(args[0])) is str:
            receiver = Named(receiver, key)
        made = CallBasis(name, receiver, arguments, keywords, _mixed(self._tests))
        self._wrap(node, made)
        return made

    def _part(self, args: list[Any]) -> Expression:
        owner, key = self.visit(args[0]), literal(args[1])
        if type(key) is not str:
            last = literal(key.elts[-1]) if isinstance(key, ast.Tuple) and key.elts else None
            owner = Named(owner, last) if type(last) is str else owner
            return Picked(owner, self.visit(args[1]), end_taken(args[1]), position_of(args[1]))
        module = self._imported.get(getattr(args[0], "id", ""))
        if module and args[0].id not in self._locals and key not in STATISTICS:
            return _mixed([global_bases.of_module[module][key], Named(owner, key)])
        named = Named(owner, key)
        if key in STATISTICS:
            args[0] = self._hook(named, "on_read", [args[0]], args[0])
        return named

    def _targets(self, target: Any, source: Expression) -> list[tuple[Variable, Expression]]:
        if isinstance(target, ast.Name):
            return [(self._variable(target.id), source)]
        parts = getattr(target, "elts", [target.value] if isinstance(target, ast.Starred) else [])
        members = (Element(source, at, len(parts)) for at in range(len(parts)))
        return [pair for each in zip(parts, members) for pair in self._targets(*each)]

    def _assigned(self, target: Any, value: Any) -> Any:
        source = self.visit(value)
        targets = self._targets(target, source)
        for variable, _ in targets:
            self._set.append(variable)
            add_total(
                variable,
                _mixed([source, *self._tests]),
                variable in (source, *getattr(source, "operands", ())),
            )
        return self._hook(Assignment(targets, _mixed(self._tests)), "on_assign", [value], value)

    def _on_Assign(self, node: Any) -> None:
        node.value = self._assigned(node.targets[0], node.value)

    def _on_AnnAssign(self, node: Any) -> Expression:
        node.value = node.value and self._assigned(node.target, node.value)
        return self.visit(node.target) if isinstance(node.target, ast.Name) else CONSTANT

    _on_NamedExpr = _on_AnnAssign

    def _on_withitem(self, node: Any) -> None:
        if node.optional_vars:
            node.context_expr = self._assigned(node.optional_vars, node.context_expr)
        else:
            self.visit(node.context_expr)

    def _on_Expr(self, node: Any) -> None:
        value = self.visit(node.value)
        if self._is_notebook and len(self._locals.maps) == 1 and value is not CONSTANT:
            node.value = self._hook(Result(value), "on_show", [node.value], node.value)

    def _on_If(self, node: Any) -> None:
        if is_written(node):
            self._block(node.orelse)
            return
        test = self.visit(node.test)
        first = len(self._set)
        self._block(node.body, test)
        kept = Kept(self._set[first:], test)
        self._block(node.orelse, test)
        if kept.matters:
            node.orelse.insert(0, self._statement(kept, "on_else", node.test))
        if isinstance(node.body[-1], ast.Continue):
            self._tests += (test,)
        elif isinstance(node.body[-1], ast.Return):
            self._returns += (test,)

    def _repeated(self, node: Any, targets: Any, *tests: Expression) -> None:
        outer, self._loop = self._loop, (len(self._tests) + len(tests), targets)
        self._block(node.body, *tests)
        self._loop = outer
        self._block(node.orelse)

    def _iterated(self, iterable: Any) -> Expression:
        found = self.visit(iterable)
        return Element(_mixed(list(found.parts.values())) if type(found) is Record else found)

    def _on_For(self, node: Any) -> None:
        targets = self._targets(
            node.target, getattr(node, "items", None) or self._iterated(node.iter)
        )
        self._repeated(node, targets)
        node.body.insert(0, self._statement(Assignment(targets), "on_assign", node.iter))

    def _on_With(self, node: Any) -> None:
        stretches = node.body[0]
        if not hasattr(stretches, "loop"):
            self._children(node)
            return
        if isinstance(stretches.loop, ast.For):
            vars(stretches.loop)["items"] = self._iterated(node.items[0].context_expr)
        self.visit(stretches.loop)
        self._block(stretches.orelse)

    def _on_While(self, node: Any) -> None:
        self._repeated(node, [], self.visit(node.test))

    def _comprehension(self, node: Any) -> Expression:
        outer, self._locals = self._locals, self._locals.new_child()
        tests: list[Expression] = []
        for generator in node.generators:
            source = self._iterated(generator.iter)
            names = [each.id for each in ast.walk(generator.target) if isinstance(each, ast.Name)]
            self._locals.update({name: Variable() for name in names})
            # Its variables are never assigned again, so each can stand for its expression.
            sources = dict(self._targets(generator.target, source))
            self._locals.update({name: sources.get(self._locals[name], source) for name in names})
            tests += map(self.visit, generator.ifs)
        field = "value" if isinstance(node, ast.DictComp) else "elt"
        key = self.visit(node.key) if field == "value" else CONSTANT
        holder = node
        if isinstance(getattr(node, field), ast.IfExp) and is_written(getattr(node, field)):
            holder, field = getattr(node, field), "orelse"
        element, first = getattr(holder, field), node.generators[0]
        made = Gathered(self.visit(element), _mixed([*tests, key]))
        setattr(holder, field, self._hook(made, "on_element", [element], element))
        first.iter = self._hook(made, "on_start", [first.iter], first.iter)
        self._locals = outer
        return made

    _on_ListComp = _on_SetComp = _on_DictComp = _on_GeneratorExp = _comprehension

    def _given(self, value: Any) -> Any:
        result = Result(self.visit(value), _mixed([*self._tests, *self._returns]), self._within)
        return self._hook(result, "on_return", [value], value)

    def _on_Return(self, node: Any) -> None:
        node.value = node.value and self._given(node.value)

    _on_Yield = _on_Return

    def _scope(self, node: Any) -> None:
        if self._sites.is_compiled(node):
            return
        inside = list(in_scope(node))
        own = {n.id for n in inside if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
        shared = (n.names for n in inside if isinstance(n, (ast.Global, ast.Nonlocal)))
        own = own.difference(*shared) | {n.arg for n in inside if isinstance(n, ast.arg)}
        outer = self._locals, self._tests, self._returns, self._within
        self._locals = self._locals.new_child({name: Variable() for name in own})
        self._tests = self._returns = ()
        if isinstance(node, ast.ClassDef):
            self._block(node.body)
        else:
            self._function(node)
        self._locals, self._tests, self._returns, self._within = outer

    _on_FunctionDef = _on_AsyncFunctionDef = _on_Lambda = _on_ClassDef = _scope

    def _function(self, node: Any) -> None:
        args = node.args
        named = {each.arg: each for each in (*args.posonlyargs, *args.args, *args.kwonlyargs)}
        named.update({"*": args.vararg, "**": args.kwarg})
        parameters = {key: self._locals[each.arg] for key, each in named.items() if each}
        function = self._within = Function(
            getattr(node, "name", ""), parameters, len(args.posonlyargs) + len(args.args)
        )
        if isinstance(node, ast.Lambda):
            is_either = isinstance(node.body, ast.IfExp) and is_written(node.body)
            holder, field = (node.body, "orelse") if is_either else (node, "body")
            steps = [
                self._hook(function, "on_entry", [], node),
                self._given(getattr(holder, field)),
            ]
            setattr(holder, field, ast.BoolOp(ast.Or(), steps))
            return
        self._block(node.body)
        last, start = node.body[-1], int(ast.get_docstring(node) is not None)
        body, start = (
            (last.orelse, 0)
            if isinstance(last, ast.If) and is_written(last)
            else (node.body, start)
        )
        body.insert(start, self._statement(function, "on_entry", node))
