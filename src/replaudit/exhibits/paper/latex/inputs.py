"""The files that a LaTeX document may bring in."""

import os
from pathlib import Path

from replaudit.exhibits.document import Unreadable
from replaudit.exhibits.file_text import text_of


class Missing(Unreadable):
    """No such file is in the study. Often the code would write it."""


class Inputs:
    """Only files inside the study or the paper's own folder are opened, links resolved."""

    def __init__(self, paper: Path, root: Path) -> None:
        self._root = root.resolve()
        self._home = paper.parent.resolve()
        self._folders: dict[str, Path] = {}

    def read(self, name: str, caller: str) -> tuple[str, str]:
        """The name in the study and the text of the file that `caller` asks for."""
        folders = self._home, self._folders.get(caller, self._home), self._root
        names = (folder / each for folder in folders for each in (f"{name}.tex", name))
        outside = False
        for path in map(Path, map(os.path.realpath, names)):
            within = next(filter(path.is_relative_to, (self._root, self._home)), None)
            if within and os.path.isfile(path):
                file = path.relative_to(within).as_posix()
                self._folders[file] = path.parent
                return file, text_of(path, file)
            outside |= not within
        if not outside:
            raise Missing(name)
        raise Unreadable(
            f"{name} lies outside the study's folder. Put it beside the paper, or give the paper "
            "as PDF."
        )
