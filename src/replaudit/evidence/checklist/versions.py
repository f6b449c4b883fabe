"""The versions that a package states, against those that the rerun used."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion
from packaging.version import Version as Number

from replaudit.evidence.checklist.package import Package
from replaudit.evidence.checklist.readme_text import Passage
from replaudit.languages.r.imports import BASE
from replaudit.languages.registry import LANGUAGES
from replaudit.languages.tokens import is_string, unquoted
from replaudit.result import Environment
from replaudit.result.checklist import Mention, Version
from replaudit.study.requirements.declared import requirements
from replaudit.study.requirements.frozen import frozen
from replaudit.study.requirements.readers import INTERPRETER
from replaudit.study.source.expressions import walk

_SESSION_FILE = re.compile(r"(r|.*[-_. ])?session[-_. ]?info.*\.(txt|md|log|out)", re.I)
_STATED = re.compile(
    r"(?<![\w./-])(?P<name>[A-Za-z][\w.-]{0,40}?)(?:_|[\s`*'\"|:,(\[{}=-]{1,40}+(?:(?:package|language)\s+)?\(?"
    r"(?:[Vv]ersion:?\s*|[Vv]er\.\s*|[Vv]\.?\s?)?|(?=[>≥]))(?P<least>(?:>=?|≥)\s*)?`?"
    r"(?P<number>\d{1,4}(?:[.-]\d{1,4}){1,3})(?![\d%]|\.\d)"
    r"(?P<more>\+|`?\)? (?:or|and) (?:later|higher|newer|above|greater))?"
)
_LOADS = re.compile(r"library|require(Namespace)?|p_load|install\.packages|groundhog\.library")
_MOST_SESSION_FILES = 5

_Key = tuple[str, str]
"""A language, and a package's canonical name or `INTERPRETER`."""


def versions(
    package: Package, texts: Mapping[str, Sequence[Passage]], environments: Sequence[Environment]
) -> tuple[Version, ...]:
    """Of each language and of the packages that the code names. A retry may have used two."""
    used: dict[_Key, dict[str, None]] = {}
    for each in environments:
        package_of = LANGUAGES[each.language].package_of if each.language in LANGUAGES else str
        loaded = {package_of(name) or name: version for name, version in each.packages.items()}
        for name, version in {INTERPRETER: each.version, **loaded}.items():
            used.setdefault(_key(each.language, name), {})[version] = None
    names = dict(_loaded(package))
    stated: dict[_Key, tuple[str, Mention]] = {}
    for language, declared in requirements(package.study)[0].items():
        for need in filter(None, (declared.interpreter, *declared.packages.values())):
            key = _key(language, need.name)
            if need.versions:
                stated[key] = need.versions, Mention(file=need.file)
            if key in used and not need.locked and need.name not in BASE:
                names.setdefault(key, need.name)
    for key, wanted, place in _in_prose(package, texts, names):
        # A range in a list of requirements says less than the version that the authors ran.
        if (
            key not in stated
            or stated[key] == (wanted, Mention(file=place.file))
            or (_is_exact(wanted) and not _is_exact(stated[key][0]))
        ):
            stated[key] = wanted, place
    _add_frozen(package, names.keys() & used.keys(), stated)
    return tuple(
        _compared(key[0], names[key], stated.get(key), list(used.get(key, ())))
        for key in sorted(names)
        if key in stated or key in used or key[1] == INTERPRETER
    )


def _add_frozen(
    package: Package, loaded: set[_Key], stated: dict[_Key, tuple[str, Mention]]
) -> None:
    """They yield to a version that is spelt out."""
    for fixed in frozen(package.study):
        own, place = (fixed.language, INTERPRETER), package.mention(fixed.file, fixed.line)
        if fixed.version and not (own in stated and _is_exact(stated[own][0])):
            stated[own] = f"=={fixed.version}{'.*' * (fixed.version.count('.') < 2)}", place
        for key in loaded if fixed.source else ():
            if key[0] == fixed.language and key != own:
                stated.setdefault(key, (f"as of {fixed.source}", place))


def _key(language: str, name: str) -> _Key:
    return language, canonicalize_name(name)


def _is_exact(wanted: str) -> bool:
    return wanted.startswith("==")


def _loaded(package: Package) -> Iterator[tuple[_Key, str]]:
    """In R, a file that loads packages by a variable may name them in any of its strings."""
    for file, statements in package.code.items():
        source = package.study.sources[file]
        language = LANGUAGES[source.language]
        names = {INTERPRETER, *filter(None, map(language.package_of, source.scan.modules))}
        terms = [term for each in statements for term in walk(each.terms)]
        by_variable = any(
            term.text == "character.only" or (term.is_name and _LOADS.fullmatch(term.text))
            for term in terms
        )
        for term in terms:
            if "::" in term.text and not is_string(term.text):
                names.add(term.text.partition("::")[0])
            if term.is_call and (
                _LOADS.fullmatch(term.names[0]) or (by_variable and term.text == "c")
            ):
                given = (each for keyword, own in term.given() if not keyword for each in walk(own))
                names.update(unquoted(each.text) for each in given)
        yield from ((_key(language.name, name), name) for name in sorted(names - BASE))


def _in_prose(
    package: Package, texts: Mapping[str, Sequence[Passage]], names: Mapping[_Key, str]
) -> Iterator[tuple[_Key, str, Mention]]:
    lines = [line for passages in texts.values() for passage in passages for line in passage.lines]
    pasted = (file for file in package.files if _SESSION_FILE.fullmatch(posixpath.basename(file)))
    for _, file in zip(range(_MOST_SESSION_FILES), pasted, strict=False):
        lines += ((Mention(file=file, line=n), t) for n, t in enumerate(package.lines(file), 1))
    for place, text in lines:
        for found in _STATED.finditer(text):
            name, number = found["name"], found["number"]
            is_floor = found["least"] or found["more"]
            for language in LANGUAGES:
                is_language = name.lower().rstrip("3") == language.lower()
                key = _key(language, INTERPRETER if is_language else name)
                if key in names and (not is_language or re.match(r"[234]\.", number)):
                    # A version of two parts stands for all its patches.
                    loose = (
                        ".*" if re.fullmatch(r"\d+\.\d+", number) and "_" not in found[0] else ""
                    )
                    yield key, f">={number}" if is_floor else f"=={number}{loose}", place


def _compared(
    language: str, name: str, stated: tuple[str, Mention] | None, used: list[str]
) -> Version:
    wanted, place = stated or ("", None)
    try:
        dotted = LANGUAGES[language].listed_versions
        fits = SpecifierSet(dotted(wanted), prereleases=True)
        agrees = all(Number(dotted(each)) in fits for each in used) if wanted and used else None
    except (InvalidSpecifier, InvalidVersion):
        agrees = None
    return Version(
        language=language,
        package=name or None,
        stated=re.sub(r"^==|\.\*$", "", wanted) or None,
        stated_at=place,
        used=", ".join(used) or None,
        agrees=agrees,
    )
