"""What a recorder's list of operations makes of predictions and data, in either language.

The list gives each operation after its operands: `data prediction subtract square` is (y - p)².
"""

from functools import lru_cache
from itertools import product

_OPERANDS = ("prediction", "data", "number", "unknown", "compared", "residual")
_UNARY = ("negate", "abs", "square", "root", "log", "not", "other")
_ORDERED = ("subtract", "divide", "less", "choose")

# A rate times its exposure has been `compared` with data, and is still a prediction.
_GUESS = "prediction unknown logged chosen compared"
_DATA = "data unknown"
_TRUTHS = "equal unequal condition"
_SIGNED = "difference relative signed"
_SAME = ""
"""The result is of the first operand's kind."""

# Operations, the kinds of their operands, and the kind of the result. The first row that fits
# counts. An empty operand stands for any kind, and what no row fits is only `compared`.
_RULES = (
    ("subtract", _GUESS, _DATA, "difference"),
    ("subtract", _DATA, _GUESS, "difference"),
    ("equal", _GUESS, _DATA, "equal"),
    ("unequal", _GUESS, _DATA, "unequal"),
    ("and or pick", _GUESS, _DATA, "condition"),
    ("filter", _GUESS, _DATA, "filtered"),
    # Errors
    ("negate", f"{_SIGNED} likelihood", _SAME),
    ("add subtract", "difference", "number", _SAME),
    ("subtract", "number", "difference", "difference"),
    ("square", "difference absolute", "squared"),
    ("multiply", "difference", "difference", "squared"),
    ("abs", "difference absolute", "absolute"),
    ("root", "squared", "absolute"),
    ("divide", "difference", _DATA, "relative"),
    ("abs", "relative", "percentage"),
    ("divide", "absolute", _DATA, "percentage"),
    # Scales and weights
    ("multiply divide", f"{_SIGNED} absolute percentage", "number", _SAME),
    ("multiply divide", f"{_TRUTHS} squared likelihood", "", _SAME),
    ("multiply", "absolute", "", _SAME),
    ("multiply", _SIGNED, "data", "signed"),
    ("divide", _SIGNED, "", "signed"),
    # Hits and misses
    ("not", "equal", "unequal"),
    ("not", "unequal", "equal"),
    ("not", "condition", _SAME),
    ("and or", _TRUTHS, "", "condition"),
    ("equal unequal", f"difference {_TRUTHS}", "number", "condition"),
    ("less", "absolute", "", "condition"),
    # Likelihoods
    ("choose", _DATA, "logged", "logged", "likelihood"),
    ("choose", _DATA, _GUESS, _GUESS, "chosen"),
    ("log", "chosen", "likelihood"),
    ("log", _GUESS, "logged"),
    ("multiply", "logged", _DATA, "likelihood"),
    ("add subtract", "likelihood", "", _SAME),
    ("subtract", "", "likelihood", "likelihood"),
)


@lru_cache(maxsize=1024)
def kinds(operations: tuple[str, ...]) -> tuple[str, ...]:
    """The kind of each value that the operations leave: one for a sum, two for a crosstab."""
    stack: list[str] = []
    for word in operations:
        if word in _OPERANDS:
            stack.append("difference" if word == "residual" else word)
        else:
            count = 1 if word in _UNARY else 3 if word == "choose" else 2
            stack[-count:] = [_result(word, stack[-count:])]
    return tuple(stack)


def _result(operation: str, operands: list[str]) -> str:
    if operation == "greater":
        return _result("less", operands[::-1])
    if operation == "subtract" and _fit(operands, ["number", _TRUTHS]):
        return _result("not", operands[1:])
    orders = [operands] if operation in _ORDERED else [operands, operands[::-1]]
    for (named, *wanted, result), order in product(_RULES, orders):
        if operation in named.split() and _fit(order, wanted):
            return result or order[0]
    return "compared"


def _fit(operands: list[str], wanted: list[str]) -> bool:
    pairs = zip(operands, wanted, strict=False)
    return len(operands) == len(wanted) and all(not w or kind in w.split() for kind, w in pairs)
