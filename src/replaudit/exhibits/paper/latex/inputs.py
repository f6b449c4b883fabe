"""The files that a LaTeX document may bring in."""

from pathlib import Path

from replaudit.exhibits.document import Unreadable
from replaudit.exhibits.file_text import name_in, text_of


class Inputs:
    """Only files inside the study or the paper's own folder are opened, links resolved."""

    def __init__(self, paper: Path, root: Path) -> None:
        self._root = root.resolve()
        self._home = paper.parent.resolve()
        self._folders: dict[str, Path] = {}

    def read(self, name: str, caller: str) -> tuple[str, str]:
        """The name in the study and the text of the file that `caller` asks for."""
        folders = self._home, self._folders.get(caller, self._home), self._root
        outside = False
        for path in (folder / each for folder in folders for each in (f"{name}.tex", name)):
            try:
                path = path.resolve()
                if not (path.is_relative_to(self._root) or path.is_relative_to(self._home)):
                    outside = True
                    continue
                if not path.is_file():
                    continue
            except (OSError, RuntimeError, ValueError):
                continue
            file = name_in(self._root if path.is_relative_to(self._root) else self._home, path)
            self._folders[file] = path.parent
            return file, text_of(path, file)
        cause = "lies outside the study's folder" if outside else "is missing"
        raise Unreadable(f"{name} {cause}. Put it beside the paper, or give the paper as PDF.")
