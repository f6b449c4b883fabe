"""Whether a column's own estimates tie it to the source that it is compared with.

Models on the same data share their labels and sample sizes, and resemble each other in their
standard errors and their fit. So none of those shows that a column came from one of them.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from enum import IntEnum
from functools import cache

import numpy as np

from replaudit.exhibits.matching import labels
from replaudit.exhibits.matching.judgement import Judgement
from replaudit.exhibits.matching.near_columns import NEAR, distance
from replaudit.exhibits.matching.paper_table import Counterpart, PaperTable
from replaudit.exhibits.matching.search import STRONG
from replaudit.exhibits.outputs.output import Output
from replaudit.exhibits.sheet import Floats, Ints, Mask

# A slip is one number among several that agree. Another model differs in many.
_AGREEING_FOR_A_SLIP = 4
_NEARLY_ALL = 0.9
# Logs are full of small whole numbers, such as days, counters and degrees of freedom.
_STRAY_BELOW = 100
_NEARBY = 2


class Tie(IntEnum):
    """A `LOOSE` tie would also hold to a similar model, which may be one that was never fitted."""

    NONE = 0
    LOOSE = 1
    FIRM = 2


def tied(
    exhibit: PaperTable, judgements: Sequence[Judgement], paper: Sequence[PaperTable], whole: bool
) -> list[Judgement]:
    """The judgements, less those whose counterpart may not be the number's source.

    `paper` has the other tables, and `whole` says that all code ran.
    """
    plain = _kept(judgements, [not _is_stray(exhibit, judgements, c) for c in range(len(exhibit))])
    ties = _Ties(exhibit, plain, paper, whole)
    return _kept(plain, [ties.stands(cell) for cell in range(len(exhibit))])


def _kept(judgements: Sequence[Judgement], keep: Sequence[bool]) -> list[Judgement]:
    return [j if k else Judgement("unmatched") for j, k in zip(judgements, keep, strict=True)]


def _is_stray(exhibit: PaperTable, judgements: Sequence[Judgement], cell: int) -> bool:
    """A count stands for a number in running text only if its line or its neighbours say so."""
    found, agrees = judgements[cell].counterpart, judgements[cell].agrees
    if not (found and found.output.is_text and exhibit.numbers[cell].value % 1 == 0):
        return False
    if agrees and not _is_commonplace(exhibit, cell):
        return False
    line = found.label
    if any(labels.alike(name, line) or labels.mentions(line, name) for name in exhibit.names(cell)):
        return False
    lines = {
        other: beside.index[0]
        for other, judgement in enumerate(judgements)
        if other != cell and judgement.agrees and (beside := judgement.counterpart)
        if beside.output is found.output
    }
    return not any(
        line == found.index[0]
        or (
            agrees and abs(line - found.index[0]) <= _NEARBY and not _is_commonplace(exhibit, other)
        )
        for other, line in lines.items()
    )


def _is_commonplace(exhibit: PaperTable, cell: int) -> bool:
    size = abs(exhibit.numbers[cell].value)
    return size % 1 == 0 and (size < _STRAY_BELOW or size % _STRAY_BELOW == 0)


class _Ties:
    def __init__(
        self,
        exhibit: PaperTable,
        judgements: Sequence[Judgement],
        paper: Sequence[PaperTable],
        whole: bool,
    ) -> None:
        self._exhibit, self._whole = exhibit, whole
        self._others = [other for other in paper if other.table is not exhibit.table]
        self._found = {c: j.counterpart for c, j in enumerate(judgements) if j.counterpart}
        self._agrees = np.array([judgement.agrees for judgement in judgements], bool)
        self._misses = np.array([bool(j.counterpart) for j in judgements], bool) & ~self._agrees
        self._panels = np.array(exhibit.sheet.panels)[exhibit.rows]
        self._given_by = cache(self._cells_given_by)
        self._is_spoken_for = cache(self._other_line_has)

    def stands(self, cell: int) -> bool:
        if (found := self._found.get(cell)) is None:
            return True
        if self._agrees[cell]:
            return self._is_in_company(cell, found.output)
        tie = self._tie(cell, found)
        if tie < (Tie.LOOSE if self._whole else Tie.FIRM) or not self._is_same_statistic(cell):
            return False
        # Tables do repeat a model, and with all the code run a slip in the repeat is no other one.
        elsewhere = not (self._whole and tie == Tie.FIRM)
        column = self._column(cell, found.output).tobytes()
        return not self._is_spoken_for(column, found.output, elsewhere)

    def _other_line_has(self, cells: bytes, output: Output, elsewhere: bool) -> bool:
        """Whether another line prints what an output gives for a column, `elsewhere` or here."""
        exhibit, column = self._exhibit, np.frombuffer(cells, bool)
        own = self._own(column) & self._given_by(output)
        values = np.array([self._found[c].value for c in np.flatnonzero(own).tolist()])
        others = self._others if elsewhere else ()
        parallel = exhibit.rows if np.ptp(exhibit.columns[column]) else exhibit.columns
        return _has_line(exhibit, values, np.where(column, -1, parallel)) or any(
            _has_line(t, values, lines) for t in others for lines in (t.columns, t.rows)
        )

    def _tie(self, cell: int, found: Counterpart) -> Tie:
        exhibit, agrees, given = self._exhibit, self._agrees, self._given_by(found.output)
        column = self._column(cell, found.output)
        if self._has_only_the_errors(column, given):
            return Tie.NONE
        row = exhibit.rows == exhibit.rows[cell]
        own, everywhere = self._own(column), self._own(np.ones(len(exhibit), bool)) & given
        telling = (own | (row & everywhere)) & given & agrees
        beside = row & everywhere & ~column
        anchored = ((own & agrees).any() or own.sum() == 1) and (
            not beside.any() or (row & everywhere & agrees).any()
        )
        is_slip = self._few_miss(column, fewest=1) or self._few_miss(given, fewest=0)
        if found.firm and anchored and is_slip and exhibit.bits[telling].sum() >= STRONG:
            return Tie.FIRM
        if any(each.any() and agrees[each].mean() >= 0.5 for each in (own & given, everywhere)):
            return Tie.LOOSE
        return Tie.LOOSE if self._is_near(own, found.output) else Tie.NONE

    def _has_only_the_errors(self, column: Mask, given: Mask) -> bool:
        """A check of robustness repeats most errors of the main model, and few estimates."""
        parts = self._exhibit.parts
        errors = np.flatnonzero(column & given & self._agrees & (parts > 0))
        estimates = errors - parts[errors]
        placed = self._agrees[estimates] | given[estimates]
        return len(errors) > 2 and bool(placed.mean() < 0.5)

    def _few_miss(self, cells: Mask, fewest: int) -> bool:
        """An estimate and its error that are both off are one slip."""
        exhibit, missed = self._exhibit, cells & self._misses
        agreeing = (self._own(cells) & self._agrees).sum()
        if missed.sum() <= max(fewest, agreeing / _AGREEING_FOR_A_SLIP):
            return True
        one_entry = not (np.ptp(exhibit.rows[missed]) or np.ptp(exhibit.columns[missed]))
        return one_entry and bool(agreeing >= _AGREEING_FOR_A_SLIP)

    def _is_near(self, own: Mask, output: Output) -> bool:
        """The estimates decide, where there are any: all standard errors are near each other.

        So are the intercepts of all models of one outcome, and some model is near any one estimate.
        """
        exhibit = self._exhibit
        leading = own & (exhibit.parts == 0) if (exhibit.parts[own] == 0).any() else own
        leading = leading & ~exhibit.labelled(lambda name: labels.plain(name) == "intercept")
        cells = np.flatnonzero(leading & self._given_by(output)).tolist()
        printed = np.array([exhibit.numbers[cell].value for cell in cells])
        values = np.array([exhibit.as_printed(cell, self._found[cell].value) for cell in cells])
        return len(cells) > 1 and bool(np.median(distance(values, printed)) <= NEAR)

    def _is_in_company(self, cell: int, output: Output) -> bool:
        """Among estimates that are not found, an equal number is chance, or a shared sample."""
        exhibit, agrees = self._exhibit, self._agrees
        own, given = ~exhibit.shared, self._given_by(output)
        column, row = exhibit.columns == exhibit.columns[cell], exhibit.rows == exhibit.rows[cell]
        lines = [line for line in (column & own, row & own) if line.any()]
        if not lines or any(agrees[line].mean() >= 0.5 for line in lines):
            return True
        by_it = (column | row | own[cell]) & own & given & agrees
        return bool(by_it.any() and exhibit.bits[own & given & agrees].sum() >= 2 * STRONG)

    def _is_same_statistic(self, cell: int) -> bool:
        """Measures of fit have many definitions, and their order in an output says nothing."""
        exhibit, found = self._exhibit, self._found[cell]
        theirs = found.label
        if found.output.kind != "model" or not (exhibit.shared[cell] or labels.is_fit(theirs)):
            return True
        names = {name for name in exhibit.names(cell) if labels.is_worded(name)}
        peers = [
            bool(self._agrees[other])
            for other, each in self._found.items()
            if other != cell and each.label == theirs and not names.isdisjoint(exhibit.names(other))
        ]
        named = any(labels.plain(name) == theirs for name in exhibit.names(cell))
        agreed = theirs == "observations" or (not peers and theirs != "pseudo r2")
        flipped = exhibit.stands_for(cell, -found.value)
        return any(peers) or (named and bool(agreed or flipped))

    def _column(self, cell: int, output: Output) -> Mask:
        """The numbers that stand or fall with one: its column in its panel, or a model's row."""
        exhibit, given = self._exhibit, self._given_by(output)
        across, down = (len(set(each[given].tolist())) for each in (exhibit.columns, exhibit.rows))
        if output.kind == "model" and down == 1 < across:
            return np.asarray(exhibit.rows == exhibit.rows[cell])
        column: Mask = exhibit.columns == exhibit.columns[cell]
        in_panel: Mask = column & (self._panels == self._panels[cell])
        return in_panel if (in_panel & ~exhibit.shared).any() else column

    def _own(self, cells: Mask) -> Mask:
        """Where there is nothing else, as in a comparison of models, the fit is the result."""
        choices = cells & ~self._exhibit.shared, cells & ~self._exhibit.sizes
        return next((each for each in choices if each.any()), cells)

    def _cells_given_by(self, output: Output) -> Mask:
        """A fit is one source, with however many kinds of standard error."""
        fit = output.origin.event if output.kind == "model" else None
        cells = [
            cell
            for cell, each in self._found.items()
            if each.output is output or (fit and each.output.origin.event == fit)
        ]
        return np.isin(np.arange(len(self._exhibit)), cells)


def _has_line(table: PaperTable, values: Floats, lines: Ints) -> bool:
    """Whether one line of a table prints some values, whose source is then spoken for.

    `lines` has each number's column or row, or -1 to leave it out.
    """
    cells = np.flatnonzero((lines >= 0) & table.exact)
    ordered = np.sort(values)
    first = np.searchsorted(ordered, table.low[cells])
    last = np.searchsorted(ordered, table.high[cells], side="right")
    at, reading = np.nonzero(last > first)
    held: defaultdict[int, set[int]] = defaultdict(set)
    for line, *stretch in zip(lines[cells[at]], first[at, reading], last[at, reading], strict=True):
        held[line].update(range(*stretch))
    # A lone "0" stands for any number of small values, and prints only one.
    printing = Counter(lines[cells[np.unique(at)]].tolist())
    most = max((min(len(each), printing[line]) for line, each in held.items()), default=0)
    return most >= max(2, _NEARLY_ALL * len(values))
