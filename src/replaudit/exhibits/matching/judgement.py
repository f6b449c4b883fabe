"""Judge one printed number against its counterpart."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from replaudit.exhibits.matching import quantities, rounding
from replaudit.exhibits.matching.near_columns import NEAR
from replaudit.exhibits.matching.paper_table import Counterpart, PaperTable
from replaudit.exhibits.matching.search import STRONG
from replaudit.exhibits.outputs.output import MODEL_COLUMNS, Output
from replaudit.result import CellStatus

_ESTIMATE, _ERROR, _P = map(MODEL_COLUMNS.index, ("estimate", "standard error", "p-value"))
_ENDS = tuple(map(MODEL_COLUMNS.index, ("lower", "upper")))
# Programs differ this much in a p-value, by using a t or a normal distribution.
_P_SLACK = 1.1
_FEWEST_CUT_OFF = 3
# Another draw does not give this many bits of a column again.
_STEADY = 16


@dataclass(frozen=True)
class Judgement:
    """`resembles` marks a number that is `close` for a reason other than its rounding."""

    status: CellStatus
    counterpart: Counterpart | None = None
    note: str | None = None
    resembles: bool = False

    @property
    def agrees(self) -> bool:
        return self.status in ("matched", "close") and not self.resembles


def judge(
    exhibit: PaperTable, found: Mapping[int, Counterpart], unseeded: Callable[[Output, int], bool]
) -> list[Judgement]:
    """`unseeded` says whether a row of an output rests on draws that no seed fixes."""
    held = np.array([c in found and found[c].holds(exhibit, c) for c in range(len(exhibit))], bool)
    off = [cell for cell in found if not held[cell]]
    cut_off = len(off) >= _FEWEST_CUT_OFF and all(_is_cut_off(exhibit, c, found[c]) for c in found)
    judgements = [Judgement("unmatched")] * len(exhibit)
    for cell, counterpart in found.items():
        if held[cell]:
            judgements[cell] = _matched(exhibit, cell, found)
        elif cut_off:
            judgements[cell] = Judgement("close", counterpart, "cut off, and not rounded")
        else:
            noisy = unseeded(counterpart.output, counterpart.index[0])
            column = exhibit.fields == exhibit.fields[cell]
            steady = held[column].mean() >= 0.5 and exhibit.bits[held & column].sum() >= _STEADY
            judgements[cell] = _different(exhibit, cell, counterpart, noisy, bool(steady))
    return judgements


def _apart(exhibit: PaperTable, cell: int, counterpart: Counterpart) -> float:
    """The rerun's value less the printed one, in units of the last printed digit."""
    number = exhibit.numbers[cell]
    return (exhibit.as_printed(cell, counterpart.value) - number.value) / (2 * number.half)


def _is_cut_off(exhibit: PaperTable, cell: int, counterpart: Counterpart) -> bool:
    return 0 <= _apart(exhibit, cell, counterpart) * math.copysign(1, counterpart.value) + 1e-6 < 1


def _different(
    exhibit: PaperTable, cell: int, counterpart: Counterpart, noisy: bool, steady: bool
) -> Judgement:
    """`steady` says that most of the column is the same, as it is not with another draw."""
    number, units = exhibit.numbers[cell], abs(_apart(exhibit, cell, counterpart))
    halves = counterpart.output.sheet.halves
    coarse = 0 if halves is None or counterpart.value % 1 == 0 else halves[counterpart.index]
    if units <= 0.55:
        return Judgement("close", counterpart, "rounded twice")
    if coarse > number.half and abs(counterpart.value - number.value) <= coarse:
        return Judgement("close", counterpart, "the output has fewer digits")
    # The end of an interval may lie near zero, and still moves as much as the other.
    size = np.nanmax(abs(exhibit.sheet.values[exhibit.rows[cell], exhibit.columns[cell]]))
    in_noise = units <= 2 or (not steady and units * 2 * number.half <= 2 * NEAR * size)
    if noisy and (in_noise or not counterpart.firm):
        return Judgement("close", counterpart, "rests on random draws that no seed fixes", True)
    if (units <= 2 or not steady) and _may_be_profiled(counterpart, exhibit, cell):
        return Judgement("close", counterpart, "may be a profile-likelihood interval", True)
    flipped = exhibit.stands_for(cell, -counterpart.value)
    if flipped and number.bracketed and number.value > 0:
        return Judgement("matched", counterpart, "printed without its sign")
    return Judgement("differs", counterpart, "the sign differs" if flipped else None)


def _may_be_profiled(counterpart: Counterpart, exhibit: PaperTable, cell: int) -> bool:
    """R's `confint` gives other ends than Wald's for any model but a linear one."""
    sheet, (row, column, _) = counterpart.output.sheet, counterpart.index
    if counterpart.output.kind != "model" or column not in _ENDS or "r2" in sheet.rows:
        return False
    reach = NEAR * abs(counterpart.value - sheet.values[row, _ESTIMATE, 0])
    low, high = exhibit.low[cell] - reach, exhibit.high[cell] + reach
    return bool(((low <= counterpart.value) & (counterpart.value <= high)).any())


def _matched(exhibit: PaperTable, cell: int, found: Mapping[int, Counterpart]) -> Judgement:
    counterpart = found[cell]
    if wrong := _wrong_stars(exhibit, cell, found):
        return Judgement("differs", counterpart, wrong)
    note = counterpart.note or rounding.READINGS[exhibit.reading(cell, counterpart.value)]
    return Judgement("matched", counterpart, note)


def _wrong_stars(exhibit: PaperTable, cell: int, found: Mapping[int, Counterpart]) -> str | None:
    """Stars are checked only where the entry shows that the paper uses the model's own errors."""
    output, (row, column, _) = found[cell].output, found[cell].index
    table = exhibit.table
    if output.kind != "model" or column != _ESTIMATE or not table.legend:
        return None
    if re.search(r"one.(tailed|sided)|bonferroni|holm|\bfdr\b|adjusted p", table.notes, re.I):
        return None
    p = float(output.sheet.values[row, _P, 0])
    if (
        math.isnan(p)
        or quantities.corrects_errors(table)
        or not any(n.stars for n in exhibit.numbers)
    ):
        return None
    printed = sum(number.stars for number in exhibit.entry(cell))
    earned = [_stars(table.legend, p * slack) for slack in (1, _P_SLACK, 1 / _P_SLACK)]
    if printed in earned or (printed and printed not in table.legend):
        return None
    if not _prints_own_errors(exhibit, cell, found):
        return None
    return f"has {_spelt(printed)}, but p = {p:.3g} earns {_spelt(earned[0])} by the table's legend"


def _prints_own_errors(exhibit: PaperTable, cell: int, found: Mapping[int, Counterpart]) -> bool:
    """Robust errors of few digits equal some of the plain ones by chance."""
    own = {
        other: each
        for other, each in found.items()
        if each.output.kind == "model" and each.index[1] >= _ERROR and each.holds(exhibit, other)
    }
    term = found[cell].output, found[cell].index[0]
    beside = any((each.output, each.index[0]) == term for each in own.values())
    return beside and bool(exhibit.bits[list(own)].sum() >= STRONG)


def _stars(legend: Mapping[int, float], p: float) -> int:
    return max((stars for stars, level in legend.items() if p < level), default=0)


def _spelt(stars: int) -> str:
    return "*" * stars or "no star"
