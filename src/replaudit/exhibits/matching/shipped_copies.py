"""Numbers that the paper took from a shipped file, whose source is that file as written again."""

from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher

import numpy as np

from replaudit.exhibits.matching.judgement import Judgement
from replaudit.exhibits.matching.paper_table import Counterpart, Pairs, PaperTable
from replaudit.exhibits.outputs.output import Output
from replaudit.exhibits.sheet import Index

_NEARLY_WHOLE = 0.8
# Beyond this many numbers, the search for runs starts only from the rarer ones.
_MANY = 2000


def brought_in(exhibit: PaperTable, shipped: Iterable[Output]) -> Iterator[tuple[int, Counterpart]]:
    """The numbers that LaTeX reads from these files, each with its own place there.

    No search is needed, and none could tell apart the columns of a table that is full of zeros.
    """
    files = np.array([exhibit.cell(cell).file for cell in range(len(exhibit))])
    for output in shipped:
        if cells := np.flatnonzero(files == output.path).tolist():
            spots = _in_reading_order(output)
            ours = [exhibit.numbers[cell].value for cell in cells]
            theirs = [float(output.sheet.values[spot]) for spot in spots]
            matcher = SequenceMatcher(None, ours, theirs, autojunk=len(ours) > _MANY)
            pairs = [(a + k, b + k) for a, b, n in matcher.get_matching_blocks() for k in range(n)]
            # A file of several tables has a few numbers of each in the others.
            if 2 * len(pairs) > max(len(ours), len(theirs)):
                yield from ((cells[a], Counterpart(output, spots[b])) for a, b in pairs)


def typed(exhibit: PaperTable, judged: Sequence[Judgement]) -> Pairs:
    """The numbers of those columns that shipped files give nearly whole, as `judged` by them."""
    agrees = np.array([judgement.agrees for judgement in judged], bool)
    shares = np.bincount(exhibit.columns, agrees) / np.bincount(exhibit.columns).clip(1)
    given = agrees & (shares[exhibit.columns] >= _NEARLY_WHOLE)
    return {cell: j.counterpart for cell, j in enumerate(judged) if j.counterpart and given[cell]}


def _in_reading_order(output: Output) -> list[Index]:
    known = np.argwhere(np.isfinite(output.sheet.values)).tolist()
    return list(output.sheet.origins) or [(row, column, part) for row, column, part in known]
