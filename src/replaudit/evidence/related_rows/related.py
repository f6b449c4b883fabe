"""What a search for related rows may find."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from replaudit.provenance.rows import Ids
from replaudit.provenance.samples import Floats

Kind = Literal["copies", "subject", "time"]


@dataclass(frozen=True)
class Dependence:
    """The neighbour's mean error with related rows and without them, and that of any row at all.

    `close` is the error of those unrelated neighbours that are as near as related ones, if there
    are enough. `step` is the share of all keys that typically lie between a row's own and its
    unrelated neighbour's.
    """

    with_related: float
    without: float
    blind: float
    close: float | None
    step: float

    @property
    def saved(self) -> float:
        return 1 - self.with_related / self.without


@dataclass(frozen=True, eq=False)
class RelatedRows:
    """`rows` are those of the `scored` rows that have a relative in the fit, by `columns`.

    `keys` gives for any source rows a number that their relatives share or that is their time, and
    NaN if they have none. Copies of whole records name no columns.
    """

    kind: Kind
    columns: tuple[str, ...]
    rows: Ids
    scored: Ids
    keys: Callable[[Ids], Floats]
    sampled: bool = False
    dependence: Dependence | None = None


class UndecidedError(Exception):
    """Its message says which values are missing."""
