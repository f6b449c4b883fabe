"""A linear fit's residual over 1 - leverage is the error that it would make without that row."""

from __future__ import annotations

from typing import Any

from ..lineage.algebra import Lineage, Strand, Tag
from ..recording.data_kinds import np
from . import models, score_forms


def left_out_errors(errors: Tag, divisor: Any, own: Tag | None) -> Tag | None:
    """The tag of `errors / divisor` if that is such a shortcut, whatever gave the leverages."""
    form = errors.columns[0].form.replace("residual", score_forms.DIFFERENCE)
    if "subtract" not in form or len(errors.columns) > 1 or not errors.has_rows:
        return None
    # A logit's fitted chances also add up to a whole number.
    if own and any(strand.predicted for strand in own.whole.strands):
        return None
    power = 2 if "square" in form or form.count("prediction") == 2 else 1
    values = np.asarray(divisor).ravel()
    if values.dtype.kind != "f" or len(values) not in (1, errors.size):
        return None
    if not ((values > 0) & (values <= 1)).all():
        return None
    # A projection's leverages add up to its rank. A smoother's do not, but then they are no data.
    rank = float(np.mean(1 - values ** (1 / power))) * errors.size
    is_whole = abs(rank - round(rank)) < 1e-6 and len(np.unique(values)) != 2
    unlike_data = len(values) > 1 and not (own and (own.has_rows or own.whole.predicted))
    if rank <= 0.5 or not (is_whole or (unlike_data and rank < errors.size / 2)):
        return None

    def renewed(strand: Strand) -> Strand:
        made = models.predict(0, errors.size, Lineage((strand,)), "left-out").whole.strands[0]
        return strand._replace(rows=made.rows, via=made.via)

    strands = tuple(renewed(s) if s.predicted else s for s in errors.whole.strands)
    return errors.holding([errors.whole._replace(strands=strands, form=form, pair=None)])
