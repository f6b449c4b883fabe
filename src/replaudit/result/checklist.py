"""The facts about a package that data editors ask for."""

from msgspec import Struct


class Checklist(Struct, frozen=True, kw_only=True):
    readme: str | None = None
