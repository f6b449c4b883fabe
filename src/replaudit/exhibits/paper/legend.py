"""What a table's notes say that its stars mean."""

import re

from replaudit.exhibits.numbers import plain

_STARS = r"(?<!\*)(\*{1,4})(?!\*)"
_LEVEL = r"(\d*[.,]\d+|\d+)"
_PERCENT = r" ?(%|per ?cent)?"
_CODES = re.compile(rf"['\u2018`\"]{_STARS}['\"] ?{_LEVEL}()")
_STARS_FIRST = re.compile(
    rf"{_STARS}[ :=,]*(?:[^\W\d]++[ .-]*+){{0,8}}?(?:<=?|=)? ?{_LEVEL}{_PERCENT}", re.IGNORECASE
)
_STARS_LAST = re.compile(rf"<=? ?{_LEVEL}{_PERCENT}[ :=('\u2018]*{_STARS}")
_LISTED = re.compile(r"\*+(?:(?:[,/] ?|,? and | ?\()\*+)+")
_IN_ORDER = re.compile(rf"(?<![\w.]){_LEVEL}{_PERCENT}")


def legend(notes: str) -> dict[int, float]:
    """Empty unless more stars mean a smaller p, as in every legend that was read rightly."""
    text = re.sub(r"(?<=\*) (?=\*)", "", plain(notes))
    if not re.search(r"(?i)signif|level|\bp\b|<|\*[ :=]*\d*[.,]\d|\*[ :=]*\d+ ?%", text):
        return {}
    first, bound = text.find("*"), text.find("<")
    trailing = [(stars, level, unit) for level, unit, stars in _STARS_LAST.findall(text)]
    readings = [_CODES.findall(text), _respectively(text), _STARS_FIRST.findall(text)]
    if 0 <= bound < first and len(trailing) >= len(readings[-1]):
        readings.insert(1, trailing)
    for reading in readings:
        levels = {len(stars): _probability(level, unit) for stars, level, unit in reading}
        ordered = [levels[stars] for stars in sorted(levels)]
        falling = ordered == sorted(set(ordered), reverse=True)
        if levels and falling and all(0 < level <= 0.25 for level in ordered):
            return levels
    return {}


def _respectively(text: str) -> list[tuple[str, str, str]]:
    listed = _LISTED.search(text)
    if not listed:
        return []
    stars = re.findall(r"\*+", listed[0])
    levels = _IN_ORDER.findall(text[listed.end() :])[: len(stars)]
    if len(levels) < len(stars):
        levels = _IN_ORDER.findall(text[: listed.start()])[-len(stars) :]
    if len(levels) < len(stars):
        return []
    return [(each, level, levels[-1][1]) for each, (level, _) in zip(stars, levels, strict=True)]


def _probability(level: str, percent: str) -> float:
    value = float(level.replace(",", "."))
    if percent or value >= 1:
        value = (100 - value if value >= 75 else value) / 100
    return round(value, 10)
