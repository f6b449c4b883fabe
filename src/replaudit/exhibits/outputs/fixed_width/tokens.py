"""A line of fixed-width text, cut into words and numbers that know their columns."""

import re
from typing import NamedTuple

_FIGURE = r"[-+\u2212]?(?:\d+(?:,\d{3})*(?:\.\d*)?|\.\d+)(?: {0,4}[eE][-+] ?\d+|[eE]\d+)?"
_NUMBER = (
    rf"(?:[<>] ?)?[$]?{_FIGURE}%?(?:\*+|\+|\^\*+)?"
    rf"|[(\[] ?(?:[<>] ?)?{_FIGURE}%?(?: ?[,;] *{_FIGURE})?[)\]]\**"
)
_TOKEN = re.compile(
    r"(?P<heading>[\d.]+ %(?!\S)|\[\d+,\]|\[,\d+\])"
    rf"|(?P<number>(?:{_NUMBER})(?: ?(?:±|\+/-) ?{_FIGURE})?)(?P<stars> {{1,2}}\*{{1,3}})?"
    r"(?: \(df = [\d; ]+\))?(?!\S)|\S+"
)
# Frames and quotes are not content, but the bars of P>|t| are.
_FRAME = re.compile(r'(\|[tzZ]\|)|[|"\u2502\u2503\u2506\u2551]|\\$')
_RULE = re.compile(r"[-=_+:~\s\u2500-\u257f]*|(?:\s*<[a-z\d]{2,6}>|\s*<(?:char|fctr)>)+\s*")
# Models' numbers and quantiles' names head columns.
_HEADINGS = re.compile(r"\s*\(1\)(?:\s*\(\d{1,2}\))*|(?:\s+[\d.]+%){2,}")
_SUMMARY = re.compile(r" (Min\.   |1st Qu\.|Median |Mean   |3rd Qu\.|Max\.   ):")
_ENTRY = re.compile(r"(?<= )([^\s:][^:]*): *(\S+)")
_ABSENT = re.compile(r"(?i)[-.*x]+|<?n/?an?>?|-?inf|yes|no|true|false|\((?:omitted|base|empty)\)")


class Token(NamedTuple):
    """A `firm` number is one that cannot be part of a name, as the 2 of "Model 2" can."""

    text: str
    start: int
    end: int
    is_number: bool
    firm: bool = False

    @property
    def is_absent(self) -> bool:
        """Whether it may stand in a column of numbers without being one."""
        return _ABSENT.fullmatch(self.text) is not None

    def overlaps(self, start: int, end: int) -> bool:
        return self.start < end and start < self.end


def tokens(line: str) -> list[Token]:
    """A rule has none."""
    if summary := _SUMMARY.search(line):
        return _summary_row(line, summary[1].strip())
    line = _FRAME.sub(lambda found: found[1] or " ", line.rstrip())
    if _RULE.fullmatch(line):
        return []
    numbering = _HEADINGS.fullmatch(line)
    found = []
    for match in _TOKEN.finditer(line):
        start, end = match.span()
        if numbering or not match["number"]:
            found.append(Token(match[0], start, end, False))
            continue
        text = (
            re.sub(r" +(?=[eE])|(?<=[eE][-+]) ", "", match["number"])
            + (match["stars"] or "").strip()
        )
        named = text.isdigit() and re.search(r"[^\W\d] $|^ [^\W\d]", _around(line, start, end))
        found.append(Token(text, start, end, True, not named))
    return found


def _summary_row(line: str, statistic: str) -> list[Token]:
    """R's summary of a frame names the statistic anew in each column, among counts of factors."""
    row = [Token(statistic, 0, 1, False)]
    for entry in _ENTRY.finditer(line):
        is_number = entry[1].strip() == statistic and bool(re.fullmatch(_FIGURE, entry[2]))
        row.append(Token(entry[2] if is_number else ".", *entry.span(), is_number, is_number))
    return row


def _around(line: str, start: int, end: int) -> str:
    return line[end : end + 2] + "\0" + line[max(start - 2, 0) : start]


def phrases(row: list[Token]) -> list[Token]:
    """The row with words that are one space apart joined."""
    joined: list[Token] = []
    for token in row:
        last = joined[-1] if joined else None
        if last and not (last.firm or token.firm) and token.start - last.end == 1:
            joined[-1] = Token(f"{last.text} {token.text}", last.start, token.end, False)
        else:
            joined.append(token)
    return joined
