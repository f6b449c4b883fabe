"""Start each generator, draw and fit of a blind rerun from its state in the first run."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import Any, Callable, Iterable, Iterator, Tuple

from ..recording.data_kinds import kind
from . import pins

_NUMPY_ENTROPY_BYTES = 16

Access = Tuple[Callable[[], Any], Callable[[Any], Any]]
"""How to get a generator's state, and how to set it."""


def pin_entropy() -> None:
    """numpy seeds all its generators through `random.SystemRandom`, also inside libraries."""
    vars(import_module("random"))["_urandom"] = _entropy
    hold()


def _entropy(size: int) -> bytes:
    fresh = os.urandom(size)
    return (size == _NUMPY_ENTROPY_BYTES and pins.first("entropy", lambda: fresh)) or fresh


def _access(generator: Any) -> Access:
    if kind(generator) == "random":
        return generator.getstate, generator.setstate
    if hasattr(generator, "get_state"):
        return partial(generator.get_state, legacy=False), generator.set_state
    bits = generator.bit_generator
    return partial(getattr, bits, "state"), partial(setattr, bits, "state")


def _global_ones() -> Iterator[tuple[str, Access]]:
    for module, name in (("random", "_inst"), ("numpy.random.mtrand", "_rand")):
        generator = getattr(sys.modules.get(module), name, None)
        if generator is not None:
            yield module, _access(generator)
    torch: Any = sys.modules.get("torch")
    if hasattr(torch, "get_rng_state"):
        yield "torch", (torch.get_rng_state, torch.set_rng_state)


def hold(values: Iterable[Any] = (), only: bool = False) -> None:
    """Pin the generators among the values and, unless it is `only` those, the global ones."""

    def every() -> Iterator[tuple[Any, Access]]:
        own = (value for value in values if kind(value) in ("generator", "random"))
        yield from enumerate(map(_access, own))
        yield from () if only else _global_ones()

    states = pins.first("states", lambda: {name: get() for name, (get, _) in every()})
    for name, (_, put) in every() if states else ():
        with suppress(KeyError, TypeError, ValueError):
            put(states[name])
