"""Turn a study's imports and declarations into a request, and say where the result departs."""

from collections.abc import Iterator
from datetime import date

from packaging.specifiers import SpecifierSet

from replaudit.result import Remark
from replaudit.sandbox.environments.interpreters import Interpreter
from replaudit.sandbox.environments.r_versions import comparable
from replaudit.sandbox.environments.request import Request
from replaudit.study.requirements.declared import Declared

# A longer list is a dump of its author's machine, and only pins what the study imports.
_HAND_WRITTEN = 20
_TOOLS = (
    *("jupyter", "notebook", "ipykernel", "ipywidgets", "nb", "papermill", "pip", "wheel"),
    *("pytest", "black", "flake8", "ruff", "mypy", "pre-commit", "sphinx", "spyder", "pywin"),
)
_OTHER_NAMES = ("python-{}", "{}-python", "py{}", "scikit-{}", "{}-cpu", "{}-binary")
_MAX_NAMED = 8


def request(
    language: str, imports: frozenset[str], declared: Declared, era: date | None
) -> Request:
    listed = {name for name, need in declared.packages.items() if not need.locked}
    if language == "Python":
        imports = frozenset(_as_declared(name, declared) for name in imports)
        listed = {name for name in listed if not name.startswith(_TOOLS)}
        listed = listed if len(listed) <= _HAND_WRITTEN else set()
        listed = {"scikit-learn" if name == "sklearn" else name for name in listed}
    interpreter = declared.interpreter.versions if declared.interpreter else ""
    return Request(imports | listed, declared.pins, interpreter, era)


def _as_declared(name: str, declared: Declared) -> str:
    """A module's name is only a guess at its distribution's, which the study's list may correct."""
    spellings = (name, *(pattern.format(name) for pattern in _OTHER_NAMES))
    return next((each for each in spellings if each in declared.packages), name)


def departures(
    language: str, asked: Request, declared: Declared, got: Interpreter
) -> Iterator[Remark]:
    yield from (Remark(message=refusal) for refusal in got.refusals)
    if asked.era:
        yield Remark(
            message=f"The study failed with today's packages, so it ran on {language} "
            f"{got.version} with the versions nearest to {asked.era:%B %Y} that could be had."
        )
    if (need := declared.interpreter) and not _same_series(got.version, need.versions):
        message = f"{language} {got.version} was used, the nearest to {need.versions} to be had."
        yield Remark(message=message, file=need.file)
    direct = {name.lower() for name in asked.packages}
    indirect = []
    for name, need in declared.packages.items():
        version = got.versions.get(name.lower())
        if not version or _fits(language, version, need.versions):
            continue
        if name.lower() in direct:
            yield Remark(
                message=f"{name}{need.versions} could not be installed, so {version} was used, "
                "the nearest that could.",
                file=need.file,
            )
        else:
            indirect.append(f"{name} {version}")
    if indirect:
        more = f" and {len(indirect) - _MAX_NAMED} more" if len(indirect) > _MAX_NAMED else ""
        named = ", ".join(indirect[:_MAX_NAMED])
        yield Remark(message=f"Some dependencies are not at their pinned versions: {named}{more}.")
    if got.built:
        built = ", ".join(f"{name} {got.versions[name.lower()]}" for name in sorted(got.built))
        yield Remark(
            message=f"Built from CRAN's sources, as conda-forge has no such build: {built}."
        )


def _fits(language: str, version: str, pin: str) -> bool:
    return SpecifierSet(pin).contains(comparable(version) if language == "R" else version, True)


def _same_series(version: str, pin: str) -> bool:
    series = ".".join(version.split(".")[:2])
    return any(f"{series}.{patch}" in SpecifierSet(pin) for patch in range(30))
