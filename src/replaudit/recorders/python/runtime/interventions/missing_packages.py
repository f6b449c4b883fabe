"""Inert modules in the place of missing packages that only draw or display."""

from __future__ import annotations

import ast
import sys
from functools import partial
from importlib.machinery import ModuleSpec
from types import FrameType, ModuleType
from typing import Any, Iterator

from ...recording import failures, places
from .. import source_code
from ..mending import log
from ..rewriting.contexts import PLOTTING
from . import ipython

_NOTEBOOK = ("IPython", "ipywidgets", "google.colab")


class StandIn:
    """Takes any use, and gives itself."""

    def _same(self, *args: Any, **kwargs: Any) -> StandIn:
        return self

    __call__ = __getitem__ = __enter__ = __add__ = __radd__ = __sub__ = __mul__ = __or__ = _same

    def __getattr__(self, name: str) -> StandIn:
        if name.startswith("_"):
            raise AttributeError(name)
        return self

    def __setitem__(self, key: Any, value: Any) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        pass

    def __iter__(self) -> Iterator[StandIn]:
        return iter((self, self))  # Most often, a figure and its axes.

    def __repr__(self) -> str:
        return "<not shown>"


def importer() -> FrameType | None:
    frame: FrameType | None = sys._getframe(2)
    while frame and frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    return frame if frame and places.file_of(frame.f_code) else None


def is_optional(frame: FrameType) -> bool:
    """Whether the import stands under `try`, so that the study copes without it."""
    return any(
        node.handlers and node.lineno <= frame.f_lineno < node.handlers[0].lineno
        for node in ast.walk(source_code.parse(frame.f_code.co_filename))
        if isinstance(node, ast.Try)
    )


class StandInFinder:
    """Comes last among the finders, so it only sees what is not installed."""

    @classmethod
    def find_spec(cls, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        parent = getattr(sys.modules.get(name.rpartition(".")[0]), "__loader__", None)
        spec = ModuleSpec(name, cls, is_package=True)  # type: ignore[arg-type]
        if parent is cls and not name.startswith("google."):
            return spec
        is_colab = name.startswith("google.colab.")
        frame = importer() if is_colab or name in (*PLOTTING, *_NOTEBOOK, "google") else None
        if frame is None or (not is_colab and is_optional(frame)):
            return None
        if name in PLOTTING:
            failures.note(
                f"ModuleNotFoundError: No module named '{name}'. Its figures were not drawn."
            )
        elif name != "google":
            log(f"{name} was replaced by a stand-in, as no notebook is running.")
        return spec

    @staticmethod
    def create_module(spec: ModuleSpec) -> None:
        return None

    @staticmethod
    def exec_module(module: ModuleType) -> None:
        members = ipython.MEMBERS.get(module.__name__, {})
        vars(module).update(members, __all__=list(members))
        if module.__name__ != "google":
            vars(module)["__getattr__"] = partial(getattr, StandIn())
