"""Captions and notes, told apart from prose that mentions a table."""

import re
from dataclasses import dataclass, field

from replaudit.exhibits.numbers import plain, tidy

_SUPPLEMENT = r"(?i:(?:online |web )?(?:supplementa(?:ry|l)|appendix|extended data) )"
_NUMBER = r"(?:[A-Z]{1,3}[-. ]?)?\d+(?:[.-]\d+)*[A-Za-z]?|[IVX]+|[A-Z](?:\.[IVX]+)?"
_NOUNS = {
    "Table": r"T(?i:able(?:au)?|ab\.|abelle|abla|abell?a|abel)|T A B L E|T ABLE",
    "Figure": r"F(?i:igur[ea]|ig\.?)|A(?i:bbildung|bb\.)|F I G U R E|F IGURE",
}
_CAPTIONS = {
    noun: re.compile(
        rf"(?P<kind>{_SUPPLEMENT}?e?)(?:{spellings})"
        rf"(?: |(?=\d))(?P<number>(?>{_NUMBER}))(?![\w])"
        r"(?P<mark> ?[:.|\u2013\u2014-]+)? ?(?P<title>.*)"
    )
    for noun, spellings in _NOUNS.items()
}
_CONTINUED = re.compile(
    r"(?i)(?:^\W*|[(\[,:-] ?)(?:continued|cont['\u2019]?d|cont|fortsetzung|suite)\W*$"
)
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
    mark: str = field(default="", compare=False)
    """What parts the label from the title."""


def caption(text: str, noun: str = "Table") -> Caption | None:
    found = _CAPTIONS[noun].fullmatch(tidy(text))
    if not found:
        return None
    title = found["title"]
    continued = is_continued(title)
    if title and not (found["mark"] or continued or title[0].isupper()):
        return None
    kind = found["kind"] if found["kind"] == "e" else found["kind"].title()
    label = f"{kind}{noun} {found['number'].replace(' ', '')}"
    return Caption(label, title, continued, (found["mark"] or "").strip())


def is_continued(title: str) -> bool:
    return _CONTINUED.search(title) is not None


def is_figure_caption(text: str) -> bool:
    return caption(text, "Figure") is not None


def is_note(text: str) -> bool:
    return _NOTE.match(plain(tidy(text))) is not None
