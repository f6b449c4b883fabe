"""What a rule is given."""

from collections.abc import Iterable
from functools import cached_property

from replaudit.evidence.idle_loops import IdleLoop, idle_loops
from replaudit.evidence.traced_study import TracedStudy
from replaudit.evidence.unused_splits import unused_splits
from replaudit.grouping import grouped
from replaudit.provenance.events import Place
from replaudit.provenance.scoring import Scoring
from replaudit.provenance.splits import Split


class Case(TracedStudy):
    """The study, and the evidence that several rules ask for, which is worked out once."""

    @cached_property
    def idle_loops(self) -> list[IdleLoop]:
        return list(idle_loops(self))

    @cached_property
    def unused_splits(self) -> list[Split]:
        return unused_splits(self)

    def by_cause(self, scorings: Iterable[Scoring]) -> list[list[Scoring]]:
        """Together go the passes of one score, and all metrics of one model on the same rows."""

        def cause(first: Scoring) -> tuple[tuple[Place, ...], bytes]:
            return first.fits[0].site, self.provenance.scored_rows(first).tobytes()

        sites = grouped(scorings, lambda scoring: scoring.score.site).values()
        causes = grouped(sites, lambda passes: cause(passes[0])).values()
        return [[scoring for passes in same for scoring in passes] for same in causes]
