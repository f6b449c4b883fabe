"""What a study chose by its scores and p-values, and which later events rest on that."""

from collections.abc import Iterable
from functools import cached_property

from replaudit.grouping import grouped
from replaudit.provenance.events import Choose, Event, Fit, Measured, Predict, Show
from replaudit.provenance.scoring import Scoring
from replaudit.provenance.trace import Trace


class Choices:
    def __init__(self, trace: Trace) -> None:
        self._trace = trace

    @cached_property
    def _by_rating(self) -> dict[int, list[tuple[int, Choose]]]:
        pairs = ((number, each) for each in self._trace.all(Choose) for number in each.among)
        return grouped(pairs, lambda pair: pair[0])

    @cached_property
    def _shown(self) -> dict[int, list[tuple[int, Show]]]:
        pairs = ((n, each) for each in self._trace.all(Show) for n in (*each.scores, *each.tests))
        return grouped(pairs, lambda pair: pair[0])

    def among(self, rated: Iterable[Event]) -> list[Choose]:
        """The choices that compared any of these scores, or a statistic of any of these fits."""
        found = {choice for each in rated for _, choice in self._by_rating.get(each.id, ())}
        return sorted(found, key=lambda choice: choice.id)

    def shows(self, rated: Iterable[Event]) -> list[Show]:
        """Where any of these scores, or the p-values of any of these fits, leave the study."""
        found = {show for each in rated for _, show in self._shown.get(each.id, ())}
        return sorted(found, key=lambda show: show.id)

    def of(self, *events: Fit | Predict | Measured | Show) -> list[Choose]:
        numbers = sorted({number for event in events for number in event.chosen})
        return [choice for number in numbers if (choice := self._trace.get(Choose, number))]

    def behind(self, scoring: Scoring) -> list[Choose]:
        """The choices that a score rests on: in its fits, in its predictions or after them."""
        return self.of(scoring.score, *scoring.predictions, *scoring.fits)
