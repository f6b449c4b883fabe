"""The files whose pictures a paper shows without naming them, found by what they look like."""

from collections.abc import Iterator, Mapping, Sequence, Set
from functools import cached_property
from math import hypot, inf
from pathlib import Path

import numpy as np

from replaudit.exhibits.document import Figure
from replaudit.exhibits.figures.picture_files import stem
from replaudit.exhibits.figures.viewing import Viewer
from replaudit.exhibits.figures.views import Box, View
from replaudit.grouping import grouped
from replaudit.result.figures import FigureEvidence

_ASPECT_SLACK = 0.02
# In grey levels of 255, where two sketches differ most. Rescaling and JPEG stay below this.
_FARTHEST = 14
_FEWEST_LETTERS = 20

Found = tuple[str, FigureEvidence]


class Likeness:
    """`candidates` has the likeliest files first. The code saves those that are `outputs`."""

    def __init__(self, candidates: Mapping[str, Path], outputs: Set[str], viewer: Viewer) -> None:
        self._candidates, self._outputs, self._viewer = candidates, outputs, viewer

    @cached_property
    def _outlines(self) -> dict[str, View]:
        views = self._viewer.views("outline", list(self._candidates.values()))
        return {file: views[path] for file, path in self._candidates.items()}

    def of_embedded(self, pictures: Sequence[Path]) -> dict[Path, str | None]:
        """Word and browsers' pages hold a file as it is, unless they made it smaller."""
        sizes = {picture.stat().st_size for picture in pictures}
        digests = {
            self._viewer.digest(path): file
            for file, path in reversed(list(self._candidates.items()))
            if path.stat().st_size in sizes
        }
        found = {picture: digests.get(self._viewer.digest(picture)) for picture in pictures}
        views = self._viewer.views("whole", [each for each in pictures if not found[each]])
        sketches = self._sketches(list(views.values()))
        return found | {path: self._resembled(view, sketches) for path, view in views.items()}

    def on_pages(self, paper: Path, figures: Sequence[Figure]) -> dict[Figure, list[Found]]:
        by_page = grouped(figures, lambda figure: figure.page or 1)
        pages = self._viewer.pages(paper, list(by_page)) if self._candidates else {}
        sketches = self._sketches([part for page in pages.values() for part in page.parts])
        found: dict[Figure, list[Found]] = {figure: [] for figure in figures}
        for number, page in pages.items():
            shown: list[tuple[Box, Found]] = [
                (part.box, (file, "picture"))
                for part in page.parts
                if (file := self._resembled(part, sketches))
            ]
            shown += [(box, (file, "lettering")) for box, file in self._lettered(page)]
            shown.sort(key=lambda each: (-round(each[0][3] / 40), each[0][0]))
            owners = _owners([box for box, _ in shown], by_page[number], page)
            for figure, (_, each) in zip(owners, shown, strict=True):
                if figure and each not in found[figure]:
                    found[figure].append(each)
        return found

    def _sketches(self, sought: Sequence[View]) -> dict[str, View]:
        """Only files of a fitting shape are drawn."""
        if not any(view.sketch for view in sought):
            return {}
        files = [f for f, own in self._outlines.items() if any(_fits(own, v) for v in sought)]
        views = self._viewer.views("whole", [self._candidates[file] for file in files])
        return {file: views[self._candidates[file]] for file in files}

    def _resembled(self, view: View, sketches: Mapping[str, View]) -> str | None:
        distances = {
            file: int(np.abs(_levels(view) - _levels(other)).max())
            for file, other in sketches.items()
            if other.sketch and not other.blank and _fits(other, view)
        }
        least = min(distances.values(), default=_FARTHEST + 1)
        near = [file for file, distance in distances.items() if distance <= 1.5 * least + 1]
        return self._one(near) if least <= _FARTHEST else None

    def _lettered(self, page: View) -> Iterator[tuple[Box, str]]:
        """Plots may share all their words, and then their strokes decide."""
        texts = grouped(self._outlines, lambda file: self._outlines[file].lettering)
        forms = {part.strokes: part.box for part in page.parts if part.strokes}
        left = page.lettering
        for text in sorted(texts, key=len, reverse=True):
            if len(text) < _FEWEST_LETTERS or (at := left.find(text)) < 0:
                continue
            left = left.replace(text, " " * len(text))
            strokes = grouped(texts[text], lambda file: self._outlines[file].strokes)
            # Letters that a picture clips away may lie anywhere on the page.
            x, y = np.median(page.places[at : at + len(text)], axis=0)
            rivals = [(forms[each], strokes[each]) for each in strokes if each in forms]
            for box, files in rivals or [((x, y, x, y), texts[text])]:
                if file := self._one(files):
                    yield box, file

    def _one(self, files: Sequence[str]) -> str | None:
        """The first, if the others are only its copies or its other formats."""
        first, *rest = [file for file in files if file in self._outputs] or files
        digest = self._viewer.digest
        others = (f for f in rest if digest(self._candidates[f]) != digest(self._candidates[first]))
        return first if all(stem(file) == stem(first) for file in others) else None


def _fits(one: View, other: View) -> bool:
    return bool(other.sketch and one.aspect) and abs(other.aspect / one.aspect - 1) < _ASPECT_SLACK


def _levels(view: View) -> np.ndarray:
    return np.frombuffer(view.sketch, np.uint8).astype(int)


def _gap(box: Box, x: float, y: float) -> float:
    return hypot(max(box[0] - x - 2, 0, x - box[2]), max(box[1] - y - 2, 0, y - box[3]))


def _owners(boxes: Sequence[Box], figures: Sequence[Figure], page: View) -> list[Figure | None]:
    """The figure of each picture on a page. Captions stand all below theirs, or all above."""
    if len(figures) == 1 or not boxes:
        return [figures[0]] * len(boxes)
    starts = {f: page.lettering.find("".join(filter(str.isalnum, f.opening))) for f in figures}
    if min(starts.values()) < 0:
        return [None] * len(boxes)
    places = {figure: page.places[at] for figure, at in starts.items()}

    def distance(box: Box, figure: Figure, side: int) -> float:
        x, y = places[figure]
        is_on_side = side * ((box[1] + box[3]) / 2 - y) > 0
        return _gap(box, x, y) if is_on_side and x < box[2] else inf

    def cost(side: int) -> tuple[int, float]:
        least = [min(distance(box, figure, side) for figure in figures) for box in boxes]
        return least.count(inf), sum(each for each in least if each < inf)

    side = min((1, -1), key=cost)
    nearest = [min(figures, key=lambda figure: distance(box, figure, side)) for box in boxes]
    return [
        figure if distance(box, figure, side) < inf else None
        for box, figure in zip(boxes, nearest, strict=True)
    ]
