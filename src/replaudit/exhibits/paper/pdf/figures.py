"""The captions of a PDF's figures."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from replaudit.exhibits.document import Figure
from replaudit.exhibits.paper.captions import Caption, caption, is_figure_caption, is_note
from replaudit.exhibits.paper.pdf.extent import is_caption
from replaudit.exhibits.paper.pdf.lines import Line, Run
from replaudit.exhibits.paper.pdf.pages import Page

_MOST_LINES = 8
_OPENING = 24


def figures(pages: Sequence[Page], file: str) -> list[Figure]:
    """Where a label comes twice, the one that is punctuated as the others are is the caption."""
    found = [(*each, page.number) for page in pages for each in _captions(page)]
    marks = Counter(head.mark for head, _, _ in found if head.title)
    usual = max(marks, key=lambda mark: (marks[mark], mark == ":"), default="")
    sure = {head.label for head, _, _ in found if head.title and head.mark == usual}
    kept: dict[tuple[str, str], Figure] = {}
    for head, opening, page in found:
        if head.continued or (head.label in sure and (head.mark != usual or not head.title)):
            continue
        # A list of the captions comes before the figures themselves.
        key = head.label, head.title[:_OPENING]
        kept.pop(key, None)
        kept[key] = Figure(head.label, head.title, file, page=page, opening=opening)
    return list(kept.values())


def _captions(page: Page) -> Iterator[tuple[Caption, str]]:
    for lines in page.columns or [page.lines]:
        for at, line in enumerate(lines):
            if not is_caption(lines, at, "Figure"):
                continue
            heads = [k for k, run in enumerate(line.runs) if is_figure_caption(run.text)]
            if len(heads) > 1:
                ends = [*heads[1:], None]
                texts = [_joined(line.runs[a:b]) for a, b in zip(heads, ends, strict=True)]
            else:
                whole = _whole(page, line)
                texts = [_paragraph(page.lines[whole:] if whole is not None else lines[at:])]
            for text in texts:
                if head := caption(text, "Figure") or caption(line.text, "Figure"):
                    yield head, (text if len(heads) > 1 else line.text)[:_OPENING]


def _joined(runs: Sequence[Run]) -> str:
    return " ".join(run.text for run in runs)


def _whole(page: Page, line: Line) -> int | None:
    """Its place among the page's lines, if a caption runs across both columns."""
    for at, each in enumerate(page.lines if page.columns else ()):
        if line.words[0] is each.words[0] and any(
            r.left < page.gutter < r.right for r in each.runs
        ):
            return at
    return None


def _paragraph(lines: Sequence[Line]) -> str:
    first, *rest = lines[:_MOST_LINES]
    text, last = first.text, first
    for line in rest:
        head = caption(text, "Figure")
        bare = bool(head and not head.title and not head.mark.endswith("."))
        wraps = last.right - last.left > 0.9 * (line.right - line.left) and last.prose
        reach = 1.6 if re.search(r"[.)]$", text) else 2.6
        near = line.base - last.base < reach * line.size and abs(line.size - last.size) < 0.6
        near = near and not line.text.isdigit()
        if not (near and (bare or wraps)) or is_note(line.text) or is_figure_caption(line.text):
            break
        hyphenated = re.search(r"[a-z]-$", text) and line.text[0].islower()
        text, last = text[:-1] + line.text if hyphenated else f"{text} {line.text}", line
    return text
