"""Whether predictions that changed in a blind rerun are a fault that no rule has named yet."""

from collections.abc import Mapping, Sequence

import numpy as np

from replaudit.evidence.blind_trials import Trial
from replaudit.evidence.fault import Fault
from replaudit.evidence.traced_study import TracedStudy
from replaudit.provenance.rows import Ids, disjoint, distinct
from replaudit.provenance.scoring import Scoring
from replaudit.rechecks.blind.comparison import Comparison
from replaudit.rechecks.blind.targets import Target
from replaudit.rechecks.errors import RecheckError

# Rows that were drawn one by one lie in stretches of fewer than this, on average.
_LONGEST_DRAWN_STRETCH = 3


def is_explained(study: TracedStudy, faults: Sequence[Fault], target: Target) -> bool:
    """A note speaks for its own model alone, and a graver finding for all scores of its rows."""
    index, scoring = study.provenance.index, target.scoring
    return any(
        named.score.site == scoring.score.site
        or not set(named.fits).isdisjoint(scoring.fits)
        or (fault.severity != "note" and not disjoint(index.row_set(named.labels), target.rows))
        for fault in faults
        for named in fault.outcomes_used
    )


def refuse_if_innocent(
    study: TracedStudy, found: Mapping[Scoring, Trial], target: Target, result: Comparison
) -> None:
    """Raises `RecheckError` with a sound practice that would change the predictions too."""
    if _is_tested_apart(study, found, target):
        raise RecheckError("Its rows served to tune a model that is tested on other rows.")
    if not result.permuted:
        raise RecheckError(
            "Its predictions changed, but so did the outcomes' overall mean or spread."
        )
    if target.source.is_simulated and not result.same_features:
        raise RecheckError(
            "Its predictions changed, but the script made the outcomes itself, and may have made "
            "the features from them."
        )
    if result.changed == 1:
        raise RecheckError(
            "A single prediction changed, as one on the edge of a class may by chance."
        )
    if not target.fit and _is_baseline(study, target):
        raise RecheckError("It sets the outcomes against themselves, as a baseline does.")
    # Whatever looks back, as a lag or a running rating does, leaves the earliest row alone.
    all_changed = result.changed == result.compared
    model_changed = result.same_features and result.answered_otherwise
    if not (all_changed or (result.at_once and (model_changed or _cannot_look_back(target)))):
        raise RecheckError(
            "Some of its predictions changed, but they may rest on earlier rows' outcomes."
        )


def _is_tested_apart(study: TracedStudy, found: Mapping[Scoring, Trial], target: Target) -> bool:
    """Rows that stop a fit early or choose its settings are a validation set if others test it."""
    index, scoring = study.provenance.index, target.scoring
    own = distinct(index.row_set(scoring.labels), study.provenance.fitted_rows(*scoring.fits))
    return any(
        trial.result.outcome != "changed"
        and not other.in_fit
        and other.labels.columns == scoring.labels.columns
        and disjoint(index.row_set(other.labels), own)
        and (other.score.id > scoring.score.id or other.fits == scoring.fits)
        and (other.score.site != scoring.score.site or other.fits == scoring.fits)
        for other, trial in found.items()
    )


def _is_baseline(study: TracedStudy, target: Target) -> bool:
    score = target.scoring.score
    return target.columns <= score.predictions.columns or study.presentation.mentions(
        [score], "chance"
    )


def _cannot_look_back(target: Target) -> bool:
    """Whatever looks back at test rows that were drawn one by one is in the training rows too."""
    if target.fit and target.fit.features.columns & target.columns:
        return False
    return (
        bool(target.scoring.labels.draws)
        and _stretch(distinct(target.rows)) < _LONGEST_DRAWN_STRETCH
    )


def _stretch(rows: Ids) -> float:
    return len(rows) / (1 + int(np.count_nonzero(np.diff(rows) > 1)))
