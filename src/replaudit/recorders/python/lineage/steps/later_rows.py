"""Values that are filled or smoothed from later rows. Each is a step from one row to another."""

from __future__ import annotations

from typing import Any, Callable

from ...recording.data_kinds import kind, np, pd, width
from ..algebra import Lineage, Tag, encode, vector
from . import learning
from .learning import LearnedStep

FILLING = ("bfill", "backfill", "interpolate")
_MOST_COLUMNS, _NEAREST = 64, 3


class _FromLaterRows(LearnedStep):
    """Element i of what it saw went into element i of `into`, and nowhere else."""

    into = Lineage()

    def fields(self) -> dict[str, Any]:
        return {**super().fields(), "into": encode(self.into)}

    def reaches(self, rows: Any) -> bool:
        takers = self.into.strands[0].rows
        return bool((np.isin(takers, rows) & ~np.isin(self.rows, rows)).any())


def borrowed(step: str, column: Lineage, takers: Any, givers: Any, across: bool) -> Lineage:
    """`takers` and `givers` are positions. The first cells of a lag have no row to take any."""
    if not column.strands or column.predicted:
        return column
    own = column.strands[0]
    wanted = (own.rows[takers] > 0) & (own.rows[givers] > 0)
    if not wanted.any():
        return column
    whole = vector(len(own.rows), Lineage((own,)))
    taken = _FromLaterRows(step, whole.take(givers[wanted]).columns, across=across)
    taken.into = whole.take(takers[wanted]).whole
    return learning.applied(column, [taken])


def _positions(size: int, groups: Any) -> Any:
    positions = pd.Series(np.arange(size, dtype=float))
    return positions, np.zeros(size, int) if groups is None else groups


def filled(step: str, before: Any, tag: Tag, groups: Any = None) -> Tag:
    """The tag of a table whose holes took the next value of their column, or of their group."""
    holes = np.asarray(before.isna()).reshape(len(before), -1)
    if tag.across or len(holes) != tag.size or not holes.any():
        return tag
    positions, groups = _positions(tag.size, groups)
    columns = tag.spread(holes.shape[1])
    for at in np.flatnonzero(holes.any(axis=0))[:_MOST_COLUMNS]:
        following = positions.mask(holes[:, at]).groupby(groups).bfill().to_numpy()
        takers = np.flatnonzero(holes[:, at] & (following >= 0))
        columns[at] = borrowed(step, columns[at], takers, following[takers].astype(int), False)
    return tag.holding(columns)


def smoothed(step: str, tag: Tag, reach: int, groups: Any = None) -> Tag:
    """The tag of values that each draw on the `reach` rows ahead: the nearest and the farthest."""
    if tag.across or not tag.has_rows:
        return tag
    takers, givers = [], []
    for offset in {*range(1, min(reach, _NEAREST) + 1), max(reach, 1)}:
        if groups is None:
            ahead = np.append(np.arange(offset, tag.size), np.full(min(offset, tag.size), -1))
        else:
            positions, _ = _positions(tag.size, groups)
            ahead = positions.groupby(groups).shift(-offset).fillna(-1).to_numpy(int)
        takers.append(np.flatnonzero(ahead >= 0))
        givers.append(ahead[ahead >= 0])
    pairs = np.concatenate(takers), np.concatenate(givers)
    columns = tag.columns if len(tag.columns) <= _MOST_COLUMNS else [tag.whole]
    return tag.holding(borrowed(step, column, *pairs, True) for column in columns)


def fills_from_later(name: str, kwargs: dict[str, Any]) -> bool:
    method = kwargs.get("method")
    if kwargs.get("axis") in (1, "columns") or method in ("pad", "ffill"):
        return False
    return name in FILLING or (name == "fillna" and method in FILLING)


def by_function(function: Any, before: Any, tag: Tag, groups: Callable[[], Any]) -> Tag:
    """What a function does that pandas runs out of sight, going by the methods that it names."""
    code = getattr(function, "__code__", None)
    named = [function] if kind(function) == "scalar" else []
    words, constants = (code.co_names, code.co_consts) if code else (named, ())
    keywords = [word for each in constants if type(each) is tuple for word in each]
    if "rolling" in words and "center" in keywords and any(each is True for each in constants):
        return smoothed("rolling(center=True)", tag, 1, groups())
    step = next((word for word in words if word in FILLING), None)
    fits = len(tag.columns) in (1, width(before))
    return filled(step, before, tag, groups()) if step and fits else tag
