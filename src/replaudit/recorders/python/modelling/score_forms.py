"""Recognise the arithmetic of hand-written scores, one operation at a time."""

from __future__ import annotations

from typing import Any, Sequence

from ..lineage.algebra import BLANK, POSITIONS, Lineage, combine
from ..recording.data_kinds import is_data, kind, np
from ..replay import capsules

METRICS = {
    "equal": {"mean": "accuracy", "sum": "hits"},
    "unequal": {"mean": "error rate", "sum": "misses"},
    "squared": {"mean": "mse", "sum": "sse"},
    "absolute": {"mean": "mae", "sum": "sae", "median": "median absolute error"},
    "absolute ratio": {"mean": "mape"},
    "likelihood": {"mean": "log loss", "sum": "log loss"},
    "cell": {"sum": "confusion matrix"},
    "condition": {"mean": "rate", "sum": "count"},
}

_SIGNED = ("difference", "ratio", "scaled")
_SUMMING_UP = ("mean", "sum", "median", "nanmedian", "max", "amax", "nanmax")

# What predictions and data become when they first meet.
_MEETINGS = {"eq": "equal", "ne": "unequal", "xor": "unequal", "sub": "difference"}
_MEETINGS.update({"and": "condition", "or": "condition"})

# Neither a choice between the two, as in imputing, nor a sum, nor an inverse weight is among these.
_COMPARING = ("sub", "mul", "eq", "ne", "lt", "le", "gt", "ge")
# The two sides stay with these forms, for a confusion matrix or a recheck.
_ERRORS = ("difference", "squared", "absolute", "ratio", "absolute ratio")
_PAIRED = ("equal", "unequal", *(_ERRORS if capsules.WANTED else ()))

_STEPS = {
    ("difference", "square"): "squared",
    ("absolute", "square"): "squared",
    ("difference", "abs"): "absolute",
    ("difference", "truediv"): "ratio",
    ("difference", "neg"): "difference",
    ("difference", "eq"): "condition",
    ("difference", "ne"): "condition",
    ("ratio", "abs"): "absolute ratio",
    ("absolute", "truediv"): "absolute ratio",
    ("absolute ratio", "mul"): "absolute ratio",
    ("absolute", "lt"): "condition",
    ("absolute", "le"): "condition",
    ("absolute", "mul"): "absolute",
    ("squared", "mul"): "squared",
    ("squared", "truediv"): "squared",
    ("equal", "invert"): "unequal",
    ("unequal", "invert"): "equal",
    ("equal", "sub"): "unequal",
    ("unequal", "sub"): "equal",
    ("equal", "mul"): "equal",
    ("unequal", "mul"): "unequal",
    ("equal", "and"): "condition",
    ("unequal", "and"): "condition",
    **{("condition", step): "condition" for step in ("and", "or", "invert", "mul")},
    **{("likelihood", step): "likelihood" for step in ("add", "sub", "neg", "mul")},
    **{(POSITIONS, step): POSITIONS for step in ("add", "sub", "mul", "mod")},
}


def meeting(left: Lineage, right: Lineage) -> bool:
    """Whether one side is predictions and the other is data."""
    return left.rooted and right.rooted and left.predicted != right.predicted


def is_label(lineage: Lineage) -> bool:
    return lineage.rooted and not lineage.predicted and lineage.form != POSITIONS


def is_compared(lineage: Lineage) -> bool:
    """Whether predictions have been set against data on the way to these values."""
    has_form = lineage.predicted and lineage.form not in ("", "log")
    return has_form or any(strand.compared for strand in lineage.strands)


def _is_square(step: str, lineages: Sequence[Lineage], operands: Sequence[Any]) -> bool:
    if step == "pow":
        return kind(operands[-1]) == "scalar" and bool(operands[-1] == 2)
    return step == "mul" and [lineage.form for lineage in lineages] == ["difference"] * 2


def _form(step: str, lineages: Sequence[Lineage]) -> str:
    forms = [lineage.form for lineage in lineages if lineage.form not in ("", "log", BLANK)]
    if len(lineages) == 2 and meeting(*lineages) and any(lineage.given for lineage in lineages):
        forms = []  # `p[chosen] - y[chosen]` is a first meeting, whatever chose the rows.
    if forms and (forms[0], step) in _STEPS:
        return _STEPS[forms[0], step]
    if forms == ["difference"] and step in ("add", "sub") and lineages[-1].fit:
        return "difference"  # The intercept is taken off last.
    if forms and forms[0] in _SIGNED:
        by_constant = step == "mul" and sum(lineage.rooted for lineage in lineages) == 1
        if by_constant or step == "truediv":
            return "scaled"
    if step == "log":
        return "log" if lineages[0].predicted else ""
    if len(lineages) == 2 and meeting(*lineages) and not forms:
        logged = any(lineage.form == "log" for lineage in lineages)
        return "likelihood" if logged and step == "mul" else _MEETINGS.get(step, "")
    return ""


def apply(step: str, lineages: Sequence[Lineage], operands: Sequence[Any]) -> Lineage:
    """The lineage of an element-wise operation's result. The step `same` only converts."""
    rooted = [lineage for lineage in lineages if lineage.rooted] or lineages
    if step == "same" and len(rooted) == 1:
        united = combine(lineages)
        return rooted[0]._replace(draws=united.draws, learned=united.learned)
    form = _form("square" if _is_square(step, lineages, operands) else step, lineages)
    pair = None
    if form in _PAIRED:
        pair = next((lineage.pair for lineage in lineages if lineage.pair), None)
        if step in _MEETINGS and _comparable(operands):
            ordered = operands if lineages[0].predicted else operands[::-1]
            pair = (np.array(ordered[0]).ravel(), np.array(ordered[1]).ravel())
    united = combine(lineages)
    if united.predicted and _compares(step, lineages):
        strands = tuple(s._replace(compared=s.predicted) for s in united.strands)
        united = united._replace(strands=strands)
    return united._replace(form=form, pair=pair, given=(), fit=0 if united.strands else united.fit)


def _compares(step: str, lineages: Sequence[Lineage]) -> bool:
    if step == "log":
        return not all(strand.predicted for strand in lineages[0].strands)
    relative = step == "truediv" and lineages[0].predicted
    return (relative or step in _COMPARING) and len(lineages) == 2 and meeting(*lineages)


def is_loss(lineage: Lineage, how: str) -> bool:
    """Whether a reduction may be a score of no known form."""
    spreads = lineage.form in _SIGNED and how in ("std", "var", "norm")
    return (spreads or how in _SUMMING_UP) and any(strand.compared for strand in lineage.strands)


def is_signed(lineage: Lineage, how: str) -> bool:
    """A mean difference may as well be an estimate."""
    return lineage.form in _SIGNED and how in _SUMMING_UP


def _comparable(operands: Sequence[Any]) -> bool:
    sizes = {np.size(operand) for operand in operands}
    return len(sizes) == 1 and all(not is_data(o) or np.size(o) == len(o) for o in operands)
