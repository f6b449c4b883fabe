"""Look for a list's words in a name, a label or a sentence.

Each entry of a list is a regular expression for whole words of `spelt` text, in which `<name>`
stands for any entry of another list. Authors mix languages, as in "accuracy de prueba", so a list
always holds the entries of all of them. A list in `topics/` has all languages in one file.
"""

import re
import tomllib
import unicodedata
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable

_PLACEHOLDER = re.compile(r"%[-+0-9.]*[a-z]|\{[^}]*\}|\\[nt]")
_ACCENT = re.compile("[\u0300-\u036f]")
# "PhD" and "DiD" are one word each.
_WORD = re.compile(r"\b[A-Z][a-z][A-Z]\b|[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_REFERENCE = re.compile(r"<([a-z_]+)>")


def spelt(text: str) -> str:
    """`yTest_auc2` and "Y-test AUC (2)" are both `y test auc 2`. Accents are dropped."""
    plain = _ACCENT.sub("", unicodedata.normalize("NFKD", text)).replace("ß", "ss")
    return " ".join(_WORD.findall(_PLACEHOLDER.sub(" ", plain))).lower()


def holds(text: str, name: str) -> bool:
    """Whether some text, as it was written, holds an entry of the list `name`."""
    return bool(pattern(name).search(spelt(text)))


def is_one(text: str, name: str) -> bool:
    """Whether some text is an entry of the list `name`, and nothing more."""
    return bool(re.fullmatch(_alternatives(name), spelt(text)))


@cache
def pattern(name: str) -> re.Pattern[str]:
    """Finds the entries of a list in `spelt` text."""
    return re.compile(rf"\b{_alternatives(name)}\b")


@cache
def languages() -> dict[str, dict[str, list[str]]]:
    """Each language's lists, by the name of its file."""
    return _lists_in(files(__package__))


@cache
def topics() -> dict[str, dict[str, list[str]]]:
    """Each topic's lists, by the name of its file."""
    return _lists_in(files(__package__) / "topics")


def _lists_in(folder: Traversable) -> dict[str, dict[str, list[str]]]:
    found = (file for file in folder.iterdir() if file.name.endswith(".toml"))
    return {
        file.name.removesuffix(".toml"): tomllib.loads(file.read_text("utf-8"))
        for file in sorted(found, key=lambda file: file.name)
    }


@cache
def _alternatives(name: str) -> str:
    holders = [lists for lists in topics().values() if name in lists] or languages().values()
    entries = dict.fromkeys(entry for lists in holders for entry in lists[name])
    return _REFERENCE.sub(lambda other: _alternatives(other[1]), f"(?:{'|'.join(entries)})")
