"""A table of the paper, or a part of one, has no source in the rerun."""

from collections.abc import Iterator

from replaudit.evidence import phrases
from replaudit.exhibits.matching import table_listing
from replaudit.rules.case import Case
from replaudit.rules.rule import Fault, Rule, Spot


def check(case: Case) -> Iterator[Fault]:
    for comparison in case.exhibits.tables:
        if not comparison.sourceless.any():
            continue
        table, exhibit = comparison.table, comparison.exhibit
        whole = comparison.status == "no-source"
        rows = [exhibit.sheet.rows[row] for row in exhibit.rows[comparison.sourceless]]
        columns = [
            exhibit.sheet.columns[column] for column in exhibit.columns[comparison.sourceless]
        ]
        names = phrases.listed(
            f'"{name}"' for name in min(rows, columns, key=lambda n: len(set(n))) if name
        )
        subject = table.label if whole else f"Part of {table.label}{f' ({names})' if names else ''}"
        nearest = comparison.nearest[0].output if comparison.nearest and whole else None
        place = nearest.origin.place if nearest else None
        yield Fault(
            # A tabular without a number may be a worked example or a list of assumptions.
            severity="warning" if table.numbered else "note",
            at=Spot(table.file, table.line, table.page),
            message=" ".join(
                [f"{subject} has no source in the rerun.", *table_listing.absences(comparison)]
            ),
            mend=(
                "Ship the code that makes these numbers, and have it write or print them with "
                "their row and column labels."
            ),
            related=[(place, "The nearest output is made here.")] if place else [],
            table=table.label,
            rests_on_paper=True,
        )


RULE = Rule("table-unmatched", check, difference=True, needs_whole_run=True)
