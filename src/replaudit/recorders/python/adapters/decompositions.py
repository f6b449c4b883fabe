"""statsmodels' decompositions of a series into its trend, its seasons and the remainder."""

from __future__ import annotations

from ..lineage import tags
from ..lineage.algebra import Tag
from ..lineage.calls import Call, follows
from ..lineage.steps import learning
from ..modelling.tentative_scores import DECOMPOSITIONS
from ..recording.data_kinds import is_data, length, shape
from .operations import arithmetic, fallback

_COMPONENTS = ("trend", "seasonal", "resid")

# For an `STL` that awaits its `fit()`, the tags of its series and of its components.
unfitted: tags.SideTable[tuple[Tag, Tag]] = tags.SideTable()


@follows("statsmodels", " ".join(DECOMPOSITIONS))
def decompose(call: Call) -> Tag | None:
    """Each component keeps the rows of the series, and has learned from them all.

    As with a window, the step is said to mix columns, since it carries the outcome of one period
    into another. `STL` only holds the series until its `fit()`.
    """
    series = call.argument(0, "x", "endog")
    tag = call.tag(series)
    if not (tag and tag.has_rows and len(tag.columns) == 1 and not tag.whole.predicted):
        return fallback.unknown(call)
    step = learning.of(call.name, [tag.whole], across=True)
    learned = learning.apply_to(arithmetic.altered(tag) or tag, step)
    if call.name == "seasonal_decompose":
        _tag_components(call.result, tag, learned)
        # Such a trend is a trailing mean, which has seen no later period.
        if call.argument(4, "two_sided") is False:
            tags.put(call.result.trend, arithmetic.altered(tag))
    else:
        unfitted.put(call.result, (tag, learned))
    return fallback.unknown(call)


def fit(call: Call) -> Tag | None:
    if held := unfitted.get(call.subject):
        _tag_components(call.result, *held)
    return fallback.unknown(call)


def _tag_components(result: object, series: Tag, learned: Tag) -> None:
    for name, tag in {"observed": series, **dict.fromkeys(_COMPONENTS, learned)}.items():
        part = getattr(result, name)
        if is_data(part) and length(part) == series.size and len(shape(part)) == 1:
            tags.put(part, tag)
