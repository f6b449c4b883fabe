"""A table names a kind of standard errors, or weights, that its numbers do not have."""

from collections.abc import Iterator

from replaudit.evidence import phrases
from replaudit.evidence.methods.claims import claims
from replaudit.evidence.methods.columns import ModelColumns
from replaudit.evidence.methods.contradictions import Contradiction, contradiction
from replaudit.exhibits.document import Table
from replaudit.exhibits.outputs.models import ERROR_NAMES, fit_name
from replaudit.provenance.events import Fit
from replaudit.rules.case import Case
from replaudit.rules.rule import Fault, Rule, Spot
from replaudit.words.lists import holds

# The claimed method would print the same digits with at most these chances.
_SURE, _LIKELY = 0.005, 0.05


def check(case: Case) -> Iterator[Fault]:
    models = ModelColumns(case.exhibits.outputs)
    for comparison in case.exhibits.tables:
        if not (made := claims(comparison.table)):
            continue
        columns = models.of(comparison)
        found = (contradiction(claim, comparison, columns, case.provenance) for claim in made)
        likely = [each for each in found if each and each.chance <= _LIKELY]
        # "Robust errors, clustered by school" makes two claims, and one mistake.
        first = {each.claim.kind == "weighted": each for each in reversed(likely)}
        yield from (_fault(case, comparison.table, each) for each in first.values())


def _fault(case: Case, table: Table, found: Contradiction) -> Fault:
    claim, witnesses = found.claim, found.witnesses
    fits = [
        fit for w in witnesses if (fit := case.provenance.trace.get(Fit, w.output.origin.event))
    ]
    names = phrases.listed(map(fit_name, fits))
    exhibit = witnesses[0].column.exhibit
    headings = (exhibit.names(each.column.cells[0])[1] for each in witnesses)
    where = "" if found.whole else phrases.listed(f'"{each}"' for each in headings if each)
    under = f" under {where}" if where else ""
    if claim.kind == "weighted":
        fact = f"its estimates{under} are those of {names}, fitted without weights"
        mend = "Pass the weights to the model and update the table, or correct what the table says."
    else:
        kinds = phrases.listed(ERROR_NAMES[each.output.method.errors] for each in witnesses)
        fact = f"its numbers{under} are from the {kinds} standard errors of {names}"
        mend = (
            f"Report the {ERROR_NAMES[claim.kind]} errors and the stars that follow from them, or "
            "correct what the table says."
        )
    rivals = [each.rival for each in witnesses if each.rival]
    doubt = _doubt(found, fits)
    return Fault(
        severity="note" if doubt else "warning",
        at=Spot(table.file, table.line, table.page),
        message=f"{table.label} says {phrases.quoted(claim.words)}, but {fact}."
        + (f" The rerun also has {rivals[0].name}, which gives other numbers." if rivals else "")
        + doubt,
        mend=mend,
        related=[
            *((fit.place, "The model is fitted here.") for fit in fits),
            *(
                (each.method.later, f"Its {ERROR_NAMES[each.method.errors]} errors are made here.")
                for each in (*(w.output for w in witnesses), *rivals)
                if each.method.later
            ),
        ],
        table=table.label,
        rests_on_paper=True,
    )


def _doubt(found: Contradiction, fits: list[Fit]) -> str:
    if found.chance > _SURE:
        return " With so few digits, the two methods may agree by chance."
    # Clusters of one row each give just the robust errors.
    lone_rows = (
        found.claim.kind == "clustered"
        and all(w.output.method.errors == "robust" and not w.rival for w in found.witnesses)
        and holds(found.claim.words, "method_row_unit")
        and not any(holds(name, "period") for fit in fits for name in fit.features.columns)
    )
    return " The two are the same if each cluster has only one row." if lone_rows else ""


RULE = Rule("method-differs", check, needs_whole_run=True)
