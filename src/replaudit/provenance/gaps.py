"""Where the trace lost rows on the way to a fit or a score, and what it cannot speak for."""

from collections.abc import Iterator

from replaudit.provenance.events import Fit, Gap, Lineage, Predict
from replaudit.provenance.provenance import Provenance
from replaudit.provenance.rows import as_ids
from replaudit.provenance.scoring import Scoring
from replaudit.result import Remark


def gaps(provenance: Provenance) -> tuple[Remark, ...]:
    """Each gap once, however many passes met it."""
    found = [
        Remark(message=f"Part of the trace could not be read: {process.unreadable[0]}.")
        for process in provenance.trace.processes
        if process.unreadable
    ]
    found += [gap.remark(gap.message) for gap in provenance.trace.all(Gap)]
    first: dict[object, Remark] = {}
    for fit in provenance.fits:
        if fit.site not in first and (cause := _fit_gap(provenance, fit)):
            first[fit.site] = fit.remark(
                f"The rows of this {fit.model} fit are not known: {cause}."
            )
    for scoring in provenance.scorings:
        score = scoring.score
        explained = score.site in first or any(fit.site in first for fit in scoring.fits)
        if not explained and (cause := _score_gap(provenance, scoring)):
            first[score.site] = score.remark(f"This {score.metric} could not be checked: {cause}.")
    return tuple(dict.fromkeys([*found, *first.values()]))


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


def _loss(provenance: Provenance, lineage: Lineage, subject: str) -> str | None:
    """Why a lineage does not give every element's row."""
    if lost := lineage.lost:
        return f"the trace lost {subject} in {lost.what} at {lost.file}:{lost.line}"
    main = provenance.index.main(lineage)
    if main is None or provenance.index.untraced(main).any():
        return f"the trace does not know where {subject} came from"
    return None


def _fit_gap(provenance: Provenance, fit: Fit) -> str | None:
    return _loss(provenance, fit.outcome, "its outcome")


def _score_gap(provenance: Provenance, scoring: Scoring) -> str | None:
    if cause := _loss(provenance, scoring.score.predictions, "its predictions"):
        return cause
    if not scoring.predictions:
        return None
    if scoring.unpredicted >= scoring.rows:
        return _unpredicted(scoring)
    if any(provenance.trace.get(Fit, predict.fit) is None for predict in scoring.predictions):
        return "its model was not fitted in this run"
    if cause := _loss(provenance, scoring.labels, "its labels"):
        return cause
    for predict in scoring.predictions if scoring.mismatched is None else ():
        if predict.features.lost:
            return _loss(provenance, predict.features, "the rows that were predicted")
    if scoring.in_fit is None:
        return "its rows were built from untraced values, so they may or may not be the fit's"
    return None


def _unpredicted(scoring: Scoring) -> str:
    total = scoring.rows + scoring.unpredicted
    return f"no model predicted {scoring.unpredicted:,} of the {total:,} values that it scores"


def _score_limits(provenance: Provenance, scoring: Scoring) -> Iterator[str]:
    def names(lineage: Lineage) -> set[str]:
        sources = provenance.index.sources(provenance.index.row_set(lineage))
        return {provenance.name(s) for s in sources if s.kind != "generated"}

    metric = scoring.score.metric
    if not scoring.predictions:
        origin = " and ".join(sorted(names(scoring.score.predictions))) or "simulated data"
        yield (
            f"This {metric} scores values from {origin} that no model in this run predicted. "
            "Whether they were made out of sample is not known."
        )
        return
    if scoring.unpredicted:
        yield f"This {metric} was checked only in part: {_unpredicted(scoring)}."
    if scoring.mismatched is None:
        yield f"Whether this {metric} pairs each prediction with its own label is not known."
    fitted, labelled = names(scoring.fits[0].outcome), names(scoring.labels)
    if fitted and labelled and fitted.isdisjoint(labelled) and not scoring.mismatched:
        yield (
            f"{' and '.join(sorted(fitted))} and {' and '.join(sorted(labelled))} were already "
            "separate files. How they were split, and whether they share records, is not known."
        )


def _unscored(provenance: Provenance) -> Iterator[Remark]:
    """A score that is computed in a way that no recorder knows must not pass unmentioned."""
    scored = {predict.site for scoring in provenance.scorings for predict in scoring.predictions}
    fed = {
        owner.site
        for fit in provenance.fits
        for lineage in fit.lineages
        for strand in lineage.strands
        for owner, _, _ in provenance.index.owners(as_ids(strand.rows)[:1])
    }
    for predict in provenance.trace.all(Predict):
        if predict.site not in scored and predict.site not in fed:
            yield predict.remark(
                "These predictions reached no score, so their use was not checked."
            )
