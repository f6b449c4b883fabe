"""imbalanced-learn's samplers. Its pipelines are models, which resample inside their own fit."""

from __future__ import annotations

from typing import Any

from ..lineage import origins, tags
from ..lineage.algebra import Tag, names_of
from ..lineage.calls import Call
from ..lineage.steps import learning
from ..recording.data_kinds import is_data, length, np, same_values
from ..replay import capsules


def _kept(sampler: Any, before: Any, after: Any) -> Any:
    """The positions of the rows that came out. Those past the input's end were invented."""
    members = vars(sampler)
    cleaner = members.get("enn_") or members.get("tomek_") or sampler
    kept = getattr(cleaner, "sample_indices_", None)
    if kept is None and getattr(sampler, "_sampling_type", "") == "over-sampling":
        kept = np.arange(length(after))
    if kept is None or len(kept) != length(after):
        return None
    old = kept < length(before)
    return kept if same_values(np.asarray(before)[kept[old]], np.asarray(after)[old]) else None


def _extended(tag: Tag, invented: Any) -> Tag:
    done: dict[int, Any] = {}

    def extend(rows: Any) -> Any:
        if id(rows) not in done:
            done[id(rows)] = np.concatenate([rows, invented])
        return done[id(rows)]

    columns = tuple(
        c._replace(strands=tuple(s._replace(rows=extend(s.rows)) for s in c.strands), pair=None)
        for c in tag.columns
    )
    return Tag(tag.size + len(invented), columns)


def resample(call: Call) -> None:
    sampler, given = call.subject, (call.argument(1, "X"), call.argument(2, "y"))
    if not all(map(is_data, given)):
        return
    call.originate(*given)
    kept, name = _kept(sampler, given[1], call.result[1]), type(sampler).__name__
    if kept is None:
        for result in call.result:
            tags.put(result, call.lost(reordered=True)._replace(size=length(result)))
        return
    before = [call.upright(value) for value in given]
    seen = [tag.whole for tag in before]
    invented = int(kept.max(initial=0)) + 1 - length(given[1])
    if invented > 0:
        names = [column for lineage in seen for column in names_of(lineage)] or ["1"]
        rows = origins.source("generated", name, invented, names).columns[0].strands[0].rows
        before = [_extended(tag, rows) for tag in before]
    multiplies = invented > 0 or getattr(sampler, "_sampling_type", "") == "over-sampling"
    own = learning.of(name, seen, across=True) if multiplies else ()
    capsules.of_step(sampler, *given, own)
    for tag, result in zip(before, call.result):
        tags.put(result, learning.apply_to(tag.take(kept), own, "oversample"))
