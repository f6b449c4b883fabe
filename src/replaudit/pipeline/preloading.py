"""The auditor is idle while a study runs, so it loads then what it will need afterwards."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path

from replaudit.study.inputs import tree

_POLL_SECONDS = 0.02
_LONGEST_POLL_SECONDS = 0.5
_MOST_READ = 2**22
_AFTERWARDS = (
    *("pipeline.judging", "pipeline.differences", "pipeline.saved_rerun"),
    *("privacy.withholding", "report.exports.files", "report.terminal"),
    "sandbox.running.retries",
)
_PREDICTION = b'"predict"'


@contextmanager
def preloading(trace: Path) -> Iterator[None]:
    """Nothing loads before a script has started to write its `trace`, as that would hold it up."""
    over = threading.Event()
    loader = threading.Thread(target=_load, args=(trace, over))
    loader.start()
    try:
        yield
    finally:
        over.set()
        loader.join()


def _load(trace: Path, over: threading.Event) -> None:
    # What fails here fails again where it is needed, and is reported there.
    with suppress(Exception):
        while not any(trace.glob("*.jsonl")):
            if over.wait(_POLL_SECONDS):
                return
        _load_analysis()
        # Only the scores of predictions call for pandas, which takes 40 MB.
        read: dict[Path, int] = {}
        pause = _POLL_SECONDS
        while not over.wait(pause):
            if any(_has_predicted(events, read) for events in trace.glob("*.jsonl")):
                import_module("replaudit.evidence.related_rows.search")
                import_module("replaudit.evidence.giveaways")
                return
            pause = min(1.2 * pause, _LONGEST_POLL_SECONDS)


def _load_analysis() -> None:
    from replaudit.privacy import known_words
    from replaudit.report.html import page
    from replaudit.rules.registry import all_rules
    from replaudit.words.vocabulary import name_says, prose_says

    for name in _AFTERWARDS:
        import_module(f"replaudit.{name}")
    all_rules()
    page.load_templates()
    known_words.own()
    name_says("")
    prose_says("")


def _has_predicted(events: Path, read: dict[Path, int]) -> bool:
    """Looks at what was added since the last time."""
    if not tree.is_plain(events):
        return False
    with events.open("rb") as file:
        file.seek(read.get(events, 0))
        added = file.read(_MOST_READ)
        read[events] = file.tell()
    return _PREDICTION in added
