"""Whether a public package has what a study uses of the one that it takes from an address.

Nobody reviews what goes to PyPI, and namesakes are common there, so it must have every name.
"""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import Distribution
from pathlib import Path

from replaudit.languages.python.language import PYTHON
from replaudit.study.folder import Study
from replaudit.study.inputs.text import head

_DEFINED = re.compile(r"^(?:(?:def|class) +(\w+)|(\w+) *[:=])", re.M)


def serves(public: Distribution, study: Study) -> bool:
    files = [each for each in public.files or () if each.suffix == ".py"]
    modules = {Path(each.parts[0]).stem for each in files}
    used = {
        name
        for source in study.sources.values()
        if source.language == PYTHON.name
        for name in _used("\n".join(source.lines), modules)
    }
    defined = {Path(part).stem for each in files for part in each.parts}
    for each in files if used else ():
        defined.update(map("".join, _DEFINED.findall(head(Path(each.locate())))))
    return bool(used) and used <= defined


def _used(code: str, modules: set[str]) -> Iterator[str]:
    """The names that the code imports from these modules, or looks up in them."""
    nodes: list[ast.AST] = []
    with suppress(SyntaxError, ValueError, RecursionError):
        nodes += ast.walk(ast.parse(code))
    imported = (each for node in nodes if isinstance(node, ast.Import) for each in node.names)
    aliases = {each.asname or each.name for each in imported if each.name in modules}
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and (node.module or "").split(".")[0] in modules:
            yield from (each.name for each in node.names if each.name != "*")
        elif isinstance(node, ast.Attribute) and getattr(node.value, "id", None) in aliases:
            yield node.attr
