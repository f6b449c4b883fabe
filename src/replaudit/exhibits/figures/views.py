"""What is asked of a picture, and what is seen in it. These pass between two processes."""

from typing import Literal

from msgspec import Struct

Box = tuple[float, float, float, float]
"""Left, bottom, right and top, in points."""


class Job(Struct, frozen=True):
    """An `outline` is quick, and has no pixels. A `page` is the paper's, and counts from 1."""

    kind: Literal["outline", "whole", "page"]
    path: bytes
    page: int = 0


class View(Struct, frozen=True, kw_only=True):
    """Two pictures with one `digest` look the same. `cause` says why there is no `preview`.

    `sketch` is a small grey copy, and `lettering` the text of a vector picture without its spaces.
    `strokes` sums the sizes of a PDF's paths. A page of the paper has the `places` of its letters,
    and its embedded pictures as `parts`, each with its `box`.
    """

    aspect: float = 0
    pages: int = 1
    lettering: str = ""
    strokes: int = 0
    digest: str = ""
    blank: bool = False
    sketch: bytes = b""
    preview: bytes = b""
    ending: str = ".png"
    cause: str | None = None
    box: Box = (0, 0, 0, 0)
    places: tuple[tuple[float, float], ...] = ()
    parts: tuple["View", ...] = ()
