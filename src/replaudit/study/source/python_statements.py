"""Read Python code into statements and words."""

from collections.abc import Iterator, Sequence

from ast_grep_py import SgNode, SgRoot

from replaudit.languages.statement import Statement, Word, WordKind
from replaudit.study.source.outline import Outline, Scope

# The children that play a part of their own, by their parent's kind and their field in it.
_ROLES: dict[str, dict[str, WordKind]] = {
    "assignment": {"left": "target"},
    "augmented_assignment": {"left": "target"},
    "for_statement": {"left": "target"},
    "for_in_clause": {"left": "target"},
    "named_expression": {"name": "target"},
    "function_definition": {"name": "target"},
    "class_definition": {"name": "target"},
    "call": {"function": "call"},
    "keyword_argument": {"name": "keyword"},
}
_CLAUSES = ("elif_clause", "else_clause", "except_clause", "finally_clause")


def statements(lines: Sequence[str]) -> tuple[Statement, ...]:
    """Nothing, if the code does not parse."""
    root = SgRoot("\n".join(lines) + "\n", "python").root()
    if root.find(kind="ERROR"):
        return ()
    outline = Outline(comments={_line(c): c.text() for c in root.find_all(kind="comment")})
    try:
        _add_block(root, None, outline)
    except RecursionError:
        return ()
    return outline.commented()


def _add_block(block: SgNode, scope: Scope | None, outline: Outline) -> None:
    for node in block.children():
        if node.kind() == "decorated_definition":
            _add_block(node, scope, outline)
        elif node.is_named() and node.kind() != "comment":
            _add_statement(node, scope, outline)


def _add_statement(node: SgNode, scope: Scope | None, outline: Outline) -> None:
    children = node.children()
    compound = any(child.kind() == "block" for child in children)
    last = next(child for child in children if child.kind() == ":") if compound else node
    words = tuple(_words(node, "name"))
    handles = any(each.kind() == "except_clause" for each in (node, *node.ancestors()))
    statement = Statement(_line(node), last.range().end.line + 1, words, handles=handles)
    outline.statements.append((statement, scope))
    if node.kind() == "function_definition" and (name := node.field("name")):
        scope = Scope(name.text(), _line(node), node.range().end.line + 1)
        outline.scopes.append(scope)
    for child in children:
        if child.kind() == "block":
            _add_block(child, scope, outline)
        elif child.kind() in _CLAUSES:
            _add_statement(child, scope, outline)


def _words(node: SgNode, role: WordKind) -> Iterator[Word]:
    kind = node.kind()
    if kind == "identifier":
        yield Word(role, node.text(), _line(node))
    elif kind == "string_content":
        yield Word("target" if role == "target" else "text", node.text(), _line(node))
    else:
        roles = {
            child.range().start.index: child_role
            for field, child_role in _ROLES.get(kind, {}).items()
            if (child := node.field(field))
        }
        children = [c for c in node.children() if c.is_named() and c.kind() != "comment"]
        for position, child in enumerate(children):
            if child.kind() not in ("block", *_CLAUSES):
                inherited = _inherited(role, kind, child, position)
                yield from _words(child, roles.get(child.range().start.index, inherited))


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
