"""A table of the paper, or a part of one, has no source in the rerun."""

from collections.abc import Iterator

from replaudit.evidence import phrases
from replaudit.exhibits.matching import table_listing
from replaudit.exhibits.matching.tables import Comparison
from replaudit.rules.case import Case
from replaudit.rules.rule import Fault, Rule, Spot
from replaudit.study.source.effects import Effect, Effects
from replaudit.study.source.survey import Survey
from replaudit.words.lists import holds


def check(case: Case) -> Iterator[Fault]:
    for comparison in case.exhibits.tables:
        if not comparison.sourceless.any():
            continue
        table, exhibit = comparison.table, comparison.exhibit
        whole = comparison.status_of_numbers == "no-source"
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
            severity="note" if _may_be_by_hand(comparison, case.survey) else "warning",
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
            may_drift=bool(comparison.in_shipped),
        )


def _may_be_by_hand(comparison: Comparison, survey: Survey) -> bool:
    """Authors read descriptive numbers off the console, and add them to tables of estimates.

    A tabular without a number may be a worked example or a list of assumptions.
    """
    table, tested = comparison.table, comparison.exhibit.tested
    describes = holds(table.caption, "descriptive_table") and not holds(table.caption, "regression")
    added = tested.any() and not (tested & comparison.sourceless).any()
    return not table.numbered or bool(added) or (describes and _sums_up(survey))


def _sums_up(survey: Survey) -> bool:
    """Whether any code works out means, counts or the like."""
    effects = Effects(survey)
    return any(
        effects.of(file, each) & Effect.REPORTS
        for file in survey.parsed
        for each in survey.statements(file)
    )


RULE = Rule("table-unmatched", check, difference=True, needs_whole_run=True)
