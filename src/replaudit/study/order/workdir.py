"""The folder that a script expects to be started in."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from replaudit.languages.statement import Statement
from replaudit.study.documents import front_matter
from replaudit.study.inputs.text import head, split_lines
from replaudit.study.order.pipelines import is_pipeline
from replaudit.study.source.script import is_document


def working_directory(root: Path, script: str, statements: Iterable[Statement]) -> Path:
    quoted = (statement.texts("text") for statement in statements)
    return folder_for(root, script, ([t.replace("\\\\", "/") for t in each] for each in quoted))


def folder_for(root: Path, script: str, quoted: Iterable[Sequence[str]]) -> Path:
    """A document's or a pipeline's own folder. Else the highest where most of its paths resolve.

    `quoted` has the texts of each statement.
    """
    if script.lower().endswith(".qmd") and (project := _executing_project(root, script)):
        return project
    if is_document(script) or is_pipeline(script):
        return (root / script).parent
    paths = set()
    for written in quoted:
        # Such a text is pasted to the working directory.
        texts = [text[1:] if text.startswith(("/../", "/./")) else text for text in written]
        # The texts of one statement may be the parts of one path.
        paths |= {text for text in (*texts, "/".join(texts)) if not os.path.isabs(text)}
    folders = [root / parent for parent in reversed(Path(script).parents)]
    return max(folders, key=lambda folder: _fit(paths, folder, root))


def _executing_project(root: Path, document: str) -> Path | None:
    """The nearest Quarto project, if it runs its documents in its own folder."""
    for folder in (root / parent for parent in Path(document).parents):
        if text := head(folder / "_quarto.yml") or head(folder / "_quarto.yaml"):
            asked = front_matter.setting(split_lines(text), ("project", "execute-dir"))
            return folder if asked == "project" else None
    return None


def _fit(paths: set[str], folder: Path, root: Path) -> tuple[int, int]:
    """How many paths name a file or a place to write one, and how many stay inside the study."""
    inside = {p for p in paths if Path(os.path.normpath(folder / p)).is_relative_to(root)}
    places = (place for path in inside for place in (path, os.path.dirname(path)) if place)
    return sum(os.path.lexists(os.path.normpath(folder / place)) for place in places), len(inside)
