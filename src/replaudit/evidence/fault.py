"""What the evidence shows to be wrong, and where. A rule turns it into a finding."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from replaudit.evidence.related_rows.related import RelatedRows
from replaudit.provenance.events import Draw, Event, Fit, Place
from replaudit.provenance.rows import Ids
from replaudit.provenance.scoring import Scoring
from replaudit.result import Evidence, Severity


class Spot(NamedTuple):
    """A place in the paper or in an output, which may have pages and no lines."""

    file: str
    line: int | None
    page: int | None = None


Where = Event | Place | Spot


@dataclass(frozen=True)
class Doubt:
    """What a recheck should put right in some `scorings`. `cause` names it, as in "in-sample"."""

    cause: str
    scorings: Sequence[Scoring]
    relatives: RelatedRows | None = None
    fits: Sequence[Fit] = ()
    draw: Draw | None = None
    """The `fits` of a loop, and the draw that should have changed them."""


@dataclass(frozen=True)
class Fault:
    """What a rule saw. `picture` maps roles, such as "fitted on", to source rows.

    `outcomes_used` are the scores whose predictions it says to depend on their own outcomes, which
    a blind rerun can put to the test. `table`, `subject` and `rests_on_paper` are as in `Finding`.
    `may_drift` marks a difference that other versions of the software could give.
    """

    severity: Severity
    at: Where
    message: str
    mend: str
    evidence: Evidence = "traced"
    related: Sequence[tuple[Where, str]] = ()
    picture: Mapping[str, Ids] = field(default_factory=dict)
    doubt: Doubt | None = None
    table: str | None = None
    subject: str | None = None
    rests_on_paper: bool = False
    outcomes_used: Sequence[Scoring] = ()
    may_drift: bool = False
