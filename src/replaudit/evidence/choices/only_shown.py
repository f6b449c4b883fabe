"""Extremes of some scores that describe how far they range, and choose nothing."""

import re
from collections.abc import Iterable
from itertools import accumulate

from replaudit.evidence.choices.trials import LOSSES
from replaudit.evidence.code.script import Script
from replaudit.languages.statement import Statement

_GAINS = re.compile(r"accuracy|auc|r2|f1")
_EXTREME = re.compile(r"(?<![\w.])(?:np\.)?(max|min)\(([\w.$]+)\)")
_SPREAD = re.compile(r"(?<![\w.])(np\.)?max\(([\w.$]+)\)\s*-\s*(np\.)?min\(\2\)")
_LARGEST_CHANGE = re.compile(r"(?<![\w.])(np\.)?max\((np\.)?abs\(")
_TURNS_ROUND = re.compile(r"(\b1(\.0|00)?|[(\[=,]|<-|return)\s*-|neg_")
_PRINTS = re.compile(r"\s*(print|cat|message)\(")
_ALONE = re.compile(r"(?<=[(,])\s*[\w.]+\s*(?=[,)])|\{[\w.]+(:[^{}]*)?\}")


def without_spreads(code: str) -> str:
    return _SPREAD.sub("", code)


def without_bounds(codes: list[str], metric: str, made_by: Iterable[str]) -> list[str]:
    """Some statements' code, less the worst score, and less the best if the worst is shown too.

    `made_by` is the code that handles the scores, which may turn an accuracy into an error.
    """
    shown = {found for code in codes for found in _EXTREME.findall(code)}
    worst = "max" if LOSSES.search(metric) else "min" if _GAINS.search(metric) else None
    if any(map(_TURNS_ROUND.search, made_by)):
        worst = None

    def kept(found: re.Match[str]) -> str:
        is_bound = found[1] == worst or {("min", found[2]), ("max", found[2])} <= shown
        return "" if is_bound else found[0]

    return [_EXTREME.sub(kept, _LARGEST_CHANGE.sub("", code)) for code in codes]


def prints_beside(script: Script, statement: Statement, chosen: set[Statement]) -> bool:
    """A statement prints what was chosen as it is, and computes nothing from it."""
    code = script.code(statement)
    if not _PRINTS.match(code):
        return False
    depths = list(accumulate((letter in "([") - (letter in ")]") for letter in code))
    rest = _ALONE.sub(lambda found: "" if depths[found.start()] == 1 else found[0], code)
    # A statement may also change its first name in place, as `append` and `fit` do.
    held = {name for s in chosen - {statement} for name in s.texts("target") or s.texts("name")[:1]}
    held.intersection_update(statement.texts("name"))
    return bool(held) and not any(re.search(rf"\b{re.escape(name)}\b", rest) for name in held)
