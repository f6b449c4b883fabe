"""The table of calls that interventions mend, and what a mend can do to a call."""

from __future__ import annotations

from functools import partial
from typing import Any, Callable

from ..lineage.calls import Call
from ..recording import places

Mend = Callable[[Call], object]
"""Runs before a call, and may replace its function or its arguments."""

MENDS: dict[str, dict[str, Mend]] = {}
"""By the function's name, then by its owner."""

ANY = "*"
"""As a name and an owner, it stands for each other call that is given what may be a path."""


def mends(owners: str, names: str) -> Callable[[Mend], Mend]:
    def register(mend: Mend) -> Mend:
        for name in names.split():
            MENDS.setdefault(name, {}).update(dict.fromkeys(owners.split(), mend))
        return mend

    return register


def log(message: str) -> None:
    places.record_once("intervention", message=message)


def replace(call: Call, function: Any, *args: Any, **kwargs: Any) -> None:
    call.function, call.args, call.kwargs, call.is_method = function, list(args), kwargs, False


def answer(call: Call, value: Any) -> None:
    replace(call, partial(next, iter([value])))


def _throw(error: BaseException) -> None:
    raise error


def refuse(call: Call, error: BaseException) -> None:
    replace(call, _throw, error)
