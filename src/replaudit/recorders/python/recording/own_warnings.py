"""Keep the warnings of the recorder's own work from the study."""

from __future__ import annotations

import warnings
from typing import Any

_IGNORE_ALL = ("ignore", None, Warning, None, 0)


class _NoWarnings:
    """Unlike `catch_warnings`, this does not make warnings that were shown once show again."""

    def __enter__(self) -> None:
        filters: Any = warnings.filters
        filters.insert(0, _IGNORE_ALL)

    def __exit__(self, *_: object) -> None:
        filters: Any = warnings.filters
        if filters and filters[0] is _IGNORE_ALL:
            del filters[0]
        elif own := [position for position, entry in enumerate(filters) if entry is _IGNORE_ALL]:
            del filters[own[0]]


no_warnings = _NoWarnings()
