"""Held-out predictions change when their own outcomes are shuffled, and no other rule says why."""

from collections.abc import Iterator

from replaudit.evidence import phrases
from replaudit.grouping import grouped
from replaudit.rules.case import Case
from replaudit.rules.rule import Fault, Rule


def check(case: Case) -> Iterator[Fault]:
    unexplained = [scoring for scoring, trial in case.trials.items() if trial.unexplained]
    causes = grouped(unexplained, lambda each: case.trials[each].first_changed or each.fits)
    for scorings in causes.values():
        first = min(scorings, key=phrases.is_vague)
        trial = case.trials[first]
        fits = [trial.first_changed] if trial.first_changed else []
        cause = f" The first fit that came out otherwise is {phrases.fits(fits)}." if fits else ""
        yield Fault(
            severity="error",
            at=first.score,
            message=(
                f"The predictions behind this {phrases.metric(first)} depend on the outcomes that "
                f"they are scored against.{cause}"
            ),
            mend=(
                "Keep the test rows' outcomes from every step before the score: fitting, stopping "
                "early, and choosing settings, variables, models or cut-offs."
            ),
            related=[
                *((fit, "This fit changes with the test outcomes.") for fit in fits),
                *phrases.steps([each for each in scorings if each.fits]),
            ],
            picture={"scored, with their outcomes shuffled": trial.rows},
            outcomes_used=scorings,
        )


RULE = Rule("held-out-outcomes-used", check, by_experiment=True)
