"""The capsules of a rerun, as seen from outside the sandbox that opens them."""

import hashlib
import itertools
import re
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import cache

import numpy as np
import pandas as pd

from replaudit.provenance import samples
from replaudit.provenance.events import Draw, Event, Fit, Learn, Predict
from replaudit.provenance.rows import Ids, Mask
from replaudit.provenance.trace import Trace
from replaudit.rechecks.corrected import values
from replaudit.rechecks.errors import RecheckError
from replaudit.sandbox.running.replayer import Ended, Replayer, replaying
from replaudit.sandbox.running.rerun import Rerun

Tables = dict[str, pd.DataFrame]
"""By their names. One that a reply lacks is empty."""

_SECONDS_RESERVED = 15


class Capsules:
    """An interpreter starts when it is first needed. All share the time budget."""

    def __init__(self, done: Rerun, trace: Trace) -> None:
        self._done, self._trace = done, trace
        self._end = self._deadline = time.monotonic() + done.options.recheck
        self._replayers: dict[object, tuple[Replayer, ExitStack]] = {}
        self.described = cache(self._describe)

    def close(self) -> None:
        while self._replayers:
            self._replayers.popitem()[1][1].close()

    def leave_time_for(self, waiting: int) -> None:
        """So that a slow model does not starve the rechecks after it."""
        left = max(self._end - time.monotonic(), 0)
        self._deadline = self._end - min(left / 2, waiting * _SECONDS_RESERVED)

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def check_time(self) -> None:
        if self.seconds_left <= 0:
            budget = self._done.options.recheck
            raise RecheckError(f"Its share of the {budget:g} seconds for rechecks ran out.")

    def has(self, event: Event) -> bool:
        return (self._done.trace / f"{event.id}.capsule").is_file()

    def identity(self, step: Learn) -> object:
        """The parts of a pipeline are steps of their own in the trace, and share one capsule."""
        path = self._done.trace / f"{step.id}.capsule"
        return hashlib.sha256(path.read_bytes()).digest() if self.has(step) else step.id

    def standing_for(self, fit: Fit) -> Fit:
        """Of the fits that a place makes in one way, only the first has a capsule."""
        way = (fit.site, fit.settings)
        same = (each for each in self._trace.all(Fit) if (each.site, each.settings) == way)
        return next(filter(self.has, itertools.chain([fit], same)), fit)

    def picks(self, draws: Sequence[Draw], size: int) -> Ids:
        """The positions that some draws picked, a row for each pass."""
        paths = (self._done.trace / f"{draw.id}.picks" for draw in draws)
        parts = [np.fromfile(path, "<i4") for path in paths if path.is_file()]
        whole = [part.reshape(-1, size) for part in parts if len(part) % size == 0]
        return np.concatenate([np.empty((0, size), np.int64), *whole])

    def _describe(self, event: Fit | Predict | Learn) -> Tables:
        if not self.has(event):
            raise RecheckError(
                f"{_named(event)} could not be saved for a replay. Its data are too large, or "
                "rechecks do not cover this way of calling it."
            )
        fit = self._trace.get(Fit, event.fit) if isinstance(event, Predict) else None
        return self._ask(event, ["describe", event.id, self.standing_for(fit).id if fit else 0], {})

    def refit(
        self,
        fit: Fit,
        predict: Predict | None,
        train: pd.DataFrame,
        test: pd.DataFrame,
        seed: int = 0,
        sampler: Learn | None = None,
    ) -> Tables:
        """`train` has each row's position in the capsule, its outcome and its features.

        The seed 0 stands for the random state that the study's own fit began with.
        """
        others = (each.id if each and self.has(each) else 0 for each in (predict, sampler))
        return self._ask(fit, ["refit", fit.id, *others, seed], {"train": train, "test": test})

    def relearn(self, step: Learn, table: pd.DataFrame, learns: Mask) -> pd.DataFrame:
        """The step's output for all rows of its input, when it learns from only some."""
        sent = {"train": values.beside([learns.astype(float)], table)}
        return self._ask(step, ["relearn", step.id], sent)["output"]

    def _ask(self, event: Fit | Predict | Learn, words: list[object], sent: Tables) -> Tables:
        self.check_time()
        language = self._trace.language(event)
        interpreter = self._done.interpreters_of(self._trace.runs[event.id]).get(language)
        if interpreter is None:
            raise RecheckError(f"{_named(event)} cannot be replayed in its language.")
        # A capsule may open only with the packages that made it.
        key = language, frozenset(interpreter.versions.items()), interpreter.executable
        if key not in self._replayers:
            running = ExitStack()
            started = replaying(self._done, language, interpreter, self._end - time.monotonic())
            self._replayers[key] = running.enter_context(started), running
        files = {
            f"{name}.{end}": data for name in sent for end, data in _encoded(sent[name]).items()
        }
        try:
            reply = self._replayers[key][0].ask(words, files, self._deadline)
        except Ended:
            self._replayers.pop(key)[1].close()
            self.check_time()
            raise RecheckError(
                f"{_named(event)} crashed, or passed a limit, in the replay."
            ) from None
        # An error's message may quote data, so only its kind is passed on.
        if trouble := reply["done"].decode(errors="replace"):
            kind = f" ({trouble})" if re.fullmatch(r"[A-Z][A-Za-z]{1,40}", trouble) else ""
            raise RecheckError(f"{_named(event)} failed in the replay{kind}.")
        try:
            return _decoded(reply)
        except (KeyError, ValueError):
            raise RecheckError(f"{_named(event)} gave nothing readable in the replay.") from None


def _named(event: Fit | Predict | Learn) -> str:
    if isinstance(event, Learn):
        return f"The step {event.step} at {event.place}"
    return f"The {event.model if isinstance(event, Fit) else 'prediction'} at {event.place}"


def _encoded(table: pd.DataFrame) -> dict[str, bytes]:
    columns = values.of_table(table)
    codes: dict[str | None, int] = {None: 0}
    numbers = [
        [codes.setdefault(text, len(codes)) for text in each] if values.is_text(each) else each
        for each in columns
    ]
    kinds = "".join("t" if values.is_text(column) else "n" for column in columns)
    texts = (kinds, *(text.replace("\0", " ") for text in codes if text is not None))
    return {
        "texts": "".join(f"{text}\0" for text in texts).encode(errors="replace"),
        "values": np.array(numbers, "<f8").tobytes(),
    }


def _decoded(reply: Mapping[str, bytes]) -> Tables:
    names = {name.partition(".")[0] for name in reply} - {"done"}
    tables: Tables = defaultdict(pd.DataFrame)
    for name in names:
        table = samples.decoded(*(reply[f"{name}.{part}"] for part in samples.PARTS))
        tables[name] = table.set_axis(range(len(table.columns)), axis=1)
    return tables
