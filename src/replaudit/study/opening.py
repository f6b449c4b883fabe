"""Open a study from a folder, a zip or a single script."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from replaudit.study.folder import Study, open_study


@contextmanager
def opened(path: Path, entries: Sequence[str] = ()) -> Iterator[Study]:
    yield open_study(path, entries)
