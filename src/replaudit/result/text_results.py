"""The results that the paper gives in its sentences."""

from typing import Literal

from msgspec import Struct

NumberStatus = Literal["matched", "table", "shipped", "possible", "unmatched", "unchecked"]
TestStatus = Literal["consistent", "adjusted", "inconsistent"]


class TextNumber(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One number of a sentence. `start` is its offset there.

    `matched`, `table` and `shipped` have a source that chance does not explain: in the rerun, in a
    table of the paper, or in a shipped file. `possible` has an equal value, which may be chance.
    `unmatched` has none though all code ran, and `unchecked` has none for the reason in `note`.
    `file` and `line` are the code that made the `output`, or else the place in the output itself.
    """

    text: str
    start: int
    status: NumberStatus
    output: str | None = None
    file: str | None = None
    line: int | None = None
    table: str | None = None
    note: str | None = None


class TextTest(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A reported test. `p` follows from its statistic, and is two-sided.

    `adjusted` means that a correction which the paper names may explain its own p-value.
    """

    text: str
    status: TestStatus
    p: float
    note: str | None = None


class TextResult(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A sentence that gives results."""

    text: str
    file: str
    line: int | None = None
    page: int | None = None
    numbers: tuple[TextNumber, ...] = ()
    tests: tuple[TextTest, ...] = ()
