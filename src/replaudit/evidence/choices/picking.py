"""The ways in which code picks the best among scores."""

import re
from itertools import takewhile

from replaudit.evidence.choices import only_shown
from replaudit.evidence.code import flow
from replaudit.evidence.code.script import Script
from replaudit.languages.statement import Statement

_OPTIMISES = (
    r"\b(optim|optimi[sz]e|nlm|nlminb|minimize(_scalar)?|fmin\w*|brute|differential_evolution)\("
)
_CHOOSES = re.compile(
    r"\b((nan)?(arg|idx|which\.|slice_)?(max|min)|nlargest|nsmallest|top_n|select_best)\("
    rf"|^[^\"']*\b(el)?if\b.*(<(?!-|<)|(?<![-%|])>)|{_OPTIMISES}"
)
PICKS_ONE = re.compile(rf"(arg|idx|which\.|slice_)(max|min)\(|\b(max|min)\(.*\bkey ?=|{_OPTIMISES}")
_BY_CRITERION = re.compile(r"(?i)(max|min)\([\w$]*\b[ab]ic\b|\b[ab]ic\W*\.(idx|arg)?min\(")
SORTS = re.compile(r"\b(argsort|sort_values|sorted|sort|(set)?order|arrange|most_common)\(")
TAKES_AN_END = re.compile(r"\[(0|-?1)\s*[],]|\b(head|tail|first|last|slice\w*)\(")
_EXTREME = re.compile(r"\b(max|min)\([^,]*\)")
_MAY_RUN_AGAIN = re.compile(r"\b(function|lambda|def|for|while|repeat|if)\b|\\\(")
_BREAKS = re.compile(r"\bbreak\b")
_RANKS = re.compile(r"\b((min_|dense_|f)?rank|rankdata)\(")
_TAKES_THE_FIRST = re.compile(r"== ?1L?(?![\w.])")


def choices(script: Script, scoring: list[Statement]) -> list[Statement]:
    """The statements that pick among the scores that some statements make."""

    def after(origins: list[Statement], pattern: re.Pattern[str]) -> list[Statement]:
        found = (*origins, *flow.reached(script, origins)) if origins else ()
        return [s for s in found if pattern.search(only_shown.without_spreads(script.code(s)))]

    # Sorting or ranking may only tidy a table. It chooses once an end is taken.
    found = [
        *after(scoring, _CHOOSES),
        *after(after(scoring, SORTS), TAKES_AN_END),
        *after(after(scoring, _RANKS), _TAKES_THE_FIRST),
    ]
    found = [each for each in found if not _is_over(script, each, scoring[-1])]
    return [each for each in found if not _BY_CRITERION.search(script.code(each))]


def _is_over(script: Script, choice: Statement, scoring: Statement) -> bool:
    """A choice that ran before the scores were made was among others from the same helper."""
    code = script.code(choice)
    runs_once = not (choice.function or script.indent(choice) or _MAY_RUN_AGAIN.search(code))
    is_flat = not (scoring.function or script.indent(scoring))
    return runs_once and is_flat and choice.end_line < scoring.line


def one_extreme(script: Script, found: list[Statement]) -> list[Statement]:
    """The choices that take the greatest or the least. To take both is to show a range."""
    ends = {each: set(_EXTREME.findall(script.code(each))) for each in found}
    return [each for each in found if ends[each]] if len(set().union(*ends.values())) == 1 else []


def ends_a_loop(script: Script, choice: Statement) -> bool:
    """Whether a test breaks out of its loop, which keeps the model of that pass."""
    depth, below = script.indent(choice), script.lines[choice.end_line :]
    body = takewhile(lambda line: not line[: depth + 1].strip(), below)
    code = (line.partition("#")[0] for line in (script.code(choice), *body))
    return bool(re.match(r"\W*(el(se )?)?if\b", script.code(choice))) and any(
        map(_BREAKS.search, code)
    )
