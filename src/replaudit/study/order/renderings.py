"""The copies of a study's code that rendering it has left behind."""

import posixpath
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path, PurePosixPath

from replaudit.grouping import grouped
from replaudit.study.documents import front_matter
from replaudit.study.inputs.text import head, split_lines
from replaudit.study.order import roles
from replaudit.study.order.dependencies import ScriptGraph
from replaudit.study.source.script import Source, is_document

# Where each tool's settings name its output folder.
_SETTINGS = {
    "_quarto.yml": ("project", "output-dir"),
    "_quarto.yaml": ("project", "output-dir"),
    "_site.yml": ("output_dir",),
    "_bookdown.yml": ("output_dir",),
    "_pkgdown.yml": ("destination",),
}
_OUTPUT_FOLDERS = {"_site", "_book", "_manuscript", "_freeze", "_build"}
# Sites are published from these, but authors also keep their own documents there.
_PUBLISHED = {"docs", "public"}
_RENDERED_NOTEBOOK = re.compile(r"\.(out|embed|nbconvert|quarto)\.ipynb$", re.I)
_MOST_BYTES = 2**18
_ALIKE = 0.5


def renderings(root: Path, files: Collection[str], graph: ScriptGraph) -> dict[str, str]:
    """Each copy, with its source. One that other code runs in the place of its source is none."""
    copies = dict(_copies(set(_output_folders(root, files)), graph.sources))
    own = (file for file in graph.sources if file not in copies)
    uses = [graph.uses[file] for file in own] if copies else []
    needed = graph.reached(f for used in uses for f in used if copies.get(f, f) not in used)
    return {copy: source for copy, source in copies.items() if copy not in needed}


def _output_folders(root: Path, files: Collection[str]) -> Iterator[PurePosixPath]:
    for file in files:
        folder, name = posixpath.split(file)
        if keys := _SETTINGS.get(name):
            named = front_matter.setting(split_lines(head(root / file, _MOST_BYTES)), keys)
            output = PurePosixPath(posixpath.normpath(posixpath.join(folder, named)))
            if not PurePosixPath(folder).is_relative_to(output):
                yield output


def _copies(
    outputs: Collection[PurePosixPath], sources: Mapping[str, Source]
) -> Iterator[tuple[str, str]]:
    def is_output(file: str) -> bool:
        folders = PurePosixPath(file).parents
        is_in_output = any(each in outputs or each.name in _OUTPUT_FOLDERS for each in folders)
        return is_in_output or bool(_RENDERED_NOTEBOOK.search(file))

    def is_published(file: str) -> bool:
        return not _PUBLISHED.isdisjoint(file.split("/")[:-1])

    for namesakes in grouped(sources, _name).values():
        originals = [file for file in namesakes if not is_output(file)]
        unpublished = [file for file in originals if not is_published(file)]
        for file in namesakes if namesakes[1:] else ():
            shares = {f: _share(sources[file], sources[f]) for f in unpublished or originals}
            if not shares:
                continue
            # Quarto labels a rendered R notebook as Python, so its code may be like no other.
            source = max(shares, key=lambda f: (shares[f], _shared_folders(f, file)))
            is_alike = file not in shares and is_published(file) and shares[source] >= _ALIKE
            if is_output(file) or is_alike:
                yield file, source


def _name(file: str) -> str:
    """A document may be rendered into another kind of document."""
    path = PurePosixPath(_RENDERED_NOTEBOOK.sub(".ipynb", file))
    return path.stem if is_document(file) else path.name


def _share(copy: Source, source: Source) -> float:
    code = roles.substance(copy)
    return len(code & roles.substance(source)) / len(code) if code else 1


def _shared_folders(file: str, other: str) -> int:
    return len(set(file.split("/")[:-1]) & set(other.split("/")[:-1]))
