"""The sources' own values, from their samples."""

from collections.abc import Collection, Sequence

import numpy as np

from replaudit.provenance.rows import Ids
from replaudit.provenance.source_table import SourceTable
from replaudit.rechecks.corrected import values
from replaudit.rechecks.corrected.values import Values
from replaudit.rules.case import Case


def columns_at(case: Case, rows: Ids) -> dict[str, Values]:
    """The columns that are saved for all of some source rows."""
    sources = case.provenance.index.sources(rows)
    table = SourceTable({source: [case.samples.of(source.id)] for source in sources})
    at = table.at(rows)
    names = table.shared if table.coverage == 1 and (at >= 0).all() else []
    return {name: values.of_column(table.frame[name].iloc[at]) for name in names}


def extended(
    case: Case, known: Ids, columns: Sequence[Values], wanted: Ids, names: Collection[str]
) -> list[Values] | None:
    """Some columns of `known` rows, at other rows. Each must be a plain recoding of one of the
    source's columns with these `names`."""
    at = values.positions_in(known, wanted)
    if (at >= 0).all():
        return [column[at] for column in columns]
    sources = columns_at(case, np.concatenate([known, wanted]))
    halves = [np.split(sources[name], [len(known)]) for name in sources if name in names]
    made = []
    for column in columns:
        options = (values.recoded(before, column, others) for before, others in halves)
        if (found := next((each for each in options if each is not None), None)) is None:
            return None
        made.append(found)
    return made
