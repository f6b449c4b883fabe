"""What a blind rerun does to a finding which says that test outcomes were used."""

from collections.abc import Mapping

from msgspec.structs import replace

from replaudit.evidence.blind_trials import Trial
from replaudit.evidence.fault import Fault
from replaudit.provenance.scoring import Scoring
from replaudit.result import Finding, Remark
from replaudit.words.blind import blind_sentence, most_telling

_FEWEST_TO_WITHDRAW = 10

Raised = list[tuple[Finding, Fault]]


def tested(raised: Raised, trials: Mapping[Scoring, Trial]) -> tuple[Raised, list[Remark]]:
    """The findings that stand, each with its trial, and a gap for each that was withdrawn."""
    standing, gaps = [], []
    for finding, fault in raised:
        own = {each: trials[each] for each in fault.outcomes_used if each in trials}
        blind = most_telling(trial.result for trial in own.values())
        if blind and all(_refutes(*pair) for pair in own.items()):
            message = (
                "The trace has these scored rows in the fit, and a blind rerun disagrees. "
                f"{blind_sentence(blind)} Check by hand which rows the model learns from."
            )
            gaps.append(Remark(message=message, file=finding.file, line=finding.line))
        else:
            standing.append((replace(finding, blind=blind), fault))
    return standing, gaps


def _refutes(scoring: Scoring, trial: Trial) -> bool:
    """A choice of variables or settings may come out the same by chance, but a fit cannot."""
    unchanged = trial.result.outcome == "unchanged" and trial.must_change
    all_fitted = scoring.in_fit == scoring.rows >= _FEWEST_TO_WITHDRAW
    return unchanged and all_fitted and trial.result.compared >= _FEWEST_TO_WITHDRAW
