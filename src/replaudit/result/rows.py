"""Sets of rows of the study's data, told without their values."""

from msgspec import Struct


class RowSet(Struct, frozen=True, kw_only=True):
    """Distinct rows of one source.

    `ranges` spells the first of them, as in "1-450, 452, …". `cover` cuts the source into equal
    stretches, and gives the share of each that is in the set.
    """

    source: str
    source_rows: int
    rows: int
    ranges: str
    cover: tuple[float, ...] = ()


class Band(Struct, frozen=True, kw_only=True):
    """One line in a finding's picture: the rows that played a role, such as "fitted on"."""

    role: str
    sets: tuple[RowSet, ...]
