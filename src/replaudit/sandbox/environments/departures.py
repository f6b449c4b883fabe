"""Say where an environment departs from what the study asked for."""

from collections.abc import Iterator

from packaging.specifiers import SpecifierSet

from replaudit.result import Remark
from replaudit.sandbox.environments.interpreters import Interpreter
from replaudit.sandbox.environments.request import Request, allows, comparable
from replaudit.study.requirements.declared import Declared

_MAX_NAMED = 8


def departures(
    language: str, asked: Request, declared: Declared, got: Interpreter
) -> Iterator[Remark]:
    yield from (Remark(message=refusal) for refusal in got.refusals)
    if asked.era:
        yield Remark(
            message=f"The study failed with today's packages, so it ran on {language} "
            f"{got.version} with the versions nearest to {asked.era:%B %Y} that could be had."
        )
    series = ".".join(got.version.split(".")[:2])
    if (need := declared.interpreter) and not allows(need.versions, series):
        message = f"{language} {got.version} was used, the nearest to {need.versions} to be had."
        yield Remark(message=message, file=need.file)
    direct = {name.lower() for name in asked.packages}
    indirect = []
    for name, need in declared.packages.items():
        version = got.versions.get(name.lower())
        if not version or SpecifierSet(need.versions).contains(comparable(version), True):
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
