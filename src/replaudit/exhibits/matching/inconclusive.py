"""When numbers that match no output are not held against a table."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from replaudit.exhibits.matching import label_matches, quantities
from replaudit.exhibits.matching.judgement import Judgement
from replaudit.exhibits.matching.near_columns import NEAR
from replaudit.exhibits.matching.output_index import SHORT, OutputIndex
from replaudit.exhibits.matching.paper_table import PaperTable
from replaudit.exhibits.matching.search import Search
from replaudit.exhibits.outputs.output import Output
from replaudit.exhibits.sheet import Floats, Mask
from replaudit.words.lists import holds

# With fewer bits than this, even the true source could not be told from chance.
_TELLING = 24
_FEWEST_DECIMALS = 4
_MOST = 0.6
# How far printing rounds a value, relative to its size.
_PRINTED = 1e-3


def benchmarks(exhibit: PaperTable) -> Mask:
    """The numbers whose row or column credits them to other work or to chance."""
    return exhibit.labelled(quantities.is_benchmark)


def excuse(exhibit: PaperTable, judgements: Sequence[Judgement], search: Search) -> str | None:
    absent = np.array([judgement.status == "unmatched" for judgement in judgements], bool)
    own = absent & ~benchmarks(exhibit)
    if quantities.quotes_other_work(exhibit.table) or (absent.any() and not own.any()):
        return "They are given as a benchmark, or as the results of other work."
    if quantities.lists_settings(exhibit.table):
        return "They are given as settings, and not as results."
    if _is_typed_in(exhibit):
        return "They stand in a table of definitions, wording or design, and not of results."
    if any(each.counterpart and each.counterpart.output.abridged for each in judgements):
        return "Their source was printed with columns left out. Print or write it in full."
    found = np.array([judgement.agrees for judgement in judgements], bool) & ~exhibit.shared
    if own.any() and (exhibit.shared & np.isin(exhibit.columns, exhibit.columns[found]))[own].all():
        return (
            "They describe models whose estimates were found, in measures that were not recorded."
        )
    # Years and a stray figure are typed in by right.
    decimals = own & np.array([number.half < 0.5 for number in exhibit.numbers], bool)
    telling = decimals.sum() >= _FEWEST_DECIMALS and exhibit.bits[decimals].sum() >= _TELLING
    nowhere = decimals & ~np.array([search.elsewhere(cell) for cell in range(len(exhibit))])
    if not (
        telling or _is_an_entry(exhibit, own, judgements) or _is_a_model(exhibit, nowhere, own)
    ):
        return "They have too few digits to tell a source from chance."
    if search.scattered(own & ~exhibit.shared if (own & ~exhibit.shared).any() else own):
        return "Most occur somewhere in the outputs, but in no pattern that ties them to one."
    return None


def _is_typed_in(exhibit: PaperTable) -> bool:
    """Its caption says so, or most of its cells are sentences."""
    grid = exhibit.table.grid
    if exhibit.tested.any() or label_matches.metrics(exhibit):
        return False
    body = (cell for row in grid.rows[grid.header_rows :] for cell in row[1:])
    worded = sum(len(cell.text.split()) > 2 and not cell.numbers for cell in body)
    caption = exhibit.table.caption
    named = holds(caption, "typed_table") and not holds(caption, "regression")
    return named or worded >= len(exhibit)


def may_be_redrawn(
    exhibit: PaperTable, absent: Mask, index: OutputIndex, unseeded: Callable[[Output, int], bool]
) -> bool:
    """Whether what rests on unseeded draws has enough values near most of some numbers."""
    drawn = _drawn(index, unseeded)
    centres = np.abs(np.where(exhibit.low <= exhibit.high, exhibit.low, np.nan))[absent]
    first, last = (np.searchsorted(drawn, centres * (1 + side * NEAR)) for side in (-1, 1))
    near = {
        k for a, b in zip(first.flat, last.flat, strict=True) for k in range(a, b)[: len(first)]
    }
    return bool(min((last > first).any(axis=1).sum(), len(near)) >= _MOST * absent.sum())


def _drawn(index: OutputIndex, unseeded: Callable[[Output, int], bool]) -> Floats:
    """Sorted magnitudes. Text may rest on any earlier draw, unless it repeats a steady model."""
    drawn, steady = [np.empty(0)], [np.array([np.inf])]
    for output in (candidate.output for candidate in index.candidates):
        values = np.abs(output.sheet.values)
        if output.origins:
            drawn.append(values[[unseeded(output, row) for row in range(len(values))]].ravel())
        elif unseeded(output, 0):
            drawn.append(values.ravel()[:SHORT])
        elif output.kind == "model":
            steady.append(values[np.isfinite(values)])
    found, known = np.unique(np.concatenate(drawn)), np.unique(np.concatenate(steady))
    found = found[np.isfinite(found)]
    return found[known[np.searchsorted(known, found * (1 - _PRINTED))] > found * (1 + _PRINTED)]


def _is_an_entry(exhibit: PaperTable, absent: Mask, judgements: Sequence[Judgement]) -> bool:
    """An estimate with its error, in a column that a model gives otherwise."""
    modelled = {
        int(exhibit.columns[cell])
        for cell, judgement in enumerate(judgements)
        if judgement.counterpart and judgement.counterpart.output.kind == "model"
    }
    entries = Counter(
        zip(exhibit.rows[absent].tolist(), exhibit.columns[absent].tolist(), strict=True)
    )
    return any(parts > 1 and column in modelled for (_, column), parts in entries.items())


def _is_a_model(exhibit: PaperTable, nowhere: Mask, absent: Mask) -> bool:
    """Several scores that occur nowhere, in a line of a table whose other scores are all found."""
    plain = [
        cell
        for cell, metric in label_matches.metrics(exhibit).items()
        if metric in label_matches.ONE_WAY
    ]
    scores = np.isin(np.arange(len(exhibit)), plain)
    lost = scores & absent
    lines = min(len(set(each[lost].tolist())) for each in (exhibit.rows, exhibit.columns))
    return bool(lines == 1 and 1 < lost.sum() == (lost & nowhere).sum() <= scores.sum() / 2)
