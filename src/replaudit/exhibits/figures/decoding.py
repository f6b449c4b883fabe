"""Open pictures, in a process of their own. It reads jobs, and answers each with a line.

A picture may take any time and memory to draw. The process ends itself at the limits, and
`viewing.py` starts another for the jobs that are left.
"""

import hashlib
import html
import io
import os
import re
import resource
import signal
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from itertools import count, islice
from pathlib import Path
from typing import Any

import msgspec
import pypdfium2  # type: ignore[import-untyped]
from msgspec.structs import replace
from PIL import Image, ImageSequence

from replaudit.exhibits.figures import limits
from replaudit.exhibits.figures.views import Job, View
from replaudit.exhibits.limits import MOST_PAGE_CHARACTERS

# Pillow would hand EPS to Ghostscript, and PostScript is a program.
_RASTERS = ("PNG", "JPEG", "TIFF", "GIF", "BMP", "WEBP")
_PREVIEW, _DRAWN, _SKETCH = 900, 1500, 96
_SMALLEST_SIDE = 100
_MOST_PAGE_PICTURES = 40
_MOST_STROKES = 2000
_SVG_ASIDES = re.compile(r"(?s)<!--.*?-->|<metadata\b.*?</metadata>")
_SVG_NAME = re.compile(r"(?:(?<=\bid=[\"'])|(?<=href=[\"']#)|(?<=url\(#))[^\"')]+")
_EPS_ASIDES = re.compile(r"(?m)^%%(?:CreationDate|Creator|Title|For):.*")
_EPS_TEXT = re.compile(r"\(((?:[^()\\\n]|\\.)*)\)")


class _TooLarge(Exception):
    """Why a picture is not shown."""


def seen(job: Job) -> View:
    try:
        return _seen(job, Path(os.fsdecode(job.path)))
    except _TooLarge as error:
        return View(cause=str(error))
    except (MemoryError, Image.DecompressionBombError):
        return View(cause="It is too large to show.")
    except Exception:  # A damaged file raises all manner of errors.
        return View(cause="It is damaged, or in a format that cannot be shown.")


def _seen(job: Job, path: Path) -> View:
    if job.kind == "page":
        with closing(pypdfium2.PdfDocument(path)) as paper:
            return _page(paper[job.page - 1])
    with path.open("rb") as file:
        head = file.read(2048)
    if not head:
        return View(blank=True, cause="The file is empty.")
    is_pdf, is_eps = b"%PDF-" in head[:1024], head.startswith((b"%!", b"\xc5\xd0\xd3\xc6"))
    is_svg = head.lstrip(b"\xef\xbb\xbf \r\n\t").startswith(b"<") and b"<svg" in head
    most = limits.MOST_VECTOR_BYTES if is_pdf or is_eps or is_svg else limits.MOST_PICTURE_BYTES
    if path.stat().st_size > most:
        raise _TooLarge(f"It is larger than {most // 2**20} MiB, the limit for a preview.")
    if is_pdf:
        return _pdf(path.read_bytes(), job.kind == "whole")
    if is_eps or is_svg:
        return (_eps if is_eps else _svg)(path.read_bytes())
    with Image.open(path, formats=_RASTERS) as image:
        outline = View(aspect=image.width / image.height, pages=getattr(image, "n_frames", 1))
        return _drawn(outline, ImageSequence.Iterator(image)) if job.kind == "whole" else outline


def _pdf(content: bytes, whole: bool) -> View:
    # R leaves such a file where a device was opened and the plot failed. PDFium opens none.
    if re.search(rb"/Type ?/Pages ?/Kids ?\[ ?\] ?/Count 0\b", content[: 2**13]):
        return View(blank=True, pages=0, cause="It has no pages.")
    with closing(pypdfium2.PdfDocument(content)) as pdf:
        if whole:
            pages = (page.render(_DRAWN / max(page.get_size())).to_pil() for page in pdf)
            return _drawn(View(pages=len(pdf)), pages)
        if len(pdf) != 1:
            return View(pages=len(pdf))
        page = pdf[0]
        lettering = _solid(page.get_textpage().get_text_range())
        return View(lettering=lettering, strokes=_strokes(page, None))


def _strokes(page: Any, form: Any) -> int:
    """A form keeps the measures of the file that it was, however the paper scales it."""
    objects = islice(page.get_objects(max_depth=1, form=form), _MOST_STROKES)
    boxes = (each.get_bounds() for each in objects if each.type == pypdfium2.raw.FPDF_PAGEOBJ_PATH)
    return round(sum(right - left + top - bottom for left, bottom, right, top in boxes))


def _eps(content: bytes) -> View:
    text = _EPS_ASIDES.sub("", content.decode("latin-1").replace("\r\n", "\n"))
    strings = _EPS_TEXT.findall(text.rpartition("%%EndProlog")[2])
    return View(
        lettering=_solid("".join(strings).replace("\\", "")),
        digest=hashlib.sha256(text.encode()).hexdigest(),
        blank="\n%%Pages: 0" in text,
        cause="PostScript cannot be shown here. Open the file itself.",
    )


def _svg(content: bytes) -> View:
    """The browser draws it, and runs no script in a picture. Its ids are often random."""
    text = _SVG_ASIDES.sub("", content.decode(errors="replace").replace("\r\n", "\n"))
    names: dict[str, str] = {}
    text = _SVG_NAME.sub(lambda name: names.setdefault(name[0], str(len(names))), text)
    strings = re.findall(r"<(?:text|tspan)\b[^<>]*>([^<]*)", text)
    view = View(
        lettering=_solid(html.unescape("".join(strings))),
        digest=hashlib.sha256(text.encode()).hexdigest(),
    )
    if len(content) > limits.MOST_SVG_PREVIEW_BYTES:
        return replace(view, cause="It is too large to show.")
    return replace(view, preview=content, ending=".svg")


def _solid(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _drawn(view: View, frames: Iterable[Image.Image]) -> View:
    digest = hashlib.sha256()
    for number, frame in zip(count(), islice(frames, limits.MOST_COMPARED_PAGES)):
        image = _on_white(frame)
        digest.update(repr(image.size).encode())
        digest.update((frame if frame.mode[0] in "IF" else image).tobytes())
        if not number:
            small, saved = _reduced(image), io.BytesIO()
            small.save(saved, "PNG", compress_level=2)
            blank = view.pages == 1 and len(small.getcolors(2) or "many") == 1
            view = replace(view, sketch=_sketch(small), preview=saved.getvalue(), blank=blank)
    return replace(view, digest=digest.hexdigest() * (view.pages <= limits.MOST_COMPARED_PAGES))


def _on_white(image: Image.Image) -> Image.Image:
    if image.width * image.height > limits.MOST_PIXELS:
        raise _TooLarge(f"It has more than {limits.MOST_PIXELS:,} pixels, the limit for a preview.")
    if image.mode.startswith("I;16"):
        image = image.convert("I").point(lambda level: level / 256)
    if not image.has_transparency_data:
        return image if image.mode == "RGB" else image.convert("RGB")
    image = image if image.mode == "RGBA" else image.convert("RGBA")
    white = Image.new("RGB", image.size, "white")
    white.paste(image, mask=image)
    return white


def _reduced(image: Image.Image) -> Image.Image:
    scale = min(_PREVIEW / max(image.size), 1)
    size = max(round(image.width * scale), 1), max(round(image.height * scale), 1)
    return image.resize(size, Image.Resampling.HAMMING, reducing_gap=1.5)


def _sketch(image: Image.Image) -> bytes:
    return image.convert("L").resize((_SKETCH, _SKETCH), Image.Resampling.BILINEAR).tobytes()


def _page(page: Any) -> View:
    text = page.get_textpage()
    codes = (
        (at, pypdfium2.raw.FPDFText_GetUnicode(text, at))
        for at in range(min(text.count_chars(), MOST_PAGE_CHARACTERS))
    )
    letters = {at: chr(code) for at, code in codes if code < 0x110000 and chr(code).isalnum()}
    return View(
        lettering="".join(letters.values()),
        places=tuple(text.get_charbox(at)[:2] for at in letters),
        parts=tuple(islice(_embedded(page), _MOST_PAGE_PICTURES)),
    )


def _embedded(page: Any) -> Iterator[View]:
    """A vector picture is a form, which may in its turn hold pixels."""
    raw = pypdfium2.raw
    for each in page.get_objects((raw.FPDF_PAGEOBJ_FORM, raw.FPDF_PAGEOBJ_IMAGE), max_depth=2):
        box = (each.container or each).get_bounds()
        if each.type == raw.FPDF_PAGEOBJ_FORM:
            if not each.level:
                yield View(strokes=_strokes(page, each), box=box)
            continue
        width, height = each.get_px_size()
        if min(width, height) >= _SMALLEST_SIDE and width * height <= limits.MOST_PIXELS:
            each.set_matrix(pypdfium2.PdfMatrix(width, 0, 0, height))
            image = _on_white(each.get_bitmap(render=True, scale_to_original=False).to_pil())
            yield View(aspect=width / height, sketch=_sketch(_reduced(image)), box=box)


def _serve(seconds: float) -> None:
    Image.MAX_IMAGE_PIXELS = limits.MOST_PIXELS
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_AS, (limits.MOST_MEMORY_BYTES,) * 2)
    for job in msgspec.json.decode(sys.stdin.buffer.read(), type=list[Job]):
        if time.process_time() > seconds:
            return
        signal.setitimer(signal.ITIMER_PROF, limits.MOST_SECONDS_EACH)
        began = time.process_time()
        view = seen(job)
        sys.stdout.buffer.write(msgspec.json.encode((view, time.process_time() - began)) + b"\n")
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve(float(sys.argv[1]))
