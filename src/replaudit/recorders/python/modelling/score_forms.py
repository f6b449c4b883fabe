"""Keep the operations through which predictions meet data, for the analysis to name.

A lineage's `form` lists them, each after its operands, in the words of docs/contributing/trace.md.
"""

from __future__ import annotations

import re
from typing import Any, Sequence

from ..lineage.algebra import BLANK, POSITIONS, Lineage, combine
from ..recording.data_kinds import is_data, kind, np
from ..replay import capsules

DIFFERENCE = "data prediction subtract"
PICKED = "pick"
"""The form of `p[y == 1]` and `y[p > 0.5]`, whose other side is `given`."""
_LOG, _CHOICE = "prediction log", "data prediction prediction choose"
# With these forms, predictions are still predictions.
_PLAIN = ("", _LOG, _CHOICE)
_UNMET = (*_PLAIN, PICKED, POSITIONS, BLANK)
_LONGEST = 240
_OF_ERRORS = re.compile("subtract|equal|residual|and|log ")

_UNARY = {"neg": "negate", "invert": "not"}
_UNARY.update({name: name for name in ("abs", "square", "root", "log")})
_BINARY = {"sub": "subtract", "mul": "multiply", "truediv": "divide", "eq": "equal"}
_BINARY.update(ne="unequal", xor="unequal", lt="less", le="less", gt="greater", ge="greater")
_BINARY.update({name: name for name in ("add", "and", "or")})
# The two sides stay with these, for a confusion matrix or a recheck.
_PAIRING = ("equal", "unequal", *(["subtract"] if capsules.SCORES_WANTED else []))


def meeting(left: Lineage, right: Lineage) -> bool:
    """Whether one side is predictions and the other is data."""
    return left.rooted and right.rooted and left.predicted != right.predicted


def is_label(lineage: Lineage) -> bool:
    return operand(lineage) == "data"


def is_compared(lineage: Lineage) -> bool:
    """Whether predictions have been set against data on the way to these values."""
    has_form = lineage.form not in _PLAIN and lineage.predicted
    return has_form or any(strand.compared for strand in lineage.strands)


def is_error(lineage: Lineage) -> bool:
    """Whether the values can no longer be predictions, as a rate times its exposure still is."""
    return _OF_ERRORS.search(lineage.form) is not None


def operations(lineage: Lineage) -> str:
    """Those since predictions met data, if they have."""
    if lineage.form not in _UNMET:
        return lineage.form
    return "compared" if any(strand.compared for strand in lineage.strands) else ""


def operand(lineage: Lineage) -> str:
    if lineage.form == POSITIONS or not lineage.rooted:
        return "number"
    return "prediction" if lineage.predicted else "data"


def apply(
    step: str, lineages: Sequence[Lineage], values: Sequence[Any], constant_first: bool = False
) -> Lineage:
    """The lineage of an element-wise operation's result. The step `same` only converts.

    Of the operands' `values`, a constant has no lineage.
    """
    rooted = [lineage for lineage in lineages if lineage.rooted] or lineages
    united, only = combine(lineages), rooted[0] if len(rooted) == 1 else None
    keeps_form = step == "same" or (only and only.form == PICKED and step != "log")
    if only and (keeps_form or (step == "neg" and only.form == _LOG)):
        return only._replace(draws=united.draws, learned=united.learned)
    if united.lost and united.lost.maker:  # It may have been a gradient, and no model's weights.
        united = united._replace(lost=united.lost._replace(maker=None))
    form, pair, strands = "", None, united.strands
    if united.predicted:
        word = _word(step, lineages, values)
        form = _form(word, lineages, constant_first)
        if word in _PAIRING and len(rooted) == 2 and meeting(*rooted) and _comparable(values):
            ordered = values if lineages[0].predicted else values[::-1]
            pair = (np.array(ordered[0]).ravel(), np.array(ordered[1]).ravel())
        elif form:
            pair = next((lineage.pair for lineage in lineages if lineage.pair), None)
        if form not in _PLAIN and "residual" not in form:
            strands = tuple(s._replace(compared=s.predicted) for s in strands)
    if step in ("add", "sub", "mul", "mod") and any(each.form == POSITIONS for each in lineages):
        form = form or POSITIONS
    given, fit = only.given if only and step != "log" else (), 0 if strands else united.fit
    return united._replace(strands=strands, form=form, pair=pair, given=given, fit=fit)


def _word(step: str, lineages: Sequence[Lineage], values: Sequence[Any]) -> str:
    if step == "pow":
        return "square" if kind(values[-1]) == "scalar" and values[-1] == 2 else "other"
    if step == "where":
        return "choose" if [*map(operand, lineages)] == _CHOICE.split()[:3] else "other"
    is_first_product = step == "mul" and len(lineages) == len(values) == 2 and meeting(*lineages)
    if is_first_product and not any(map(operations, lineages)) and all(map(_are_truths, values)):
        return "and"
    return _UNARY.get(step) or (_BINARY.get(step, "other") if len(lineages) <= 2 else "other")


def _are_truths(values: Any) -> bool:
    values = np.asarray(values)
    return values.dtype.kind in "biuf" and bool(((values == 0) | (values == 1)).all())


def _form(word: str, lineages: Sequence[Lineage], constant_first: bool) -> str:
    first, last = lineages[0], lineages[-1]
    if word == "choose":
        is_logged = lineages[1].form == last.form == _LOG
        return f"data {_LOG} {_LOG} choose" if is_logged else _CHOICE
    met = next(filter(None, map(operations, lineages)), "")
    if word == "log" and not met:
        is_mixed = not all(strand.predicted for strand in first.strands)
        return f"{_CHOICE} log" if first.form == _CHOICE else "compared log" if is_mixed else _LOG
    # Neither a sum of the two nor an inverse weight sets predictions against data.
    is_binary = word in _BINARY.values()
    contrasts = is_binary and word != "add" and (word != "divide" or first.predicted)
    if not (met or (contrasts and {operand(first), operand(last)} == {"prediction", "data"})):
        return ""
    parts = [met]
    if is_binary:
        parts = [operations(x) or (_LOG if x.form == _LOG else operand(x)) for x in lineages]
        if len(parts) == 1:
            parts.insert(0 if constant_first else 1, "number")
    form = " ".join([*parts, word])
    return form if len(form) <= _LONGEST else "compared"


def _comparable(values: Sequence[Any]) -> bool:
    sizes = {np.size(value) for value in values}
    return len(sizes) == 1 and all(not is_data(v) or np.size(v) == len(v) for v in values)
