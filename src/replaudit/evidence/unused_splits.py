"""Splits whose held-out part no score comes from."""

import re
from bisect import bisect
from collections.abc import Hashable, Iterable, Iterator
from pathlib import PurePosixPath

import numpy as np

from replaudit.evidence.traced_study import TracedStudy
from replaudit.grouping import grouped
from replaudit.provenance.events import Derive, Fit, Predict, Write
from replaudit.provenance.rows import Ids, disjoint, within
from replaudit.provenance.scoring import Scoring
from replaudit.provenance.splits import Part, Split

_ONLY_SHOWN = frozenset({".pdf", ".png", ".jpg", ".jpeg", ".svg", ".eps", ".tex", ".html", ".log"})


def unused_splits(study: TracedStudy) -> list[Split]:
    """One split for each held-out part that lies unused. A broken run cannot show that."""
    if not (study.whole or study.left_out):
        return []
    unused: list[Split] = []
    for made_together in grouped([*study.splits.all, *_ends_left_out(study)], _origin).values():
        # A study may take one of a splitter's folds and leave the others.
        if any(_is_used(study, split) for split in made_together):
            continue
        for split in made_together:
            known = any(not disjoint(split.held_out.rows, other.held_out.rows) for other in unused)
            if not known and _is_meant(study, split) and not _may_be_used_elsewhere(study, split):
                unused.append(split)
                break
    return unused


def _ends_left_out(study: TracedStudy) -> Iterator[Split]:
    """A model that is scored in sample forecasts just the last rows, which its fit left out.

    They need no table of their own. Rows that stop short of the end may be another series.
    """
    provenance, index = study.provenance, study.provenance.index
    scored = {fit for scoring in study.reported if scoring.in_fit for fit in scoring.fits}
    compared = {predict.fit for each in provenance.tentative for predict in each.predictions}
    for number, periods in index.forecasts.items():
        predict = provenance.trace.get(Predict, number)
        fit = provenance.trace.get(Fit, predict.fit) if predict else None
        if not (predict and fit in scored) or not fit or fit.id in compared or predict.passes:
            continue
        fitted, held = provenance.fitted_rows(fit), index.row_set(periods.reached)
        sources = index.sources(held)
        if not (1 < len(held) == predict.rows < len(fitted) and disjoint(fitted, held)):
            continue
        if index.numbers(held).max() != sources[-1].rows or index.sources(fitted) != sources:
            continue
        # A file may list the periods to come, without their values.
        values = next(study.values.behind(periods.reached.strands), None)
        if values is not None and values.notna().all() and values.nunique() > 1:
            tables = (
                Derive(id=event.id, file=event.file, line=event.line, data=data)
                for event, data in ((fit, fit.outcome), (predict, periods.reached))
            )
            yield Split(*(Part(index.row_set(t.data), (t,), sources) for t in tables))


def _may_be_used_elsewhere(study: TracedStudy, split: Split) -> bool:
    """A script that was not run may read what the run saved, or share its code or its variables."""
    if not study.left_out:
        return False
    written = (PurePosixPath(write.path) for write in study.provenance.trace.all(Write))
    if any(path.suffix.lower() not in _ONLY_SHOWN for path in written):
        return True
    tables = split.held_out.tables
    stems = {PurePosixPath(place.file).stem for table in tables for place in table.site}
    names = {table.name for table in tables if table.name}
    return any(
        any(_mention(stem).search(line) for stem in stems for line in lines)
        or any(_takes_over(name, lines) for name in names)
        for lines in map(study.survey.lines, study.left_out)
    )


def _mention(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w.]){re.escape(name)}\b(?!\()")


def _takes_over(name: str, lines: Iterable[str]) -> bool:
    """A script that first assigns the name, from something else, has a variable of its own."""
    mention = _mention(name)
    code = (line for line in lines if not line.lstrip().startswith("#"))
    first = next(filter(mention.search, code), None)
    if first is None:
        return False
    assigned = re.match(rf"{re.escape(name)}\s*(<-|=(?!=))", first)
    return not assigned or bool(mention.search(first, assigned.end()))


def _origin(split: Split) -> Hashable:
    """The call of a splitter that made a split. One made by hand stands alone."""
    table = split.held_out.tables[0]
    return table.site if table.part else split


def in_sample_instead(study: TracedStudy, split: Split) -> list[Scoring]:
    """The first in-sample score at each place, among those of the data that were split."""
    first = {s.score.site: s for s in reversed(study.reported) if s.in_fit}.values()
    return [s for s in first if not disjoint(split.training.rows, study.provenance.scored_rows(s))]


def _is_meant(study: TracedStudy, split: Split) -> bool:
    """Splitters also serve to subsample, and random halves to assign a treatment."""
    statement = study.presentation.statement(split.held_out.table.place)
    if statement and "_" in statement.texts("target"):
        return False
    fits = {fit.site: fit for fit in study.provenance.fits}.values()
    modelled = any(not disjoint(split.training.rows, study.provenance.fitted_rows(f)) for f in fits)
    return modelled and (split.named or bool(in_sample_instead(study, split)))


def _is_used(study: TracedStudy, split: Split) -> bool:
    provenance, held_out = study.provenance, split.held_out.rows

    def from_held_out(rows: Ids) -> bool:
        held, training = (np.isin(rows, p.rows).sum() for p in (split.held_out, split.training))
        return bool(held > training and training < len(split.training.rows))

    def scores_it(scoring: Scoring) -> bool:
        sides = [provenance.index.row_set(lineage) for lineage in scoring.score.lineages]
        sampled = bool(scoring.untraced) and not disjoint(held_out, sides[0])
        pooled_folds = scoring.in_fit == 0 and (sampled or within(held_out, sides[0]))
        # A score that mixes them with fitted rows is for in-sample-score to report.
        mixed = 0 < (scoring.in_fit or 0) < scoring.rows and not disjoint(held_out, sides[0])
        mixed = mixed and disjoint(held_out, provenance.fitted_rows(*scoring.fits))
        return pooled_folds or mixed or any(map(from_held_out, sides))

    # A part is nearly always scored soon after it is made, so the search starts there.
    scorings = provenance.scorings
    start = bisect(scorings, split.held_out.tables[0].id, key=lambda scoring: scoring.score.id)
    from_there = (scorings[k] for k in range(start - len(scorings), start))
    fitted = map(provenance.fitted_rows, provenance.fits)
    # Folds that are handed to a library divide the training rows of the real test.
    tested = (provenance.fitted_rows(s.fits[0]) for s in study.distinct if s.in_fit == 0)
    return (
        any(map(scores_it, from_there))
        or any(map(from_held_out, fitted))
        or any(within(held_out, rows) and within(split.training.rows, rows) for rows in tested)
    )
