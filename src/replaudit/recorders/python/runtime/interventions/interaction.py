"""Calls that wait for a person, or need a screen."""

from __future__ import annotations

import sys
from collections import Counter
from contextlib import suppress

from ...lineage.calls import Call
from ...recording import places
from ..mending import answer, log, mends, replace

_SCREENS = ("tk", "qt", "gtk", "wx", "macosx", "nbagg", "webagg", "notebook", "inline", "module:")
_MOST_ANSWERS = 20
_answers: Counter[tuple[str, int]] = Counter()


@mends("matplotlib", "show pause waitforbuttonpress")
@mends("plotly bokeh altair PIL", "show iplot init_notebook_mode")
@mends("webbrowser", "open open_new open_new_tab")
@mends("builtins pdb ipdb", "breakpoint set_trace")
def skip(call: Call) -> None:
    log(f"{call.name}() did nothing, as the run has no screen.")
    answer(call, None)


@mends("matplotlib", "use switch_backend")
def choose_back_end(call: Call) -> None:
    asked = call.subject
    is_style = "style" in call.function.__module__
    if not is_style and isinstance(asked, str) and asked.lower().startswith(_SCREENS):
        log(f"Figures were drawn with Agg, as the back end {asked} needs a screen.")
        replace(call, call.function, "Agg")


def _answer(prompt: object = "") -> str:
    if sys.stdin and not sys.stdin.isatty():
        with suppress(EOFError):
            return input(prompt)
    _answers[places.here()] += 1
    if _answers[places.here()] > _MOST_ANSWERS:
        raise EOFError("the study keeps asking for input, and nobody is there to answer")
    log("input() got an empty line, as nobody is there to answer.")
    return ""


@mends("builtins", "input")
def ask(call: Call) -> None:
    replace(call, _answer, *call.args)
