"""The sources' own values, from their samples."""

from collections.abc import Collection

import numpy as np

from replaudit.provenance.events import Source
from replaudit.provenance.rows import Ids
from replaudit.rechecks.corrected import values
from replaudit.rechecks.corrected.values import Values
from replaudit.rules.case import Case


def columns_at(case: Case, rows: Ids) -> dict[str, Values]:
    """The columns that are saved for all of some source rows."""
    found: list[dict[str, Values]] = []
    positions = []
    for source, at, numbers in case.provenance.index.owners(rows):
        sample = case.samples.columns(source.id) if isinstance(source, Source) else ()
        if not sample or numbers.max() >= len(sample[0].values):
            return {}
        found.append({column.name: values.of_column(column)[numbers] for column in sample})
        positions.append(at)
    if sum(map(len, positions)) != len(rows) or not found:
        return {}
    order = np.argsort(np.concatenate(positions))
    return {
        name: np.concatenate([part[name] for part in found])[order]
        for name in found[0]
        if all(name in part and part[name].dtype == found[0][name].dtype for part in found)
    }


def extended(
    case: Case, known: Ids, table: values.Table, wanted: Ids, names: Collection[str]
) -> values.Table | None:
    """The columns of a table of `known` rows, at other rows. Each must be a plain recoding of one
    of the source's columns with these `names`."""
    at = values.positions_in(known, wanted)
    if (at >= 0).all():
        return values.taken(table, at)
    sources = columns_at(case, np.concatenate([known, wanted]))
    halves = [np.split(sources[name], [len(known)]) for name in sources if name in names]
    made = []
    for column in table:
        options = (values.recoded(before, column, others) for before, others in halves)
        if (found := next((each for each in options if each is not None), None)) is None:
            return None
        made.append(found)
    return made
