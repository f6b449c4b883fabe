"""A blind rerun, in the one sentence that findings, reports and the letter share."""

from collections.abc import Iterable

from replaudit.result import Blind
from replaudit.words.grammar import counted

_TELLING = ("changed", "unchanged", "undecided")


def most_telling(results: Iterable[Blind]) -> Blind | None:
    return min(results, key=lambda blind: _TELLING.index(blind.outcome), default=None)


def blind_sentence(blind: Blind) -> str:
    if blind.outcome == "undecided":
        return f"Not tested. {blind.reason}"
    done = f"the {blind.shuffled:,} test outcomes shuffled"
    done = done if blind.shuffled > 1 else "the one test outcome replaced"
    changed = counted(blind.changed, "prediction") if blind.changed else "no prediction"
    sentence = f"With {done}, {changed} changed."
    if blind.compared < blind.shuffled:
        sentence += f" Of the predictions, {blind.compared:,} could be compared."
    return sentence
