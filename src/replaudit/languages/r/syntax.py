"""R's own parse trees, as Python values."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from replaudit.languages.language import Interpret

_PARSER = ("--vanilla", "--default-packages=base", Path(__file__).with_name("parse.R"))


@dataclass(eq=False)
class Node:
    """A row of `getParseData`, with its children in source order. Only leaves have `text`."""

    token: str
    text: str = ""
    line: int = 0
    end_line: int = 0
    children: list["Node"] = field(default_factory=list)

    def walk(self) -> Iterator["Node"]:
        waiting = [self]
        while waiting:
            node = waiting.pop()
            yield node
            waiting.extend(reversed(node.children))

    def token_at(self, position: int) -> str | None:
        return self.children[position].token if position < len(self.children) else None

    def leaf(self, *tokens: str) -> str | None:
        """The unquoted text of a node that is, or only wraps, one of these tokens."""
        node = self.children[0] if len(self.children) == 1 else self
        return node.text.strip("\"'`") if node.token in tokens else None

    def assignment(self) -> tuple["Node", "Node"] | None:
        """The target and the value."""
        if self.token_at(1) in ("LEFT_ASSIGN", "EQ_ASSIGN"):
            return self.children[0], self.children[2]
        if self.token_at(1) == "RIGHT_ASSIGN":
            return self.children[2], self.children[0]
        return None

    def is_function(self) -> bool:
        return self.token_at(0) in ("FUNCTION", "'\\\\'")

    def callee(self) -> str | None:
        if self.token_at(1) == "'('" and self.children[0].children:
            return self.children[0].children[-1].leaf("SYMBOL_FUNCTION_CALL")
        return None

    def arguments(self) -> list[tuple[str | None, "Node"]]:
        """A call's arguments, each with its keyword."""
        return [
            (self.children[at - 2].text if self.token_at(at - 1) == "EQ_SUB" else None, child)
            for at, child in enumerate(self.children)
            if at > 1 and child.children
        ]


def parse(sources: Mapping[str, Sequence[str]], interpret: Interpret) -> dict[str, Node]:
    """Parse all files in one start of R. A file that does not parse gets a childless root.

    Comments are children of the root, wherever they stand.
    """
    request = "".join("\n".join([str(len(lines)), *lines, ""]) for lines in sources.values())
    files = [{0: Node("root")} for _ in sources]
    parents = []
    for row in interpret(_PARSER, request).split("\n")[:-1]:
        number, key, parent, line, end_line, token, text = row.split("\t")
        nodes = files[int(number)]
        nodes[int(key)] = node = Node(token, text, int(line), int(end_line))
        parents.append((nodes, 0 if token == "COMMENT" else max(int(parent), 0), node))
    for nodes, parent_key, node in parents:
        nodes[parent_key].children.append(node)
    return {file: nodes[0] for file, nodes in zip(sources, files, strict=True)}
