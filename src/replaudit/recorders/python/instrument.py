"""Rewrite the study's syntax tree, so that each operation passes through a site."""

from __future__ import annotations

import ast
import copy
import sys
from types import CodeType
from typing import Any, Sequence

from . import guarding, places, plain_loops
from .documents import Unreadable
from .quiet import quiet
from .sites import NOWHERE, Site, Slot

_OPERATORS: dict[type, str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.MatMult: "matmul",
    ast.BitAnd: "and",
    ast.BitOr: "or",
    ast.BitXor: "xor",
    ast.LShift: "lshift",
    ast.RShift: "rshift",
    ast.Eq: "eq",
    ast.NotEq: "ne",
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
    ast.USub: "neg",
    ast.UAdd: "pos",
    ast.Invert: "invert",
    ast.Not: "not",
}
# These count the references to their receiver, or belong to the frame that calls them.
_UNOBSERVED = {"resize", "getrefcount", "super", "locals", "globals", "vars", "dir"}
# These compile a function's bytecode, which must therefore stay as it was written.
_COMPILERS = {"jit", "njit", "vectorize", "guvectorize", "cfunc", "stencil", "script"}
_PLACEHOLDER = "\0site "
_NOT_CODE = ("annotation", "returns", "pattern", "type_params")


def instrument(
    source: bytes, path: str, unreadable: dict[int, Unreadable] | None = None
) -> CodeType:
    """A script comes with its `unreadable` statements, and goes on after a failure."""
    # Compiling the source as written gives the study's own syntax errors and warnings.
    plain = compile(source, path, "exec", dont_inherit=True)
    try:
        with quiet:
            tree = ast.parse(source, path)
            rewriter = _Rewriter(tree)
            contexts: dict[str, Any] = {}

            def constant(context: Any) -> Any:
                key = f"{_PLACEHOLDER}context {len(contexts)}"
                contexts[key] = context
                return ast.Constant(key)

            guarding.guard_figures(tree, constant)
            if unreadable is not None:
                guarding.guard_script(tree, path, unreadable, constant)
            tree = ast.fix_missing_locations(rewriter.visit(tree))
            for site in rewriter.sites.values():
                site.file = places.study_file(path)
            code = compile(tree, path, "exec", dont_inherit=True)
            return _link(code, {**rewriter.sites, **contexts})
    except Exception as error:
        message = f"The recorder could not instrument this file: {type(error).__name__}: {error}"
        places.record("gap", message=message, file=places.relative(path), line=1)
        for part in (unreadable or {}).values():
            raise part.error from None
        return plain


def _link(code: CodeType, sites: dict[str, Any]) -> CodeType:
    """Make the sites constants of the code, so that the study's namespaces gain no name."""

    def link(constant: Any) -> Any:
        if isinstance(constant, CodeType):
            return _link(constant, sites)
        return sites.get(constant, constant) if isinstance(constant, str) else constant

    return code.replace(co_consts=tuple(map(link, code.co_consts)))


def _last_name(node: Any) -> str:
    node = node.func if isinstance(node, ast.Call) else node
    return str(getattr(node, "attr", getattr(node, "id", "")))


def _load(name: str) -> Any:
    return ast.Name(name, ast.Load())


def _assign(target: Any, value: Any, like: Any) -> Any:
    target = ast.Name(target, ast.Store()) if isinstance(target, str) else target
    return ast.copy_location(ast.Assign([target], value), like)


def _forget(names: Sequence[str], like: Any) -> Any:
    return ast.copy_location(ast.Delete([ast.Name(name, ast.Del()) for name in names]), like)


def _is_private(node: Any) -> bool:
    """Such names are mangled inside classes, which only the compiler can do."""
    return isinstance(node, ast.Attribute) and node.attr.startswith("__")


def _is_store(node: Any) -> bool:
    return isinstance(node, (ast.Subscript, ast.Attribute)) and not _is_private(node)


class _Rewriter(ast.NodeTransformer):
    def __init__(self, tree: ast.AST) -> None:
        self.sites: dict[str, Site] = {}
        self._keys: dict[int, str] = {}
        self._variables: dict[str, Slot] = {}
        self._conditions: tuple[Slot, ...] = ()
        self._guards: tuple[Slot, ...] = ()
        self._in_class = False
        self._compiled = {
            _last_name(argument)
            for node in ast.walk(tree)
            if isinstance(node, ast.Call) and _last_name(node.func) in ("jit", "njit")
            for argument in node.args
        }

    def generic_visit(self, node: Any) -> Any:
        kept = {name: getattr(node, name) for name in _NOT_CODE if getattr(node, name, None)}
        for name in kept:
            setattr(node, name, None)
        super().generic_visit(node)
        for name, value in kept.items():
            setattr(node, name, value)
        return node

    def _slot(self, node: Any) -> Slot:
        if isinstance(node, ast.Name):
            return self._variables.setdefault(
                node.id, Slot(node.id if node.id.isidentifier() else "")
            )
        return getattr(node, "slot", NOWHERE)

    def _pattern(self, target: Any) -> Any:
        """None stands for a starred name at the end, which takes the rest."""
        parts = target.elts if isinstance(target, (ast.Tuple, ast.List)) else None
        if parts is not None and not any(map(_is_starred, parts[:-1])):
            return [None if _is_starred(part) else self._pattern(part) for part in parts]
        return self._slot(target) if isinstance(target, ast.Name) else Slot()

    def _site(self, name: str = "", operands: Sequence[Any] = (), target: Any = None) -> Site:
        return Site(name, [self._slot(operand) for operand in operands], target)

    def _constant(self, site: Site) -> Any:
        key = self._keys.setdefault(id(site), f"{_PLACEHOLDER}{len(self.sites)}")
        self.sites[key] = site
        return ast.Constant(key)

    def _hook(self, site: Site, hook: str, args: Sequence[Any], like: Any) -> Any:
        method = ast.Attribute(self._constant(site), hook, ast.Load())
        node: Any = ast.copy_location(ast.Call(method, list(args), []), like)
        # The compiler dates a method call from the last line of its attribute.
        method.lineno = method.end_lineno = like.lineno
        method.col_offset = method.end_col_offset = like.col_offset
        node.slot = site
        return node

    def _perform(self, site: Site, hook: str, args: Sequence[Any], like: Any) -> Any:
        node: Any = ast.copy_location(ast.Call(self._hook(site, hook, args, like), [], []), like)
        node.slot = site
        return node

    @staticmethod
    def _date_from(node: Any, attribute: Any) -> Any:
        """In a chain over several lines, Python reports the line of the attribute's name."""
        if sys.version_info >= (3, 10) and attribute.end_lineno != node.lineno:
            node.lineno = attribute.end_lineno
            node.col_offset = max(0, attribute.end_col_offset - len(attribute.attr))
        return node

    def _scope(self, node: Any) -> Any:
        names = {_last_name(decorator) for decorator in getattr(node, "decorator_list", ())}
        if names & _COMPILERS or getattr(node, "name", None) in self._compiled:
            return node
        outer = self._variables, self._conditions, self._guards, self._in_class
        self._variables, self._conditions, self._guards = {}, (), ()
        self._in_class = isinstance(node, ast.ClassDef)
        self.generic_visit(node)
        if isinstance(node, ast.Lambda):
            node.body = self._returned(node.body)
        if not self._in_class:
            self._receive(node)
        self._variables, self._conditions, self._guards, self._in_class = outer
        return node

    def _receive(self, node: Any) -> None:
        names = [_load(parameter.arg) for parameter in (*node.args.posonlyargs, *node.args.args)]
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

    def visit_Call(self, node: Any) -> Any:
        function = node.func
        if _last_name(function) in _UNOBSERVED:
            return node
        is_method = isinstance(function, ast.Attribute)
        if is_method:
            function.value = self.visit(function.value)
        else:
            function = self.visit(function)
        args = [self.visit(argument) for argument in node.args]
        plain = [] if any(isinstance(argument, ast.Starred) for argument in args) else args
        site = self._site("", [function.value if is_method else None, *plain])
        if _last_name(function) == "append":
            site.conditions = self._conditions
        result = self._perform(site, "call", [function, *args], node)
        result.func.keywords = [self.visit(keyword) for keyword in node.keywords]
        return self._date_from(result, function) if is_method else result

    def _operator(self, node: Any, name: str, operands: Sequence[Any]) -> Any:
        hook = "binary" if len(operands) == 2 else "unary"
        return self._perform(self._site(name, operands), hook, operands, node)

    def visit_BinOp(self, node: Any) -> Any:
        self.generic_visit(node)
        if isinstance(node.left, ast.Constant) and isinstance(node.right, ast.Constant):
            return node
        return self._operator(node, _OPERATORS[type(node.op)], [node.left, node.right])

    def visit_UnaryOp(self, node: Any) -> Any:
        self.generic_visit(node)
        if isinstance(node.operand, ast.Constant):
            return node
        return self._operator(node, _OPERATORS[type(node.op)], [node.operand])

    def visit_Compare(self, node: Any) -> Any:
        self.generic_visit(node)
        operands = [node.left, *node.comparators]
        if len(node.ops) == 1 and type(node.ops[0]) in _OPERATORS:
            return self._operator(node, _OPERATORS[type(node.ops[0])], operands)
        # Only the first two operands of a chain are sure to be evaluated.
        return self._depending(node, operands[:2])

    def visit_JoinedStr(self, node: Any) -> Any:
        parts = [part for part in node.values if isinstance(part, ast.FormattedValue)]
        for part in parts:
            part.value = self.visit(part.value)
        return self._depending(node, [part.value for part in parts])

    def _depending(self, node: Any, operands: Sequence[Any]) -> Any:
        result = Slot()
        return self._arm(node, "mix", [self._slot(operand) for operand in operands], result)

    def _arm(self, value: Any, step: str, conditions: Sequence[Slot], result: Slot) -> Any:
        site = self._site(step, [value], result)
        site.conditions = tuple(conditions)
        node = self._hook(site, "branch", [value], value)
        node.slot = result
        return node

    def visit_IfExp(self, node: Any) -> Any:
        self.generic_visit(node)
        node.slot, tests = Slot(), [self._slot(node.test)]
        node.body = self._arm(node.body, "mix", tests, node.slot)
        node.orelse = self._arm(node.orelse, "mix", tests, node.slot)
        return node

    def visit_BoolOp(self, node: Any) -> Any:
        self.generic_visit(node)
        node.slot, slots = Slot(), [self._slot(value) for value in node.values]
        step = "and" if isinstance(node.op, ast.And) else "or"
        node.values = [
            self._arm(value, step, slots[:position], node.slot)
            for position, value in enumerate(node.values)
        ]
        return node

    def _display(self, node: Any) -> Any:
        self.generic_visit(node)
        parts = node.values if isinstance(node, ast.Dict) else node.elts
        is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        if not is_read or all(self._slot(part) is NOWHERE for part in parts):
            return node
        return self._hook(self._site("", parts), "display", [node], node)

    visit_List = visit_Tuple = visit_Dict = _display

    def _key(self, node: Any) -> Any:
        """A subscript as an ordinary expression."""
        form = type(node).__name__
        if form == "Index":
            return self._key(node.value)
        if form in ("Tuple", "ExtSlice"):
            parts = node.elts if form == "Tuple" else node.dims
            return ast.Tuple([self._key(part) for part in parts], ast.Load())
        if form != "Slice":
            return self.visit(node)
        ends = (node.lower, node.upper, node.step)
        args = [self.visit(end) if end else ast.Constant(None) for end in ends]
        return ast.Call(ast.Attribute(self._constant(Site()), "span", ast.Load()), args, [])

    def _parts(self, node: Any) -> list[Any]:
        key = ast.Constant(node.attr) if isinstance(node, ast.Attribute) else self._key(node.slice)
        return [self.visit(node.value), key]

    def _read(self, node: Any, parts: Sequence[Any]) -> Any:
        if isinstance(node, ast.Subscript):
            return self._perform(self._site("getitem", parts), "item", parts, node)
        result = self._perform(self._site("getattr", parts), "attribute", parts, node)
        return self._date_from(result, node)

    def visit_Subscript(self, node: Any) -> Any:
        if not isinstance(node.ctx, ast.Load) or _is_private(node):
            node.value = self.visit(node.value)
            return node
        return self._read(node, self._parts(node))

    visit_Attribute = visit_Subscript

    def _store(self, target: Any, parts: Sequence[Any], value: Any, like: Any) -> Any:
        name = "setitem" if isinstance(target, ast.Subscript) else "setattr"
        site = self._site(name, [*parts, value])
        site.conditions = self._conditions
        stored = self._perform(site, "store", [value, *parts], target)
        return ast.copy_location(ast.Expr(stored), like)

    def _assigned(self, target: Any, value: Any) -> Any:
        site = self._site("", [value], self._pattern(target))
        site.conditions = self._conditions if isinstance(value, ast.Constant) else ()
        node = self._hook(site, "assign", [value], value)
        node.slot = self._slot(value)
        return node

    def _assignment(self, target: Any, value: Any, like: Any, depth: int = 0) -> list[Any]:
        if _is_store(target):
            return [self._store(target, self._parts(target), value, like)]
        parts = getattr(target, "elts", [])
        if self._in_class or not any(map(_is_store, parts)) or any(map(_is_starred, parts)):
            return [_assign(target, self._assigned(target, value), like)]
        names = [f"<part {depth}.{position}>" for position in range(len(parts))]
        held = ast.Tuple([ast.Name(name, ast.Store()) for name in names], ast.Store())
        statements = self._assignment(held, value, like)
        for part, name in zip(parts, names):
            statements += self._assignment(part, _located(name, like), like, depth + 1)
        return [*statements, _forget(names, like)]

    def visit_Assign(self, node: Any) -> Any:
        value = self.visit(node.value)
        if len(node.targets) == 1:
            return self._assignment(node.targets[0], value, node)
        if self._in_class:
            node.value = value
            return node
        statements = self._assignment(ast.Name("<value>", ast.Store()), value, node)
        for target in node.targets:
            statements += self._assignment(target, _located("<value>", node), node)
        return [*statements, _forget(["<value>"], node)]

    def visit_AnnAssign(self, node: Any) -> Any:
        if node.value is not None:
            node.value = self._assigned(node.target, self.visit(node.value))
        return node

    def visit_NamedExpr(self, node: Any) -> Any:
        node.slot = self._slot(node.target)
        return self.visit_AnnAssign(node)

    def _tally(self, value: Any) -> Any:
        return self._hook(self._site("", [value]), "tally", [value], value)

    def _added(self, value: Any, subscripts: Sequence[Slot]) -> Any:
        """What `+=` adds: a term of a sum, or else a step of a counter."""
        if not isinstance(value, ast.Constant):
            return self._tally(value)
        # The counters under one `if` are the cells of one table.
        table = self._conditions[0] if self._conditions else None
        site = Site("", [*self._conditions, *subscripts], table)
        return self._hook(site, "counted", [value], value) if len(site.operands) > 1 else value

    def _subscripts(self, owner: Any, key: Any) -> list[Slot]:
        """The slots of i and j in `counts[i, j]` and `counts[i][j]`."""
        slots = [self._slot(part) for part in getattr(key, "elts", [key])]
        outer = self._slot(owner)
        while isinstance(outer, Site) and outer.operation == "getitem":
            slots.append(outer.right)
            outer = outer.left
        return slots

    def visit_AugAssign(self, node: Any) -> Any:
        target, name = node.target, "i" + _OPERATORS[type(node.op)]
        node.value = value = self.visit(node.value)
        if isinstance(target, ast.Name):
            value = self._added(value, []) if name == "iadd" else value
            updated = self._operator(node, name, [_located(target.id, target), value])
            return self._assignment(target, updated, node)
        if self._in_class or not _is_store(target):
            return node
        names = ["<owner>", "<key>"]
        parts = self._parts(target)
        statements = [_assign(n, part, node) for n, part in zip(names, parts)]
        value = self._added(value, self._subscripts(*parts)) if name == "iadd" else value
        updated = self._operator(node, name, [self._read(target, list(map(_load, names))), value])
        stored = self._store(target, list(map(_load, names)), updated, node)
        return [*statements, stored, _forget(names, node)]

    def visit_Delete(self, node: Any) -> Any:
        statements: list[Any] = []
        for target in node.targets:
            if isinstance(target, ast.Subscript):
                parts = self._parts(target)
                deleted = self._perform(self._site("delitem", parts), "item", parts, target)
                statements.append(ast.copy_location(ast.Expr(deleted), node))
            else:
                statements.append(ast.copy_location(ast.Delete([target]), node))
        return statements

    def _block(self, statements: Sequence[Any]) -> list[Any]:
        block: Any = self.generic_visit(ast.Module(list(statements), []))
        return list(block.body)

    def visit_If(self, node: Any) -> Any:
        node.test = self.visit(node.test)
        if any(_counts(statement) for statement in node.body):
            node.test = self._tally(node.test)
        outer, guards = self._conditions, self._guards
        self._conditions = (*outer, self._slot(node.test))
        node.body, node.orelse = self._block(node.body), self._block(node.orelse)
        # What follows an early return also depends on its test.
        leaves = isinstance(node.body[-1], ast.Return)
        self._conditions = outer
        self._guards = (*guards, self._slot(node.test)) if leaves else guards
        return node

    def _iterate(self, node: Any, collector: Site | None = None) -> None:
        site = Site("", [collector] if collector else [], self._pattern(node.target))
        node.iter = self._perform(site, "loop", [node.iter], node.iter)

    def _loop(self, node: Any) -> Any:
        """A loop that turns out to touch only untraced numbers runs as it was written."""
        names = None if self._in_class else plain_loops.variables(node)
        written = copy.deepcopy(node) if names is not None else None
        traced = self._for(node) if isinstance(node, ast.For) else self._while(node)
        if names is None:
            return traced
        site = Site("", [self._slot(_load(name)) for name in names])
        guard = self._hook(site, "is_plain", [], node)
        return ast.copy_location(ast.If(guard, [written], [traced]), node)  # type: ignore[list-item]

    visit_For = visit_While = _loop

    def _for(self, node: Any) -> Any:
        outer, self._conditions = self._conditions, ()
        self._iterate(self.generic_visit(node))
        self._conditions = outer
        return node

    def _while(self, node: Any) -> Any:
        site = Site()
        self.generic_visit(node)
        node.body.insert(0, ast.Expr(self._hook(site, "repeat", [], node)))
        return ast.copy_location(ast.With([ast.withitem(self._constant(site))], [node]), node)

    def _comprehension(self, node: Any) -> Any:
        if any(generator.is_async for generator in node.generators):
            return node
        first = self.visit(node.generators[0].iter)
        node.generators[0].iter = ast.Constant(None)
        outer = self._variables
        targets = (part for g in node.generators for part in ast.walk(g.target))
        own = {part.id for part in targets if isinstance(part, ast.Name)}
        self._variables = {name: slot for name, slot in outer.items() if name not in own}
        self.generic_visit(node).generators[0].iter = first
        field = "value" if isinstance(node, ast.DictComp) else "elt"
        made = getattr(node, field)
        site = self._site("", [made, *(test for g in node.generators for test in g.ifs)])
        for generator in node.generators:
            self._iterate(generator, site if len(node.generators) == 1 else None)
            if isinstance(made, ast.Constant):
                generator.ifs = [self._tally(test) for test in generator.ifs]
        self._variables = outer
        setattr(node, field, self._hook(site, "element", [made], made))
        result = self._hook(site, "collect", [self._hook(site, "begin", [], node), node], node)
        result.slot = NOWHERE
        return result

    visit_ListComp = visit_SetComp = visit_DictComp = visit_GeneratorExp = _comprehension


def _located(name: str, like: Any) -> Any:
    return ast.copy_location(_load(name), like)


def _is_starred(node: Any) -> bool:
    return isinstance(node, ast.Starred)


def _counts(statement: Any) -> bool:
    return isinstance(statement, ast.AugAssign) and isinstance(statement.value, ast.Constant)
