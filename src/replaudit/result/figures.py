"""The paper's figures, each with the file that holds it."""

from msgspec import Struct


class Figure(Struct, frozen=True, kw_only=True):
    label: str
