"""`replaudit.toml`. It comes with the study, so it is trusted no further than the study's code."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from replaudit.refusal import Refusal
from replaudit.result import Finding, Remark
from replaudit.study.inputs.text import read_lines

FILE = "replaudit.toml"


class BadSettings(Refusal):
    """The file itself has a slip in it."""


def size(text: str) -> int:
    """The bytes in a size such as `8G`. Raises `ValueError`."""
    match = re.fullmatch(r"(\d{1,9}\.?\d*) ?([MGT])(?:I?B)?", text.strip().upper())
    if not match or not float(match[1]):
        raise ValueError("give a size with its unit, such as 8G or 500M")
    return int(float(match[1]) * 1024 ** (2 + "MGT".index(match[2])))


class Entry(Struct, frozen=True, forbid_unknown_fields=True):
    script: str
    arguments: tuple[str | int | float, ...] = ()


class Acceptance(Struct, frozen=True, forbid_unknown_fields=True):
    rule: str
    file: str
    reason: str
    line: Annotated[int, Meta(ge=1)] | None = None

    def __post_init__(self) -> None:
        if not self.reason.strip():
            raise ValueError("give a `reason`, which the report will show")

    def covers(self, finding: Finding) -> bool:
        same_place = _tidy(self.file) == finding.file and self.line in (None, finding.line)
        return self.rule == finding.rule and same_place


class Settings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    format: Literal[1] = 1
    entries: tuple[str | Entry, ...] = ()
    paper: str | tuple[str, ...] = ()
    timeout: Annotated[float, Meta(ge=0.1)] | None = None
    memory: str | None = None
    subjects: tuple[str, ...] = ()
    times: tuple[str, ...] = ()
    accept: tuple[Acceptance, ...] = ()

    def __post_init__(self) -> None:
        if self.memory is not None:
            try:
                size(self.memory)
            except ValueError as error:
                raise ValueError(f"for `memory`, {error}") from None

    @property
    def papers(self) -> tuple[str, ...]:
        """Relative to the study."""
        return tuple(map(_tidy, (self.paper,) if isinstance(self.paper, str) else self.paper))

    def timeout_within(self, most: float) -> float:
        return min(self.timeout or most, most)

    def memory_within(self, most: int) -> int:
        return min(size(self.memory), most) if self.memory else most

    def accepted(self, finding: Finding) -> str | None:
        """The reason for which the authors let a finding stand."""
        return next((each.reason.strip() for each in self.accept if each.covers(finding)), None)

    def unmatched(self, findings: Sequence[Finding]) -> Iterator[Remark]:
        """An acceptance that covers nothing has a slip in it, or has outlived its finding."""
        for each in self.accept:
            if not any(map(each.covers, findings)):
                place = f"{each.file}:{each.line}" if each.line else each.file
                message = (
                    f"It accepts {each.rule} in {place}, and there is no such finding. "
                    "Correct that [[accept]], or remove it."
                )
                yield Remark(message=message, file=FILE)


def read_settings(root: Path) -> Settings:
    if not (root / FILE).is_file():
        return Settings()
    try:
        settings = msgspec.toml.decode("\n".join(read_lines(root / FILE)), type=Settings)
    except msgspec.ValidationError as error:
        raise BadSettings(
            f"{FILE}: {str(error).replace('`$.', '`')}. Its keys are "
            f"{', '.join(Settings.__struct_fields__)}, and those of [[accept]] are "
            f"{', '.join(Acceptance.__struct_fields__)}."
        ) from None
    except (msgspec.DecodeError, RecursionError) as error:
        raise BadSettings(f"{FILE} is not valid TOML: {error}. Mend it, or remove it.") from None
    for paper in settings.papers:
        path = root / paper
        if "\0" in paper or not (path.resolve().is_relative_to(root) and path.is_file()):
            raise BadSettings(
                f"{FILE} names the paper {paper}, which is not a file inside the study. "
                "Remove that line, and name the paper with --paper."
            )
    return settings


def _tidy(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/"))
