"""A reader for each kind of file that declares packages. Each raises on a malformed file."""

import email
import json
import re
import tomllib
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet

from replaudit.languages.language import Language
from replaudit.languages.python.language import PYTHON
from replaudit.languages.r.language import R
from replaudit.result import Remark
from replaudit.study.requirements.addresses import INDEXED

INTERPRETER = ""
BIOCONDUCTOR = "BiocVersion"
"""The package whose version is that of Bioconductor's release."""
FOLDERS = ("binder", ".binder", "environment", "env", "envs", "requirements")


class Need(NamedTuple):
    """`versions` is a PEP 440 specifier, or empty. `locked` marks an entry of a frozen list."""

    language: str
    name: str
    versions: str = ""
    locked: bool = False
    file: str = ""


Entries = Iterator[Need | Remark]
"""A remark says what was not followed."""
Reader = Callable[[str], Entries]

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*")
_CONDA = re.compile(r"(?:[\w-]+::)?([A-Za-z0-9][\w.-]*)\s*([<>=!~]*)\s*([^=\s]*(?:,\S+)?)\S*")
_CONDA_NAMES = {
    "matplotlib-base": "matplotlib",
    "py-xgboost": "xgboost",
    "pytables": "tables",
    "pytorch": "torch",
    "seaborn-base": "seaborn",
}
_PIP_INSTALL = re.compile(r"\bpip3? install ([^\n`#&;|]*)")
_UNTRUSTED = "was not followed, as packages are installed only by their name and version."
_INSTALL_VERSION = re.compile(
    r"\binstall_version\(\s*(?:package\s*=\s*)?[\"']([\w.]+)[\"']\s*,\s*(?:version\s*=\s*)?"
    r"[\"'](?:== ?)?(\d[\d.-]+)[\"']"
    r"|\b(?:pak|pkg_install|renv::install)\(\s*[\"']([\w.]+)@(\d[\d.-]+)[\"']"
    r"|\b(?:install\.packages|install_local|install_url)\([^()]{0,200}?[\"'/\\]"
    r"([A-Za-z][A-Za-z0-9.]*)_(\d[\d.-]+)\.(?:tar\.gz|tgz|zip)"
)


def _need(language: Language, name: str, versions: str = "", locked: bool = False) -> Entries:
    if name != INTERPRETER and not _NAME.fullmatch(name):
        return
    try:
        # A local part, as in 2.1+cpu, names another index.
        public = re.sub(r"\+[\w.]+", "", language.listed_versions(versions))
        versions = str(SpecifierSet(public.replace("===", "==")))
    except InvalidSpecifier:
        versions = ""
    yield Need(language.name, language.listed_name(name), versions, locked)


def _pip_line(text: str, line: int | None = None) -> Entries:
    text = re.sub(r"(^|\s)#.*|\s--hash\S+|\\$", "", text).strip()
    if not text or text.startswith(("--hash", "-r", "-c")):
        return
    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        if re.fullmatch(r"[\w.-]+=[\w.]+(=\S+)?", text):
            yield from _conda_line(text)
        elif text.startswith(("-", ".", "/")) or "://" in text:
            yield Remark(message=f"An option, a path or an address {_UNTRUSTED}", line=line)
        return
    if requirement.url and not requirement.url.startswith("file:"):
        yield Remark(message=f"The address of {requirement.name} {_UNTRUSTED}", line=line)
    if not requirement.marker or requirement.marker.evaluate():
        # A private package may share its name with a stranger's, so an address asks for none.
        specifier = str(requirement.specifier)
        yield from _need(PYTHON, requirement.name, specifier, locked=bool(requirement.url))


def _conda_line(text: str) -> Entries:
    if not (match := _CONDA.fullmatch(text.strip())):
        return
    name, operator, version = match.groups()
    if version and operator in ("", "="):
        loose = version.count(".") < 2 and "_" not in version and "*" not in version
        operator, version = "==", f"{version}.*" if loose else version
    language = R if name.startswith("r-") else PYTHON
    name = INTERPRETER if name in ("python", "r-base") else _CONDA_NAMES.get(name, name)
    # conda's names are not the index's, so they only pin what the study imports.
    yield from _need(language, name.removeprefix("r-"), operator + version, locked=True)


def _pip(text: str) -> Entries:
    for number, line in enumerate(text.splitlines(), 1):
        yield from _pip_line(line, number)


def commands(text: str) -> Entries:
    """Prose may also install what the code does not need, so its commands only pin."""
    yield from r_commands(text)
    for command in _PIP_INSTALL.findall(re.sub(r"\\\r?\n", " ", text)):
        for word in command.split():
            for entry in _pip_line(word.strip("'\"")):
                if isinstance(entry, Need) and entry.versions:
                    yield entry._replace(locked=True)


def r_commands(text: str) -> Entries:
    """The calls that install one version of a package."""
    for groups in _INSTALL_VERSION.findall(text):
        name, version = filter(None, groups)
        yield from _need(R, name, f"=={version}", locked=True)


def _conda(text: str) -> Entries:
    import yaml

    try:
        document = yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise ValueError from error
    for entry in document.get("dependencies") or ():
        if isinstance(entry, str):
            yield from _conda_line(entry)
        elif isinstance(entry, dict):
            for line in entry.get("pip") or ():
                yield from _pip_line(line) if isinstance(line, str) else ()


def _table(packages: Mapping[str, Any]) -> Entries:
    """Poetry's and Pipenv's tables of a name and its versions."""
    for name, value in packages.items():
        if isinstance(value, dict) and "version" not in value:
            yield Remark(message=f"The address of {name[:80]!r} {_UNTRUSTED}")
            continue
        versions = str(value["version"] if isinstance(value, dict) else value)
        if match := re.fullmatch(r"([\^~])(\d+)\.(\d+)[\d.]*", versions):
            minor = match[1] == "~" or match[2] == "0"
            versions = f">={versions[1:]},=={match[2]}{f'.{match[3]}' if minor else ''}.*"
        exact = "==" if versions[:1].isdigit() else ""
        yield from _need(PYTHON, INTERPRETER if name == "python" else name, exact + versions)


def _pyproject(text: str) -> Entries:
    document = tomllib.loads(text)
    project, tool = document.get("project", {}), document.get("tool", {})
    if versions := project.get("requires-python"):
        yield from _need(PYTHON, INTERPRETER, versions)
    for line in project.get("dependencies", ()):
        yield from _pip_line(line)
    yield from _table(tool.get("poetry", {}).get("dependencies", {}))
    if tool.get("uv", {}).keys() & {"index", "sources", "index-url", "extra-index-url"}:
        yield Remark(message=f"A package index {_UNTRUSTED}")


def _pipfile(text: str) -> Entries:
    document = tomllib.loads(text)
    yield from _python_version(document.get("requires", {}).get("python_version", ""))
    yield from _table(document.get("packages", {}))


def _pipfile_lock(text: str) -> Entries:
    for name, package in json.loads(text)["default"].items():
        yield from _need(PYTHON, name, package.get("version", ""), locked=True)


def _toml_lock(text: str) -> Entries:
    """Of the versions that a lock has for several Pythons, the last is the newest."""
    for package in reversed(tomllib.loads(text)["package"]):
        yield from _need(PYTHON, package["name"], f"=={package.get('version')}", locked=True)


def _python_version(text: str) -> Entries:
    if match := re.match(r"(?:python-)?(\d\.\d+)", text.strip()):
        yield from _need(PYTHON, INTERPRETER, f"=={match[1]}.*")


def _renv(text: str) -> Entries:
    lock = json.loads(text)
    if version := lock.get("R", {}).get("Version"):
        yield from _need(R, INTERPRETER, f"=={version}")
    if release := lock.get("Bioconductor", {}).get("Version"):
        yield from _need(R, BIOCONDUCTOR, f"=={release}.*", locked=True)
    for name, package in lock.get("Packages", {}).items():
        if package.get("Source", INDEXED[0]) in INDEXED:
            yield from _need(R, name, f"=={package.get('Version')}", locked=True)


def _description(text: str) -> Entries:
    fields = email.message_from_string(text)
    for entry in ",".join(fields.get(name, "") for name in ("Depends", "Imports")).split(","):
        if match := re.fullmatch(r"([\w.]+)(?:\((.*)\))?", "".join(entry.split())):
            yield from _need(R, INTERPRETER if match[1] == R.name else match[1], match[2] or "")
    if "Additional_repositories" in fields:
        yield Remark(message=f"A package index {_UNTRUSTED}")


READERS: dict[str, Reader] = {
    r"(uv|poetry)\.lock": _toml_lock,
    r"Pipfile\.lock": _pipfile_lock,
    r"renv\.lock": _renv,
    r"\.python-version|runtime\.txt": _python_version,
    r"(?!.*(dev|test|docs))(.*requirements?.*|constraints)\.txt": _pip,
    r"(environment.*|conda.*|env)\.ya?ml": _conda,
    r"pyproject\.toml": _pyproject,
    r"Pipfile": _pipfile,
    r"DESCRIPTION": _description,
    r"Dockerfile|README(\.(md|txt|rst))?": commands,
}
