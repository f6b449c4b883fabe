"""A shipped output differs from what the rerun wrote in its place."""

from collections.abc import Iterator

import numpy as np

from replaudit.exhibits.matching.rewrites import Rewrite
from replaudit.grouping import grouped
from replaudit.languages.registry import SAVED_OBJECTS
from replaudit.rules.case import Case
from replaudit.rules.rule import Fault, Rule, Spot
from replaudit.words.grammar import counted


def check(case: Case) -> Iterator[Fault]:
    for path, parts in grouped(
        case.exhibits.rewrites, lambda each: each.shipped.path or ""
    ).items():
        rewrite = max(parts, key=lambda part: (not part.may_be_timings, len(part.different)))
        row = rewrite.different[0][0] if rewrite.different else 0
        lines = rewrite.shipped.lines
        in_file = Spot(path, lines[row] if len(lines) > row else 1)
        noisy = case.exhibits.unseeded(rewrite.rerun, row)
        # What a saved model holds changes with the version of its library.
        reshaped = not rewrite.different and path.lower().endswith(tuple(SAVED_OBJECTS))
        timings = rewrite.may_be_timings
        yield Fault(
            severity="note" if noisy or reshaped or timings else "warning",
            at=rewrite.rerun.origin.place or in_file,
            message=(
                f"The shipped {path} is not what the rerun writes. {_difference(rewrite)}"
                f"{' The study makes draws that no seed fixes.' if noisy else ''}"
                f"{' These numbers may be readings of a clock.' if timings else ''}"
            ),
            mend="Run the code afresh, ship what it writes, and check the paper against that.",
            related=[(in_file, "The first difference is here.")] if rewrite.different else [],
            subject=path,
            may_drift=not (noisy or timings),
        )


def _difference(rewrite: Rewrite) -> str:
    shipped, rerun = rewrite.shipped.sheet, rewrite.rerun.sheet
    if not rewrite.different:
        before, after = (
            f"{counted(len(s.rows), 'row')} and {counted(len(s.columns), 'column')}"
            for s in (shipped, rerun)
        )
        return f"It has {before} of numbers, and the rerun's has {after}."
    count, total = len(rewrite.different), np.isfinite(shipped.values).sum()
    row, column, _ = rewrite.different[0]
    name = f', first in the column "{shipped.columns[column]}"' if shipped.columns[column] else ""
    # The values stay out of the report, as the file may hold data.
    return (
        f"{count:,} of its {total:,} numbers {'differs' if count == 1 else 'differ'}{name}, "
        f"in row {row + 1:,}."
    )


RULE = Rule("output-differs", check, difference=True)
