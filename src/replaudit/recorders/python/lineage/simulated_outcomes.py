"""Outcomes that are drawn afresh for repeated rows are distinct observations."""

from __future__ import annotations

from typing import Any, Sequence

from ..recording import places
from ..recording.data_kinds import np
from .algebra import Strand, Tag, new_ids

# Noise of less than this share of the spread only jitters copies.
_LEAST_NOISE = 0.2
_FEWEST, _SAMPLED = 20, 1000


def drawn_afresh(tag: Tag) -> Tag:
    """Give the values a strand of their own, beside those of their parameters."""
    own = tag.columns[0]
    if len(tag.columns) > 1 or not own.strands or not all(map(_repeats, own.strands)):
        return tag
    event = places.record("source", kind="generated", name="draws", rows=tag.size)
    strand = Strand(new_ids(event, tag.size), via=(event,))
    return tag.holding([own._replace(strands=(*own.strands, strand))])


def _repeats(strand: Strand) -> bool:
    ordered = np.sort(strand.rows[strand.rows > 0])
    return not strand.predicted and bool((ordered[1:] == ordered[:-1]).any())


def with_own_noise(tag: Tag, result: Any, operands: Sequence[tuple[Any, Tag | None]]) -> Tag:
    """The tag of `signal + rng.normal(size=n)` or `rng.random(n) < chance`."""
    for value, own in operands if tag.size >= _FEWEST and np.ndim(result) == 1 else ():
        if own and own.whole.draws and not own.whole.rooted and np.shape(value) == (tag.size,):
            noise, made = (np.asarray(each)[:_SAMPLED].astype(float) for each in (value, result))
            is_continuous = len(np.unique(noise)) == len(noise)
            if is_continuous and noise.std() >= _LEAST_NOISE * np.nanstd(made):
                return drawn_afresh(tag)
    return tag
