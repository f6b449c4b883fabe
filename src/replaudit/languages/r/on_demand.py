"""The packages that R code needs without naming them, by the lists in `on_demand.toml`."""

import tomllib
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Any

from replaudit.languages.r.syntax import Node


def packages(root: Node) -> Iterator[str]:
    lists, nodes = _lists(), list(root.walk())
    calls = [(name, node) for node in nodes if (name := node.callee())]
    strings = {text for node in nodes if (text := node.leaf("STR_CONST"))}
    # A short name that is not called is more likely a variable's.
    passed = {
        name
        for node in nodes
        if "_" in (name := node.leaf("SYMBOL") or "") or name.endswith("Summary")
    }
    used = {name for name, _ in calls} | passed
    assigned = {sides[0].leaf("SYMBOL") for node in nodes if (sides := node.assignment())}
    yield from (
        name for name, signs in lists["functions"].items() if (used - assigned).intersection(signs)
    )
    yield from (name for name, signs in lists["strings"].items() if strings.intersection(signs))
    for name, sign in lists["endings"].items():
        if used.intersection(sign["functions"]) and any(
            s.endswith(sign["ending"]) for s in strings
        ):
            yield name
    for sign in lists["arguments"]:
        for call in (node for name, node in calls if name in sign["functions"]):
            for value in (value for key, value in call.arguments() if key in sign["keywords"]):
                yield from sign.get("packages", ())
                yield from sign.get("values", {}).get(value.leaf("STR_CONST"), "").split()


@cache
def _lists() -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "on_demand.toml").read_text("utf-8"))
