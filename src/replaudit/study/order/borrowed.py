"""Other people's code, which came with their data."""

import re
from collections.abc import Collection, Iterator
from pathlib import PurePosixPath

from replaudit.study.order.dependencies import ScriptGraph
from replaudit.words.lists import holds, is_one

# A name and a year, as in "smith_jones_2014".
_CITATION = re.compile(r"[a-z]{3}[\W_]?(19|20)\d\d(?!\d)", re.I)
_OWN_PAPERS = re.compile(r"(readme|licen[cs]e|manifest)\b", re.I)


def borrowed(
    scripts: Collection[str], graph: ScriptGraph, files: Collection[str]
) -> Iterator[tuple[str, str]]:
    """Each such script, with the folder of the package that it came in.

    The authors' own cleaning code lies in such folders too, but the rest of the study uses it.
    """
    documented = {path.parent for path in map(PurePosixPath, files) if _OWN_PAPERS.match(path.name)}
    packages = {file: found for file in scripts if (found := _package(file, documented))}
    own = [file for file in scripts if file not in packages]
    used = graph.reached(own)
    needed = {
        folder
        for file, folder in packages.items()
        if file in used or any(graph.data_files(file).feeds(graph.data_files(f)) for f in own)
    }
    analyses = any(not holds(str(PurePosixPath(file).parent), "data_folder") for file in own)
    yield from (each for each in packages.items() if analyses and each[1] not in needed)


def _package(file: str, documented: Collection[PurePosixPath]) -> str | None:
    is_in_data = False
    for folder in reversed(PurePosixPath(file).parents[:-1]):
        if is_one(folder.name, "data_folder"):
            is_in_data = True
        elif is_in_data:
            named = _CITATION.search(folder.name) or holds(folder.name, "others_package")
            if named or folder in documented:
                return folder.as_posix()
    return None
