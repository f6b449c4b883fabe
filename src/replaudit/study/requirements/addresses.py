"""The packages that a study takes from an address or a file. No address is ever followed.

Anyone can publish a package under a free name, so one of that name in an index may be another's.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from replaudit.languages.python.language import PYTHON
from replaudit.languages.r.language import R, dotted
from replaudit.study.folder import Study
from replaudit.study.inputs import tree
from replaudit.study.inputs.text import head

_LISTS = re.compile(
    r"(readme|install|dockerfile|makefile).*|.*requirements?.*\.txt|environment.*\.ya?ml"
    r"|pyproject\.toml|description|renv\.lock",
    re.I,
)
_MOST_LISTS = 60
_MOST_BYTES = 2**23
_R_INSTALLER = re.compile(
    r"\b(?:install_(?P<forge>github|gitlab|bitbucket|git)|p_(?:load|install)_(?:current_)?gh|pak"
    r"|pkg_install|renv::install|BiocManager::install|shelf)\s*\((?P<given>(?:c\(|[^()]){0,2000})"
)
_R_FILE = re.compile(
    r"\b(?:install\.packages|install_local|install_url)\s*\([^()]{0,200}?[\"'/\\]"
    r"(?P<file>(?P<name>[A-Za-z][A-Za-z0-9.]*)_(?P<version>\d+(?:[.-]\d+)+)\.(?:tar\.gz|tgz|zip))"
)
_QUOTED = re.compile(r"[\"']([^\"'\s]+)[\"']")
_REMOTE = re.compile(
    r"(?:(?P<name>[\w.]+)=)?(?:(?P<forge>git\w*|bitbucket)::)?"
    r"(?:(?:\w+://)?(?:[^/@\s]+@)?(?P<host>[\w-]+(?:\.[\w-]+)+)[/:])?"
    r"(?P<owner>\w[\w-]*)/(?P<repository>\w[\w.-]*?)(?:\.git)?(?P<below>(?:/[\w.-]+)*)/?(?:[@#].*)?"
)
_PIP_ADDRESS = re.compile(
    r"(?:(?P<name>[\w.-]+) ?@ ?)?git\+(?P<address>[^\s\"'`#]+)(?:#egg=(?P<egg>[\w.-]+))?"
)
_REMOTES = re.compile(r"^Remotes:(.*(?:\n[ \t].*)*)", re.M)
_PACKAGE = re.compile(r"^Package: *(\S+)", re.M)
_LOCKED_PATH = ("RemoteUsername", "RemoteRepo")
_HOSTS = {"gitlab": "gitlab.com", "bitbucket": "bitbucket.org"}
_MIRRORS = ("cran", "bioc", "bioconductor", "bioconductormirror")
INDEXED = ("Repository", "CRAN", "Bioconductor", "unknown")
"""The sources in `renv.lock` that are no address."""


class Address(NamedTuple):
    """`place` is a repository on a forge, which has an `owner`, or a file, which has a `version`.

    `file` is the study's file that says so.
    """

    place: str
    file: str
    owner: str = ""
    version: str = ""

    def is_home_of(self, version: str, credits: str, maintainer: str) -> bool:
        """Whether a public package is a release of this project, by its links and its people."""
        if not (owner := _letters(self.owner)):
            return dotted(version) == dotted(self.version)
        names = re.findall(r"\b[A-Z][a-z]{3,}\b", maintainer)
        return (
            owner in _MIRRORS
            or f"/{self.owner}/".lower() in credits.lower()
            or (len(owner) > 4 and owner in _letters(f"{credits} {maintainer}"))
            or any(name.lower() in owner for name in names)
        )


def addresses(study: Study) -> dict[str, dict[str, Address]]:
    """By language and by lower-case name. Authors often say how to install only in a comment.

    A package that the study ships needs no address.
    """
    texts = {file: "\n".join(source.lines) for file, source in study.sources.items()}
    paths = [p for p in tree.walk(study.root) if _LISTS.fullmatch(p.name) or p.suffix == ".gz"]
    shipped = {path.name.partition("_")[0].lower() for path in paths if path.suffix == ".gz"}
    lists = sorted((p for p in paths if p.suffix != ".gz"), key=lambda path: len(path.parts))
    for path in lists[:_MOST_LISTS]:
        text = head(path, _MOST_BYTES)
        if path.name == "DESCRIPTION" and not re.search("^Built:", text, re.M):
            shipped.update(name.lower() for name in _PACKAGE.findall(text))
        texts.setdefault(path.relative_to(study.root).as_posix(), text)
    found: dict[str, dict[str, Address]] = {R.name: {}, PYTHON.name: {}}
    for file, text in texts.items():
        is_lock = file.rpartition("/")[2] == "renv.lock"
        for name, address in _locked(file, text) if is_lock else _of_r(file, text):
            if name.lower() not in shipped:
                found[R.name].setdefault(name.lower(), address)
        for each in _PIP_ADDRESS.finditer(text) if "git+" in text else ():
            for name, address in _remote(each["address"], file, each["name"] or each["egg"]):
                found[PYTHON.name].setdefault(PYTHON.listed_name(name), address)
    return found


def _of_r(file: str, text: str) -> Iterator[tuple[str, Address]]:
    for call in _R_INSTALLER.finditer(text):
        for given in _QUOTED.findall(call["given"]):
            yield from _remote(given, file, forge=call["forge"])
    for each in _R_FILE.finditer(text):
        yield each["name"], Address(f"the file {each['file']}", file, version=each["version"])
    for given in ",".join(_REMOTES.findall(text)).split(","):
        yield from _remote(given.strip(), file)


def _locked(file: str, text: str) -> Iterator[tuple[str, Address]]:
    with suppress(ValueError, TypeError, AttributeError, LookupError, RecursionError):
        for name, each in json.loads(text)["Packages"].items():
            if (source := each.get("Source", INDEXED[0])) in INDEXED:
                continue
            path = each.get("RemoteUrl") or "/".join(each.get(key, "") for key in _LOCKED_PATH)
            is_forge = source.lower().startswith(("git", "bitbucket"))
            remote = list(_remote(path, file, name, source.lower())) if is_forge else []
            own = Address("a copy of the authors' own", file, version=str(each.get("Version")))
            yield from remote or [(name, own)]


def _remote(
    text: str, file: str, name: str | None = None, forge: str | None = None
) -> Iterator[tuple[str, Address]]:
    """Unless it is named, a package is called as its repository is, or as its folder in that."""
    if found := _REMOTE.fullmatch(text[:300]):
        host = found["host"] or _HOSTS.get(found["forge"] or forge or "", "github.com")
        address = Address(f"{host}/{found['owner']}/{found['repository']}", file, found["owner"])
        guesses = [found["repository"], *found["below"].split("/")[1:][-1:]]
        named = name or found["name"]
        yield from ((each, address) for each in ([named] if named else guesses))


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())
