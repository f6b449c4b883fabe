"""Read an R parse tree into statements and words."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from replaudit.study.outline import Outline, Scope
from replaudit.study.r_syntax import Node
from replaudit.study.statement import Statement, Word, WordKind

_FIXED_ROLES: dict[str, WordKind] = {"SYMBOL_FUNCTION_CALL": "call", "SYMBOL_SUB": "keyword"}
_CONTROL = ("IF", "FOR", "WHILE", "REPEAT")
_BEFORE_A_BODY = ("')'", "forcond", "ELSE", "REPEAT")


def statements(root: Node) -> tuple[Statement, ...]:
    outline = Outline(comments={n.line: n.text for n in root.children if n.token == "COMMENT"})
    try:
        _add(root, None, outline)
    except RecursionError:
        return ()
    return outline.commented()


def _add(node: Node, scope: Scope | None, outline: Outline) -> None:
    if node.token in ("root", "exprlist") or node.token_at(0) == "'{'":
        for child in node.children:
            if child.children:
                _add(child, scope, outline)
        return
    head = _Head()
    head.read(node, "name", scope)
    end_line = head.bodies[0][0].line if head.bodies else node.end_line
    if head.bodies and head.bodies[0][0].token_at(0) != "'{'":
        end_line = max(word.line for word in head.words) if head.words else node.line
    outline.statements.append((Statement(node.line, end_line, tuple(head.words)), scope))
    outline.scopes += head.scopes
    for body, body_scope in head.bodies:
        _add(body, body_scope, outline)


@dataclass
class _Head:
    """A statement's own words, and the blocks and branches within it."""

    words: list[Word] = field(default_factory=list)
    bodies: list[tuple[Node, Scope | None]] = field(default_factory=list)
    scopes: list[Scope] = field(default_factory=list)

    def read(self, node: Node, role: WordKind, scope: Scope | None, top: bool = True) -> None:
        if not node.children:
            self.words += _word(node, role)
            return
        if node.token_at(0) == "'{'":
            self.bodies.append((node, scope))
            return
        target, value = node.assignment() or (None, None)
        if target and value and value.is_function() and (name := target.leaf("SYMBOL")):
            scope = Scope(name, node.line, node.end_line)
            self.scopes.append(scope)
        branches = top and node.token_at(0) in _CONTROL
        for position, child in enumerate(node.children):
            if branches and child.children and node.token_at(position - 1) in _BEFORE_A_BODY:
                self.bodies.append((child, scope))
            elif child is target or (node.token == "forcond" and child.token == "SYMBOL"):
                self.read(child, "target", scope, top=False)
            else:
                self.read(child, _inherited(role, node, position), scope, top=False)


def _inherited(role: WordKind, parent: Node, position: int) -> WordKind:
    """An index is assigned to only if it is a string."""
    is_index = position > 1 and parent.token_at(1) in ("'['", "LBB")
    return "name" if is_index and not parent.children[position].leaf("STR_CONST") else role


def _word(leaf: Node, role: WordKind) -> Iterator[Word]:
    if leaf.token in _FIXED_ROLES:
        yield Word(_FIXED_ROLES[leaf.token], leaf.text.strip("`"), leaf.line)
    elif leaf.token in ("SYMBOL", "SLOT", "SYMBOL_FORMALS"):
        yield Word(role, leaf.text.strip("`"), leaf.line)
    elif leaf.token == "STR_CONST":
        yield Word("target" if role == "target" else "text", leaf.text[1:-1], leaf.line)
