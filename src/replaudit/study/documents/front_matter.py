"""The YAML header of a knitted document, and the settings of its Quarto project."""

from collections.abc import Iterator, Sequence
from typing import Any

TRUTHS = dict.fromkeys(("true", "yes", "y", "on"), True) | dict.fromkeys(
    ("false", "no", "n", "off"), False
)
_EVAL_KEYS = (
    ("eval",),
    ("execute", "eval"),
    ("execute", "enabled"),
    ("knitr", "opts_chunk", "eval"),
)


def length(lines: Sequence[str]) -> int:
    filled = [(at, line.rstrip()) for at, line in enumerate(lines) if line.strip()]
    end = next((at for at, line in filled[1:] if line in ("---", "...")), None)
    if end is None or filled[0][1] != "---" or any(t.startswith("```") for t in lines[:end]):
        return 0
    return end + 1


def evaluates(*settings: Sequence[str]) -> bool:
    """Whether chunks run unless they say otherwise. Of the YAML texts, the first to say decides."""
    return next((said for lines in settings for said in _said(lines)), True)


def setting(lines: Sequence[str], keys: Sequence[str]) -> str:
    """The text below these keys, if there is one."""
    value = _below(_parsed(lines), keys)
    return value if isinstance(value, str) else ""


def _parsed(lines: Sequence[str]) -> Any:
    import yaml

    try:
        # This loader makes a string of every value, whatever its tag.
        return yaml.load("\n".join(lines), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        return None


def _said(lines: Sequence[str]) -> Iterator[bool]:
    top = _parsed(lines)
    formats = _below(top, ("format",))
    first_format = list(formats.values())[:1] if isinstance(formats, dict) else []
    for part in (*first_format, top):
        values = (str(_below(part, keys)).lower() for keys in _EVAL_KEYS)
        if said := [TRUTHS[value] for value in values if value in TRUTHS]:
            yield all(said)


def _below(value: Any, keys: Sequence[str]) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
