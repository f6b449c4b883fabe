"""Python's parse trees, from ast-grep. It also reads Python 2, and reads on after an error."""

from ast_grep_py import SgNode, SgRoot

from replaudit.languages.language import Lines
from replaudit.languages.tokens import nesting

_DEFINITIONS = ("function_definition", "class_definition", "decorated_definition")
_IMPORTS = ("import_statement", "import_from_statement", "future_import_statement")
_HOLD_STATEMENTS = ("module", "block", "decorated_definition")


def parse(lines: Lines) -> SgNode:
    return SgRoot("\n".join(lines) + "\n", "python").root()


def parts(node: SgNode) -> list[SgNode]:
    """A node's children, without punctuation, keywords and comments."""
    return [child for child in node.children() if child.is_named() and child.kind() != "comment"]


def tokens(root: SgNode) -> list[list[str]]:
    """The tokens of each statement. A long expression is a deep tree, so this does not recurse."""
    statements: list[list[str]] = [[]]
    waiting: list[SgNode | None] = [root]
    while waiting:
        if (node := waiting.pop()) is None:
            statements.append([])
        elif (kind := node.kind()) in _HOLD_STATEMENTS:
            waiting.append(None)
            for statement in reversed(parts(node)):
                waiting += (statement, None)
        elif kind == "string":
            statements[-1].append(node.text().lstrip("bBfFrRtTuU"))
        elif children := node.children():
            waiting += reversed(children)
        elif kind not in ("comment", "line_continuation") and (text := node.text()):
            statements[-1].append(text)
    return [statement for statement in statements if statement]


def is_open(lines: Lines) -> bool:
    """Whether code ends inside brackets, or inside a long string that one more line could close."""

    def flat(*more: str) -> list[str]:
        return [token for statement in tokens(parse([*lines, *more])) for token in statement]

    closed = (each.endswith(f"\n{quote}") for quote in ('"""', "'''") for each in flat(quote)[-1:])
    return any(closed) or sum(map(nesting, flat())) > 0


def is_broken(root: SgNode) -> bool:
    """The parser may also mend an error, by making up a token that has no text."""
    empty = root.find_all(regex="^$")
    return bool(root.find(kind="ERROR")) or any(n.kind() not in _HOLD_STATEMENTS for n in empty)


def only_defines(root: SgNode) -> bool:
    """Whether it has functions or classes, and besides those only imports and constants."""
    body = parts(root)
    others = (node for node in body if node.kind() not in (*_DEFINITIONS, *_IMPORTS))
    return (
        any(node.kind() in _DEFINITIONS for node in body)
        and all(
            node.kind() == "expression_statement" and not node.find(kind="call") for node in others
        )
        and not is_broken(root)
    )
