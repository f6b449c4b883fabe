"""What the blind reruns showed of each score."""

from typing import NamedTuple

from replaudit.provenance.events import Fit
from replaudit.provenance.rows import NO_IDS, Ids
from replaudit.result import Blind


class Trial(NamedTuple):
    """`rows` had their outcomes shuffled, and `first_changed` is the first fit that this changed.

    `unexplained` says that predictions changed, for no cause that a rule names, and did not in a
    run with nothing shuffled. `must_change` says that the trace has the shuffled cells among the
    outcomes of the fit, and that the predictions would show the slightest change in it.
    """

    result: Blind
    rows: Ids = NO_IDS
    first_changed: Fit | None = None
    unexplained: bool = False
    must_change: bool = False
