"""A number in a table of the paper differs from its source."""

from collections.abc import Iterator

from replaudit.evidence import phrases
from replaudit.exhibits.matching.table_listing import TableListing
from replaudit.exhibits.matching.tables import Comparison
from replaudit.rules.case import Case
from replaudit.rules.rule import Fault, Rule, Spot

_SPELT_OUT = 2


def check(case: Case) -> Iterator[Fault]:
    listing = TableListing(case.provenance)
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
        differences = [_difference(comparison, cell, listing) for cell in cells]
        yield Fault(
            severity="error" if any(each.firm for each in found) else "warning",
            at=_spot(comparison, cells[0]),
            evidence="static" if found[0].output.shipped else "traced",
            message=" ".join([
                f"{count} in {comparison.table.label} {'differs' if len(cells) == 1 else 'differ'} "
                "from the source.",
                *differences[:_SPELT_OUT],
                *(f"The shipped {name} agrees with the paper." for name in stale),
            ]),
            mend=(
                "Find out which version is current. Then correct the table, or ship the code and "
                "data that gave it."
            ),
            related=[
                *((place, "The source is made here.") for place in origins if place),
                *zip((_spot(comparison, c) for c in cells[1:]), differences[1:], strict=True),
            ],
            table=comparison.table.label,
            rests_on_paper=True,
        )  # fmt: skip


def _spot(comparison: Comparison, cell: int) -> Spot:
    printed = comparison.exhibit.cell(cell)
    return Spot(printed.file or comparison.table.file, printed.line, printed.page)


def _difference(comparison: Comparison, cell: int, listing: TableListing) -> str:
    exhibit, found = comparison.exhibit, comparison.judgements[cell].counterpart
    assert found
    number, name = exhibit.numbers[cell], found.output.name
    where = " under ".join(f'"{label}"' for label in exhibit.names(cell) if label) or "one cell"
    if found.output.path and not found.output.shipped:
        name = f"the rerun's {name}"
    value, note = listing.shown(comparison, cell)
    given = "another value" if value is None else phrases.beside(number, value)
    if (halves := found.output.sheet.halves) is not None and halves[found.index] == number.half:
        # The output has no further digit.
        given = given.removesuffix("0").removesuffix(".") if value and value % 1 else given
    noted = f" ({note})" if note else ""
    return f"For {where} the paper has {number.text}, and {name} gives {given}{noted}."


RULE = Rule("table-mismatch", check, difference=True, needs_whole_run=True)
