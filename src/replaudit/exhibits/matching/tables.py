"""Compare one table of the paper with the rerun, and with the shipped outputs."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from replaudit.exhibits.document import Table
from replaudit.exhibits.matching import inconclusive, scales, shipped_copies, ties
from replaudit.exhibits.matching.counterparts import Counterparts
from replaudit.exhibits.matching.judgement import Judgement, judge
from replaudit.exhibits.matching.output_index import Candidate, OutputIndex
from replaudit.exhibits.matching.paper_table import Counterpart, PaperTable
from replaudit.exhibits.matching.rewrites import Rewrite
from replaudit.exhibits.matching.search import Search
from replaudit.exhibits.matching.stars.check import wrong_stars
from replaudit.exhibits.matching.stars.significance import WrongStars
from replaudit.exhibits.outputs.output import Output
from replaudit.exhibits.sheet import Mask
from replaudit.result import TableStatus

_FOUND_FOR_EACH_LACKING = 4


@dataclass(frozen=True)
class Outputs:
    """What tables are compared with.

    `whole` says that all code ran, so that a number which no output has was not computed.
    `paper` has all the tables, and `rewritten` the shipped outputs that the rerun wrote again.
    `unsound` says whether a row of an output may be off through no fault of the authors.
    """

    rerun: OutputIndex
    shipped: OutputIndex
    whole: bool
    unseeded: Callable[[Output, int], bool]
    any_unseeded: bool
    paper: Sequence[PaperTable] = ()
    rewritten: Mapping[Output, Rewrite] = field(default_factory=dict)
    unsound: Callable[[Output, int], bool] = lambda output, row: False


@dataclass(frozen=True, eq=False)
class Comparison:
    """`sourceless` marks the numbers for which the rerun can be said to have no source, and
    `excuse` says why unmatched numbers are not among them.

    `in_shipped` holds the shipped output that has each number which the rerun does not.
    `stars` has the estimates whose stars are wrong, whatever became of their digits.
    """

    exhibit: PaperTable
    judgements: Sequence[Judgement]
    sourceless: Mask
    excuse: str | None
    in_shipped: dict[int, Output]
    nearest: tuple[Candidate, int] | None
    stars: Mapping[int, WrongStars] = field(default_factory=dict)

    @property
    def table(self) -> Table:
        return self.exhibit.table

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(judgement.status for judgement in self.judgements)

    @property
    def status(self) -> TableStatus:
        return "differs" if self.stars else self.status_of_numbers

    @property
    def status_of_numbers(self) -> TableStatus:
        counts = self.counts
        if counts["differs"]:
            return "differs"
        if self.sourceless.any():
            return "differs" if counts["matched"] + counts["close"] else "no-source"
        if counts["unmatched"]:
            return "inconclusive"
        return "close" if counts["close"] else "matched"

    def excused(self, excuse: str) -> "Comparison":
        """With no number held against the table."""
        judgements = [
            Judgement("unmatched") if each.status == "differs" else each for each in self.judgements
        ]
        nothing = self.sourceless & False
        return replace(self, judgements=judgements, sourceless=nothing, excuse=excuse)


def compare(table: Table, outputs: Outputs) -> Comparison:
    exhibit = PaperTable.of(table)
    search, judgements = _against(exhibit, outputs.rerun, outputs, np.ones(len(exhibit), bool))
    exhibit = search.exhibit
    in_shipped: dict[int, Output] = {}
    copied = dict(shipped_copies.brought_in(exhibit, outputs.rewritten))
    _renew(exhibit, judgements, copied, outputs, surely=True)
    nearest = search.nearest()
    if any(judgement.status != "matched" for judgement in judgements):
        absent = np.array([each.status == "unmatched" for each in judgements], bool)
        shipped_search, shipped = _against(exhibit, outputs.shipped, outputs, absent)
        exhibit = shipped_search.exhibit
        nearest = nearest or shipped_search.nearest()
        typed = shipped_copies.typed(exhibit, shipped)
        for cell, old in typed.items():
            # Code that did not run may have written that file, from a model much like this one.
            # And a column that is only near another is better explained by a file that has it.
            found = judgements[cell].counterpart
            sure = outputs.whole and found and found.firm
            unrun = not sure and old.output not in outputs.rewritten
            if unrun and cell not in copied and judgements[cell].status == "differs":
                judgements[cell] = Judgement("unmatched")
        _renew(exhibit, judgements, typed, outputs, surely=False)
        trusted = _is_trusted(exhibit, shipped)
        for cell, each in enumerate(shipped):
            if each.counterpart and each.status == "matched":
                in_shipped[cell] = each.counterpart.output
                each = Judgement("shipped", each.counterpart, each.note)
            # What the rerun computed outranks a file of unknown age.
            firm = trusted[cell] and each.counterpart and each.counterpart.firm
            if judgements[cell].status == "unmatched" and firm:
                judgements[cell] = each
    excuse = _excuse(exhibit, judgements, search, outputs)
    statuses = np.array([judgement.status for judgement in judgements])
    sourceless = (statuses == "shipped") & outputs.whole
    if excuse is None:
        sourceless |= (statuses == "unmatched") & ~inconclusive.benchmarks(exhibit)
    sourceless &= ~exhibit.keys
    judgements = [_unless_unsound(each, outputs) for each in judgements]
    stars = wrong_stars(exhibit, judgements, (outputs.rerun, outputs.shipped), outputs.whole)
    return Comparison(exhibit, judgements, sourceless, excuse, in_shipped, nearest, stars)


def _is_trusted(exhibit: PaperTable, shipped: Sequence[Judgement]) -> Mask:
    """A file that nothing ties to this run must give nearly all of a column to contradict it."""
    agrees = np.array([each.agrees for each in shipped], bool)
    differs = np.array([each.status == "differs" for each in shipped], bool)
    if differs.sum() > max(2, agrees.sum() / 6):
        return np.zeros(len(shipped), bool)
    unplaced = ~(agrees | differs | exhibit.shared) & (exhibit.parts == 0)
    found, lacking = (
        np.bincount(exhibit.columns, each)[exhibit.columns]
        for each in (agrees & (exhibit.parts == 0), unplaced)
    )
    return np.asarray(~differs | (lacking <= found / _FOUND_FOR_EACH_LACKING))


def _unless_unsound(judgement: Judgement, outputs: Outputs) -> Judgement:
    found = judgement.counterpart
    if judgement.status == "differs" and found and outputs.unsound(found.output, found.index[0]):
        return Judgement("unmatched")
    return judgement


def _against(
    exhibit: PaperTable, index: OutputIndex, outputs: Outputs, absent: Mask
) -> tuple[Search, list[Judgement]]:
    """The numbers that are still `absent` may turn out to be on another scale."""
    search = Search(exhibit, index)
    if (rescaled := scales.rescaled(search, absent)) is not exhibit:
        exhibit, search = rescaled, Search(rescaled, index)
    judgements = judge(exhibit, Counterparts(exhibit, search).found, outputs.unseeded)
    return search, ties.tied(exhibit, judgements, outputs.paper, outputs.whole)


def _renew(
    exhibit: PaperTable,
    judgements: list[Judgement],
    copied: Mapping[int, Counterpart],
    outputs: Outputs,
    surely: bool,
) -> None:
    """Set numbers that were copied from a shipped file against their places in the rerun's.

    If they `surely` were, it is no excuse that some other output has the old value.
    """
    renewed = {
        cell: Counterpart(rewrite.rerun, index)
        for cell, old in copied.items()
        if (rewrite := outputs.rewritten.get(old.output)) and (index := rewrite.now_at(old.index))
    }
    for cell, judgement in enumerate(judge(exhibit, renewed, outputs.unseeded)):
        before = judgements[cell]
        # A model says more of a number than the file does, and its stars can be checked.
        known = before.counterpart and before.counterpart.holds(exhibit, cell)
        if judgement.counterpart and (not known or (surely and not judgement.agrees)):
            judgements[cell] = judgement


def _excuse(
    exhibit: PaperTable, judgements: Sequence[Judgement], search: Search, outputs: Outputs
) -> str | None:
    """Why numbers that match no output are not held against the table."""
    absent = np.array([judgement.status == "unmatched" for judgement in judgements], bool)
    if not outputs.whole:
        return "They may come from code that did not run, or from a file that was not read."
    if excuse := inconclusive.excuse(exhibit, judgements, search):
        return excuse
    if outputs.any_unseeded and inconclusive.may_be_redrawn(
        exhibit, absent, outputs.rerun, outputs.unseeded
    ):
        return "They may rest on the study's unseeded draws."
    return None
