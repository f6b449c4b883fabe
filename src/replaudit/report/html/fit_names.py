"""What tells one model from another: its outcome, and the calls that led to it."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile

from replaudit.grouping import grouped
from replaudit.result import Fit
from replaudit.words.grammar import shortened


def outcome(fits: Iterable[Fit]) -> str:
    """The column, or those that the outcome was made from. A loop may have several outcomes."""
    names = list(dict.fromkeys(shortened(fit.outcome, "others") for fit in fits if fit.outcome))
    return f"{len(names):,} outcomes" if names[1:] else "".join(names)


def callers(fits: Sequence[Fit]) -> Mapping[str, tuple[str, ...]]:
    """By node, the innermost call, and any further ones in which the fits of one line differ."""
    found: dict[str, tuple[str, ...]] = {}
    nodes = {fit.node: fit for fit in fits}.values()
    for same in grouped(nodes, lambda fit: (fit.file, fit.line)).values():
        outermost_first = zip(*(reversed(fit.callers) for fit in same), strict=False)
        shared = len(list(takewhile(lambda calls: len(set(calls)) == 1, outermost_first)))
        found |= {fit.node: fit.callers[: max(len(fit.callers) - shared, 1)] for fit in same}
    return found
