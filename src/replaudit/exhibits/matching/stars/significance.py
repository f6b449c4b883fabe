"""The stars that a range of p-values earns, and what a table says of its tests."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from replaudit.exhibits.matching.paper_table import Counterpart, PaperTable
from replaudit.exhibits.matching.stars.estimates import Estimate
from replaudit.words.lists import holds, pattern, spelt


@dataclass(frozen=True)
class WrongStars:
    """`witness` is the p-value in an output. Without one, the table's own numbers tell."""

    note: str
    witness: Counterpart | None = None


@dataclass(frozen=True)
class Tests:
    exhibit: PaperTable

    @cached_property
    def words(self) -> str:
        table, sheet = self.exhibit.table, self.exhibit.sheet
        return ". ".join([table.caption, table.notes, *sheet.columns])

    def says(self, name: str) -> bool:
        return bool(pattern(name).search(self._spelt))

    @cached_property
    def _spelt(self) -> str:
        return spelt(self.words)

    @cached_property
    def has_rows_of_a_model(self) -> bool:
        return any(holds(row, "regression") for row in self.exhibit.sheet.rows)

    @cached_property
    def are_of_another_kind(self) -> bool:
        """A row may give the p-values of a bootstrap, say, which the stars then follow."""
        rows = (row for row in self.exhibit.sheet.rows if holds(row, "p_value"))
        others = self.says("other_test") or self.says("standardised")
        return others or any(holds(row, "other_test") for row in rows)

    @cached_property
    def are_converted(self) -> bool:
        return self.says("converted")

    @cached_property
    def may_be_one_sided(self) -> bool:
        return self._one_sided or not self.says("two_sided")

    @cached_property
    def _one_sided(self) -> bool:
        return self.says("one_sided")

    def contradict(self, estimate: Estimate, low: float, high: float) -> bool:
        """Whether no p-value between two earns an estimate's stars.

        A one-sided test gives none to an estimate of the unexpected sign, however large.
        """
        legend, printed = self.exhibit.table.legend, estimate.stars
        if printed and printed not in legend:
            return False
        if printed > earned(legend, low / 2 if self._one_sided else low):
            return True
        excused = not printed and (self._one_sided or self._is_untested(estimate))
        return printed < earned(legend, high) and not excused

    def _is_untested(self, estimate: Estimate) -> bool:
        return holds(self.exhibit.names(estimate.cell)[0], "untested")

    def note(self, estimate: Estimate, evidence: str, low: float, high: float) -> str:
        legend = self.exhibit.table.legend
        counts = dict.fromkeys(earned(legend, p) for p in (high, low))
        due = " or ".join(map(_in_words, counts))
        return f"has {_in_words(estimate.stars)}, but {evidence} earns {due} by the table's legend"


def earned(legend: Mapping[int, float], p: float) -> int:
    return max((stars for stars, level in legend.items() if p < level), default=0)


def _in_words(stars: int) -> str:
    return "*" * stars or "no star"
