"""A number in a table of the paper differs from its source."""

from collections.abc import Iterator

from replaudit.matching import ledger
from replaudit.matching.tables import Comparison
from replaudit.rules import phrases
from replaudit.rules.case import Case
from replaudit.rules.rule import Fault, Rule, Spot

_SPELT_OUT = 2


def check(case: Case) -> Iterator[Fault]:
    for comparison in case.exhibits.tables:
        judged = enumerate(comparison.judgements)
        if not (cells := [cell for cell, judgement in judged if judgement.status == "differs"]):
            continue
        found = [each for cell in cells if (each := comparison.judgements[cell].counterpart)]
        count = f"{len(cells):,} of the {len(comparison.judgements):,} numbers"
        stale = dict.fromkeys(
            comparison.in_shipped[c].name for c in cells if c in comparison.in_shipped
        )
        origins = (each.output.origin_of(each.index[0]).place for each in found)
        yield Fault(
            severity="error" if any(each.firm for each in found) else "warning",
            at=_spot(comparison, cells[0]),
            evidence="static" if found[0].output.shipped else "traced",
            message=" ".join([
                f"{count} in {comparison.table.label} {'differs' if len(cells) == 1 else 'differ'} "
                "from the source.",
                *(_difference(comparison, cell) for cell in cells[:_SPELT_OUT]),
                *(f"The shipped {name} agrees with the paper." for name in stale),
            ]),
            mend=(
                "Find out which version is current. Then correct the table, or ship the code and "
                "data that gave it."
            ),
            related=[
                *((place, "The source is made here.") for place in origins if place),
                *((_spot(comparison, cell), _difference(comparison, cell)) for cell in cells[1:]),
            ],
        )  # fmt: skip


def _spot(comparison: Comparison, cell: int) -> Spot:
    printed = comparison.target.cell(cell)
    return Spot(comparison.table.cell_file, printed.line, printed.page)


def _difference(comparison: Comparison, cell: int) -> str:
    target, judgement = comparison.target, comparison.judgements[cell]
    assert judgement.counterpart
    number, output = target.numbers[cell], judgement.counterpart.output
    labels = target.sheet.rows[target.rows[cell]], target.sheet.columns[target.columns[cell]]
    where = " under ".join(f'"{label}"' for label in labels if label) or "one cell"
    value = phrases.beside(number, ledger.value(comparison, cell, judgement.counterpart))
    note = f" ({judgement.note})" if judgement.note else ""
    return f"For {where} the paper has {number.text}, and {output.name} gives {value}{note}."


RULE = Rule("table-mismatch", check)
