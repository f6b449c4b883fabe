"""Keep the predictions that a scorer makes and does not return, with the model left untouched."""

from __future__ import annotations

import sys
from types import FrameType
from typing import Any, Callable

_METHODS = frozenset(("predict", "predict_proba", "decision_function"))


class Overheard:
    """Calls a function. `made` then has what the outermost predicting methods in it returned."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.made: dict[str, Any] = {}
        self._inside = False

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        earlier = sys.gettrace()
        sys.settrace(self._called)
        try:
            return self.function(*args, **kwargs)
        finally:
            sys.settrace(earlier)

    def _called(self, frame: FrameType, *_: Any) -> Any:
        if self._inside or frame.f_code.co_name not in _METHODS:
            return None
        self._inside, frame.f_trace_lines = True, False
        return self._returned

    def _returned(self, frame: FrameType, event: str, value: Any) -> Any:
        if event == "return":
            self._inside, self.made[frame.f_code.co_name] = False, value
        return self._returned
