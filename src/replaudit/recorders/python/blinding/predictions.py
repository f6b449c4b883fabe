"""Save the predictions that a blind rerun compares, and a digest of what they were made from."""

from __future__ import annotations

import hashlib
import os
import threading
from collections import Counter
from contextlib import suppress
from typing import Any, Callable, Hashable

from ..recording import places, samples
from ..recording.data_kinds import is_data, kind, np, pd, shape
from ..recording.writer import trace
from . import pins

_MOST_AT_A_PLACE = 24
_MOST_VALUES = 5_000_000
_counts: Counter[Hashable] = Counter()


class _Latest(threading.local):
    event = 0
    rows = 0


awaited = _Latest()
"""The last `predict` event, until its values are at hand."""


def are_wanted() -> bool:
    """Counts a prediction at this place."""
    if not pins.WANTED:
        return False
    spot = places.call_path()
    _counts[spot] += 1
    return _counts[spot] <= _MOST_AT_A_PLACE


def save(values: Any) -> None:
    event, awaited.event = awaited.event, 0
    extent = shape(values) or (1,)
    if event and extent[0] == awaited.rows and np.prod(extent) <= _MOST_VALUES:
        values = values if is_data(values) else np.atleast_1d(values)
        with suppress(Exception):
            if np.asarray(values).dtype.kind != "O" or kind(np.ravel(values)[0]) == "scalar":
                samples.write(os.path.join(trace.folder, str(event)), [values])


def digest(given: Callable[[], dict[str, Any]]) -> str | None:
    """`given` has the `features` of a prediction, and maybe `options` such as an offset."""
    with suppress(Exception):
        parts = given()
        found = hashlib.sha1(os.environ.get("REPLAUDIT_SALT", "").encode())
        for value in (parts["features"], *filter(is_data, parts.get("options", {}).values())):
            found.update(_bytes(value))
        return found.hexdigest()[:16]
    return None


def _bytes(value: Any) -> bytes:
    if kind(value) == "sparse":
        rows = value.tocsr()
        return b"".join(part.tobytes() for part in (rows.data, rows.indices, rows.indptr))
    array = np.asarray(value)
    if not array.ndim or array.size > _MOST_VALUES:
        raise ValueError
    if array.dtype.kind != "O":
        return bytes(array.tobytes())
    if kind(value) in ("frame", "series"):
        return bytes(pd.util.hash_pandas_object(value, index=False).to_numpy().tobytes())
    return repr(array.tolist()).encode(errors="replace")
