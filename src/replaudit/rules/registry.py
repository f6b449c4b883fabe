"""Every module of this package that defines `RULE` is a rule."""

import importlib
import pkgutil
from typing import get_args

from replaudit import rules
from replaudit.result import Finding, Severity
from replaudit.rules.case import Case
from replaudit.rules.rule import Fault, Rule


def all_rules() -> list[Rule]:
    names = (module.name for module in pkgutil.iter_modules(rules.__path__, f"{rules.__name__}."))
    modules = map(importlib.import_module, names)
    return [module.RULE for module in modules if hasattr(module, "RULE")]


def findings(case: Case) -> list[tuple[Finding, Fault]]:
    """Gravest first, each with the fault that it tells of."""

    def order(pair: tuple[Finding, Fault]) -> tuple[int, str, int, str]:
        found = pair[0]
        return get_args(Severity).index(found.severity), found.file, found.line or 0, found.rule

    return sorted((pair for rule in all_rules() for pair in rule.findings(case)), key=order)
