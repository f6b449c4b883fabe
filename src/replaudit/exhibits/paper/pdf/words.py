"""The words on a page, each turned upright and with its place."""

import ctypes
import math
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import pypdfium2.raw as pdfium  # type: ignore[import-untyped]

from replaudit.exhibits.numbers import raised

UNKNOWN = "\ufffd"
_WORD = re.compile(r"[^ \r\n\t\xa0\u2000-\u200a\x02\ufffe]+[\x02\ufffe]?|[\x02\ufffe]")
_DELICATE = re.compile(r"[\d*\u2217\x00-\x1f\ue000-\uf8ff\ufffd\ufffe]")
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_AXES = ((1, 0), (0, 1), (-1, 0), (0, -1))
_SLANT = 0.05


@dataclass(slots=True, eq=False)
class Word:
    """`base` is the baseline, and grows down the page. All lengths are in points."""

    text: str
    left: float
    right: float
    base: float
    size: float


def words_by_direction(page: Any, count: int) -> dict[int, list[Word]]:
    """Words by the quarter turns of their text. Slanted text, as in a watermark, is left out."""
    text = page.get_text_range()
    if len(text) != count:
        codes = (pdfium.FPDFText_GetUnicode(page.raw, at) for at in range(count))
        text = "".join(
            chr(code) if code < 0xD800 or 0xE000 <= code < 0x110000 else "?" for code in codes
        )
    glyphs = _Glyphs(page.raw)
    found: dict[int, list[Word]] = defaultdict(list)
    for run in _WORD.finditer(text):
        start, end = run.span()
        turn = glyphs.direction(start)
        if turn is None:
            continue
        # Only near figures does each character's own place matter.
        if _DELICATE.search(run[0]):
            for at in range(start, end):
                _add(found[turn], glyphs.character(text[at], at, turn), joined=at > start)
        else:
            word = glyphs.place(run[0].translate(_LIGATURES), start, end - 1, turn)
            _add(found[turn], word, joined=False)
    for words in found.values():
        for word in words:
            if "\0" in word.text:
                word.text = re.sub("(?:\0.)+", lambda up: raised(up[0][1::2]), word.text)
    return found


def is_recognised(page: Any, count: int) -> bool:
    """Text recognition lays invisible text over the picture of a page."""
    samples = (pdfium.FPDFText_GetTextObject(page.raw, count * k // 8) for k in range(8))
    modes = [pdfium.FPDFTextObj_GetTextRenderMode(each) for each in samples if each]
    return 2 * modes.count(pdfium.FPDF_TEXTRENDERMODE_INVISIBLE) > len(modes)


def is_superscript(word: Word, after: Word) -> bool:
    rise, gap = (word.base - after.base) / word.size, (after.left - word.right) / word.size
    return 0.15 < rise < 0.7 and gap < 0.3 and after.size < 0.92 * word.size


def _add(words: list[Word], new: Word, joined: bool) -> None:
    """A raised character is marked with a NUL until its word is whole."""
    last = words[-1] if words else None
    if last:
        size = max(last.size, new.size)
        gap, rise = (new.left - last.right) / size, (last.base - new.base) / size
        is_raised = is_superscript(last, new)
        reach = 0.45 if joined else 0.3 if is_raised else 0.08
        if new.left >= last.left and -0.6 < gap < reach and abs(rise) < 0.7:
            if rise < -0.15 and new.size > last.size * 1.08:
                last.base, last.size = new.base, new.size
                last.text += " " if last.text[-1].isdigit() else ""
            last.text += "".join(f"\0{sign}" for sign in new.text) if is_raised else new.text
            last.right = max(last.right, new.right)
            return
    words.append(new)


class _Glyphs:
    def __init__(self, page: Any) -> None:
        self._page = page
        self._matrix = pdfium.FS_MATRIX()
        self._box = pdfium.FS_RECTF()
        self._doubles = [ctypes.c_double() for _ in range(4)]

    def direction(self, at: int) -> int | None:
        pdfium.FPDFText_GetMatrix(self._page, at, self._matrix)
        turns = math.atan2(self._matrix.b, self._matrix.a) / (math.pi / 2)
        return round(turns) % 4 if abs(turns - round(turns)) < _SLANT else None

    def place(self, text: str, first: int, last: int, turn: int) -> Word:
        page, box, (x, y, _, _) = self._page, self._box, self._doubles
        dx, dy = _AXES[turn]
        pdfium.FPDFText_GetCharOrigin(page, first, x, y)
        pdfium.FPDFText_GetLooseCharBox(page, last, box)
        left = x.value * dx + y.value * dy
        right = max(box.left * dx, box.right * dx) + max(box.top * dy, box.bottom * dy)
        scale = math.hypot(self._matrix.c, self._matrix.d)
        size = abs(pdfium.FPDFText_GetFontSize(page, first)) * scale
        if size < 2:
            # Bitmap fonts state no real size.
            size = max(abs(box.top - box.bottom if dx else box.right - box.left), 8)
        return Word(text, left, max(left, right), x.value * dy - y.value * dx, size)

    def character(self, sign: str, at: int, turn: int) -> Word:
        pdfium.FPDFText_GetMatrix(self._page, at, self._matrix)
        word = self.place(sign.translate(_LIGATURES), at, at, turn)
        if sign == "\ufffe" or unicodedata.category(sign) in ("Cc", "Co") or sign == UNKNOWN:
            word.text = "-" if self._is_dash(at, turn) else UNKNOWN
        return word

    def _is_dash(self, at: int, turn: int) -> bool:
        """Many maths fonts give their minus no character, but its shape tells."""
        pdfium.FPDFText_GetCharBox(self._page, at, *self._doubles)
        left, right, bottom, top = (each.value for each in self._doubles)
        width, height = right - left, top - bottom
        return height > 2.5 * width if turn % 2 else width > 2.5 * height
