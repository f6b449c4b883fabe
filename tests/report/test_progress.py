import io
import time

from rich.console import Console

from replaudit.report.progress import showing_progress


def test_a_log_gets_each_step_on_one_line_with_its_time(monkeypatch):
    log = io.StringIO()
    monkeypatch.setattr(time, "monotonic", lambda: 100)
    with showing_progress(Console(file=log, width=20, force_terminal=False)) as progress:
        monkeypatch.setattr(time, "monotonic", lambda: 3825)
        progress("Running [red]a\n\x1b.R (1 of 2)")
    assert log.getvalue() == "[1:02:05] Running [red]a??.R (1 of 2)\n"


def test_a_terminal_shows_the_latest_step():
    screen = io.StringIO()
    console = Console(file=screen, force_terminal=True, _environ={"TERM": "xterm"})
    with showing_progress(console) as progress:
        progress("Applying the [rules]")
    assert "] Applying the [rules]" in screen.getvalue()
