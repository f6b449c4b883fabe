"""Models that are set side by side use different rows."""

from collections.abc import Iterator

from replaudit.evidence import phrases
from replaudit.grouping import grouped
from replaudit.provenance.events import Fit
from replaudit.provenance.rows import within
from replaudit.rules.case import Case
from replaudit.rules.rule import Fault, Rule

_MOST_COMPARED = 50


def check(case: Case) -> Iterator[Fault]:
    provenance = case.provenance

    def data(fit: Fit) -> tuple[object, ...]:
        """Fits of one outcome that were given one table."""
        return fit.outcome.draws, *((s.columns, s.via) for s in fit.outcome.strands)

    fits = (fit for fit in provenance.fits if fit.outcome.strands and not fit.search)
    named: set[object] = set()
    for same in grouped(fits, data).values():
        models = list({fit.features.columns: fit for fit in same}.values())[:_MOST_COMPARED]
        widest = max(models, key=lambda fit: fit.rows)
        rows = provenance.fitted_rows(widest)
        fewer = [
            fit
            for fit in models
            # Under half the rows are a subgroup, and not what missing values leave.
            if widest.rows / 2 < fit.rows < widest.rows
            and not fit.features.columns <= widest.features.columns
            and within(provenance.fitted_rows(fit), rows)
            and (fit.passes == widest.passes or not _is_a_fold(fit, same))
        ]
        if fewer and fewer[0].site not in named:
            named.add(fewer[0].site)
            yield Fault(
                severity="note",
                at=fewer[0],
                message=(
                    f"This {fewer[0].model} uses {fewer[0].rows:,} rows of "
                    f"{phrases.sources(provenance, rows)}, and the {widest.model} of the same "
                    f"outcome at {widest.place} uses {widest.rows:,}. Their results may differ "
                    "because of the rows, and not only the variables."
                ),
                mend="Fit the models on the rows that they share, or report each one's count.",
                related=[(f, f"Fitted on {f.rows:,} rows.") for f in (widest, *fewer[1:])],
                picture={"larger sample": rows, "this sample": provenance.fitted_rows(fewer[0])},
            )


def _is_a_fold(fit: Fit, others: list[Fit]) -> bool:
    """A loop fits this very model on other rows too, so the loop is what chose its rows."""
    passes = (f for f in others if (f.site, f.features.columns) == (fit.site, fit.features.columns))
    return any(each.outcome.strands != fit.outcome.strands for each in passes)


RULE = Rule("sample-changes", check)
