"""Save what a recheck needs to fit, predict or learn again.

A capsule is a pickled dict of a library's own objects. Only the server opens one, in the sandbox.
docs/contributing/trace.md defines the files.
"""

from __future__ import annotations

import os
import pickle
import sys
from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Callable, Hashable, Sequence

from ..blinding import pins
from ..recording import places, samples
from ..recording.data_kinds import is_data, kind, length, np, width
from ..recording.writer import trace

WANTED = bool(os.environ.get("REPLAUDIT_CAPSULES"))
SCORES_WANTED = WANTED or pins.WANTED

_MOST_VALUES = 5_000_000
_MOST_AT_A_PLACE = 24
_MOST_RESAMPLES = 200
_room = 2**29
_taken: set[Hashable] = set()
_counts: Counter[Hashable] = Counter()
_saved_fits: dict[Hashable, int] = {}
_fits: dict[int, int] = {}
"""For each fit, the one whose capsule stands for it."""
_resamples: dict[Hashable, int] = {}

Parts = Callable[[], "dict[str, Any]"]


def _is_first(what: str, variety: Hashable) -> bool:
    """Whether this is new at its place, and not one of too many."""
    spot = (what, *places.call_path())
    if (spot, variety) in _taken or _counts[spot] >= _MOST_AT_A_PLACE:
        return False
    _taken.add((spot, variety))
    _counts[spot] += 1
    return True


def _path(name: object) -> str:
    return os.path.join(trace.folder, f"{name}.capsule")


def _save(name: object, parts: Parts) -> bool:
    """What cannot be saved leaves no capsule, and the recheck says so."""
    global _room
    with suppress(Exception):
        capsule = parts()
        features = capsule["features"]
        if _room > 0 and (features is None or length(features) * width(features) <= _MOST_VALUES):
            buffers: list[pickle.PickleBuffer] = []
            data = pickle.dumps(capsule, 5, buffer_callback=partial(_stays_inside, buffers))
            shared = [samples.share(each.raw()) for each in buffers]
            with open(_path(name), "wb") as file:
                _room -= file.write(pickle.dumps((data, shared)))
            _room -= sum(each.raw().nbytes for each in buffers)
            return True
    return False


def _stays_inside(others: list[pickle.PickleBuffer], buffer: pickle.PickleBuffer) -> bool:
    small = buffer.raw().nbytes < samples.FEWEST_SHARED_BYTES
    others += [] if small else [buffer]
    return small


def load(folder: str, event: str) -> dict[str, Any]:
    data, shared = pickle.loads(Path(folder, f"{event}.capsule").read_bytes())
    buffers = (bytearray(Path(samples.shared_path(folder, name)).read_bytes()) for name in shared)
    return dict(pickle.loads(data, buffers=buffers))


def rows_of(value: Any, positions: Any) -> Any:
    if kind(value) == "list":
        return [value[position] for position in positions]
    if kind(value) == "sparse":
        return value.tocsr()[positions]
    return value.iloc[positions] if hasattr(value, "iloc") else value[positions]


def fitted_data(features: Any, outcome: Any, options: dict[str, Any], kept: Any) -> dict[str, Any]:
    """The arguments of a fit. If some rows had no weight, `kept` are the others."""

    def own(value: Any) -> Any:
        by_row = kept is not None and is_data(value) and length(value) == length(outcome)
        return rows_of(value, kept) if by_row else value

    options = {name: own(value) for name, value in options.items()}
    return {"features": own(features), "outcome": own(outcome), "options": options}


def unfitted(estimator: Any) -> Any:
    """The study's own classes cannot be loaded without the study, and are not built again here."""
    if places.is_study(type(estimator)):
        raise TypeError
    clone = getattr(sys.modules.get("sklearn.base"), "clone", None)
    return clone(estimator) if clone and hasattr(estimator, "get_params") else estimator


def coefficients(model: Any) -> Any:
    found = getattr(model, "coef_", getattr(model, "params", None))
    return np.ravel(found) if kind(found) in ("array", "series") else None


def of_fit(event: int, settings: Hashable, parts: Parts) -> None:
    if not WANTED:
        return
    way = (places.call_path(), settings)
    if _is_first("fit", settings) and _save(event, parts):
        _saved_fits[way] = event
    if way in _saved_fits:
        _fits[event] = _saved_fits[way]


def of_prediction(event: int, fit: int, parts: Parts) -> None:
    """Each prediction of a saved fit counts, and those of its repeats count as one."""
    if fit in _fits and _is_first("predict", event if _fits[fit] == fit else _fits[fit]):
        _save(event, parts)


def of_step(step: Any, features: Any, outcome: Any, learned: Sequence[Any]) -> None:
    """A step gets its event when it is applied, and what it learned holds the capsule till then."""
    if not (WANTED and learned and _is_first("step", type(step).__name__)):
        return
    name = f"step-{trace.run}-{os.getpid()}-{len(_taken)}"
    parts = {"step": step, "features": features, "outcome": outcome if is_data(outcome) else None}
    if _save(name, lambda: parts):
        for each in learned:
            each.capsule = name


def name_for(event: int, name: str) -> None:
    with suppress(OSError):
        os.link(_path(name), _path(event))


def of_score(event: int, metric: str, rows: int, predictions: Any, labels: Any) -> None:
    if SCORES_WANTED and length(predictions) == rows and _is_first(f"score {metric}", event):
        samples.of_score(event, labels, predictions)


def of_resample(event: int, picks: Any) -> None:
    """The first draws with replacement at a place go into one file, named for the first."""
    if not WANTED or not 1 < np.size(picks) * _MOST_RESAMPLES <= 4 * _MOST_VALUES:
        return
    spot = ("resample", *places.call_path())
    _counts[spot] += 1
    if _counts[spot] <= _MOST_RESAMPLES:
        path = os.path.join(trace.folder, f"{_resamples.setdefault(spot, event)}.picks")
        with suppress(OSError, TypeError, ValueError, OverflowError), open(path, "ab") as file:
            file.write(np.asarray(picks).astype("<i4").tobytes())
