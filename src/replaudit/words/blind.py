"""A blind rerun, in the one sentence that findings, reports and the letter share."""

from replaudit.result import Blind
from replaudit.words.grammar import counted


def blind_sentence(blind: Blind) -> str:
    if blind.outcome == "undecided":
        return f"It was not tested by a blind rerun. {blind.reason}"
    done = f"the {blind.shuffled:,} test outcomes shuffled"
    done = done if blind.shuffled > 1 else "the one test outcome replaced"
    changed = counted(blind.changed, "prediction") if blind.changed else "no prediction"
    sentence = f"With {done}, {changed} changed."
    if blind.compared < blind.shuffled:
        sentence += f" {blind.compared:,} of them could be compared."
    return sentence
