"""Usage: python -I -S undeclared.py LIBRARY MODULE...

Print the modules that these cannot be imported without, and that the library lacks. Small packages
often forget to declare one. Their code is only read. This runs in the environment's base
interpreter, which knows its own standard library and may be Python 3.8.
"""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator
from importlib.machinery import PathFinder
from pathlib import Path

# A package that is larger than this has users enough to have declared its needs.
_MOST_FILES = 60


def imported(file: Path, library: Path) -> Iterator[list[str]]:
    """The dotted names that a file imports whatever happens: not in a `try`, `if` or function."""
    try:
        statements = ast.parse(file.read_bytes()).body
    except (SyntaxError, ValueError, RecursionError):
        return
    for each in statements:
        if isinstance(each, ast.Import):
            yield from (alias.name.split(".") for alias in each.names)
        elif isinstance(each, ast.ImportFrom):
            start = file.relative_to(library).parts[: -each.level] if each.level else ()
            module = [*start, *(each.module.split(".") if each.module else ())]
            yield from ([*module, alias.name] for alias in each.names)


def files_of(name: list[str], library: Path) -> Iterator[Path]:
    for end in range(1, len(name) + 1):
        place = library.joinpath(*name[:end])
        yield from filter(Path.is_file, (place / "__init__.py", place.with_suffix(".py")))


def lacking(module: str, library: Path) -> set[str]:
    files, tops = list(files_of([module], library)), set()
    for file in files:
        if len(files) > _MOST_FILES:
            break
        for name in imported(file, library):
            tops.add(name[0])
            if name[0] == module:
                files += [each for each in files_of(name, library) if each not in files]
    search_path = [*sys.path, str(library)]
    others = tops - {"__main__", *sys.builtin_module_names}
    return {top for top in others if not PathFinder.find_spec(top, search_path)}


if __name__ == "__main__":
    print(*sorted({name for each in sys.argv[2:] for name in lacking(each, Path(sys.argv[1]))}))
