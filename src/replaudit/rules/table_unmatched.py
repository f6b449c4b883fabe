"""A table of the paper, or a part of one, has no source in the rerun."""

from collections.abc import Iterator

from replaudit.evidence import phrases
from replaudit.exhibits.matching import listing
from replaudit.rules.case import Case
from replaudit.rules.rule import Fault, Rule, Spot


def check(case: Case) -> Iterator[Fault]:
    for comparison in case.exhibits.tables:
        if not comparison.sourceless.any():
            continue
        table, target = comparison.table, comparison.target
        whole = comparison.status == "no-source"
        rows = [target.sheet.rows[row] for row in target.rows[comparison.sourceless]]
        columns = [target.sheet.columns[column] for column in target.columns[comparison.sourceless]]
        names = phrases.listed(
            f'"{name}"' for name in min(rows, columns, key=lambda n: len(set(n))) if name
        )
        subject = table.label if whole else f"Part of {table.label}{f' ({names})' if names else ''}"
        nearest = comparison.nearest.candidate.output if comparison.nearest and whole else None
        place = nearest.origin.place if nearest else None
        yield Fault(
            severity="warning",
            at=Spot(table.file, table.line, table.page),
            message=" ".join(
                [f"{subject} has no source in the rerun.", *listing.absences(comparison)]
            ),
            mend=(
                "Ship the code that makes these numbers, and have it write or print them with "
                "their row and column labels."
            ),
            related=[(place, "The nearest output is made here.")] if place else [],
        )


RULE = Rule("table-unmatched", check)
