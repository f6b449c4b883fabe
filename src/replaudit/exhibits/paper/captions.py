"""Captions and notes, told apart from prose that mentions a table."""

import re
from dataclasses import dataclass

from replaudit.exhibits.numbers import plain, tidy

_SUPPLEMENT = r"(?i:(?:online |web )?(?:supplementa(?:ry|l)|appendix|extended data) )"
_NUMBER = r"(?:[A-Z]{1,3}[-. ]?)?\d+(?:[.-]\d+)*[A-Za-z]?|[IVX]+|[A-Z](?:\.[IVX]+)?"
_CAPTION = re.compile(
    rf"(?P<kind>{_SUPPLEMENT}?e?)"
    r"(?:T(?i:able(?:au)?|ab\.|abelle|abla|abell?a|abel)|T A B L E|T ABLE)"
    rf"(?: |(?=\d))(?P<number>(?>{_NUMBER}))(?![\w])"
    r"(?P<mark> ?[:.|\u2013\u2014-]+)? ?(?P<title>.*)"
)
_CONTINUED = re.compile(
    r"(?i)(?:^\W*|[(\[,:-] ?)(?:continued|cont['\u2019]?d|cont|fortsetzung|suite)\W*$"
)
_FIGURE = re.compile(r"(?:F(?i:igure|ig\.|igura)|Abbildung) ?[A-Z]?\.?[\dIVX]+ ?(?:[:.|]|$| [A-Z])")
_NOTE = re.compile(
    r"(?i)(?:notes?|sources?|anmerkung(?:en)?|quelle|notas?|abbreviations?) ?[:.-]"
    r"|signif\. codes|[*†+]+ ?[:,]? ?(?:p\b|signif|\*+.*signif|denotes|indicates)"
    r"|.{0,60}\b(?:errors?|statistics?|intervals?|values?)\b.{0,60} in (?:parenthes|brackets)"
)


@dataclass(frozen=True)
class Caption:
    label: str
    title: str
    continued: bool = False


def caption(text: str) -> Caption | None:
    found = _CAPTION.fullmatch(tidy(text))
    if not found:
        return None
    title = found["title"]
    continued = is_continued(title)
    if title and not (found["mark"] or continued or title[0].isupper()):
        return None
    kind = found["kind"] if found["kind"] == "e" else found["kind"].title()
    return Caption(f"{kind}Table {found['number'].replace(' ', '')}", title, continued)


def is_continued(title: str) -> bool:
    return _CONTINUED.search(title) is not None


def is_figure_caption(text: str) -> bool:
    return _FIGURE.match(text) is not None


def is_note(text: str) -> bool:
    return _NOTE.match(plain(tidy(text))) is not None
