"""A document's plain code."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Twin:
    """`cells` has each line's cell in a notebook. `foreign` names the languages left out."""

    language: str
    lines: tuple[str, ...]
    cells: tuple[int | None, ...] = ()
    foreign: tuple[str, ...] = ()


def comment(prose: str) -> str:
    return f"# {prose.strip()}" if prose.strip() else ""
