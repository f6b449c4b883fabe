"""The control: a source must fit the table clearly better than it fits tables that are false."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from replaudit.exhibits.matching.alignment import Block, realigned
from replaudit.exhibits.matching.paper_table import PaperTable

_DECOYS = 3
_STEPS = (-3, -2, -1, 1, 2, 3)
_LEAST_SHARE = 0.9


def advantage(block: Block) -> float:
    """The block's gain over the best decoy's.

    Rows picked freely from a long file can match most small probabilities by chance, so such a
    block must also give nearly every number of its fields.
    """
    if block.long and not block.pointed:
        in_fields = np.isin(block.exhibit.flat(block.view)[1], [*block.fields]).sum()
        if block.matched.sum() < _LEAST_SHARE * in_fields:
            return 0
    return block.gain - max(realigned(block, decoy) for decoy in _decoys(block))


def shifted(exhibit: PaperTable, random: np.random.Generator) -> PaperTable:
    """Small steps in the last digit keep each column's distribution, if none crosses zero."""
    steps = random.choice(_STEPS, len(exhibit))
    units = np.array([number.value / (2 * number.half) for number in exhibit.numbers])
    steps = np.where((units >= 0) == (units + steps >= 0), steps, -steps)
    widths = exhibit.high - exhibit.low
    move = np.where(np.isfinite(widths), widths, 0) * steps[:, None]
    return replace(exhibit, low=exhibit.low + move, high=exhibit.high + move)


def _decoys(block: Block) -> Iterator[PaperTable]:
    exhibit, random = block.exhibit, np.random.default_rng(0)
    fields = exhibit.flat(block.view)[1]
    for _ in range(_DECOYS):
        yield shifted(exhibit, random)
        if block.long and len(block.fields) > 1 and len(block.records) > 4:
            # The very same columns, with their rows torn apart.
            order = np.empty(len(fields), np.int64)
            order[np.argsort(fields)] = np.lexsort((random.random(len(fields)), fields))
            low, high, bits = exhibit.low[order], exhibit.high[order], exhibit.bits[order]
            yield replace(exhibit, low=low, high=high, bits=bits)
