"""Write each pickle in the working directory as JSON. Runs in the sandbox, on Python 3.8+."""

from __future__ import annotations

import json
import numbers
import os
import pickle
from importlib import import_module
from typing import Any

MAX_CELLS = 1_000_000
MAX_DEPTH = 8
_FITTED = ("params", "bse", "tvalues", "pvalues", "coef_", "intercept_")


class Describer:
    def __init__(self) -> None:
        self.room = MAX_CELLS

    def spend(self, cells: int) -> None:
        self.room -= cells
        if self.room < 0:
            raise ValueError(f"it holds more than {MAX_CELLS:,} values")

    def describe(self, value: Any, depth: int = 0) -> Any:
        self.spend(1)
        if isinstance(value, numbers.Real) and not isinstance(value, bool):
            return float(value)
        if isinstance(value, str) or value is None:
            return value
        if depth == MAX_DEPTH:
            return None
        if isinstance(value, dict):
            return {_name(key): self.describe(item, depth + 1) for key, item in value.items()}
        if isinstance(value, (list, tuple)):
            return [self.describe(item, depth + 1) for item in value]
        if hasattr(value, "iloc"):
            return self.frame(value if value.ndim == 2 else value.to_frame(value.name or "value"))
        if hasattr(value, "tolist") and hasattr(value, "size"):
            self.spend(0 if value.size <= self.room else value.size)
            return self.describe(value.tolist(), depth + 1)
        return self.model(value, depth)

    def frame(self, frame: Any) -> Any:
        self.spend(frame.size)
        rows = frame.itertuples(index=False, name=None)
        return {
            "columns": [_name(name) for name in frame.columns],
            "index": [_name(name) for name in frame.index],
            "data": [[_field(field) for field in row] for row in rows],
        }

    def model(self, value: Any, depth: int) -> Any:
        parts = {name: getattr(value, name) for name in _FITTED if hasattr(value, name)}
        if parts and all(getattr(p, "ndim", 0) == 1 and hasattr(p, "iloc") for p in parts.values()):
            return self.frame(import_module("pandas").DataFrame(parts))
        return self.describe(parts, depth + 1) if parts else None


def _name(key: Any) -> str:
    return " ".join(map(str, key)) if isinstance(key, tuple) else str(key)


def _field(value: Any) -> float | str | None:
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        return float(value)
    return None if value is None else str(value)


def load(name: str) -> Any:
    """joblib's files often end in .pkl too, and it reads plain pickles as well."""
    try:
        joblib = import_module("joblib")
    except ImportError:
        with open(name, "rb") as file:
            return pickle.load(file)
    return joblib.load(name)


def main() -> None:
    for name in sorted(os.listdir(".")):
        try:
            text = json.dumps({"value": Describer().describe(load(name))})
        except (Exception, SystemExit) as error:
            text = json.dumps({"error": f"{type(error).__name__}: {error}"})
        with open(f"{os.path.splitext(name)[0]}.json", "w", encoding="utf-8") as file:
            file.write(text)


if __name__ == "__main__":
    main()
