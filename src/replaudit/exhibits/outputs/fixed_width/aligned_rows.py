"""Find the runs of lines whose numbers stand below one another."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from replaudit.exhibits.outputs.fixed_width.tokens import Token, phrases

Span = tuple[int, int]

_MOST_LINES_BETWEEN = 4
_VECTOR = re.compile(r"\[\d+\]|\[+|\[+[-\d.e]+")


@dataclass
class AlignedRows:
    """`rows` are positions among the lines. `spans` are the columns in which numbers stand."""

    rows: list[int] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)

    def add(self, at: int, row: Sequence[Token]) -> None:
        self.rows.append(at)
        self.spans = merged([*self.spans, *((t.start, t.end) for t in row if t.firm)])

    def admits(self, row: list[Token]) -> bool:
        """Whether no number of the row joins two columns, and no word lies across one."""
        met: list[Span] = []
        numbers = 0
        for token in phrases(row):
            under = [span for span in self.spans if token.overlaps(*span)]
            if token.firm or (token.is_number and under):
                numbers += 1
                met += under
                if len(under) > 1:
                    return False
            elif under and not (self._is_name(token, row) or self._fits_between(token, row)):
                return False
        least = min(numbers, len(self.spans))
        return len(set(met)) == len(met) and 2 * len(met) >= least

    def _is_name(self, phrase: Token, row: Sequence[Token]) -> bool:
        """Rows named by numbers may be followed by rows named in words, as "accuracy"."""
        return phrase.start == row[0].start and phrase.end == self.spans[0][1] < row[-1].start

    def _fits_between(self, phrase: Token, row: Sequence[Token]) -> bool:
        words = (t for t in row if t.overlaps(phrase.start, phrase.end) and not t.is_number)
        return all(t.is_absent or not any(t.overlaps(*s) for s in self.spans) for t in words)


def aligned_rows(lines: Sequence[list[Token] | None]) -> Iterator[AlignedRows]:
    """None stands for a line that no table may cross."""
    run = AlignedRows()
    for at, row in enumerate(lines):
        is_row = row is not None and _is_row(row)
        goes_on = (
            row is not None
            and bool(run.rows)
            and at - run.rows[-1] <= _MOST_LINES_BETWEEN + 1
            and (is_row or _lies_between(row, run))
            and run.admits(row)
        )
        if run.rows and not goes_on:
            yield run
            run = AlignedRows()
        if row and (is_row or (goes_on and _fills(row, run))):
            run.add(at, row)
    if run.rows:
        yield run


def merged(spans: Sequence[Span]) -> list[Span]:
    joined: list[Span] = []
    for start, end in sorted(set(spans)):
        if joined and start < joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined


def _lies_between(row: Sequence[Token], run: AlignedRows) -> bool:
    """A rule, a panel's name or a row of "Yes" and "No" does not end a table. A header does."""
    words = (token for token in row if not (token.is_absent or token.is_number))
    return not any(t.firm for t in row) and all(t.start < run.spans[0][0] for t in words)


def _fills(row: Sequence[Token], run: AlignedRows) -> bool:
    return any(t.is_number and t.overlaps(*span) for t in row for span in run.spans)


def _is_row(row: Sequence[Token]) -> bool:
    """Lines such as "n = 74   R2 = 0.3" name each number themselves, and "[1]" begins a vector."""
    if not any(token.firm for token in row) or _VECTOR.fullmatch(row[0].text):
        return False
    return not any(
        after.is_number and token.text.endswith((":", "=")) and not token.text[:-1].isdigit()
        for token, after in pairwise(row)
    )
