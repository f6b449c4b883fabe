"""A finding's picture: for each source, a strip of its rows for each role."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from replaudit.result import Band, RowSet

# One row in a long stretch must still leave a mark.
_FAINTEST = 0.12


@dataclass(frozen=True)
class Strip:
    """`outline` is an SVG path in the unit square. A role that has no row here has no `rows`."""

    role: str
    rows: RowSet | None
    outline: str


@dataclass(frozen=True)
class Panel:
    source: str
    source_rows: int
    strips: tuple[Strip, ...]


def panels(picture: Sequence[Band]) -> list[Panel]:
    """Every role appears under every source, since an empty strip is often the finding."""
    sources = dict.fromkeys(_source(rows) for band in picture for rows in band.sets)
    return [
        Panel(*source, tuple(strip for band in picture for strip in _strips(band, source)))
        for source in sources
    ]


def _source(rows: RowSet) -> tuple[str, int]:
    return rows.source, rows.source_rows


def _strips(band: Band, source: tuple[str, int]) -> list[Strip]:
    here = [rows for rows in band.sets if _source(rows) == source]
    return [Strip(band.role, rows, _outline(rows.cover)) for rows in here] or [
        Strip(band.role, None, "")
    ]


def _outline(cover: Sequence[float]) -> str:
    steps, end = [], 0
    for share, stretches in groupby(cover):
        end += len(list(stretches))
        height = max(share, _FAINTEST) if share else 0
        steps.append(f"V{1 - height:.3g}H{end / len(cover):.4g}")
    return f"M0 1{''.join(steps)}V1Z" if steps else ""
