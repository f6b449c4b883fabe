"""What the generator needs to know about a language."""

from dataclasses import dataclass, field

from chains.tables import SHORT, Shape


@dataclass(frozen=True)
class Dialect:
    """Steps by kind of operation, and the code that turns `d` into their kind of table and back.

    A step takes the table `d` with columns g, k, x, y and z, and leaves one with the same columns.
    It may use the second table `e`. Each `<name>` in it is filled from the generator's choices.

    A step must only move or add up the values of y and z, as they hold the ids in the plain run.
    One that looks at them is a pair, whose second half does the same in the plain run.
    """

    steps: dict[str, list[str | tuple[str, str]]]
    enter: str = ""
    leave: str = ""
    weight: int = 1


@dataclass(frozen=True)
class Language:
    script: str
    prelude: str
    read: str
    start: str
    dialects: tuple[Dialect, ...]
    attempt: str
    """Runs `{body}` if more chains are wanted, and survives its failure."""
    function: str
    """Runs `{body}` in a function."""
    parts: dict[str, list[str]] = field(default_factory=dict)
    """Further choices for a `<name>`, which may hold such names themselves."""
    lengths: tuple[int, int] = (2, 4)
    """The fewest and the most steps of a chain."""
    tables: Shape = SHORT
