"""Downloads that failed without an error: some code only prints that it reached no host."""

import re

from replaudit.sandbox.running.rerun import Rerun
from replaudit.study.inputs.text import head

_NO_HOST = re.compile(r"(?i)name ?resolution|network is unreachable|resolve (the )?host")
_LOG_BYTES = 2**20


def offline_runs(done: Rerun) -> frozenset[int]:
    """The numbers of the runs whose logs say so."""
    return frozenset(
        number
        for number, printed in enumerate(done.printed, 1)
        for stream in (".stdout", ".stderr")
        if _NO_HOST.search(head(printed.with_suffix(stream), _LOG_BYTES))
    )


def unnoticed(done: Rerun) -> list[int]:
    """Those that went on with no failure, and so with nothing in place of what they asked for."""
    return sorted(number for number in offline_runs(done) if not done.runs[number - 1].failures)
