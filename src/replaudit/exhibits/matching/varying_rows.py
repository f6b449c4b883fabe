"""What two reruns show to be noise."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from replaudit.exhibits.outputs.output import Output
from replaudit.exhibits.sheet import Mask


def varying_rows(first: Sequence[Output], second: Sequence[Output]) -> dict[Output, Mask]:
    """For each output of the first rerun, the rows that came out otherwise in the second."""
    twins = dict(_keyed([output for output in second if not output.shipped]))
    varying = {}
    for key, output in _keyed(first):
        ours, twin = output.sheet.values, twins.get(key)
        varying[output] = np.ones(len(ours), bool)
        if twin and twin.sheet.values.shape == ours.shape:
            same = np.isclose(ours, twin.sheet.values, rtol=1e-9, atol=0, equal_nan=True)
            varying[output] = np.asarray(~same.all(axis=(1, 2)))
    return varying


def _keyed(outputs: Sequence[Output]) -> Iterator[tuple[object, Output]]:
    seen: Counter[object] = Counter()
    for output in outputs:
        name = output.kind, output.name, output.section
        seen[name] += 1
        yield (name, seen[name]), output
