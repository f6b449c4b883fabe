"""Numbers as papers and outputs spell them."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache

from replaudit.exhibits.document import Cell, Number

_LONGEST_CELL = 120
_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺"
_LOWERED = str.maketrans(_RAISED, "0123456789-+")
_PLAIN = str.maketrans(
    dict.fromkeys("\u2212\u2010\u2011\u2012\u2013\u2014\ufe63\uff0d", "-")
    | dict.fromkeys("\u2217\u204e\u22c6\u2605\u2731\uff0a", "*")
    | dict.fromkeys("\u2264\u2a7d", "<")
    | dict.fromkeys("\u2265\u2a7e", ">")
    | dict.fromkeys("\u00a0\u2009\u202f", " ")
    | {"\u00d7": "x", "\u2019": "'"}
)
_INVISIBLE = re.compile("[\u00ad\u200b-\u200d\u2060\ufeff]")
_FIGURES = {
    False: r"(?:[1-9]\d{0,2}(?:(?:,\d{3})+|(?:'\d{3})+)(?!\d)|\d+)(?:[.·]\d+)?|\.\d+",
    True: r"(?:[1-9]\d{0,2}(?:[.']\d{3})+(?!\d)|\d+)(?:,\d+)?|(?<![\d)*]),\d+",
}
_POWER = (
    r"(?:[eE]|\ ?[x·*]\ ?10(?:\^|(?=-)))(?P<power>[-+]?\d{1,3})(?!\d)"
    rf"|\ ?[x·*]\ ?10(?P<raised>[⁻⁺]?[{_RAISED[:10]}]{{1,3}})"
)
_LETTERS = "ᵃᵇᶜᵈᵉᶠᵍʰ"
_MARKS = re.compile(rf"\^[\w,]+|[†‡§¶#°·{_RAISED}{_LETTERS}]")
_FILLER = re.compile(
    r"(?:[\s()\[\]{},;:/|±*+.~=-]|\b(?:to|bis|ns|n\.s|pp|CI|SE|SD|Inf|NA|[a-eNnpPtz])\b)*"
)
_BETWEEN = re.compile(r"[\s()\[\]{},;/|±*-]")
_ONE_GROUPED = re.compile(r"[-(]?[1-9]\d{0,2}(?:, \d{3})+(?:\.\d+)?\*{0,4}")
_SPACE_GROUPED = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?: \d{3})+(?!\d)")
_FREEDOM = re.compile(r"\( ?df ?= ?([\d;, ]+)\)")
_LEVEL = re.compile(r"9[059] ?% ?C[rI]I?")
_DATE = re.compile(
    r"\d{1,4}([-/.])\d{1,2}\1\d{2,4}|\(?(?:1[6-9]|20)\d\d ?[-/]+ ?(?:1[6-9]|20)?\d\d\)?"
    r"|\d+:\d\d(?::\d\d)?"
)
_COMMA_SURE = re.compile(
    r"(?<![\d.,])(?:0,\d+|\d+,(?:\d{1,2}|\d{4,})|\d+(?:\.\d{3})+,\d+)(?![\d]|[.,]\d)"
)
_POINT_SURE = re.compile(
    r"(?<![\d.,])(?:0?\.\d+|\d+\.(?:\d{1,2}|\d{4,})|\d+(?:,\d{3})+(?:\.\d+|,\d{3}))(?!\d|[.,]\d)"
)
_NAME = re.compile(r"[*†+]+ ?[pP] ?<|[A-Za-z] ?= ?[01]$")
_NEGATIVE_RANGE = re.compile(r"(?<=-)(\d*\.?\d+)--(\d*\.?\d+)")
_PAIR = re.compile(r"[(\[]-?\d+,-?[1-9]\d*[)\]]")


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(_INVISIBLE.sub("", text).split()))


def plain(text: str) -> str:
    """One spelling of minus, star and bound. The length stays, so offsets hold."""
    return text.translate(_PLAIN)


def raised(text: str) -> str:
    """A superscript, written so that it cannot run into the figures before it."""
    text = "".join(text.split())
    marks = re.sub(r"[^*]", "", plain(text))
    rest = plain(text).replace("*", "").strip(",")
    return marks + (f"^{rest}" if re.search(r"\w", rest) else rest)


def decimal_comma(texts: Iterable[str]) -> bool | None:
    """Whether the comma is the decimal mark, or None if nothing shows it, as in `1,234`."""
    commas = points = 0
    for text in texts:
        if "," in text:
            commas += len(_COMMA_SURE.findall(_PAIR.sub("", text)))
        points += len(_POINT_SURE.findall(text))
    return None if commas == points else commas > points


def table_comma(cells: Iterable[str], otherwise: bool | None) -> bool | None:
    """The decimal mark of a table. Its cells of words have no say, as they may list things."""
    shown = decimal_comma(text for text in cells if not re.search(r"[^\W\d]{3}", text))
    return otherwise if shown is None else shown


def counts_up(texts: Iterable[str]) -> bool:
    """Whether they are 0, 1, 2 or 1, 2, 3 and so on, which number rows or columns."""
    rest = iter(texts)
    first = next(rest, "")
    return first in ("0", "1") and all(t == str(n) for n, t in enumerate(rest, int(first) + 1))


@cache
def pattern(comma: bool) -> re.Pattern[str]:
    """A number in `plain` text. A dash straight after a figure is a range's, not a sign."""
    return re.compile(
        r"(?P<bound>[<>]=?\ ?)?(?P<own>(?P<before>[$€£¥]\ ?)?"
        r"(?P<sign>(?<![\d%])(?<![\d%]-)(?:--?|\+)|(?<=[\d%]-)-(?=\ )|(?<![\d%]\ )(?<![\d%-])-\ )?"
        rf"[$€£¥]?(?P<figures>{_FIGURES[comma]})(?:{_POWER})?(?P<percent>\ ?%)?)"
        r"(?:\ ?[€$£](?!\ ?\d))?(?P<stars>[)\]]?(?:\ ?\*)+)?",
        re.ASCII,
    )


def value_and_half(figures: str, power: int) -> tuple[float, float]:
    """What `figures` times ten to the `power` comes to, and half a unit of its last digit."""
    decimals = len(figures.partition(".")[2])
    return float(f"{figures}e{power}"), float(f"5e{power - decimals - 1}")


def number(found: re.Match[str], comma: bool) -> Number:
    """One match of the `pattern`."""
    figures = re.sub("[.']" if comma else "[,']", "", found["figures"])
    figures = re.sub("[,·]", ".", figures)
    power = int(found["power"] or (found["raised"] or "0").translate(_LOWERED))
    sign = "-" if "-" in (found["sign"] or "") else ""
    bound = found["bound"] or ""
    before = found.string[: found.start()]
    return Number(
        found["own"],
        *value_and_half(sign + figures, power),
        stars=(found["stars"] or "").count("*"),
        bracketed=sum(map(before.count, "([{")) > sum(map(before.count, ")]}")),
        percent=bool(found["percent"]),
        bound="<" if "<" in bound else ">" if bound else "",
    )


def cell(text: str, *, comma: bool = False) -> Cell:
    """`comma` says that the decimal mark is a comma; `decimal_comma` decides it for a table."""
    text = tidy(text)
    return Cell(text, _numbers(text, comma))


def is_numeric(text: str) -> bool:
    return bool(_numbers(text, comma=False))


def _numbers(text: str, comma: bool) -> tuple[Number, ...]:
    if len(text) > _LONGEST_CELL or not re.search("[0-9]", text):
        return ()
    text = _prepared(text, comma)
    if _DATE.fullmatch(text) or _NAME.match(text):
        return ()
    numbers: list[Number] = []
    end = 0
    for found in pattern(comma).finditer(text):
        gap = text[end : found.start()]
        if end and re.fullmatch(r"\^[\w,]*", gap):
            end = found.end()
            continue
        joined = bool(numbers) and not (_BETWEEN.search(gap) or text[end - 1] in "*)]")
        if joined or not _is_filler(gap) or re.search(r"(?<!\bto)(?<=[A-Za-z])$", gap):
            return ()
        if not numbers and re.search(r"\b[a-e]\b", gap):
            return ()
        numbers.append(number(found, comma))
        end = found.end()
    return tuple(numbers) if _is_filler(text[end:]) else ()


def _prepared(text: str, comma: bool) -> str:
    text = re.sub(r"(?<=\d) \u2013(?=[\d.])", "--", text)
    text = _FREEDOM.sub(r"(\1)", _LEVEL.sub("", plain(text)))
    text = re.sub(r"\+ ?/ ?-", "±", text).replace("^*", "*")
    text = _NEGATIVE_RANGE.sub(_ordered_range, text)
    if not comma and _ONE_GROUPED.fullmatch(text):
        return text.replace(", ", ",")
    if not comma:
        text = re.sub(r"(?<=\d)(?<!\.\d)\. (?=\d+\)?\**$)", ".", text)
    return _SPACE_GROUPED.sub(lambda found: found[0].replace(" ", "'"), text)


def _ordered_range(found: re.Match[str]) -> str:
    """`-0.5--0.2` is a dash and a minus, but `-0.2--0.5` would then run backwards."""
    return f"{found[1]} to -{found[2]}" if float(found[2]) < float(found[1]) else found[0]


def _is_filler(text: str) -> bool:
    return _FILLER.fullmatch(_MARKS.sub(" ", text)) is not None
