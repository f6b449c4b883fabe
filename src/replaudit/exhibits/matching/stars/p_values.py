"""Stars against the p-values of the outputs that give a table's estimates and errors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from replaudit.exhibits.matching import quantities
from replaudit.exhibits.matching.judgement import Judgement
from replaudit.exhibits.matching.output_index import SHORT, OutputIndex
from replaudit.exhibits.matching.paper_table import Counterpart
from replaudit.exhibits.matching.search import STRONG
from replaudit.exhibits.matching.stars.estimates import Estimate, by_column, kind_of
from replaudit.exhibits.matching.stars.significance import Tests, WrongStars
from replaudit.exhibits.outputs.output import Output
from replaudit.exhibits.sheet import Floats
from replaudit.grouping import grouped
from replaudit.words.lists import holds

# Programs differ this much in a p-value, by their degrees of freedom.
_SLACK = 1.1
_NEARLY_ALL = 0.8
# Beyond this ratio, outputs print a bound in place of the p-value.
_DECISIVE = 4.0


@dataclass(frozen=True)
class _Witness:
    """A p-value in a row of an output that has an estimate and all that stands beside it.

    `follows` says that it follows from those numbers, and so is not that of some other test.
    """

    found: Counterpart
    low: float
    high: float
    follows: bool


class PValues:
    """`whole` says that all code ran, so that no p-value of an estimate was lost."""

    def __init__(
        self,
        tests: Tests,
        judgements: Sequence[Judgement],
        indexes: Sequence[OutputIndex],
        whole: bool,
    ) -> None:
        self._tests, self._exhibit, self._judgements = tests, tests.exhibit, judgements
        self._indexes = [(each, each.presence(tests.exhibit)) for each in indexes]
        self._corrected = quantities.corrects_errors(tests.exhibit.table)
        self._whole = whole
        self._columns = cache(_p_columns)

    def verdicts(self, estimates: Sequence[Estimate]) -> dict[int, WrongStars | None]:
        """None for stars that some p-value earns. Those of which nothing is known are left out."""
        tests, exhibit = self._tests, self._exhibit
        known = {each: found for each in estimates if (found := list(self._witnesses(each)))}
        # Two means and their difference share a row with one p-value, which the last one owns.
        sharing = grouped(known, lambda each: known[each][0].found).values()
        owners = {max(reversed(same), key=lambda each: each.stars) for same in sharing}
        known = {each: found for each, found in known.items() if each in owners}
        wrong = {
            each: found[0]
            for each, found in known.items()
            if all(tests.contradict(each, one.low, one.high) for one in found)
        }
        verdicts: dict[int, WrongStars | None] = {e.cell: None for e in known if e not in wrong}
        if tests.are_of_another_kind or self._are_one_sided(known, len(wrong)):
            return verdicts | {each.cell: None for each in wrong}
        for column in by_column(exhibit, estimates).values():
            if self._are_its_tests(column, known, wrong):
                for each in (each for each in column if each in wrong):
                    p = wrong[each].found
                    note = tests.note(each, _spelt(p.value), p.value, p.value)
                    verdicts[each.cell] = WrongStars(note, p)
        return verdicts

    def _are_one_sided(self, known: dict[Estimate, list[_Witness]], wrong: int) -> bool:
        """One star too many is a slip. Several that halved p-values all explain are a method."""
        return (
            wrong > 1
            and self._tests.may_be_one_sided
            and all(
                any(not self._tests.contradict(each, w.low / 2, w.high / 2) for w in found)
                for each, found in known.items()
            )
        )

    def _are_its_tests(
        self,
        column: Sequence[Estimate],
        known: dict[Estimate, list[_Witness]],
        wrong: dict[Estimate, _Witness],
    ) -> bool:
        """Robust errors of few digits equal some of the plain ones by chance.

        Where no errors are printed, only the other stars can show which ones were used.
        """
        found = [each for each in column if each in known]
        if len(found) < _NEARLY_ALL * sum(self._is_found(each.cell) for each in column):
            return False
        errors = [cell for each in known for cell in each.beside.values()]
        borne_out = len(wrong) <= (1 - _NEARLY_ALL) * len(known) + 1e-9
        if not any(e.stars for e in column) and sum(e in wrong for e in column) > 1:
            return False
        if any(each.beside for each in found):
            follow = all(known[each][0].follows for each in found)
            return (follow or borne_out) and bool(self._exhibit.bits[errors].sum() >= STRONG)
        return self._whole and not self._corrected and borne_out

    def _is_found(self, cell: int) -> bool:
        return self._judgements[cell].status in ("matched", "shipped")

    def _witnesses(self, estimate: Estimate) -> Iterator[_Witness]:
        """The row that the match points to comes first. Any other with those numbers may clear."""
        cells = [estimate.cell, *estimate.beside.values()]
        if not all(map(self._is_found, cells)):
            return
        matched = (self._judgements[cell].counterpart for cell in reversed(cells))
        rows = dict.fromkeys((each.output, each.index[0]) for each in matched if each)
        own = [each for place in rows for each in self._in_row(estimate, *place)]
        yield from own
        for index, present in self._indexes if own else ():
            for number in np.flatnonzero(present[cells].all(axis=0) & (index.sizes <= SHORT)):
                output = index.candidates[number].output
                values = output.sheet.values.reshape(1, len(output.sheet.rows), -1)
                held = self._exhibit.holds(np.array(cells[:1]), values)[0].any(axis=1)
                for row in np.flatnonzero(held).tolist():
                    yield from self._in_row(estimate, output, row)

    def _in_row(self, estimate: Estimate, output: Output, row: int) -> Iterator[_Witness]:
        sheet, cells = output.sheet, np.array([estimate.cell, *estimate.beside.values()])
        if not (columns := self._columns(output)):
            return
        values = sheet.values[row].ravel()
        held = self._exhibit.holds(cells, np.tile(values, (len(cells), 1)))
        if not held.any(axis=1).all():
            return
        # In a row of several models, a p-value follows its estimate.
        start = int(held[0].argmax()) // sheet.values.shape[2]
        for column in _next_run(columns, start):
            if 0 <= (p := float(sheet.values[row, column, 0])) <= 1:
                half = 0 if sheet.halves is None else float(sheet.halves[row, column, 0])
                given = values[held.argmax(axis=1)]
                low, high = self._widened(estimate, output, given, p - half, p + half)
                found = Counterpart(output, (row, column, 0))
                follows = output.kind == "model" or _follows(p, half, given)
                yield _Witness(found, low / _SLACK, high * _SLACK, follows)

    def _widened(
        self, estimate: Estimate, output: Output, given: Floats, low: float, high: float
    ) -> tuple[float, float]:
        """A table may take the normal distribution, or errors that only round to the output's."""
        from scipy.special import ndtr, ndtri  # Slow to import.

        if len(given) < 2 or not given[1] > 0:
            return low, high
        normal = float(2 * ndtr(-abs(given[0] / given[1])))
        # The second number is no standard error if that gives a wholly different p-value.
        low = min(low, normal) if normal > low / 10 else low
        if not self._corrected or output.method.errors not in (None, "plain"):
            return low, high
        error = next(iter(estimate.beside.values()))
        size, half = abs(self._exhibit.values[error]), self._exhibit.halves[error]
        reach = min(1 + 2 * half / max(size - half, 1e-300), 1e6)
        ratios = ndtri(np.clip([low, high], 1e-300, 1) / 2) * [reach, 1 / reach]
        return float(2 * ndtr(ratios[0])), float(2 * ndtr(ratios[1]))


def _follows(p: float, half: float, given: Floats) -> bool:
    """Whether the numbers beside an estimate are this p-value, or its statistic or its error."""
    from scipy.special import ndtri  # Slow to import.

    with np.errstate(all="ignore"):
        ratios = np.minimum(abs(np.append(given[1:], given[0] / given[1:])), _DECISIVE)
    low, high = np.minimum(-ndtri(np.clip([p + half, p - half], 0, 1) / 2), _DECISIVE)
    return p in given[1:] or bool(
        ((0.8 * low - 0.1 <= ratios) & (ratios <= 1.5 * high + 0.1)).any()
    )


def _p_columns(output: Output) -> list[int]:
    names = () if output.is_text else output.sheet.columns
    named = ((column, name) for column, name in enumerate(names) if holds(name, "p_value"))
    return [column for column, name in named if kind_of(name) != "standard_error"]


def _next_run(columns: Sequence[int], start: int) -> list[int]:
    """The neighbouring columns that come first after one, as a raw and an adjusted p-value."""
    later = [column for column in columns if column > start]
    return [column for k, column in enumerate(later) if column == later[0] + k]


def _spelt(p: float) -> str:
    return (
        "p < 0.0001" if 0 < p < 1e-4 else "a p-value that rounds to 0" if not p else f"p = {p:.3g}"
    )
