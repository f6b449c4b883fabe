"""Where the trace lost rows on the way to a fit or a score, and what it cannot speak for."""

import re
from collections.abc import Iterator

from replaudit.provenance.circular_scores import checks_agreement, is_circular, may_be_perfect
from replaudit.provenance.events import Draw, Fit, Gap, Lineage, Place, Predict, Score
from replaudit.provenance.provenance import Provenance
from replaudit.provenance.rows import Mask
from replaudit.provenance.scoring import Scoring
from replaudit.provenance.superseded_scores import fed_sites
from replaudit.result import Remark
from replaudit.words.lists import holds

_AGREEMENT = re.compile(r"kappa|rand|mutual info")
_SMOOTHERS = ("loess", "smooth.spline")
_ALL = slice(None)
_ALL_UNTRACED = "all its predictions come from passes of a loop that were not traced"


def gaps(provenance: Provenance) -> tuple[Remark, ...]:
    """Each gap once, however many passes met it."""
    found = [
        Remark(message=f"Part of the trace could not be read: {process.unreadable[0]}.")
        for process in provenance.trace.processes
        if process.unreadable
    ]
    found += [gap.remark(gap.message) for gap in provenance.trace.all(Gap)]
    first: dict[object, Remark] = {}
    drawn = _drawn_smoothers(provenance)
    for fit in provenance.fits:
        if fit.site not in first and fit.site not in drawn and (cause := _fit_gap(provenance, fit)):
            first[fit.site] = fit.remark(
                f"The rows of this {fit.model} fit are not known: {cause}."
            )
    for scoring in provenance.scorings:
        score = scoring.score
        explained = score.site in first or any(fit.site in first for fit in scoring.fits)
        if not explained and (cause := _score_gap(provenance, scoring)):
            first[score.site] = score.remark(f"This {score.metric} could not be checked: {cause}.")
    undecided = (each.score.remark(_undecided(each)) for each in provenance.undecided)
    return tuple(dict.fromkeys([*found, *first.values(), *undecided]))


def _drawn_smoothers(provenance: Provenance) -> set[tuple[Place, ...]]:
    """Curves that reach no score and no other model. No rule needs to know their rows."""
    smoothers = {fit.id: fit.site for fit in provenance.fits if fit.model in _SMOOTHERS}
    if not smoothers:
        return set()
    used = _scored_sites(provenance) | fed_sites(provenance.trace, provenance.index)
    fits = {predict.fit for predict in provenance.trace.all(Predict) if predict.site in used}
    return set(smoothers.values()) - {site for fit, site in smoothers.items() if fit in fits}


def fits_in_doubt(provenance: Provenance) -> set[Fit]:
    """The fits whose rows were lost, or that a recorder says it could not follow."""
    noted = {gap.site for gap in provenance.trace.all(Gap)}
    return {fit for fit in provenance.fits if fit.site in noted or _fit_gap(provenance, fit)}


def _undecided(scoring: Scoring) -> str:
    what = (
        f"{scoring.mismatched:,} of {scoring.rows:,} meet another row's outcome"
        if scoring.mismatched
        else f"{scoring.in_fit:,} of their {scoring.rows:,} rows were in the fit"
    )
    return (
        f"Predictions are set against their outcome here, and {what}. The trace shows no score "
        "that they go into, so check by hand whether one is reported."
    )


def limits(provenance: Provenance) -> tuple[Remark, ...]:
    """What the run cannot show about this study's scores. These leave the verdict alone."""
    first = {scoring.score.site: scoring for scoring in reversed(provenance.scorings)}
    found = [
        scoring.score.remark(message)
        for scoring in reversed(first.values())
        if not scoring.score.search and not _score_gap(provenance, scoring)
        for message in _score_limits(provenance, scoring)
    ]
    found = list({remark.message: remark for remark in reversed(found)}.values())[::-1]
    return (*found, *dict.fromkeys(_unscored(provenance)))


def _loss(
    provenance: Provenance, lineage: Lineage, subject: str, judged: Mask | slice = _ALL
) -> str | None:
    """Why a lineage does not give the row of every element that is `judged`."""
    if lost := lineage.lost:
        return f"the trace lost {subject} in {lost.what} at {lost.file}:{lost.line}"
    main = provenance.index.main(lineage)
    if main is None or provenance.index.untraced(main)[judged].any():
        return f"the trace does not know where {subject} came from"
    return None


def _fit_gap(provenance: Provenance, fit: Fit) -> str | None:
    return _loss(provenance, fit.outcome, "its outcome")


def _score_gap(provenance: Provenance, scoring: Scoring) -> str | None:
    if cause := _loss(provenance, scoring.score.predictions, "its predictions"):
        return None if _is_stacked_benchmark(provenance, scoring) else cause
    if not scoring.predictions:
        return _gap_without_predictions(provenance, scoring)
    if scoring.unpredicted and not _passes_over_missing(scoring.score):
        total = scoring.all_rows + scoring.unpredicted
        return f"no model predicted {scoring.unpredicted:,} of the {total:,} values that it scores"
    if any(provenance.trace.get(Fit, predict.fit) is None for predict in scoring.predictions):
        return "its model was not fitted in this run"
    if cause := _label_gap(provenance, scoring):
        return cause
    for predict in scoring.predictions if scoring.mismatched is None else ():
        if predict.features.lost:
            return _loss(provenance, predict.features, "the rows that were predicted")
    for fit in scoring.fits if scoring.in_fit == 0 and not scoring.score.search else ():
        # A step that learned from the scored rows may hide there.
        if fit.features.lost:
            return _loss(provenance, fit.features, "its model's features")
    if scoring.in_fit is None:
        return "its rows were built from untraced values, so they may or may not be the fit's"
    undecided = scoring.mismatched is None and scoring.in_fit < scoring.rows
    if undecided and not (scoring.score.search or _is_permuted_control(provenance, scoring)):
        return "the trace cannot tell whether each prediction met its own label"
    return None


def _gap_without_predictions(provenance: Provenance, scoring: Scoring) -> str | None:
    if scoring.is_untraced:
        return None if _is_scored_elsewhere(provenance, scoring) else _ALL_UNTRACED
    return None if _is_benchmark(provenance, scoring) else _unmodelled(provenance, scoring)


def _label_gap(provenance: Provenance, scoring: Scoring) -> str | None:
    index = provenance.index
    if is_circular(scoring, index) and not may_be_perfect(scoring):
        if checks_agreement(scoring, provenance.scorings, index):
            return None
        return "the trace shows only the model's own predictions among its labels"
    traced = ~provenance.scorer.untraced(scoring.score) if scoring.untraced else _ALL
    return _loss(provenance, scoring.labels, "its labels", traced)


def _is_scored_elsewhere(provenance: Provenance, scoring: Scoring) -> bool:
    """Traced predictions from the same places were judged in another score."""
    own = provenance.index.predictions(scoring.score.predictions.strands)
    sites = {predict.site for predict in own}
    return bool(sites) and sites <= _scored_sites(provenance)


def _scored_sites(provenance: Provenance) -> set[tuple[Place, ...]]:
    return {predict.site for scoring in provenance.scorings for predict in scoring.predictions}


def _is_stacked_benchmark(provenance: Provenance, scoring: Scoring) -> bool:
    """A long table of several models' predictions may also hold a naive guess, scored like them."""
    values = scoring.score.predictions
    if values.strands or values.lost or not scoring.score.by_hand:
        return False
    return any(
        each.predictions and each.score.site == scoring.score.site for each in provenance.scorings
    )


def _is_permuted_control(provenance: Provenance, scoring: Scoring) -> bool:
    """The outcome alone was shuffled before the fit, beside a score of the true pairs."""
    fit = scoring.fits[0]
    own = set(fit.outcome.draws).intersection(scoring.labels.draws) - set(fit.features.draws)
    picks = (draw.resample for number in own if (draw := provenance.trace.get(Draw, number)))
    return any(
        pick and not pick.replace and pick.size == pick.population for pick in picks
    ) and any(
        each.mismatched == 0 and each.fits[0].outcome.columns == fit.outcome.columns
        for each in provenance.scorings
    )


def _passes_over_missing(score: Score) -> bool:
    """Tables and correlations leave out the rows that have no prediction."""
    return score.by_hand and (score.value is None or score.metric == "correlation")


def _is_benchmark(provenance: Provenance, scoring: Scoring) -> bool:
    """Whether scored values that no model predicted are plain data, and nobody's predictions.

    Such are random guesses, last year's outcome, a second rater, or a marker beside a model.
    """
    values, index = scoring.score.predictions, provenance.index
    sources = index.origins(values)
    if all(source.kind in ("generated", "bundled") for source in sources):
        return True
    if _AGREEMENT.search(scoring.score.metric):
        return True
    if values.columns and values.columns <= scoring.labels.columns:
        return True
    if any(holds(column, "predicted_column") for column in values.columns):
        return False
    fits = {fit.site: fit for fit in provenance.fits}.values()
    fitted = (source for fit in fits for source in index.origins(fit.outcome))
    return any(
        source in sources or values.columns & set(source.columns) for source in fitted
    ) or any(values.columns & fit.features.columns for fit in fits)


def _unmodelled(provenance: Provenance, scoring: Scoring) -> str:
    origin = " and ".join(sorted(_source_names(provenance, scoring.score.predictions)))
    return (
        f"it scores values from {origin} that no model in this run predicted, so whether they "
        "were made out of sample is not known"
    )


def _source_names(provenance: Provenance, lineage: Lineage) -> set[str]:
    sources = provenance.index.origins(lineage)
    return {provenance.name(s) for s in sources if s.kind != "generated"}


def _score_limits(provenance: Provenance, scoring: Scoring) -> Iterator[str]:
    metric = scoring.score.metric
    if scoring.is_untraced:
        yield f"This {metric} was not judged by itself, as {_ALL_UNTRACED}."
        return
    if not scoring.predictions:
        names = _source_names(provenance, scoring.score.predictions)
        origin = " and ".join(sorted(names)) or "simulated data"
        yield f"This {metric} scores data from {origin}, and no model's predictions."
        return
    if scoring.mismatched is None:
        yield f"Whether this in-sample {metric} pairs each prediction with its label is not known."
    fitted = _source_names(provenance, scoring.fits[0].outcome)
    labelled = _source_names(provenance, scoring.labels)
    if fitted and labelled and fitted.isdisjoint(labelled) and not scoring.mismatched:
        yield (
            f"{' and '.join(sorted(fitted))} and {' and '.join(sorted(labelled))} were already "
            "separate files. How they were split is not known."
        )


def _unscored(provenance: Provenance) -> Iterator[Remark]:
    """Predictions that are only drawn, saved or put into an estimator."""
    used = _scored_sites(provenance) | fed_sites(provenance.trace, provenance.index)
    for predict in provenance.trace.all(Predict):
        if predict.site not in used and predict.kind not in ("left-out", "untraced"):
            yield predict.remark(
                "These predictions reached no score, so their use was not checked."
            )
