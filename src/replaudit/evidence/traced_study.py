"""A study after its rerun, with the scores that it reports. All evidence is drawn from this."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from replaudit.evidence.blind_trials import Trial
from replaudit.evidence.code.script import Script
from replaudit.evidence.related_rows.held_out import HeldOut, all_held_out, ends_in_themselves
from replaudit.evidence.related_rows.related import RelatedRows, UndecidedError
from replaudit.evidence.wording.presentation import Presentation
from replaudit.exhibits.exhibits import Exhibits
from replaudit.grouping import grouped
from replaudit.provenance.choices import Choices
from replaudit.provenance.events import Fit, Learn
from replaudit.provenance.gaps import fits_in_doubt
from replaudit.provenance.inner_scores import InnerScores
from replaudit.provenance.provenance import Provenance
from replaudit.provenance.samples import Samples
from replaudit.provenance.scoring import Scoring
from replaudit.provenance.splits import Splits
from replaudit.study.inputs.settings import Settings
from replaudit.study.source.survey import Survey

if TYPE_CHECKING:
    from replaudit.evidence.related_rows.search import RelatedRowSearch
    from replaudit.provenance.saved_values import SavedValues


@dataclass(frozen=True)
class TracedStudy:
    """`whole` says that all the code ran and was traced, so what is absent did not happen."""

    provenance: Provenance
    survey: Survey
    whole: bool
    exhibits: Exhibits
    samples: Samples
    settings: Settings
    left_out: tuple[str, ...] = ()
    """The scripts that were not run, if nothing else keeps the run from being whole."""
    trials: dict[Scoring, Trial] = field(default_factory=dict)
    """Filled in after the other rules have spoken, as their findings are put to the test too."""

    @cached_property
    def reported(self) -> list[Scoring]:
        """The scores of a model's predictions, without those that a library makes to tune it."""
        scorings = (s for s in self.provenance.scorings if s.fits and not s.score.search)
        return [scoring for scoring in scorings if self.in_doubt.isdisjoint(scoring.fits)]

    @cached_property
    def searches(self) -> list[Scoring]:
        """Where nothing else is held out, a library's own cross-validation is the result."""
        if not self.whole or any(each.in_fit != each.rows for each in self.reported):
            return []
        return [each for each in self.provenance.scorings if each.fits and each.score.search]

    @cached_property
    def in_doubt(self) -> set[Fit]:
        """The fits that have a gap about their rows. No finding may rest on one."""
        return fits_in_doubt(self.provenance)

    @cached_property
    def distinct(self) -> list[Scoring]:
        """The first reported score of each model at each place.

        A loop may score the training rows before the test rows, or try other variables or other
        preparations in its later passes. Each of those counts as another model.
        """
        trace = self.provenance.trace

        def model(fit: Fit) -> Hashable:
            steps = (trace.get(Learn, number) for number in fit.features.learned)
            sites = frozenset(step.site for step in steps if step)
            return fit.site, fit.model, fit.outcome.columns, fit.features.columns, sites

        same = grouped(
            self.reported, lambda s: (s.score.site, s.in_fit == 0, frozenset(map(model, s.fits)))
        )
        return [scorings[0] for scorings in same.values()]

    @cached_property
    def choices(self) -> Choices:
        return Choices(self.provenance.trace)

    @cached_property
    def inner_scores(self) -> InnerScores:
        return InnerScores(self.provenance, self.reported)

    @cached_property
    def values(self) -> "SavedValues":
        from replaudit.provenance.saved_values import SavedValues  # It imports pandas.

        return SavedValues(self.provenance, self.samples)

    @cached_property
    def related_search(self) -> "RelatedRowSearch":
        return self._search_with(self.settings)

    def _search_with(self, settings: Settings) -> "RelatedRowSearch":
        from replaudit.evidence.related_rows.search import RelatedRowSearch  # It imports pandas.

        return RelatedRowSearch(self.provenance, self.values, settings)

    @cached_property
    def related(self) -> Mapping[HeldOut, RelatedRows | UndecidedError | None]:
        """For each held-out score, the rows that have relatives in the fit."""
        searches = ends_in_themselves(self.provenance, self.searches)
        every = all_held_out(self.provenance, [*self.reported, *searches])
        found = self.related_search.of_all(every) if every else {}
        if not (found and (self.settings.subjects or self.settings.times)):
            return found
        # A column that the study declares may add a finding, but must excuse none.
        spared = [each for each in every if not isinstance(found[each], RelatedRows)]
        plain = self._search_with(Settings()).of_all(spared)
        return found | {each: relatives for each, relatives in plain.items() if relatives}

    @cached_property
    def presentation(self) -> Presentation:
        return Presentation(self.provenance, self.survey)

    @cached_property
    def splits(self) -> Splits:
        return Splits(self.provenance)

    @cached_property
    def scripts(self) -> list[Script]:
        return [self.script(file) for file in self.survey.parsed]

    def script(self, file: str) -> Script:
        return Script(file, self.survey.statements(file), self.survey.lines(file))
