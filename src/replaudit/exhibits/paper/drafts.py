"""Drafts of the paper, which would only match it with itself."""

import re
from collections.abc import Collection
from pathlib import Path

from replaudit.exhibits.paper.preview import preview

ENDINGS = (".tex", ".md", ".html", ".htm", ".docx")
_PHRASE = 5
_FEWEST_PHRASES = 10
_SHARED = 0.3

Phrases = frozenset[tuple[str, ...]]


def phrases(file: Path) -> Phrases:
    """The runs of words in a document's prose. Tables are left out, as true outputs share them."""
    seen = preview(file)
    prose = re.sub(r"(?m)^.*[|&].*$|\\\w+", " ", seen.text if seen.whole else "")
    words = re.findall(r"[^\W\d_]+", prose.casefold())
    return frozenset(zip(*(words[k:] for k in range(_PHRASE)), strict=False))


def is_draft(file: Path, papers: Collection[Phrases]) -> bool:
    if not papers or file.suffix.lower() not in ENDINGS:
        return False
    own = phrases(file)
    return any(len(own & paper) >= max(_FEWEST_PHRASES, _SHARED * len(paper)) for paper in papers)
