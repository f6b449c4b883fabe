"""Compare one table of the paper with the rerun, and with the shipped outputs."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from replaudit.matching.cells import Judgement, judge
from replaudit.matching.counterparts import Counterparts
from replaudit.matching.pool import Pool
from replaudit.matching.search import Search, Sighting
from replaudit.matching.target import Mask, Target
from replaudit.outputs.output import Output
from replaudit.paper.document import Table
from replaudit.result import TableStatus

# With fewer bits than this, even the true source could not be told from chance.
_TELLING = 24
_FEWEST_DECIMALS = 4


@dataclass(frozen=True)
class Outputs:
    """What tables are compared with.

    `whole` says that all code ran, so that a number which no output has was not computed.
    """

    rerun: Pool
    shipped: Pool
    whole: bool
    unseeded: Callable[[Output, int], bool]
    any_unseeded: bool


@dataclass(frozen=True, eq=False)
class Comparison:
    """`sourceless` marks the numbers for which the rerun can be said to have no source, and
    `excuse` says why unmatched numbers are not among them.

    `in_shipped` holds the shipped output that has each number which the rerun does not.
    """

    target: Target
    judgements: Sequence[Judgement]
    sourceless: Mask
    excuse: str | None
    in_shipped: dict[int, Output]
    nearest: Sighting | None

    @property
    def table(self) -> Table:
        return self.target.table

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(judgement.status for judgement in self.judgements)

    @property
    def status(self) -> TableStatus:
        counts = self.counts
        if counts["differs"]:
            return "differs"
        if self.sourceless.any():
            return "differs" if counts["matched"] + counts["close"] else "no-source"
        if counts["unmatched"]:
            return "inconclusive"
        return "close" if counts["close"] else "matched"


def compare(table: Table, outputs: Outputs) -> Comparison:
    target = Target.of(table)
    search, judgements = _against(target, outputs.rerun, outputs)
    in_shipped: dict[int, Output] = {}
    nearest = search.nearest()
    if any(judgement.status != "matched" for judgement in judgements):
        shipped_search, shipped = _against(target, outputs.shipped, outputs)
        nearest = nearest or shipped_search.nearest()
        for cell, found in enumerate(shipped):
            if found.counterpart and found.status == "matched":
                in_shipped[cell] = found.counterpart.output
                found = Judgement("shipped", found.counterpart, found.note)
            # What the rerun computed outranks a file of unknown age.
            firm = found.counterpart and found.counterpart.firm
            if judgements[cell].status == "unmatched" and firm:
                judgements[cell] = found
    excuse = _excuse(target, judgements, search, outputs)
    counted = ["shipped"] * outputs.whole + ["unmatched"] * (excuse is None)
    sourceless = np.isin([judgement.status for judgement in judgements], counted)
    return Comparison(target, judgements, sourceless, excuse, in_shipped, nearest)


def _against(target: Target, pool: Pool, outputs: Outputs) -> tuple[Search, list[Judgement]]:
    search = Search(target, pool)
    return search, judge(target, Counterparts(target, search.blocks(), pool), outputs.unseeded)


def _excuse(
    target: Target, judgements: Sequence[Judgement], search: Search, outputs: Outputs
) -> str | None:
    """Why numbers that match no output are not held against the table."""
    absent = np.array([judgement.status == "unmatched" for judgement in judgements], bool)
    if not outputs.whole:
        return "They may come from code that did not run, or from a file that was not read."
    # Settings, years and a stray benchmark are typed in by right.
    decimals = absent & np.array([number.half < 0.5 for number in target.numbers], bool)
    telling = decimals.sum() >= _FEWEST_DECIMALS and target.bits[decimals].sum() >= _TELLING
    if not (telling or _is_an_entry(target, absent, judgements)):
        return "They have too few digits to tell a source from chance."
    if outputs.any_unseeded:
        return "They may rest on the study's unseeded draws."
    if search.scattered(absent):
        return "Most occur somewhere in the outputs, but in no pattern that ties them to one."
    return None


def _is_an_entry(target: Target, absent: Mask, judgements: Sequence[Judgement]) -> bool:
    """An estimate with its error, in a column that a model gives otherwise."""
    modelled = {
        int(target.columns[cell])
        for cell, judgement in enumerate(judgements)
        if judgement.counterpart and judgement.counterpart.output.kind == "model"
    }
    entries = Counter(
        zip(target.rows[absent].tolist(), target.columns[absent].tolist(), strict=True)
    )
    return any(parts > 1 and column in modelled for (_, column), parts in entries.items())
