"""The folder that a script expects to be started in."""

import os
from collections.abc import Iterable
from pathlib import Path

from replaudit.study.statement import Statement


def working_directory(root: Path, script: str, statements: Iterable[Statement]) -> Path:
    """The study's root, or the script's own folder if its relative paths resolve only there."""
    texts = {w.text for statement in statements for w in statement.words if w.kind == "text"}
    paths = {text.replace("\\\\", "/") for text in texts if not os.path.isabs(text)}
    own = (root / script).parent
    from_own, from_root = (_resolving(paths, folder, root) for folder in (own, root))
    return own if from_own > from_root else root


def _resolving(paths: set[str], folder: Path, root: Path) -> set[str]:
    """The paths that name a file, or a place to write one, inside the study."""
    return {
        path
        for path in paths
        for place in (path, os.path.dirname(path))
        if place
        and (target := Path(os.path.normpath(folder / place))).is_relative_to(root)
        and os.path.lexists(target)
    }
