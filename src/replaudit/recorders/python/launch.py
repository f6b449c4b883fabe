"""Run a script under the recorder: python launch.py SCRIPT [ARG...]."""

from __future__ import annotations

import os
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


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit("usage: python launch.py SCRIPT [ARG...]")
    load("running").run(sys.argv[1:])
