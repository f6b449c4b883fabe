"""The tests that a sentence reports, such as `t(28) = 2.20, p = .04`."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from replaudit.exhibits.document import Number, Sentence
from replaudit.exhibits.numbers import number, pattern, plain
from replaudit.words.lists import holds

Family = Literal["t", "F", "chi-square", "r", "z"]

# Subscripts reach a sentence as plain figures, so `t28` is `t(28)`. `F1(1, 28)` is by subjects.
_NAMES: dict[Family, str] = {
    "chi-square": (
        r"(?:[χ\u03a7X]|[Cc]hi) ?-?(?:\^?2\^?|²|squared?)|χ(?=\d+\^2)|G(?:\^?2|²)"
        r"|Q[-_ ]?(?:[wWbBEM]|within|between)?(?=\()"
    ),
    "t": r"t(?:s|[12](?=\())?",
    "F": r"F(?:s|[12](?= ?\())?",
    "r": "r",
    "z": "[zZ]s?",
}
# Typesetters give the italic letters of a formula code points of their own.
_UPRIGHT = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0x1D400, 0x1D7CC)}
_FAMILIES = list(_NAMES)
_NAME = "|".join(f"(?P<family{k}>{name})" for k, name in enumerate(_NAMES.values()))
_FIGURE = r"[-+]? ?(?:\d{1,3}(?:, ?\d{3})+\.\d+|\d+(?:[.,·]\d+)*|\.\d+)"
_POWER = r"(?:[eE]-?\d+| ?[x·*] ?10(?:\^?-\d+|⁻[⁰¹²³⁴-⁹]+))?"
_SIGN = r" ?(?:[<>]=?|=) ?"
_STATISTIC = re.compile(
    rf"(?<![\w^/|])(?:{_NAME})(?:[- ](?:value|statistic|score))?"
    r"(?: ?[(\[](?P<freedom>[^()\[\]]{1,40})[)\]]"
    r"|~?(?P<lowered>\d[\d.]*(?:, ?\d[\d.]*)?)(?:~|\^2)?)?"
    rf"(?P<sign>{_SIGN})(?P<value>{_FIGURE})(?![\d%^])"
)
_P = re.compile(
    r"[,;]? ?\(?(?:and |with |all )?(?:(?P<ns>n\.? ?s\b\.?)|[pP](?:s|'s|[- ]?val(?:ues?)?)?"
    rf"(?P<kind>[-_~ ]?\(?[A-Za-z-]{{2,12}}\)?~?)??"
    rf"(?P<sign>{_SIGN})(?P<value>{_FIGURE}{_POWER})(?![\d%]))"
)
# What may stand between a statistic and its p-value. A bare `η^2 p = .08` is one of these.
_BETWEEN = re.compile(
    rf"[,;] ?(?:(?P<name>(?:[^\s,;=<>()]{{1,14}} ?){{1,3}}?) ?= ?"
    rf"(?P<value>{_FIGURE}(?:, ?\d+(?=,))?)"
    r"|\d\d ?% ?(?:CI)?:? ?=? ?[(\[][^()\[\]]{3,30}[)\]]|(?:one|two)[- ]?(?:tailed|sided))"
)
_MOST_BETWEEN = 5
_LEAD = 60
_COORDINATE = re.compile(rf"\b[yY] ?= ?{_FIGURE}[,;]? ?(?:and )?$")
_SIZE = re.compile(r"[,;]? ?\b[Nn] ?= ?([\d,. ]+)")
_DEGREES = r"\d{1,3}(?:,\d{3})+|\d+(?:[.,]\d+)?"


@dataclass(frozen=True)
class ReportedTest:
    """`start` and `end` are its place in the sentence. `p` is None for "ns".

    `freedom` holds the degrees of freedom. `marked` is what its p is marked with, as in `p_adj`.
    """

    sentence: Sentence
    start: int
    end: int
    family: Family
    freedom: tuple[float, ...]
    statistic: Number
    p: Number | None
    marked: str

    @property
    def text(self) -> str:
        return self.sentence.text[self.start : self.end]


def reported_tests(sentence: Sentence) -> Iterator[ReportedTest]:
    text = plain(sentence.text).translate(_UPRIGHT)
    for found in _STATISTIC.finditer(text):
        family = next(name for k, name in enumerate(_FAMILIES) if found[f"family{k}"])
        p, given = _p_after(text, found.end())
        if p is None or (family == "z" and _is_other_z(text[: found.start()][-_LEAD:])):
            continue
        comma = "," in (p["value"] or found["value"]) and "." not in found["value"]
        freedom = _freedom(family, found["freedom"] or found["lowered"] or "", given)
        statistic = _number(found, comma)
        reported = None if p["ns"] else _number(p, comma)
        if freedom is None or statistic is None or not (p["ns"] or reported):
            continue
        # Without degrees of freedom, a whole number is more often a place or a count.
        if (reported and not 0 <= reported.value <= 1) or (not freedom and statistic.half >= 0.5):
            continue
        if family != "r" or abs(statistic.value) <= 1:
            # An RMSEA has a p-value of its own, for the test of close fit.
            marked = (p["kind"] or "").strip("-_~ ()") or "RMSEA" * ("rmsea" in given)
            yield ReportedTest(
                sentence, found.start(), p.end(), family, freedom, statistic, reported, marked
            )


def _is_other_z(before: str) -> bool:
    """A z may be a coordinate, a standard score, a transformed correlation or a parameter."""
    return bool(_COORDINATE.search(before)) or holds(before, "before_other_z")


def _p_after(text: str, at: int) -> tuple[re.Match[str] | None, dict[str, str]]:
    """And the values that are named on the way, such as `df`. Another test ends the search."""
    given: dict[str, str] = {}
    for _ in range(_MOST_BETWEEN):
        if p := _P.match(text, at):
            return p, given
        if not (between := _BETWEEN.match(text, at)):
            break
        name = (between["name"] or "").strip()
        if name != "r" and _STATISTIC.search(between[0]):
            break
        given[name.replace(".", "").casefold()] = between["value"] or ""
        at = between.end()
    return None, given


def _number(found: re.Match[str], comma: bool) -> Number | None:
    bound = found["sign"].strip()[0].strip("=")
    whole = pattern(comma).fullmatch(bound + found["value"].replace(" ", ""))
    return number(whole, comma) if whole else None


def _freedom(family: Family, own: str, given: dict[str, str]) -> tuple[float, ...] | None:
    """None if they are missing or unclear."""
    if family == "z":
        return ()
    size = "".join(_SIZE.findall(own)) or given.get("n", "")
    own = re.sub(r"(?i)d\.?f\.? ?= ?", "", _SIZE.sub("", own)).strip() or given.get("df", "")
    if family == "r" and not own and size.replace(",", "").strip().isdecimal():
        own = str(int(size.replace(",", "")) - 2)
    form = (
        rf"(\d+(?:\.\d+)?|\d+,\d+(?=;|, )) ?[,;/] ?({_DEGREES})"
        if family == "F"
        else f"({_DEGREES})"
    )
    if not (found := re.fullmatch(form, own, re.ASCII)):
        return None
    values = tuple(
        float(re.sub(r",(?=\d{3}\b)", "", each).replace(",", ".")) for each in found.groups()
    )
    # `t(1,28)` is an F's degrees of freedom, and not 1.28.
    return (
        values if min(values) >= 1 and not re.fullmatch(r"1,\d\d?", own * (family != "F")) else None
    )
