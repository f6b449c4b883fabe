"""What the page, the terminal and the letter say of the blind reruns."""

from collections.abc import Iterable

from replaudit.grouping import grouped
from replaudit.result import Audit, Blind, Finding, Remark, Score
from replaudit.words.blind import blind_sentence, most_telling
from replaudit.words.grammar import counted, shortened

TITLE = "Blind reruns"
IDEA = (
    "A prediction that is out of sample cannot depend on the outcome of its own row. So the study "
    "was run again with the scored rows' outcomes shuffled, to see whether the predictions change."
)


def by_model(audit: Audit) -> list[list[Score]]:
    """The passes of each score, with those of each model apart."""
    same = grouped(audit.scores, lambda s: (s.node, frozenset(fit.node for fit in s.fits)))
    return list(same.values())


def of_passes(scores: Iterable[Score]) -> Blind | None:
    """One fold speaks for a cross-validation."""
    return most_telling(score.blind for score in scores if score.blind)


def tested_scores(audit: Audit) -> list[tuple[Score, Blind]]:
    return [(passes[0], blind) for passes in by_model(audit) if (blind := of_passes(passes))]


def remarks(audit: Audit) -> list[Remark]:
    """One for all the scores that came out alike, with the changed ones first."""
    tested = tested_scores(audit)
    if not tested:
        held_out = {score.node for score in audit.scores if score.rows_in_fit == 0}
        message = f"No blind rerun was made of the {counted(len(held_out), 'held-out score')}."
        return [Remark(message=message)] if held_out else []
    alike = grouped(tested, lambda pair: pair[1])
    return [
        Remark(message=f"{_named([score for score, _ in alike[blind]])}: {blind_sentence(blind)}")
        for blind in sorted(alike, key=lambda each: each.outcome != "changed")
    ]


def _named(scores: Iterable[Score]) -> str:
    names = (f"{s.metric} at {s.called_from or f'{s.file}:{s.line}'}" for s in scores)
    return f"The {shortened(names, 'more')}"


def evidence(finding: Finding) -> str | None:
    """What the experiment adds to a finding."""
    blind = finding.blind
    if blind is None or blind.outcome == "undecided":
        return None
    if blind.outcome == "unchanged":
        return (
            f"A blind rerun did not confirm this, and cannot rule it out. {blind_sentence(blind)}"
        )
    return ("" if finding.by_experiment else "A blind rerun confirms this. ") + blind_sentence(
        blind
    )
