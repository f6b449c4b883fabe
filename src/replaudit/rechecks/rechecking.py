"""Give each finding that asks for it a recheck, gravest first, within the time budget."""

import math
from collections.abc import Sequence
from contextlib import closing, suppress

from msgspec.structs import replace

from replaudit.evidence import phrases
from replaudit.provenance import learned_steps
from replaudit.provenance.rows import disjoint, distinct
from replaudit.provenance.scoring import Scoring
from replaudit.rechecks.corrected import score_methods
from replaudit.rechecks.corrected.capsules import Capsules
from replaudit.rechecks.corrected.metrics import Metric
from replaudit.rechecks.corrected.replayed_score import ReplayedScore
from replaudit.rechecks.corrected.resampling import resampled
from replaudit.rechecks.corrected.rescoring import realigned, refitted
from replaudit.rechecks.corrected.source_values import saved_pair
from replaudit.rechecks.errors import RecheckError
from replaudit.result import Estimate, Finding, Recheck
from replaudit.rules.case import Case
from replaudit.rules.rule import Doubt
from replaudit.sandbox.running.rerun import Rerun
from replaudit.words.grammar import counted

_MOST_MODELS = 12
_INTERVAL = "The interval is from resampling the scored rows."


def rechecked(
    findings: Sequence[Finding], doubts: Sequence[Doubt | None], case: Case, done: Rerun
) -> tuple[Finding, ...]:
    result, waiting = list(findings), [(k, doubt) for k, doubt in enumerate(doubts) if doubt]
    with closing(Capsules(done, case.provenance.trace)) as capsules:
        rechecker = _Rechecker(case, capsules)
        for turn, (k, doubt) in enumerate(waiting, 1):
            capsules.leave_time_for(len(waiting) - turn)
            result[k] = replace(findings[k], recheck=rechecker.recheck(doubt))
    return tuple(result)


class _Rechecker:
    def __init__(self, case: Case, capsules: Capsules) -> None:
        self._case, self._capsules = case, capsules
        self._corrected: dict[object, tuple[Estimate, str] | RecheckError] = {}

    def recheck(self, doubt: Doubt) -> Recheck:
        try:
            self._capsules.check_time()
            if doubt.fits:
                return _result(*resampled(self._case, self._capsules, doubt))
            return self._scores(doubt)
        except RecheckError as error:
            return Recheck(reason=str(error))
        # Capsules are untrusted and may hold anything. No finding may be lost over one.
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            return Recheck(reason=f"The saved values could not be used ({type(error).__name__}).")

    def _scores(self, doubt: Doubt) -> Recheck:
        scorable = ((s, found[0]) for s in doubt.scorings if (found := score_methods.reported(s)))
        first, metric = next(scorable, (doubt.scorings[0], None))
        if metric is None:
            raise RecheckError(f"A recheck cannot compute this {phrases.metric(first)}.")
        own, method = self._usable(doubt, first, metric)
        peers = self._peers(first)
        estimates, sound = [own], []
        for peer in peers:
            # Beside a held-out number, one that is only realigned would still be in-sample.
            unfair = doubt.cause == "misaligned" and peer.in_fit != 0 and not first.in_fit
            with suppress(RecheckError):
                fault = Doubt("in-sample", [peer]) if unfair else doubt
                estimates.append(self._usable(fault, peer, metric)[0])
                sound += [peer] * self._is_sound(doubt.cause, peer)
        if sound:
            method += f" No new fit was needed for {phrases.models(sound)}."
        # A reader would not expect these from the metric's name.
        if (known := first.score.convention) and known.direction == "auto":
            method += " As in the study, the curve's direction is chosen from the scored rows."
        if known and known.swapped:
            method += " As in the study, the predictions stand in the place of the true values."
        still = "in-sample " if doubt.cause == "misaligned" and first.in_fit else ""
        measure = still + phrases.spelt_metric(metric.name)
        return _ranked(_result(measure, estimates, f"{method} {_INTERVAL}"), metric, len(peers) + 1)

    def _usable(self, doubt: Doubt, scoring: Scoring, metric: Metric) -> tuple[Estimate, str]:
        """Several findings may ask for one correction, so its failure is remembered too."""
        if scoring.untraced:
            raise RecheckError(
                f"Only {scoring.rows:,} of the {scoring.all_rows:,} predictions behind this score "
                "were traced, and a number from those alone would be another score."
            )
        key = doubt.cause, doubt.relatives, scoring, metric.name
        if key not in self._corrected:
            try:
                if doubt.cause == "misaligned" or self._is_sound(doubt.cause, scoring):
                    self._corrected[key] = realigned(self._case, scoring, metric)
                else:
                    replay = ReplayedScore(self._case, self._capsules, scoring, metric)
                    self._corrected[key] = refitted(replay, scoring, doubt.relatives)
            except RecheckError as error:
                self._corrected[key] = error
        if isinstance(found := self._corrected[key], RecheckError):
            raise found
        return found

    def _is_sound(self, cause: str, scoring: Scoring) -> bool:
        """A model beside the in-sample one may be tested as it should be."""
        case, fit = self._case, scoring.fits[0]
        if cause != "in-sample" or scoring.in_fit != 0 or not saved_pair(case, scoring):
            return False
        related = any(found and scoring in each.scorings for each, found in case.related.items())
        steps = learned_steps.steps(case.provenance, fit)
        seen = distinct(*(learned_steps.seen_rows(case.provenance, step) for step in steps))
        return not related and disjoint(case.provenance.scored_rows(scoring), seen)

    def _peers(self, first: Scoring) -> list[Scoring]:
        """The other models that got this score on the same labels."""
        index = self._case.provenance.index

        def model(scoring: Scoring) -> object:
            return scoring.fits[0].site, scoring.fits[0].model, scoring.fits[0].settings

        def task(scoring: Scoring) -> object:
            found = score_methods.reported(scoring)
            rows = index.row_set(scoring.labels).tobytes()
            return found and found[0].name, scoring.labels.columns, rows

        own, peers = task(first), {model(first): first}
        for scoring in self._case.reported:
            if model(scoring) not in peers and len(peers) < _MOST_MODELS and task(scoring) == own:
                peers[model(scoring)] = scoring
        return list(peers.values())[1:]


def _result(measure: str, estimates: Sequence[Estimate], method: str) -> Recheck:
    names = [each.name for each in estimates]
    numbered = tuple(
        replace(each, name=f"{each.name} ({names[: k + 1].count(each.name)})")
        if names.count(each.name) > 1
        else each
        for k, each in enumerate(estimates)
    )
    first = estimates[0]
    if not all(math.isfinite(each.low + each.high + each.reported) for each in estimates):
        raise RecheckError("The replay gave a number that is not finite.")
    return Recheck(
        reported=first.reported,
        corrected=first.corrected,
        low=first.low,
        high=first.high,
        measure=measure,
        method=method,
        estimates=numbered,
    )


def _ranked(result: Recheck, metric: Metric, models: int) -> Recheck:
    """A tie that the correction breaks is no change of order."""
    estimates, sign = result.estimates, 1 if metric.higher_is_better else -1
    if models == 1:
        return result
    left = f" {counted(models - len(estimates), 'other model')} could not be rechecked."
    left = left if models > len(estimates) else ""
    if len(estimates) == 1:
        return replace(result, ranking=f"Whether the ranking changes is not known.{left}")
    swapped = [
        (one, other)
        for one in estimates
        for other in estimates
        if one.reported > other.reported and one.corrected < other.corrected
    ]
    before = max(estimates, key=lambda each: (sign * each.reported, sign * each.corrected))
    after = max(estimates, key=lambda each: (sign * each.corrected, sign * each.reported))
    if not swapped:
        sentence = f"The ranking of the {len(estimates)} models stays, with {after.name} first."
    elif before is after:
        sentence = f"The ranking changes, though {after.name} stays first."
    else:
        sentence = f"The ranking changes: {after.name} comes first, in place of {before.name}."
    if swapped and all(one.high >= other.low for one, other in swapped):
        sentence += " The intervals of the models that change places overlap."
    return replace(result, ranking=sentence + left, ranking_changes=bool(swapped))
