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
    raised = (pair for rule in all_rules() for pair in rule.findings(case))
    return sorted(raised, key=lambda pair: gravest_first(pair[0]))


def gravest_first(finding: Finding) -> tuple[int, str, int, str]:
    return get_args(Severity).index(finding.severity), finding.file, finding.line or 0, finding.rule
