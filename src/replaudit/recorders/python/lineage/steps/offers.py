"""What a study may read off the screen and then type in: an order, or a ranking of variables."""

from __future__ import annotations

from typing import Any, Sequence

from ...recording import places
from ...recording.data_kinds import np
from ...recording.writer import trace
from ..algebra import Lineage, combine, encode, names_of

_FEWEST_RANKED, _MOST_RANKED = 4, 62


def note(step: str, seen: Sequence[Lineage], by: str, **fields: Any) -> None:
    data = combine(seen)._replace(learned=())
    if data.strands and not data.predicted:
        trace.event("subset", **places.place(), step=step, data=encode(data), by=by, **fields)


def _is_readable(count: int) -> bool:
    """Nobody types from the rankings of a loop, or from very long ones."""
    return _FEWEST_RANKED <= count <= _MOST_RANKED and not places.place().get("passes")


def note_correlations(step: str, columns: Sequence[Lineage]) -> None:
    if _is_readable(len({name for column in columns for name in names_of(column)})):
        note(step, columns, "correlation")


def note_weights(
    estimator: Any, weights: Any, features: Lineage, outcome: Lineage, by: str
) -> None:
    """Importances rank all the terms. Coefficients choose only where some of them are zero."""
    if not (isinstance(weights, np.ndarray) and _is_readable(weights.size)):
        return
    names = vars(estimator).get("feature_names_in_", names_of(features))
    sizes = np.abs(weights.ravel())
    if len(names) == len(sizes) and (by == "importance" or not sizes.all()):
        ranked = [at for at in np.argsort(-sizes) if sizes[at] or by == "importance"]
        terms = [str(names[at]) for at in ranked]
        note(type(estimator).__name__, [features, outcome], by, terms=terms)
