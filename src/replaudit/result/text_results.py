"""The results that the paper gives in its sentences."""

from msgspec import Struct


class TextResult(Struct, frozen=True, kw_only=True):
    text: str
    file: str
