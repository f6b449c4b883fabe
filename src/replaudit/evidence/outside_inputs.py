"""What a statement takes from outside its package: arguments, the environment, or the machine."""

import re

from replaudit.languages.registry import LANGUAGES
from replaudit.languages.statement import Statement
from replaudit.study.source.script import language_of
from replaudit.study.source.survey import Survey

# Enough for `args <- commandArgs()` and `n <- args[1]`. Any more would excuse most errors.
_ASSIGNMENTS = 2


def outside_input(survey: Survey, file: str, line: int) -> str | None:
    """The key of `Errors.outside` that a line uses, itself or by way of its variables."""
    if not (language := LANGUAGES.get(language_of(file) or "")):
        return None
    earlier = [each for each in survey.statements(file) if each.line <= line]
    found = [each for each in earlier if line <= each.end_line]
    for steps in range(_ASSIGNMENTS + 1):
        words = {word for each in found for word in (*each.texts("call"), *each.texts("name"))}
        for kind, pattern in language.errors.outside.items():
            # A program that is missing fails where it is started.
            if not (steps and kind == "program") and any(re.fullmatch(pattern, w) for w in words):
                return kind
        found = [source for each in found for source in _assignments(each, earlier)]
    return None


def _assignments(statement: Statement, earlier: list[Statement]) -> list[Statement]:
    """The last statement before this one to set each variable that it reads."""
    before = earlier[: earlier.index(statement)]
    last = {name: each for each in before for name in each.texts("target")[:1]}
    return [last[name] for name in set(statement.texts("name")) & last.keys()]
