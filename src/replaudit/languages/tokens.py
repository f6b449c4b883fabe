"""The tokens of a scanned statement, in either language."""

import re
from collections.abc import Iterable

OPENING, CLOSING = frozenset("([{"), frozenset(")]}")


def nesting(token: str) -> int:
    """How a token changes the depth of brackets."""
    return (token in OPENING) - (token in CLOSING)


def is_string(token: str) -> bool:
    return len(token) > 1 and token[0] in "\"'"


def unquoted(token: str) -> str:
    """A string's text, with backslashes as the slashes that they stand for in a path."""
    return re.sub(r"\\+", "/", token.strip("\"'"))


def strings(tokens: Iterable[str]) -> list[str]:
    return [unquoted(token) for token in tokens if is_string(token)]
