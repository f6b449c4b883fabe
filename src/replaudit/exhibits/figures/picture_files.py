"""The pictures that the study ships and those that its rerun wrote."""

import os
import posixpath
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from replaudit.exhibits.document import Document, Figure, Picture
from replaudit.exhibits.file_text import name_in
from replaudit.sandbox.running.rerun import Rerun
from replaudit.study.folder import Study
from replaudit.study.inputs import tree

# In the order in which LaTeX tries them.
ENDINGS = (".pdf", ".png", ".jpg", ".jpeg", ".eps", ".ps", ".svg", ".tif", ".tiff", ".gif", ".bmp")
CHUNK_PLOTS = ".chunk-plots"


def is_picture(file: str) -> bool:
    return file.lower().endswith(ENDINGS)


def stem(file: str) -> str:
    """A file's name without folder, case and ending, which its other formats share."""
    name = posixpath.basename(file).lower()
    name = posixpath.splitext(name)[0] if is_picture(name) else name
    return name.removesuffix("-eps-converted-to")


class PictureFiles:
    """`shipped` and `written` map paths in the study to files. One that found no room has none."""

    def __init__(self, study: Study, done: Rerun, papers: list[str]) -> None:
        self._study, self._done, self._papers = study, done, papers

    @cached_property
    def shipped(self) -> dict[str, Path]:
        root = self._study.root
        paths = tree.walk(root, without=self._done.files.parent.resolve())
        found = {p.relative_to(root).as_posix(): p for p in paths if is_picture(p.name)}
        return {
            f: path for f, path in found.items() if tree.is_plain(path) and f not in self._papers
        }

    @cached_property
    def written(self) -> dict[str, Path | None]:
        kept = {file: self._done.files / file for file in self._done.writers}
        return {file: path if tree.is_plain(path) else None for file, path in kept.items()}

    @cached_property
    def names(self) -> list[str]:
        """Of both kinds, without the plots of chunks."""
        new = (f for f in self.written if is_picture(f) and not f.startswith(CHUNK_PLOTS))
        return list(dict.fromkeys((*self.shipped, *sorted(new, key=tree.natural))))

    def named(self, paper: Document, figure: Figure, picture: Picture) -> tuple[str, Path | None]:
        """The file that a paper asks for, and where it is shipped, if it is."""
        assert paper.path
        root, home = self._study.root.resolve(), paper.path.parent.resolve()
        places = list(_places(picture, (home, (root / figure.file).parent, root)))
        for path in map(Path, map(os.path.realpath, places)):
            within = next(filter(path.is_relative_to, (root, home)), None)
            if within and os.path.isfile(path):
                return path.relative_to(within).as_posix(), path
        inside = [name_in(root, path) for path in places if path.is_relative_to(root)]
        # Authors' machines often ignore the case of a name.
        known = {file.lower(): file for file in self.names}
        if file := next(filter(None, (known.get(each.lower()) for each in inside)), None):
            return file, self.shipped.get(file)
        asked = Path(os.path.normpath(home / _slashed(picture.name)))
        inside_study = asked.is_relative_to(root)
        return name_in(root, asked) if inside_study else _slashed(picture.name), None


def _places(picture: Picture, homes: tuple[Path, ...]) -> Iterator[Path]:
    name = _slashed(picture.name)
    endings = ("",) if is_picture(name) else (*ENDINGS, "")
    for home in homes:
        for ending in endings:
            for folder in ("", *picture.folders):
                yield Path(os.path.normpath(home / _slashed(folder) / f"{name}{ending}"))


def _slashed(name: str) -> str:
    return name.replace("\\", "/").replace("\0", "")
