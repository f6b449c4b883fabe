"""Read Python code into statements and words."""

from collections.abc import Iterator

from ast_grep_py import SgNode

from replaudit.languages.python.syntax import parts
from replaudit.languages.statement import Outline, Scope, Statement, Word, WordKind

# The child that plays a part of its own, by its parent's kind: its field, and that part.
_ROLES: dict[str, tuple[str, WordKind]] = {
    "assignment": ("left", "target"),
    "augmented_assignment": ("left", "target"),
    "for_statement": ("left", "target"),
    "for_in_clause": ("left", "target"),
    "named_expression": ("name", "target"),
    "function_definition": ("name", "target"),
    "class_definition": ("name", "target"),
    "call": ("function", "call"),
    "keyword_argument": ("name", "keyword"),
}
_CLAUSES = ("elif_clause", "else_clause", "except_clause", "finally_clause")


def statements(root: SgNode) -> tuple[Statement, ...]:
    """Nothing, if the code does not parse."""
    if root.find(kind="ERROR"):
        return ()
    outline = Outline(comments={_line(c): c.text() for c in root.find_all(kind="comment")})
    try:
        _add_block(root, None, False, outline)
    except RecursionError:
        return ()
    return outline.commented()


def _add_block(block: SgNode, scope: Scope | None, handles: bool, outline: Outline) -> None:
    for node in parts(block):
        if node.kind() == "decorated_definition":
            _add_block(node, scope, handles, outline)
        else:
            _add_statement(node, scope, handles, outline)


def _add_statement(node: SgNode, scope: Scope | None, handles: bool, outline: Outline) -> None:
    children = node.children()
    compound = any(child.kind() == "block" for child in children)
    last = next(child for child in children if child.kind() == ":") if compound else node
    words = tuple(_words(node, "name"))
    handles = handles or node.kind() == "except_clause"
    statement = Statement(_line(node), last.range().end.line + 1, words, handles=handles)
    outline.statements.append((statement, scope))
    if node.kind() == "function_definition" and (name := node.field("name")):
        scope = Scope(name.text(), _line(node), node.range().end.line + 1)
        outline.scopes.append(scope)
    for child in children:
        if child.kind() == "block":
            _add_block(child, scope, handles, outline)
        elif child.kind() in _CLAUSES:
            _add_statement(child, scope, handles, outline)


def _words(node: SgNode, role: WordKind) -> Iterator[Word]:
    kind = node.kind()
    if kind == "identifier":
        yield Word(role, node.text(), _line(node))
    elif kind == "string_content":
        yield Word("target" if role == "target" else "text", node.text(), _line(node))
    else:
        field, own = _ROLES.get(kind, ("", role))
        special = node.field(field) if field else None
        for position, child in enumerate(parts(node)):
            if special and child == special:
                yield from _words(child, own)
            elif child.kind() not in ("block", *_CLAUSES):
                yield from _words(child, _inherited(role, kind, child, position))


def _inherited(role: WordKind, parent: str, child: SgNode, position: int) -> WordKind:
    """A call's name is its last one, and an index is assigned to only if it is a string."""
    if role == "call":
        return "call" if parent == "attribute" and position else "name"
    if parent == "interpolation" or (
        parent == "subscript" and position and child.kind() != "string"
    ):
        return "name"
    return role


def _line(node: SgNode) -> int:
    return node.range().start.line + 1
