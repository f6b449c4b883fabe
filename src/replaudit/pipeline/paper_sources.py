"""Let the choice of the paper decide which manuscript is run."""

import os
from collections.abc import Sequence
from pathlib import Path

from replaudit.study.order.versions import FindManuscripts, Manuscripts


def finder(named: Sequence[Path | str]) -> FindManuscripts:
    """The papers that the auditor `named` go before those that the study does."""

    def find(root: Path, files: Sequence[str], asked: Sequence[str]) -> Manuscripts:
        # It would hold up the first script, and most studies have no manuscript to choose.
        from replaudit.exhibits.paper.choice.sources import manuscripts

        paths = (Path(name) if os.path.isfile(name) else root / name for name in named)
        inside = [os.path.relpath(path.resolve(), root) for path in paths]
        return manuscripts(root, files, inside or asked)

    return find
