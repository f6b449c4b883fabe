"""Record random draws, and whether their generators were seeded."""

from __future__ import annotations

import copy
import hashlib
import sys
from typing import Any

from ..recording import places
from ..recording.data_kinds import kind, np
from ..replay import capsules
from .tags import SideTable

_MT19937_BYTES = 4 * 624 + 4

_seeded: SideTable[bool] = SideTable()
latest: SideTable[int] = SideTable()
"""The event of each generator's latest draw."""
global_seeds: dict[str, bool] = {}


def _global_name(generator: Any) -> str | None:
    numpys = getattr(sys.modules.get("numpy.random.mtrand"), "_rand", None)
    if generator is None or generator is numpys:
        return "numpy"
    return "random" if generator is getattr(sys.modules.get("random"), "_inst", None) else None


def note_seed(generator: Any, seeded: bool) -> None:
    """`None` stands for numpy's global generator, as it does in `random_state=`."""
    name = _global_name(generator)
    if name:
        global_seeds[name] = seeded
    else:
        _seeded.put(generator, seeded)


def is_seeded(state: Any) -> bool:
    """Whether a generator or a `random_state=` was fixed. One of unknown origin counts as such."""
    name = _global_name(state)
    if name:
        return global_seeds.get(name, False)
    return kind(state) == "scalar" or _seeded.get(state) is not False


def draw(function: str, state: Any, picks: Any = None, **resample: Any) -> tuple[int, ...]:
    repeat = places.RepeatCounter(f"draw {function}")
    event = repeat.last if repeat.enough else repeat.note(_record(function, state, picks, resample))
    if repeat.in_loop and resample.get("replace"):
        capsules.of_resample(event, picks)
    if kind(state) in ("generator", "random"):
        latest.put(state, event)
    return (event,)


def copy_of(state: Any) -> Any:
    """A `random_state=` on which a draw can be made again, unseen by the study."""
    return copy.deepcopy(np.random.mtrand._rand if state is None else state)


def _record(function: str, state: Any, picks: Any, resample: dict[str, Any]) -> int:
    described = None
    if picks is not None:
        picks = np.asarray(picks)
        data = np.array([str(p) for p in picks.flat]) if picks.dtype.kind == "O" else picks
        digest = hashlib.sha1(data.tobytes()).hexdigest()[:16]
        described = {"size": int(picks.size), "digest": digest, **resample}
    return places.record("draw", function=function, seeded=is_seeded(state), resample=described)


def global_state() -> Any:
    """A value that changes whenever numpy's global generator is drawn from."""
    generator = np.random.mtrand._rand._bit_generator
    if type(generator) is not np.random.MT19937 or "ctypes" not in sys.modules:
        return str(generator.state)
    # numpy copies this state number by number, which takes as long as recording a fit.
    return sys.modules["ctypes"].string_at(generator.ctypes.state_address, _MT19937_BYTES)
