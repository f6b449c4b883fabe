"""Read an R parse tree into statements and words."""

from collections.abc import Iterator
from itertools import pairwise

from replaudit.languages.r.syntax import Node
from replaudit.languages.statement import Outline, Scope, Statement, Word, WordKind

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
    words, bodies = _head(node, scope, outline)
    end_line = bodies[0][0].line if bodies else node.end_line
    if bodies and bodies[0][0].token_at(0) != "'{'":
        end_line = max((word.line for word in words), default=node.line)
    outline.statements.append((Statement(node.line, end_line, tuple(words)), scope))
    for body, body_scope in bodies:
        _add(body, body_scope, outline)


def _head(
    statement: Node, scope: Scope | None, outline: Outline
) -> tuple[list[Word], list[tuple[Node, Scope | None]]]:
    """A statement's own words, and the blocks and branches within it.

    A long formula is a very deep tree, so this does not recurse.
    """
    words: list[Word] = []
    bodies = []
    waiting: list[tuple[Node, WordKind, Scope | None]] = [(statement, "name", scope)]
    while waiting:
        node, role, scope = waiting.pop()
        if not node.children:
            words += _word(node, role)
        elif node.token_at(0) == "'{'" or _is_branch(node, statement):
            bodies.append((node, scope))
        else:
            if defined := _defined_function(node):
                scope = defined
                outline.scopes.append(scope)
            below = [(each, _role(node, at, role), scope) for at, each in enumerate(node.children)]
            waiting += reversed(below)
    return words, bodies


def _is_branch(node: Node, statement: Node) -> bool:
    return statement.token_at(0) in _CONTROL and any(
        child is node and before.token in _BEFORE_A_BODY
        for before, child in pairwise(statement.children)
    )


def _defined_function(node: Node) -> Scope | None:
    if (sides := node.assignment()) and sides[1].is_function():
        name = sides[0].leaf("SYMBOL")
        return Scope(name, node.line, node.end_line) if name else None
    return None


def _role(parent: Node, position: int, inherited: WordKind) -> WordKind:
    """An index is assigned to only if it is a string."""
    child = parent.children[position]
    sides = parent.assignment()
    if (sides and child is sides[0]) or (parent.token == "forcond" and child.token == "SYMBOL"):
        return "target"
    is_index = position > 1 and parent.token_at(1) in ("'['", "LBB")
    return "name" if is_index and not child.leaf("STR_CONST") else inherited


def _word(leaf: Node, role: WordKind) -> Iterator[Word]:
    if leaf.token in _FIXED_ROLES:
        yield Word(_FIXED_ROLES[leaf.token], leaf.text.strip("`"), leaf.line)
    elif leaf.token in ("SYMBOL", "SLOT", "SYMBOL_FORMALS"):
        yield Word(role, leaf.text.strip("`"), leaf.line)
    elif leaf.token == "STR_CONST":
        yield Word("target" if role == "target" else "text", leaf.text[1:-1], leaf.line)
