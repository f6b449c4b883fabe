"""Models that are set side by side use different rows."""

from collections.abc import Iterator

import numpy as np

from replaudit.evidence import phrases
from replaudit.grouping import grouped
from replaudit.provenance.events import Fit
from replaudit.provenance.rows import disjoint, within
from replaudit.rules.case import Case
from replaudit.rules.rule import Fault, Rule

_MOST_COMPARED = 50
# Under half the rows are a subgroup, and a few rows move no estimate.
_LEAST_KEPT, _MOST_KEPT = 0.5, 0.98


def check(case: Case) -> Iterator[Fault]:
    provenance = case.provenance
    # It is one habit, however many of a script's tables show it.
    scripts = grouped(_narrowed(case), lambda pair: pair[0].site[-1].file)
    for (fewer, widest), *others in scripts.values():
        rows = provenance.fitted_rows(widest)
        yield Fault(
            severity="note",
            at=fewer,
            message=(
                f"This {fewer.model} uses {fewer.rows:,} rows of "
                f"{phrases.sources(provenance, rows)}, and the {widest.model} of the same "
                f"outcome at {widest.place} uses {widest.rows:,}. Their results may differ "
                "because of the rows, and not only the variables."
            ),
            mend="Fit the models on the rows that they share, or report each one's count.",
            related=[
                (widest, f"Fitted on {widest.rows:,} rows."),
                *(
                    (fit, f"Fitted on {fit.rows:,} rows, against {wider.rows:,} at {wider.place}.")
                    for fit, wider in others
                    if fit.site != fewer.site
                ),
            ],
            picture={"larger sample": rows, "this sample": provenance.fitted_rows(fewer)},
        )


def _narrowed(case: Case) -> Iterator[tuple[Fit, Fit]]:
    """Each model that lost rows to an added variable, with the one that has the most."""

    def data(fit: Fit) -> tuple[object, ...]:
        """Fits of one outcome that were given one table."""
        return fit.outcome.draws, *((s.columns, s.via) for s in fit.outcome.strands)

    fits = (fit for fit in case.provenance.fits if fit.outcome.strands and not fit.search)
    for same in grouped(fits, data).values():
        alike = grouped(same, lambda fit: (fit.features.columns, fit.rows)).values()
        models = [each[0] for each in alike][:_MOST_COMPARED]
        widest = max(models, key=lambda fit: fit.rows)
        for fit in models:
            if (
                _LEAST_KEPT < fit.rows / max(widest.rows, 1) < _MOST_KEPT
                and (fit.passes == widest.passes or not _is_a_fold(fit, same))
                and _lacks_values(case, fit, widest, models)
                and not _picks_rows(case, fit)
            ):
                yield fit, widest


def _lacks_values(case: Case, fit: Fit, widest: Fit, models: list[Fit]) -> bool:
    """Whether an added variable is what lost the rows, and no choice of the authors' did.

    Then no model with that variable has them, and no model without the added ones leaves them out.
    """
    rows_of = case.provenance.fitted_rows
    rows, added = rows_of(fit), fit.features.columns - widest.features.columns
    if not added or not within(rows, rows_of(widest)):
        return False
    plain = (each for each in models if added.isdisjoint(each.features.columns))
    if any(np.array_equal(rows_of(each), rows) for each in plain):
        return False
    lost = np.setdiff1d(rows_of(widest), rows)
    with_all = (each for each in models if added <= each.features.columns)
    return all(disjoint(lost, rows_of(each)) for each in with_all)


def _picks_rows(case: Case, fit: Fit) -> bool:
    """Rows that are picked within a call get no name, so the trace takes them for the table."""
    return any(
        not script.takes_whole(statement, name)
        for place in fit.site
        for script in [case.script(place.file)]
        for statement in script.statements
        if statement.line <= place.line <= statement.end_line
        for name in statement.texts("name")
    )


def _is_a_fold(fit: Fit, others: list[Fit]) -> bool:
    """A loop fits this very model on other rows too, so the loop is what chose its rows."""
    passes = (f for f in others if (f.site, f.features.columns) == (fit.site, fit.features.columns))
    return any(each.outcome.strands != fit.outcome.strands for each in passes)


RULE = Rule("sample-changes", check)
