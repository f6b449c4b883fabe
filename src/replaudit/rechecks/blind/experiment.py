"""Run the blind reruns that a study's scores call for, within the time allowed."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain, islice

from replaudit.evidence.blind_trials import Trial
from replaudit.evidence.fault import Fault
from replaudit.evidence.traced_study import TracedStudy
from replaudit.provenance.provenance import Provenance
from replaudit.provenance.rows import within
from replaudit.provenance.samples import Samples
from replaudit.provenance.scoring import Scoring
from replaudit.rechecks.blind import accusing
from replaudit.rechecks.blind.comparison import Comparison, compare, first_changed_fit
from replaudit.rechecks.blind.plans import Plan, plans
from replaudit.rechecks.blind.runs import Run
from replaudit.rechecks.blind.stopping import Finish
from replaudit.rechecks.blind.targets import Target, rows_in, scores_to_test, targets
from replaudit.rechecks.errors import RecheckError
from replaudit.refusal import Refusal
from replaudit.result import Blind
from replaudit.sandbox.running.rerun import Rerun, blind_rerun
from replaudit.study.folder import Study
from replaudit.words.grammar import counted

_MOST_PLANS = 6


def trials(
    study: Study,
    done: Rerun,
    traced: TracedStudy,
    faults: Sequence[Fault],
    progress: Callable[[str], None],
) -> dict[Scoring, Trial]:
    """For each score that is held out or accused, the trial of at least one of its passes."""
    accused = {s for fault in faults if fault.severity != "note" for s in fault.outcomes_used}
    found: dict[Scoring, Trial] = {}
    wanted: list[Target] = []
    inner: list[Target] = []
    experiment = _Experiment(study, done, traced, progress)
    for passes in scores_to_test(traced, accused):
        with _undecided(found, passes[0]):
            own = targets(traced, passes)
            experiment.refuse_slow(own)
            is_own_test = not (accused.isdisjoint(passes) and _is_inner(traced, passes[0]))
            (wanted if is_own_test else inner).extend(own)
    moved: list[tuple[Plan, Target, Comparison]] = []
    left_over = f"Only the first {_MOST_PLANS} sets of test rows are shuffled."
    untested = Trial(Blind(outcome="undecided", reason=left_over))
    found |= {each.scoring: untested for each in (*wanted, *inner)}
    # The scores that a paper reports come first, in case time runs out.
    for plan in islice(chain(plans(traced, wanted), plans(traced, inner)), _MOST_PLANS):
        with _undecided(found, *(target.scoring for target in plan.targets)):
            progress(f"Running again with {counted(len(plan.rows), 'test outcome')} shuffled")
            with experiment.rerun(plan.text(), plan.targets) as second:
                for target in plan.targets:
                    with _undecided(found, target.scoring):
                        result = compare(experiment.first, second, plan, target, shuffled=True)
                        found[target.scoring] = _trial(
                            experiment.first, second, plan, target, result
                        )
                        moved += [(plan, target, result)] if result.changed else []
    suspects = []
    for plan, target, result in moved:
        if not accusing.is_explained(traced, faults, target):
            with _undecided(found, target.scoring):
                if target in inner:
                    raise RecheckError("It is made within the training rows of a later test.")
                accusing.refuse_if_innocent(traced, found, target, result)
                suspects.append((plan, target))
    if suspects:
        progress("Running again with nothing shuffled")
        _control(experiment, suspects, found)
    return found


def _is_inner(traced: TracedStudy, scoring: Scoring) -> bool:
    return bool(scoring.fits) and traced.inner_scores.is_inner(scoring)


def _trial(first: Run, second: Run, plan: Plan, target: Target, result: Comparison) -> Trial:
    blind = Blind(
        outcome="changed" if result.changed else "unchanged",
        shuffled=len(plan.rows),
        compared=result.compared,
        changed=result.changed,
    )
    traced = result.changed and target.fit
    fit = first_changed_fit(first, second, plan, target) if traced else None
    outcomes = [target.fit.outcome] if target.fit else []
    fitted = within(plan.rows, rows_in(first.provenance.index, outcomes, plan.columns))
    return Trial(blind, plan.rows, fit, must_change=result.continuous and fitted)


def _control(
    experiment: "_Experiment", suspects: Sequence[tuple[Plan, Target]], found: dict[Scoring, Trial]
) -> None:
    """Predictions that also move by themselves, as with the clock for a seed, show nothing."""
    with (
        _undecided(found, *(target.scoring for _, target in suspects)),
        experiment.rerun("", [target for _, target in suspects]) as second,
    ):
        for plan, target in suspects:
            with _undecided(found, target.scoring):
                if compare(experiment.first, second, plan, target, shuffled=False).changed:
                    raise RecheckError("Its predictions change from run to run by themselves.")
                found[target.scoring] = found[target.scoring]._replace(unexplained=True)


@contextmanager
def _undecided(found: dict[Scoring, Trial], *scorings: Scoring) -> Iterator[None]:
    try:
        yield
    except RecheckError as error:
        found |= dict.fromkeys(scorings, Trial(Blind(outcome="undecided", reason=str(error))))


class _Experiment:
    def __init__(
        self, study: Study, done: Rerun, traced: TracedStudy, progress: Callable[[str], None]
    ) -> None:
        self._study, self._done = study, done
        self._progress = lambda step: progress(f"Blind rerun: {step}")
        self.first = Run(traced.provenance, traced.samples)
        self._run_of = traced.provenance.trace.runs
        self._began = time.monotonic()

    def _scripts(self, wanted: Sequence[Target]) -> int:
        return max(self._run_of[target.scoring.score.id] for target in wanted)

    def refuse_slow(self, wanted: Sequence[Target]) -> None:
        seconds = sum(run.seconds for run in self._done.runs[: self._scripts(wanted)])
        if seconds > self._done.options.blind:
            raise RecheckError(
                f"The scripts that lead to it took {seconds:,.0f} s, and the limit for a blind "
                f"rerun was {self._done.options.blind:,.0f} s."
            )

    @contextmanager
    def rerun(self, plan: str, wanted: Sequence[Target]) -> Iterator[Run]:
        # A finding should not be lost for want of its control.
        if plan and time.monotonic() - self._began > self._done.options.blind:
            raise RecheckError("Other scores used up the time for blind reruns.")
        finish = Finish(self._done.trace, [target.scoring.score.id for target in wanted])
        again = blind_rerun(
            self._study, self._done, plan, self._scripts(wanted), finish.reached, self._progress
        )
        with ExitStack() as stack:
            try:
                trace = stack.enter_context(again)
            except (Refusal, OSError):
                # The first run is worth a report all the same.
                raise RecheckError("A second copy of the study could not be run.") from None
            yield Run(Provenance.read(trace), Samples(trace))
