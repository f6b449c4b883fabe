"""Judge one printed number against its counterpart."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from replaudit.exhibits.matching.near_columns import NEAR
from replaudit.exhibits.matching.paper_table import Counterpart, PaperTable
from replaudit.exhibits.outputs.output import MODEL_COLUMNS, Output
from replaudit.exhibits.sheet import Mask
from replaudit.result import CellStatus

_ESTIMATE = MODEL_COLUMNS.index("estimate")
_ENDS = tuple(map(MODEL_COLUMNS.index, ("lower", "upper")))
_FEWEST_CUT_OFF = 3
_FEWEST_UNSIGNED = 3
_FEWEST_DIGITS = 3
# A shipped file may be rounded otherwise. From four digits on, that changes no reading.
_FINE = 1000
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
            note = counterpart.note or exhibit.conversion(cell, counterpart.value)
            judgements[cell] = Judgement("matched", counterpart, note)
        elif cut_off:
            judgements[cell] = Judgement("close", counterpart, "cut off, and not rounded")
        elif _has_lost_its_signs(exhibit, cell, found, held):
            judgements[cell] = Judgement(
                "close", counterpart, "its column is printed without signs"
            )
        else:
            noisy = unseeded(counterpart.output, counterpart.index[0])
            column = exhibit.fields == exhibit.fields[cell]
            steady = held[column].mean() >= 0.5 and exhibit.bits[held & column].sum() >= _STEADY
            judgements[cell] = _different(exhibit, cell, counterpart, noisy, bool(steady))
    return judgements


def _has_lost_its_signs(
    exhibit: PaperTable, cell: int, found: Mapping[int, Counterpart], held: Mask
) -> bool:
    """Effect sizes are often given as magnitudes. The sign of an estimate with an error matters."""
    column = exhibit.fields == exhibit.fields[cell]
    off = [each for each in np.flatnonzero(column & ~held).tolist() if each in found]
    if len(off) < _FEWEST_UNSIGNED or (exhibit.values[column] < 0).any():
        return False
    alone = len(exhibit.entry(cell)) == 1
    return alone and all(exhibit.stands_for(each, -found[each].value) for each in off)


def units_apart(exhibit: PaperTable, cell: int, counterpart: Counterpart) -> float:
    """The rerun's value less the printed one, in units of the last printed digit."""
    number = exhibit.numbers[cell]
    return (exhibit.as_printed(cell, counterpart.value) - number.value) / (2 * number.half)


def _is_cut_off(exhibit: PaperTable, cell: int, counterpart: Counterpart) -> bool:
    return (
        0
        <= units_apart(exhibit, cell, counterpart) * math.copysign(1, counterpart.value) + 1e-6
        < 1
    )


def _different(
    exhibit: PaperTable, cell: int, counterpart: Counterpart, noisy: bool, steady: bool
) -> Judgement:
    """`steady` says that most of the column is the same, as it is not with another draw."""
    number, units = exhibit.numbers[cell], abs(units_apart(exhibit, cell, counterpart))
    halves = counterpart.output.sheet.halves
    coarse = 0 if halves is None or counterpart.value % 1 == 0 else halves[counterpart.index]
    given = exhibit.as_printed(cell, counterpart.value)
    coarse = abs(exhibit.as_printed(cell, counterpart.value + coarse) - given)
    if units <= 0.55:
        return Judgement("close", counterpart, "rounded twice")
    if _is_padded(exhibit, cell, given):
        return Judgement("close", counterpart, "rounded to significant digits, and padded")
    if coarse > 1.01 * number.half and abs(given - number.value) <= coarse * (1 + 1e-6):
        return Judgement("close", counterpart, "the output has fewer digits")
    is_fine = counterpart.output.shipped and abs(number.value) >= _FINE * 2 * number.half
    if is_fine and units <= 1 + 1e-6 and coarse >= 0.99 * number.half:
        return Judgement("close", counterpart, "the output is rounded too, to the next digit")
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
    rescaled = exhibit.conversion(cell, counterpart.value) if exhibit.scales[cell] != 1 else None
    return Judgement("differs", counterpart, "the sign differs" if flipped else rescaled)


def _is_padded(exhibit: PaperTable, cell: int, given: float) -> bool:
    """R's `signif(x, 3)` makes 12.3 of 12.34, which a table of two decimals prints as 12.30."""

    def digits(value: float) -> int:
        return len(f"{abs(value):e}".partition("e")[0].replace(".", "").rstrip("0"))

    most = max(map(digits, exhibit.values[exhibit.halves < 0.5].tolist()), default=0)
    return most >= _FEWEST_DIGITS and float(f"{given:.{most}g}") == exhibit.values[cell]


def _may_be_profiled(counterpart: Counterpart, exhibit: PaperTable, cell: int) -> bool:
    """R's `confint` gives other ends than Wald's for any model but a linear one."""
    sheet, (row, column, _) = counterpart.output.sheet, counterpart.index
    if counterpart.output.kind != "model" or column not in _ENDS or "r2" in sheet.rows:
        return False
    reach = NEAR * abs(counterpart.value - sheet.values[row, _ESTIMATE, 0])
    low, high = exhibit.low[cell] - reach, exhibit.high[cell] + reach
    return bool(((low <= counterpart.value) & (counterpart.value <= high)).any())
