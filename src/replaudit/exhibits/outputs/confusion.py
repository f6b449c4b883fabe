"""The measures that papers quote from a confusion table."""

import numpy as np

from replaudit.provenance.events import Confusion

_SAME_CLASS = {"false": "0", "true": "1", "0.0": "0", "1.0": "1"}


def measures(table: Confusion) -> dict[str, float]:
    """Of two classes, the later in sort order is the positive one: 1, TRUE or "yes"."""
    predicted, actual = (
        [_SAME_CLASS.get(name.casefold(), name) for name in names]
        for names in (table.predicted, table.actual)
    )
    if [len(row) for row in table.counts] != [len(actual)] * len(predicted):
        return {}
    if not {*predicted} & {*actual}:
        # Predictions such as `p > 0.5` meet labels such as "no" and "yes".
        if len(actual) != 2 or not {*predicted} <= {"0", "1"}:
            return {}
        predicted = [sorted(actual)[int(name)] for name in predicted]
    classes = sorted({*predicted, *actual})
    counts = np.zeros((len(classes), len(classes)))
    for name, row in zip(predicted, table.counts, strict=True):
        counts[classes.index(name), [classes.index(each) for each in actual]] += row
    with np.errstate(all="ignore"):
        shares = counts / counts.sum()
        hits, said, true = shares.diagonal(), shares.sum(axis=1), shares.sum(axis=0)
        found = {"accuracy": hits.sum(), "kappa": (hits.sum() - said @ true) / (1 - said @ true)}
        if len(classes) == 2:
            found |= {
                "sensitivity": hits[1] / true[1],
                "specificity": hits[0] / true[0],
                "precision": hits[1] / said[1],
                "f1": 2 * hits[1] / (said[1] + true[1]),
            }
    return {metric: float(value) for metric, value in found.items() if np.isfinite(value)}
