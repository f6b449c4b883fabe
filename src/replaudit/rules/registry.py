"""Every module of this package that defines `RULE` is a rule."""

import importlib
import pkgutil
from typing import get_args

from replaudit import rules
from replaudit.result import Finding, Severity
from replaudit.rules.case import Case
from replaudit.rules.rule import Rule


def all_rules() -> list[Rule]:
    names = (module.name for module in pkgutil.iter_modules(rules.__path__, f"{rules.__name__}."))
    modules = map(importlib.import_module, names)
    return [module.RULE for module in modules if hasattr(module, "RULE")]


def findings(case: Case) -> tuple[Finding, ...]:
    found = (finding for rule in all_rules() for finding in rule.findings(case))
    gravity = get_args(Severity).index
    return tuple(sorted(found, key=lambda f: (gravity(f.severity), f.file, f.line or 0, f.rule)))
