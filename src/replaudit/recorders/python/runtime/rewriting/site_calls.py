"""Put calls of sites into a syntax tree, and know the slot of each expression."""

from __future__ import annotations

import ast
import sys
from typing import Any, Sequence

from ..hooks.sites import Site
from ..slots import NOWHERE, Slot, StarredSlot

_NOT_CODE = ("annotation", "returns", "pattern", "type_params")


def load(name: str) -> Any:
    return ast.Name(name, ast.Load())


def located(name: str, like: Any) -> Any:
    return ast.copy_location(load(name), like)


def is_private(node: Any) -> bool:
    """Such names are mangled inside classes, which only the compiler can do."""
    return isinstance(node, ast.Attribute) and node.attr.startswith("__")


def is_starred(node: Any) -> bool:
    return isinstance(node, ast.Starred)


def hook_call(holder: Any, hook: str, args: Sequence[Any], like: Any) -> Any:
    method = ast.Attribute(holder, hook, ast.Load())
    # The compiler dates a method call from the last line of its attribute.
    method.lineno = method.end_lineno = like.lineno
    method.col_offset = method.end_col_offset = like.col_offset
    return ast.copy_location(ast.Call(method, list(args), []), like)


class SiteCallRewriter(ast.NodeTransformer):
    def __init__(self) -> None:
        self.constants: dict[str, Any] = {}
        self._variables: dict[str, Slot] = {}
        self._conditions: tuple[Slot, ...] = ()
        self._guards: tuple[Slot, ...] = ()
        self._verdicts: tuple[Slot, ...] = ()
        self._in_class = False

    def generic_visit(self, node: Any) -> Any:
        kept = {name: getattr(node, name) for name in _NOT_CODE if getattr(node, name, None)}
        vars(node).update(dict.fromkeys(kept))
        super().generic_visit(node)
        vars(node).update(kept)
        return node

    def _slot(self, node: Any) -> Slot:
        if isinstance(node, ast.Name):
            return self._variables.setdefault(
                node.id, Slot(node.id if node.id.isidentifier() else "")
            )
        return getattr(node, "slot", NOWHERE)

    def _pattern(self, target: Any) -> Any:
        parts = target.elts if isinstance(target, (ast.Tuple, ast.List)) else None
        if parts is not None and not any(map(is_starred, parts[:-1])):
            return [StarredSlot() if is_starred(part) else self._pattern(part) for part in parts]
        return self._slot(target) if isinstance(target, ast.Name) else Slot()

    def _site(self, name: str = "", operands: Sequence[Any] = (), target: Any = None) -> Site:
        return Site(name, [self._slot(operand) for operand in operands], target)

    def constant(self, hook: Any) -> Any:
        """A placeholder for a site or a context, which takes its place in the compiled code."""
        key = f"\0site {id(hook)}"
        self.constants[key] = hook
        return ast.Constant(key)

    def _hook(self, site: Site, hook: str, args: Sequence[Any], like: Any) -> Any:
        node = hook_call(self.constant(site), hook, args, like)
        node.slot = site
        return node

    def _taken(self, node: Any, side: int, like: Any) -> Any:
        """The call that notes that a branch has been traced."""
        return hook_call(self.constant(node.written.sides[side]), "on_taken", [], like)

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
