"""Which of a sentence's numbers are results, and not levels, scales or counts of steps."""

import re

from replaudit.exhibits.document import Number, Sentence
from replaudit.exhibits.numbers import plain
from replaudit.words.lists import holds, pattern, spelt

_LEVEL_BEFORE = re.compile(r"(?:α|\balpha|\blevel(?: of)?) ?=? ?$|\d ?[x×] ?$")  # noqa: RUF001
_LEVEL_AFTER = re.compile(
    r" ?(?:(?:per ?cent|%) )?(?:level|significance|confidence|credible|prediction|[CP]Is?\b|\[)",
    re.I,
)
_FREEDOM = re.compile(r"(?<![^\W\d]{2})(?:[tFrzQ]|\^?[2²]) ?\([\d.,; ]+[,)]")
_EQUALS = re.compile(r"= ?$")
# As in "Resolution 1244".
_NAME = re.compile(r"[^.] [A-Z]\w+ $")
_FEWEST_FIGURES = 3


def stated_results(sentence: Sentence) -> list[tuple[int, Number]]:
    """A bound, as in `p < .05`, equals no output. A whole number must show that it was counted."""
    text = plain(sentence.text)
    if holds(text, "about_the_manuscript"):
        return []
    freedom = [found.span() for found in _FREEDOM.finditer(text)]
    results = []
    for start, number in sentence.numbers:
        before, after = text[max(0, start - 12) : start], text[start + len(number.text) :][:30]
        level = _LEVEL_BEFORE.search(before) or (
            number.value in (0.01, 0.05, 0.1, 1, 5, 10, 90, 95, 99) and _LEVEL_AFTER.match(after)
        )
        if number.bound or level or any(low <= start < high for low, high in freedom):
            continue
        counted = (
            (figures(number) >= _FEWEST_FIGURES and not _NAME.search(text[:start][-30:]))
            or (_EQUALS.search(before) and abs(number.value) > 1)
            or pattern("counted_thing").match(spelt(after))
        )
        if number.half < 0.5 or number.percent or counted:
            results.append((start, number))
    return results


def figures(number: Number) -> int:
    """The significant ones. The zeros that end a whole number may stand for anything.

    A correlation of 1.00 or a total of 100.0 is in any output.
    """
    if abs(number.value) in (1, 100):
        return 1
    digits = f"{abs(number.value) / (2 * number.half):.0f}" if number.half else ""
    return len(digits.strip("0") if number.half >= 0.5 else digits.lstrip("0"))
