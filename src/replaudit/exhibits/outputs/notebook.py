"""The outputs stored in a Jupyter notebook."""

from collections.abc import Iterator

import msgspec

from replaudit.exhibits.outputs import printed_text
from replaudit.exhibits.outputs.section import Section, within


class _Shown(msgspec.Struct):
    html: str | list[str] = msgspec.field(default="", name="text/html")
    latex: str | list[str] = msgspec.field(default="", name="text/latex")
    markdown: str | list[str] = msgspec.field(default="", name="text/markdown")
    plain: str | list[str] = msgspec.field(default="", name="text/plain")
    png: msgspec.Raw = msgspec.field(default=msgspec.Raw(), name="image/png")


class _Output(msgspec.Struct):
    name: str = ""
    text: str | list[str] = ""
    data: _Shown = msgspec.field(default_factory=_Shown)


class _Cell(msgspec.Struct):
    outputs: list[_Output] = []


class _Notebook(msgspec.Struct):
    cells: list[_Cell]


def read(text: str) -> Iterator[Section]:
    for number, cell in enumerate(msgspec.json.decode(text, type=_Notebook).cells, 1):
        shown = "".join(_text(output) for output in cell.outputs if output.name != "stderr")
        yield from within(f"cell {number}", printed_text.read(shown))


def _text(output: _Output) -> str:
    """One form of each output. HTML comes first, as the plain form of a wide table is cut."""
    data = output.data
    if output.text or len(data.png):
        return "".join(output.text)
    html = "".join(data.html)
    forms = (html if "<table" in html else "", data.markdown, data.plain, data.latex)
    return "".join(next(filter(None, forms), "")) + "\n\n\n"
