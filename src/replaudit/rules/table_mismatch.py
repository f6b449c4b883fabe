"""A number in a table of the paper differs from its source."""

import math
from collections.abc import Iterator

from replaudit.evidence import phrases
from replaudit.exhibits.matching.slips import has_a_slip
from replaudit.exhibits.matching.table_listing import TableListing
from replaudit.exhibits.matching.tables import Comparison
from replaudit.exhibits.outputs.output import Output
from replaudit.rules.case import Case
from replaudit.rules.rule import Fault, Rule, Spot
from replaudit.words.grammar import counted

_SPELT_OUT = 2


def check(case: Case) -> Iterator[Fault]:
    listing = TableListing(case.provenance)
    yield from (_stars(each) for each in case.exhibits.tables if each.stars)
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
            may_drift=not (has_a_slip(comparison) or any(map(case.exhibits.is_authors, found))),
        )  # fmt: skip


def _stars(comparison: Comparison) -> Fault:
    """An output's p-value shows which of the two is wrong. The table alone does not."""
    cells = sorted(comparison.stars, key=lambda cell: not comparison.stars[cell].witness)
    witnesses = [each.witness for each in comparison.stars.values() if each.witness]
    traced = [each for each in witnesses if not each.output.shipped]
    origins = (each.output.origin_of(each.index[0]).place for each in traced)
    differences = [_wrong_stars(comparison, cell) for cell in cells]
    count = counted(len(cells), "estimate")
    return Fault(
        severity="error" if traced else "warning",
        at=_spot(comparison, cells[0]),
        evidence="traced" if traced else "static",
        message=" ".join([
            f"The stars of {count} in {comparison.table.label} contradict its legend.",
            *differences[:_SPELT_OUT],
        ]),
        mend="Correct the stars or the legend, or say in the notes which test the stars rest on.",
        related=[
            *((place, "The p-values are made here.") for place in origins if place),
            *zip((_spot(comparison, c) for c in cells[1:]), differences[1:], strict=True),
        ],
        table=comparison.table.label,
        subject="stars",
        rests_on_paper=True,
    )  # fmt: skip


def _wrong_stars(comparison: Comparison, cell: int) -> str:
    stars, text = comparison.stars[cell], comparison.exhibit.numbers[cell].text
    source = f" That p-value is from {_name(stars.witness.output)}." if stars.witness else ""
    return f"For {_where(comparison, cell)}, {text} {stars.note}.{source}"


def _where(comparison: Comparison, cell: int) -> str:
    names = comparison.exhibit.names(cell)
    return " under ".join(f'"{label}"' for label in names if label) or "one cell"


def _name(output: Output) -> str:
    return f"the rerun's {output.name}" if output.path and not output.shipped else output.name


def _spot(comparison: Comparison, cell: int) -> Spot:
    printed = comparison.exhibit.cell(cell)
    return Spot(printed.file or comparison.table.file, printed.line, printed.page)


def _difference(comparison: Comparison, cell: int, listing: TableListing) -> str:
    exhibit, found = comparison.exhibit, comparison.judgements[cell].counterpart
    assert found
    number, name, where = exhibit.numbers[cell], _name(found.output), _where(comparison, cell)
    if exhibit.parts[cell] and number.bracketed:
        where = f"the brackets of {where}"
    value, note = listing.shown(comparison, cell)
    given = "another value" if value is None else phrases.beside(number, value)
    halves = found.output.sheet.halves
    if halves is not None and math.isclose(halves[found.index] * exhibit.scales[cell], number.half):
        # The output has no further digit.
        given = given.removesuffix("0").removesuffix(".") if value and value % 1 else given
    noted = f" ({note})" if note else ""
    return f"For {where} the paper has {number.text}, and {name} gives {given}{noted}."


RULE = Rule("table-mismatch", check, difference=True, needs_whole_run=True)
