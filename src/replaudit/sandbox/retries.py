"""Which other conditions are worth another whole rerun."""

from collections.abc import Iterator

from replaudit.sandbox.options import Options
from replaudit.sandbox.rerun import Rerun
from replaudit.study.folder import Study


def retries(study: Study, done: Rerun, differs: bool) -> Iterator[Options]:
    """Best first. `differs` says that the study's tables or shipped outputs came out otherwise."""
    yield from ()
