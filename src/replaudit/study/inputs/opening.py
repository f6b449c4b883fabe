"""Open a study from a folder, a zip or a single script."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from replaudit.refusal import Refusal
from replaudit.study.folder import Study, open_study
from replaudit.study.inputs import archive, single_script
from replaudit.study.order.versions import FindManuscripts
from replaudit.study.source.script import LAUNCHERS, language_of


@contextmanager
def opened(
    path: Path, entries: Sequence[str] = (), find_manuscripts: FindManuscripts | None = None
) -> Iterator[Study]:
    """The `root` of a zip or a script is a temporary folder, which lasts as long as the context."""
    if os.path.isdir(path) or not os.path.exists(path):
        yield open_study(path, entries, None, find_manuscripts)
        return
    zipped, language = path.suffix.lower() == ".zip", language_of(path.name)
    if not path.is_file() or not (zipped or language):
        raise Refusal(
            f"{path} is not a folder, a zip or a script. "
            "Name the folder that holds the study's code, and unpack any other archive first."
        )
    if language in LAUNCHERS:
        raise Refusal(f"{path} runs other files. Name its folder, with --entry {path.name}.")
    with TemporaryDirectory(prefix="replaudit-") as temporary:
        if zipped:
            root = archive.unpack(path, Path(temporary))
            yield open_study(root, entries, path.stem, find_manuscripts)
        else:
            script = path.resolve()
            single_script.gather(script, Path(temporary))
            yield open_study(Path(temporary), entries or [script.name], path.stem)
