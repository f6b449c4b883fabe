"""The YAML header of a knitted document."""

from collections.abc import Sequence


def length(lines: Sequence[str]) -> int:
    filled = [(at, line.rstrip()) for at, line in enumerate(lines) if line.strip()]
    end = next((at for at, line in filled[1:] if line in ("---", "...")), None)
    if end is None or filled[0][1] != "---" or any(t.startswith("```") for t in lines[:end]):
        return 0
    return end + 1


def evaluates(header: Sequence[str]) -> bool:
    """Whether chunks run unless they say otherwise."""
    import yaml

    try:
        # This loader makes a string of every value, whatever its tag.
        return yaml.load("\n".join(header[:-1]), yaml.BaseLoader)["execute"]["eval"] not in (
            "false",
            "FALSE",
            "no",
        )
    except (yaml.YAMLError, RecursionError, KeyError, TypeError):
        return True
