"""Held-out scores that a study may compare, and the statements that pick among them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from replaudit.evidence.choices import only_shown, picking
from replaudit.evidence.choices.trials import is_grid
from replaudit.evidence.code import flow, through_files
from replaudit.evidence.code.programs import Program, Programs
from replaudit.evidence.traced_study import TracedStudy
from replaudit.grouping import grouped
from replaudit.languages.statement import Statement
from replaudit.provenance.events import Event
from replaudit.provenance.rows import Ids, distinct
from replaudit.provenance.scoring import Scoring


@dataclass(frozen=True, eq=False)
class Trials:
    """Held-out scores that may be compared: those of one place, or of several on the same rows."""

    study: TracedStudy
    programs: Programs
    scorings: list[Scoring]
    places: tuple["Trials", ...] = ()

    @property
    def first(self) -> Scoring:
        return self.scorings[0]

    @cached_property
    def script(self) -> Program:
        return self.programs.around(self.first.score)

    @cached_property
    def settings(self) -> list[str | None]:
        return list(dict.fromkeys(each.fits[0].settings for each in self.scorings))

    @cached_property
    def is_mixed(self) -> bool:
        return bool(self.places) or len({each.fits[0].model for each in self.scorings}) > 1

    @cached_property
    def choices(self) -> list[Statement]:
        """The statements that pick among the scores. A library's search picks by itself."""
        script, own = self.script, self.script.of(self.first.score)
        if self.first.score.search:
            return own
        if self.places:
            return [c for c in self.places[0].choices if all(c in p.choices for p in self.places)]
        return picking.choices(script, own)

    @cached_property
    def chosen(self) -> set[Statement]:
        return {*self.choices, *flow.reached(self.script, self.choices)} if self.choices else set()

    @cached_property
    def stops_the_fitting(self) -> bool:
        refitted = len({each.fits[0] for each in self.scorings}) > 1
        return refitted and any(picking.ends_a_loop(self.script, each) for each in self.choices)

    def reaches(self, event: Event, trial: Event) -> bool:
        """Whether the choice is passed to an event, in its own script or through a file."""
        script = self.programs.around(event)
        if script.file == self.script.file:
            met = self.chosen & script.apart(event, trial)
            return not all(only_shown.prints_beside(script, each, self.chosen) for each in met)
        files = through_files.files_holding(self.study, self.script, self.chosen)
        earlier = [write for write in files if write.id < event.id]
        return not through_files.readers(script, earlier).isdisjoint(script.of(event))


def all_trials(study: TracedStudy) -> Iterator[Trials]:
    programs = Programs(study)
    held_out = [
        s for s in study.provenance.scorings if s.fits and s.in_fit == 0 and not s.mismatched
    ]

    def trials(scorings: list[Scoring], *places: Trials) -> Trials:
        return Trials(study, programs, scorings, places)

    singles = []
    for same in grouped(held_out, lambda s: (s.score.site, s.score.metric)).values():
        kinds = grouped(same, lambda s: s.fits[0].model).values()
        yield from (trials(own) for own in kinds if len(own) > 1 or is_many(own[0]))
        if len(kinds) > 1 and not same[0].score.search:
            yield trials(same)
        elif len(same) == 1 and not same[0].score.search:
            singles.append(trials(same))
    # Models that are scored one after another are compared where their scores come together.
    alike = grouped(singles, lambda t: (t.first.score.metric, rows_of(study, t.scorings).tobytes()))
    for same_rows in (each for each in alike.values() if len(each) > 1):
        pairs = ((choice, each) for each in same_rows for choice in dict.fromkeys(each.choices))
        met = (tuple(each for _, each in own) for own in grouped(pairs, lambda p: p[0]).values())
        for places in dict.fromkeys(met):
            if len({each.first.fits[0] for each in places}) > 1:
                yield trials([each.first for each in places], *places)


def is_many(scoring: Scoring) -> bool:
    return scoring.score.search or is_grid(scoring)


def rows_of(study: TracedStudy, scorings: list[Scoring]) -> Ids:
    by_labels = {each.labels.strands: each for each in scorings}
    return distinct(*map(study.provenance.scored_rows, by_labels.values()))
