"""Words that come from programs, and not from data.

`prose.txt` has the words in which R, Python and their libraries explain errors. `terms.txt` has the
names of types, arguments and file formats that they quote.
"""

import re
from functools import cache
from pathlib import Path

WORD = re.compile(r"[^\W\d_]+")

_HERE = Path(__file__).parent


@cache
def prose() -> frozenset[str]:
    """In lower case."""
    return frozenset((_HERE / "prose.txt").read_text(encoding="utf-8").split())


@cache
def terms() -> frozenset[str]:
    return frozenset((_HERE / "terms.txt").read_text(encoding="utf-8").split())


@cache
def own() -> frozenset[str]:
    """The words of replaudit's own sentences, in lower case. They are read from its source, so
    that a new sentence needs no entry in a list."""
    files = (path for ending in ("py", "R") for path in _HERE.parent.rglob(f"*.{ending}"))
    text = " ".join(path.read_text(encoding="utf-8") for path in files)
    return frozenset(WORD.findall(" ".join(set(text.split())).lower())) | prose()
