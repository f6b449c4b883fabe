"""Columns whose numbers are those of another method than the table claims.

A study may work out its errors by hand or in another program, and they may round to the plain ones.
So each contradiction comes with the chance that the claimed method would print the same digits.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from replaudit.evidence.methods.claims import Claim, Kind
from replaudit.evidence.methods.columns import Column, Field, Version
from replaudit.exhibits.matching.tables import Comparison
from replaudit.exhibits.outputs.output import MODEL_COLUMNS, Output
from replaudit.provenance.events import ErrorKind, Fit
from replaudit.provenance.provenance import Provenance
from replaudit.words.lists import holds

_ERROR, _STATISTIC, _P = map(MODEL_COLUMNS.index, ("standard error", "statistic", "p-value"))
_CONTRARY: dict[Kind, tuple[ErrorKind, ...]] = {
    "robust": ("plain",),
    "clustered": ("plain", "robust"),
    "bootstrap": ("plain", "robust", "clustered", "hac"),
}
# The numbers of one table move together, so only the finest few count.
_MOST_NUMBERS = 4
# Mild weights move an estimate by this share of its error.
_LEAST_SHIFT = 0.1
# Between balanced groups, robust errors are the plain ones. Such a design has few distinct errors.
_FEWEST_ROBUST = 3


@dataclass(frozen=True)
class Witness:
    """`output` gives the `cells` of a column. `rival` is the same model with the claimed method.

    `chances` has, for each printed value, how likely the claimed method is to give it as well.
    """

    column: Column
    output: Output
    cells: Sequence[int]
    chances: dict[float, float]
    rival: Output | None = None


@dataclass(frozen=True)
class Contradiction:
    """`whole` says that no other column of the table could be what the claim is about."""

    claim: Claim
    witnesses: Sequence[Witness]
    whole: bool
    chance: float


def contradiction(
    claim: Claim, comparison: Comparison, columns: Sequence[Column], provenance: Provenance
) -> Contradiction | None:
    found = [
        _unweighted(column, provenance)
        if claim.kind == "weighted"
        else _other_errors(column, claim, comparison)
        for column in columns
    ]
    witnesses = [each for each in found if each]
    whole = len(witnesses) == len(columns) and _is_all(comparison, columns)
    if not witnesses or not (whole or claim.of_all):
        return None
    chances = {value: p for each in witnesses for value, p in each.chances.items()}
    chance = math.prod(sorted(chances.values())[:_MOST_NUMBERS])
    # Among many columns with the claimed errors, one may well round to the plain ones.
    ways = math.comb(len(columns), len(witnesses))
    return Contradiction(claim, witnesses, whole, min(chance * ways, 1))


def _is_all(comparison: Comparison, columns: Sequence[Column]) -> bool:
    """Where errors stand under their estimates, a lone number is none."""
    exhibit = comparison.exhibit
    rest = ~exhibit.shared
    rest[[cell for column in columns for cell in column.all_cells]] = False
    stacked = all(exhibit.parts[column.all_cells].any() for column in columns)
    return not (rest & (exhibit.parts > 0) if stacked else rest).any()


def _other_errors(column: Column, claim: Claim, comparison: Comparison) -> Witness | None:
    contrary = [
        each for each in column.versions if each.output.method.errors in _CONTRARY[claim.kind]
    ]
    others = [each for each in column.versions if not any(each is one for one in contrary)]
    telling = []
    for field in column.fields:
        source = next(_sources(column, field, contrary), None)
        if source is None:
            if not _is_variant(comparison, field, contrary):
                return None
        elif source[1] != _P:
            if any(_sources(column, field, others)):
                return None
            if source[1] > _P or not claim.of_intervals:
                telling.append((field, *source))
    if not telling:
        return None
    field, version, part = telling[0]
    chances = dict(_chances(column, field, part, _spread(claim, version.output)))
    rival = next((each.output for each in others if each.output.method.errors), None)
    if claim.kind == "robust" and len(chances) < _FEWEST_ROBUST and not rival:
        return None
    return Witness(column, version.output, field.cells.tolist(), chances, rival)


def _sources(
    column: Column, field: Field, versions: Sequence[Version]
) -> Iterator[tuple[Version, int]]:
    return ((each, part) for each in versions if (part := column.gives(each, field)))


def _is_variant(comparison: Comparison, field: Field, versions: Sequence[Version]) -> bool:
    """Whether the numbers follow from those errors by another convention."""
    judged = [comparison.judgements[cell] for cell in field.cells.tolist()]
    outputs = [version.output for version in versions]
    return all(j.agrees and j.counterpart and j.counterpart.output in outputs for j in judged)


def _spread(claim: Claim, model: Output) -> float:
    """By what share the claimed errors differ from the plain ones, even where those are right."""
    rows = float(model.sheet.values[list(model.sheet.rows).index("observations"), 0, 0])
    noise = min(max(rows, 1) ** -0.5, 0.1)
    return noise / 2 if claim.kind == "robust" else max(noise, 0.01)


def _chances(
    column: Column, field: Field, part: int, spread: float
) -> Iterator[tuple[float, float]]:
    numbers = column.exhibit.numbers
    for cell, estimate in zip(field.cells, column.cells[field.estimates], strict=True):
        number = numbers[cell]
        size = number.value - (0 if part in (_ERROR, _STATISTIC) else numbers[estimate].value)
        if not number.bound:
            yield number.value, _within(number.half, spread * abs(size))


def _within(half: float, deviation: float) -> float:
    """The chance that a normal deviation leaves the printed digits as they are."""
    return math.erf(half / deviation / math.sqrt(2)) if deviation > 0 else 1


def _unweighted(column: Column, provenance: Provenance) -> Witness | None:
    outputs = [version.output for version in column.versions]
    if {output.method.weighted for output in outputs} != {False} or len(column.cells) < 2:
        return None
    fits = (provenance.trace.get(Fit, output.origin.event) for output in outputs)
    if any(not fit or _may_hold_weights(fit, outputs[0], provenance) for fit in fits):
        return None
    source, chances = column.versions[0], {}
    for cell, row in zip(column.cells.tolist(), source.rows.tolist(), strict=True):
        number, (estimate, error) = (
            column.exhibit.numbers[cell],
            source.output.sheet.values[row, :2, 0],
        )
        printed_error = abs(error * number.value / estimate) if estimate else 0
        chances[number.value] = _within(number.half, _LEAST_SHIFT * printed_error)
    return Witness(column, source.output, column.cells.tolist(), chances)


def _may_hold_weights(fit: Fit, output: Output, provenance: Provenance) -> bool:
    """Weights can be folded into the data: by scaling all columns, which leaves no constant, by
    repeating or drawing rows, or by taking weighted means."""
    outcome, features = fit.outcome, fit.features
    main = provenance.index.main(outcome)
    if main is None or outcome.lost or outcome.draws or outcome.learned or outcome.predicted:
        return True
    rows = provenance.index.source_rows(main)
    scaled = fit.model in ("lm", "OLS") and not holds(output.sheet.rows[0], "method_constant")
    return (
        scaled
        or bool(outcome.columns & features.columns)
        or any(holds(name, "method_weight") for name in outcome.columns)
        or not len(np.unique(rows)) == len(rows) == fit.rows
    )
