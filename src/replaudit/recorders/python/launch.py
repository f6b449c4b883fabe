"""Run a script under the recorder: python launch.py [OPTION...] SCRIPT [ARG...]."""

from __future__ import annotations

import os
import re
import sys
from importlib import import_module, util
from typing import Any

# A private name, as replaudit itself need not be installed in the study's interpreter.
PACKAGE = "_replaudit_recorder"


def load(module: str) -> Any:
    if PACKAGE not in sys.modules:
        folder = os.path.dirname(os.path.abspath(__file__))
        spec: Any = util.spec_from_file_location(PACKAGE, os.path.join(folder, "__init__.py"))
        sys.modules[PACKAGE] = util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[PACKAGE])
    return import_module(f"{PACKAGE}.{module}")


def parse(words: list[str]) -> tuple[list[str], str, list[str]]:
    """Split a command line into Python's options, `-m`, `-c` or nothing, and the rest."""
    options: list[str] = []
    while words and words[0].startswith("-") and words[0] != "-":
        word, *words = words
        found = re.fullmatch(r"(-[a-zA-Z]*?)([cmWX])(.*)", word, re.DOTALL)
        if not found:
            options.append(word)
            continue
        flags, letter, attached = found.groups()
        options += [flags] if flags != "-" else []
        words = [attached, *words] if attached else words
        if letter in "cm":
            return options, f"-{letter}", words
        options += [f"-{letter}", *words[:1]]
        words = words[1:]
    return options, "", words


def main() -> None:
    options, mode, words = parse(sys.argv[1:])
    if options:
        # Only a new interpreter can take them.
        rest = [__file__, *filter(None, [mode]), *words]
        os.execv(sys.executable, [sys.executable, *options, *rest])
    if words[:1] == ["-"] or not (words or mode or sys.stdin.isatty()):
        mode, words = "-c", [sys.stdin.read(), *words[1:]]
    if not words:
        sys.exit("usage: python launch.py [OPTION...] (SCRIPT | -m MODULE | -c CODE) [ARG...]")
    load("runtime.running").run(mode, words)


if __name__ == "__main__":
    main()
