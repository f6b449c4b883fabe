"""The bases of global variables, which scripts share when they import or run each other."""

from __future__ import annotations

import ast
import os
from collections import defaultdict

from ...choices.basis import NONE, Basis, record
from .expression_bases import Variable

of_module: defaultdict[str, defaultdict[str, Variable]] = defaultdict(lambda: defaultdict(Variable))
"""The global variables of each module, by the last part of its name."""


def _stem(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]


def of_file(path: str) -> defaultdict[str, Variable]:
    return of_module[_stem(path)]


def share(path: str, host: str) -> None:
    """One file is about to run among the variables of another."""
    of_module[_stem(path)] = of_file(host)


def import_all(module: dict[str, Variable], into: dict[str, Variable], tree: ast.AST) -> None:
    """The module has not run yet, so it may give any name that the importer does not assign."""
    names = [each for each in ast.walk(tree) if isinstance(each, ast.Name)]
    own = {each.id for each in names if isinstance(each.ctx, ast.Store)}
    for name in {each.id for each in names} - own:
        if name in module:
            into[name] = module[name]
        else:
            module[name] = into[name]


def as_record(path: str) -> Basis:
    """The basis of a dict that holds the variables which a script has left."""
    bases = {name: variable.basis() for name, variable in of_file(path).items()}
    return record({name: basis for name, basis in bases.items() if basis is not NONE})
