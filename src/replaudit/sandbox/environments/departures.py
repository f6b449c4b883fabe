"""Where an environment departs from what the study asked for, in words for the report."""

import re
from collections.abc import Iterator

from packaging.specifiers import SpecifierSet

from replaudit.result import Remark
from replaudit.sandbox.environments.interpreters import Interpreter
from replaudit.sandbox.environments.request import Request, allows, comparable
from replaudit.study.requirements.declared import Declared
from replaudit.study.requirements.era import Stated

_MAX_NAMED = 8


def departures(
    language: str, asked: Request, declared: Declared, got: Interpreter, stated: Stated | None
) -> Iterator[Remark]:
    """`stated` is the day that the study gives for its packages."""
    yield from (Remark(message=refusal) for refusal in got.refusals)
    yield from _of_the_day(language, asked, got, stated)
    series = ".".join(got.version.split(".")[:2])
    if (need := declared.interpreter) and not allows(need.versions, series):
        yield Remark(message=_instead(language, need.versions, got.version), file=need.file)
    yield from _of_the_pins(asked, declared, got)
    named = {name.lower(): name for name in asked.packages}
    for name, address in asked.addresses.items():
        # An environment with no terms is shared, and may hold what this study has no use for.
        if name in got.versions and (name in named or asked.terms):
            spelt = named.get(name, name)
            yield Remark(
                message=f"The study takes {spelt} from {address.place}, and nothing is installed "
                f"from there. It ran with the public release {got.versions[name]}, whose code may "
                "differ.",
                file=address.file,
            )
    for origin in sorted(set(got.origins.values())):
        names = sorted(name for name, each in got.origins.items() if each == origin)
        added = ", ".join(f"{name} {got.versions[name.lower()]}" for name in names)
        yield Remark(message=f"Installed from {origin}: {added}.")


def _of_the_day(
    language: str, asked: Request, got: Interpreter, stated: Stated | None
) -> Iterator[Remark]:
    if not asked.era:
        if stated:
            yield Remark(
                message=f"The study failed with the {language} packages of {stated.day:%B %Y}, "
                "the time that it states, so it ran with today's wherever it pins none.",
                file=stated.file,
            )
        return
    month = f"{asked.era:%B %Y}"
    is_stated = stated is not None and stated.day == asked.era
    why = (
        f"The study's {language} packages are those of {month}, by this file."
        if is_stated
        else f"The study failed or gave other numbers with newer packages, so those of {month} "
        "were asked for."
    )
    later = [f"{name} {got.versions[name.lower()]}" for name in sorted(got.later)]
    lag = f" These could not be had as of then, and may be newer: {_some(later)}." if later else ""
    yield Remark(
        message=f"{why} It ran on {language} {got.version}.{lag}",
        file=stated.file if stated and is_stated else None,
    )


def _of_the_pins(asked: Request, declared: Declared, got: Interpreter) -> Iterator[Remark]:
    direct = {name.lower() for name in asked.packages}
    indirect = []
    for name, need in declared.packages.items():
        version = got.versions.get(name.lower())
        if not version or SpecifierSet(need.versions).contains(comparable(version), True):
            continue
        if name.lower() in direct:
            yield Remark(message=_instead(name, need.versions, version), file=need.file)
        else:
            indirect.append(f"{name} {version}")
    if indirect:
        yield Remark(
            message=f"Some dependencies are not at their pinned versions: {_some(indirect)}."
        )


def _instead(name: str, pin: str, used: str) -> str:
    wanted = re.sub(r"^==([^,]*?)(\.\*)?$", r"\1", pin)
    return f"The study asks for {name} {wanted}, which could not be installed. It ran with {used}."


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _MAX_NAMED} more" if len(names) > _MAX_NAMED else ""
    return ", ".join(names[:_MAX_NAMED]) + more
