"""Which of the folder's files, and of those that the rerun wrote, may hold results."""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from replaudit.exhibits.paper import drafts
from replaudit.provenance.events import Source
from replaudit.provenance.trace import Trace
from replaudit.sandbox.running.rerun import Rerun
from replaudit.study.folder import Study
from replaudit.study.inputs import tree

_ABOUT_THE_CODE = re.compile(
    r"(?i)(?:^|/)(?:\.|(?:read_?me|licen[cs]e|copying|change(?:log|s)|news|contributing|citation"
    r"|requirements|codebook|package(?:-lock)?\.json|~\$)[^/]*$|(?:renv|packrat)/)"
)
_DRAFTS = (*drafts.ENDINGS, ".log", ".out", ".txt")


class ResultFile(NamedTuple):
    """`path` is relative to the study, and `file` is where its bytes are."""

    path: str
    file: Path
    shipped: bool


def result_files(
    study: Study, done: Rerun, trace: Trace, without: Collection[str], only_rewritten: bool
) -> Iterator[ResultFile]:
    """A file that the rerun wrote is a result, even if it was also read or is the paper's."""
    written = done.written
    sources = {source.name for source in trace.all(Source) if source.kind == "file"}
    # The paper in another format, and the logs of its typesetting, would only match themselves.
    twins = {str(PurePosixPath(file).with_suffix(end)) for file in without for end in _DRAFTS}
    inputs = sources | twins | set(without)
    papers = [each for file in without if (each := drafts.phrases(study.root / file))]
    shipped = set()
    for file in tree.walk(study.root, without=done.files.parent.resolve()):
        path = file.relative_to(study.root).as_posix()
        if file.is_symlink() or not os.path.isfile(file):
            continue
        if path in written or not (
            only_rewritten
            or path in inputs
            or _ABOUT_THE_CODE.search(path)
            or drafts.is_draft(file, papers)
        ):
            shipped.add(path)
            yield ResultFile(path, file, True)
    for path in sorted(written & shipped if only_rewritten else written):
        yield ResultFile(path, done.files / path, False)
