"""The numbers of a paper that may sum up scores of a loop, not all of which were traced."""

from dataclasses import replace

import numpy as np

from replaudit.exhibits.document import Number
from replaudit.exhibits.matching import label_matches
from replaudit.exhibits.matching.judgement import Judgement
from replaudit.exhibits.matching.paper_table import PaperTable
from replaudit.exhibits.matching.tables import Comparison
from replaudit.exhibits.outputs.scores import values_of
from replaudit.exhibits.sheet import Mask
from replaudit.grouping import grouped
from replaudit.provenance.events import Score
from replaudit.provenance.trace import Trace
from replaudit.provenance.untraced_passes import UntracedPasses

_EXCUSE = (
    "They may sum up the scores of a loop whose passes were not all traced. "
    "Have the code print them."
)
# The spread of the traced passes may be off by this factor.
_SLACK = 2


class UntracedScores:
    def __init__(self, trace: Trace) -> None:
        passes = UntracedPasses(trace)
        scores = [e for e in trace.all(Score) if passes.around(e) and not e.search]
        # The errors of single rows add up to metrics of other names.
        self._by_row = any(score.rows == 1 and not score.tentative for score in scores)
        found = ((e.site, *pair) for e in scores for pair in values_of(e).items())
        series = grouped(found, lambda each: each[:2])
        self._metrics = {metric for _, metric in series}
        self._ranges: list[tuple[float, float]] = []
        for values in (np.array([each[2] for each in same]) for same in series.values()):
            spread = values.std()
            self._ranges += [(values.min(), values.max()), (spread / _SLACK, spread * _SLACK)]

    def may_give(self, number: Number, quantity: str | None) -> bool:
        """A number goes by the name of its quantity, or else by its size."""
        if quantity:
            return quantity in self._metrics or (self._by_row and quantity != "estimate")
        return any(
            low * scale - number.half <= number.value <= high * scale + number.half
            for low, high in self._ranges
            for scale in (1, 100)
        )

    def excusing(self, comparison: Comparison) -> Comparison:
        """What the study printed or wrote is whole, so a number may still differ from that."""
        if not (self._metrics or self._by_row):
            return comparison
        cells, judgements = self._cells(comparison.exhibit), list(comparison.judgements)
        for cell in np.flatnonzero(cells).tolist():
            found = judgements[cell].counterpart
            if judgements[cell].status == "differs" and found and found.output.kind == "scores":
                judgements[cell] = Judgement("unmatched")
        absent = np.array([each.status in ("unmatched", "shipped") for each in judgements], bool)
        excuse = _EXCUSE if (cells & absent).any() else None
        return replace(
            comparison,
            judgements=judgements,
            sourceless=comparison.sourceless & ~cells,
            excuse=comparison.excuse or excuse,
        )

    def _cells(self, exhibit: PaperTable) -> Mask:
        """A number in brackets goes with the one that leads its entry."""
        entries = list(zip(exhibit.rows.tolist(), exhibit.columns.tolist(), strict=True))
        named = {entries[cell]: name for cell, name in label_matches.metrics(exhibit).items()}
        return np.array([*map(self.may_give, exhibit.numbers, map(named.get, entries))], bool)
