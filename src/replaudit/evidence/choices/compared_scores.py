"""Held-out scores that a study may compare, and the choices that it makes among them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from replaudit.evidence.choices.trials import has_exploded, is_grid, is_on_a_curve
from replaudit.evidence.traced_study import TracedStudy
from replaudit.grouping import grouped
from replaudit.provenance.events import Choose
from replaudit.provenance.rows import Ids, disjoint, distinct
from replaudit.provenance.scoring import Scoring


@dataclass(frozen=True, eq=False)
class Trials:
    """Held-out scores that may be compared: those of one place, or of several on the same rows."""

    study: TracedStudy
    scorings: list[Scoring]
    places: tuple["Trials", ...] = ()
    within_curves: bool = False
    """The points of each curve are compared, and not one score with another."""

    @property
    def first(self) -> Scoring:
        return self.scorings[0]

    @cached_property
    def by_id(self) -> dict[int, Scoring]:
        return {each.score.id: each for each in self.scorings}

    @cached_property
    def settings(self) -> list[str | None]:
        return list(dict.fromkeys(each.fits[0].settings for each in self.scorings))

    @cached_property
    def are_partial(self) -> bool:
        """Further scores were made in passes that were not traced, and any of them may have won."""
        return bool(self.study.provenance.untraced.around(*(each.score for each in self.scorings)))

    @cached_property
    def is_mixed(self) -> bool:
        return bool(self.places) or len({each.fits[0].model for each in self.scorings}) > 1

    @cached_property
    def choices(self) -> list[Choose]:
        if self.places:
            return [c for c in self.places[0].choices if all(c in p.choices for p in self.places)]
        return [
            choice
            for choice in self.study.choices.among(each.score for each in self.scorings)
            if is_on_a_curve(choice, self.first) == self.within_curves
            and not (choice.how == "stop" and has_exploded(self.scorings, choice))
        ]

    @cached_property
    def compared(self) -> set[int]:
        """The ids of all that the choices compared, which may include other scores."""
        return {number for choice in self.choices for number in choice.among}

    def leading_to(self, final: Scoring) -> list[Choose]:
        """The choices among these scores that a later score rests on."""
        behind, fits = set(self.study.choices.behind(final)), {s.fits[0] for s in self.scorings}

        def keeps_its_fit(choice: Choose) -> bool:
            last = self.by_id.get(max(choice.among)) if choice.how == "stop" else None
            return last is not None and len(fits) > 1 and last.fits[0] is final.fits[0]

        return [choice for choice in self.choices if choice in behind or keeps_its_fit(choice)]


def all_trials(study: TracedStudy) -> Iterator[Trials]:
    held_out = [s for s in study.provenance.scorings if s.fits and s.is_held_out]
    singles = []
    sites = grouped(held_out, lambda s: (s.score.site, s.score.metric)).values()
    for same in (own for site in sites for own in _columns(study, site)):
        kinds = grouped(same, lambda s: s.fits[0].model).values()
        yield from (Trials(study, own) for own in kinds if len(own) > 1 or is_many(own[0]))
        if len(kinds) > 1 and not same[0].score.search:
            yield Trials(study, same)
        elif len(same) == 1 and not same[0].score.search:
            singles.append(Trials(study, same))
    # Models that are scored one after another are compared where their scores come together.
    alike = grouped(singles, lambda t: (t.first.score.metric, rows_of(study, t.scorings).tobytes()))
    for same_rows in (each for each in alike.values() if len(each) > 1):
        pairs = ((choice, each) for each in same_rows for choice in each.choices)
        met = (tuple(each for _, each in own) for own in grouped(pairs, lambda p: p[0]).values())
        for places in dict.fromkeys(met):
            if len({each.first.fits[0] for each in places}) > 1:
                yield Trials(study, [each.first for each in places], places)


def _columns(study: TracedStudy, scorings: list[Scoring]) -> list[list[Scoring]]:
    """One line may give validation scores, which are ranked, and test scores, which are not."""
    choices = study.choices.among(each.score for each in scorings)
    # A running best compares its scores two at a time.
    for same in grouped(choices, lambda choice: choice.site).values():
        among = {number for choice in same for number in choice.among}
        sides = [[s for s in scorings if (s.score.id in among) == side] for side in (True, False)]
        is_halved = len(sides[0]) == len(sides[1]) > 1
        if is_halved and disjoint(*(rows_of(study, side) for side in sides)):
            return sides
    return [scorings]


def is_many(scoring: Scoring) -> bool:
    return scoring.score.search or is_grid(scoring)


def rows_of(study: TracedStudy, scorings: list[Scoring]) -> Ids:
    by_labels = {each.labels.strands: each for each in scorings}
    return distinct(*map(study.provenance.scored_rows, by_labels.values()))
