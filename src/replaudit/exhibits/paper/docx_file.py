"""A docx file as a run of paragraphs and tables."""

import io
import re
from collections.abc import Iterator, Mapping
from typing import Any

import docx
from docx.oxml.ns import qn

from replaudit.exhibits.document import Cell, Picture, Unreadable
from replaudit.exhibits.file_text import unpacked_size
from replaudit.exhibits.layout import span_of, spanning
from replaudit.exhibits.limits import MOST_DOCUMENT_BYTES
from replaudit.exhibits.numbers import is_numeric, raised, tidy
from replaudit.exhibits.paper.nearby_captions import Element, with_captions
from replaudit.exhibits.paper.nearby_pictures import has_numbers
from replaudit.exhibits.paper.raw_document import Passage, RawDocument, RawTable

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_VALUE = qn("w:val")
_SIGNS = {qn("w:tab"): " ", qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-"}
_SYMBOL_FONT = {"2D": "-", "2A": "*", "B1": "±", "3C": "<", "3E": ">", "A3": "≤", "B3": "≥"}
_UNSEEN = {qn("w:del"), qn("w:moveFrom"), qn("w:txbxContent")}


def read_word(content: bytes, file: str) -> RawDocument:
    if content.startswith(_COMPOUND_FILE):
        raise Unreadable(
            f"{file} is encrypted, or in Word's old format. Save it as docx without a password."
        )
    try:
        if unpacked_size(io.BytesIO(content)) > MOST_DOCUMENT_BYTES:
            raise Unreadable(
                f"{file} unpacks to more than {MOST_DOCUMENT_BYTES // 2**20} MiB, the limit. "
                "Give a copy without the figures."
            )
        document = docx.Document(io.BytesIO(content))
    except Unreadable:
        raise
    except Exception as error:  # A damaged file raises all manner of errors.
        raise Unreadable(f"{file} is broken, or no docx file. Save it again in Word.") from error
    return with_captions(list(_blocks(document.element.body, file, document.part.related_parts)))


def _blocks(parent: Any, file: str, parts: Mapping[str, Any]) -> Iterator[Element]:
    for element in parent:
        if element.tag == qn("w:p"):
            heading = _setting(element, "w:pPr", "w:pStyle").lower().startswith("heading")
            pictures = tuple(_pictures(element, parts))
            yield Passage(_text(element), file, heading=heading, pictures=pictures)
            for box in element.findall(f".//{qn('w:txbxContent')}")[:1]:
                yield from _blocks(box, file, parts)
        elif element.tag == qn("w:tbl") and element.find(f".//{qn('w:tbl')}") is None:
            rows = [_row(row) for row in element.iter(qn("w:tr"))]
            if any(_pictures(element, parts)) and not has_numbers(rows):
                yield from _blocks(element, file, parts)
            else:
                yield RawTable(rows, file)
        else:
            yield from _blocks(element, file, parts)


def _pictures(element: Any, parts: Mapping[str, Any]) -> Iterator[Picture]:
    """Pandoc keeps a picture's path as its description, and Word the file's name as its name."""
    for blip in element.iter(qn("a:blip")):
        if part := parts.get(blip.get(qn("r:embed"))):
            about = blip.find(f"../../{qn('pic:nvPicPr')}/{qn('pic:cNvPr')}")
            texts = () if about is None else (about.get("descr", ""), about.get("name", ""))
            name = next((text for text in texts if re.search(r"\w\.[a-zA-Z]{3,4}$", text)), "")
            yield Picture(name, content=part.blob)


def _setting(element: Any, *path: str) -> str:
    found = element.find("/".join(map(qn, path)))
    return "" if found is None else str(found.get(_VALUE, "true"))


def _row(row: Any) -> list[Cell]:
    before = _setting(row, "w:trPr", "w:gridBefore")
    cells = [Cell()] * span_of(before) if before.strip("0") else []
    for element in row.iter(qn("w:tc")):
        lines = [tidy(each) for p in element.iter(qn("w:p")) for each in _text(p).split("\n")]
        # The bar keeps "12" above "345" from being read as one number in groups.
        joint = " | " if sum(map(is_numeric, lines)) > 1 and "(" not in "".join(lines) else " "
        span = span_of(_setting(element, "w:tcPr", "w:gridSpan"))
        cells += spanning(Cell(joint.join(filter(None, lines)), span=span))
    return cells


def _text(parent: Any) -> str:
    text = ""
    for element in parent:
        if element.tag in (qn("w:t"), qn("m:t")):
            text += element.text or ""
        elif element.tag == qn("w:sym"):
            text += _SYMBOL_FONT.get(element.get(qn("w:char"), "")[-2:].upper(), "\ufffd")
        elif element.tag in _SIGNS:
            text += _SIGNS[element.tag] if parent.tag == qn("w:r") else ""
        elif element.tag in _UNSEEN or _setting(element, "w:rPr", "w:vanish") in ("true", "1"):
            continue
        elif element.tag == qn("m:sup") or _is_raised(element):
            text += raised(_text(element))
        else:
            text += _text(element)
    return re.sub(r"(?<=10)-\^", "^-", text)


def _is_raised(element: Any) -> bool:
    return _setting(element, "w:rPr", "w:vertAlign") == "superscript"
