"""The time that tracing may take in hot code, and whether such code has been let go."""

from __future__ import annotations

import os
from time import perf_counter
from typing import Callable

_FIXED = float(os.environ.get("REPLAUDIT_ALLOWANCE") or "nan")
_BASE_SECONDS, _SHARE = 0.3, 0.1
# Hooks on single numbers are too quick to time, so this much of each pass is put down to them.
_HOOKS_SECONDS = 0.001
_BEARABLE_SHARE = 0.25

IS_NIL = _FIXED <= 0
IS_ENDLESS = float("inf") == _FIXED


class Account:
    def __init__(self) -> None:
        self._began = perf_counter()
        self.adapters = 0.0
        """The seconds that adapters have taken anywhere."""
        self.hot = 0.0
        """The seconds that tracing has taken in hot code, those of adapters included."""
        self._both = 0.0

    @property
    def total(self) -> float:
        return self.adapters + self.hot - self._both

    def reading(self) -> tuple[float, float, float, float]:
        return perf_counter(), self.adapters, self.hot, self._both

    def charge(self, since: tuple[float, float, float, float], passes: int) -> float:
        """Book some traced passes, whose inner loops have booked their own. Gives their cost."""
        began, adapters, hot, both = since
        adapters = self.adapters - adapters
        cost = max(adapters, min(perf_counter() - began, passes * _HOOKS_SECONDS))
        self.hot, self._both = max(self.hot, hot + cost), both + adapters
        return self.hot - hot

    def takes(self, seconds: float) -> bool:
        """Book some work that is about to be done, if the allowance covers it."""
        fits = not self.is_spent(seconds)
        self.hot, self._both = self.hot + seconds * fits, self._both + seconds * fits
        return fits

    def is_spent(self, more: float = 0.0) -> bool:
        hot = self.hot + more
        if _FIXED == _FIXED:
            return hot >= _FIXED
        return hot >= _BASE_SECONDS + _SHARE * (perf_counter() - self._began - self.total)


def stake(cost: float, seconds: float, done: int, left: int) -> float:
    """What tracing the rest of some hot code would cost, if that would slow it down much.

    A fixed allowance sets this aside, and one below nil makes it endless.
    """
    if _FIXED == _FIXED:
        return float("inf") if _FIXED < 0 else 0.0
    return cost * left / done if cost > _BEARABLE_SHARE * seconds else 0.0


class _Switch:
    def __init__(self) -> None:
        self.endings: list[Callable[[], None]] = []
        """What ends each stretch of untraced passes that has no statement around it."""

    def end_all(self) -> None:
        """Traced code is running again, so an exception has ended them."""
        while self.endings:
            self.endings.pop()()


account = Account()
switch = _Switch()
