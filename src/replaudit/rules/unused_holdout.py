"""A split is made, and no score comes from its held-out part."""

import re
from bisect import bisect
from collections.abc import Hashable, Iterator
from pathlib import PurePosixPath

import numpy as np

from replaudit.evidence import phrases
from replaudit.provenance.events import Predict, Write
from replaudit.provenance.rows import Ids, as_ids, disjoint, within
from replaudit.provenance.scoring import Scoring
from replaudit.provenance.splits import Split
from replaudit.rules.case import Case, grouped
from replaudit.rules.rule import Fault, Rule

_ONLY_SHOWN = frozenset({".pdf", ".png", ".jpg", ".jpeg", ".svg", ".eps", ".tex", ".html", ".log"})
_INFERS = re.compile(
    r"\b(\w+\.test|t_test|ttest_\w+|mannwhitneyu|wilcoxon|kruskal|f_oneway|chi2_contingency"
    r"|fisher_exact|pearsonr|spearmanr)\("
)


def check(case: Case) -> Iterator[Fault]:
    for split in unused_splits(case):
        held, training = split.held_out, split.training
        instead = in_sample_instead(case, split)
        predicted = [
            predict
            for predict in case.provenance.trace.all(Predict)
            if not disjoint(held.rows, case.provenance.index.row_set(predict.features))
        ]
        # Predictions may be judged in a plot, or elsewhere once they are saved.
        scored = {predict for scoring in case.reported for predict in scoring.predictions}
        elsewhere = (set(predicted) - scored and not instead) or _saved(case, split)
        if not instead and _serves_inference(case, split):
            continue
        name = f", {held.table.name}," if held.table.name else ""
        yield Fault(
            severity="note" if elsewhere else "warning",
            at=held.table,
            message=(
                f"The split holds out {phrases.counted(len(held.rows), 'row')} of "
                f"{phrases.sources(case.provenance, held.rows)}{name} but no score comes from them."
            ),
            mend=(
                "Fit on the training part and score the held-out part. If no such test is meant, "
                "remove the split and call the scores in-sample."
            ),
            related=[
                (training.table, f"The training part has {len(training.rows):,} rows."),
                *phrases.steps(instead[:1]),
            ],
            picture={"training part": training.rows, "held out": held.rows},
        )


def unused_splits(case: Case) -> list[Split]:
    """One split for each held-out part that lies unused. A broken run cannot show that."""
    if not (case.whole or case.left_out):
        return []
    unused: list[Split] = []
    for made_together in grouped(case.splits.all, _origin).values():
        # A study may take one of a splitter's folds and leave the others.
        if any(_is_used(case, split) for split in made_together):
            continue
        for split in made_together:
            known = any(not disjoint(split.held_out.rows, other.held_out.rows) for other in unused)
            if not known and _is_meant(case, split) and not _may_be_used_elsewhere(case, split):
                unused.append(split)
                break
    return unused


def _may_be_used_elsewhere(case: Case, split: Split) -> bool:
    """A script that was not run may read what the run saved, or share its code or its variables."""
    if not case.left_out:
        return False
    written = (PurePosixPath(write.path) for write in case.provenance.trace.all(Write))
    if any(path.suffix.lower() not in _ONLY_SHOWN for path in written):
        return True
    tables = split.held_out.tables
    names = {PurePosixPath(place.file).stem for table in tables for place in table.site}
    names |= {table.name for table in tables if table.name}
    mention = re.compile(rf"(?<![\w.])({'|'.join(map(re.escape, names))})\b(?!\()")
    return any(mention.search(line) for file in case.left_out for line in case.survey.lines(file))


def _origin(split: Split) -> Hashable:
    """The call of a splitter that made a split. One made by hand stands alone."""
    table = split.held_out.tables[0]
    return table.site if table.part else split


def in_sample_instead(case: Case, split: Split) -> list[Scoring]:
    """The first in-sample score at each place, among those of the data that were split."""
    first = {s.score.site: s for s in reversed(case.reported) if s.in_fit}.values()
    return [s for s in first if not disjoint(split.training.rows, case.provenance.scored_rows(s))]


def _is_meant(case: Case, split: Split) -> bool:
    """Splitters also serve to subsample, and random halves to assign a treatment."""
    statement = case.presentation.statement(split.held_out.table.place)
    if statement and "_" in statement.texts("target"):
        return False
    fits = {fit.site: fit for fit in case.provenance.fits}.values()
    modelled = any(not disjoint(split.training.rows, case.provenance.fitted_rows(f)) for f in fits)
    return modelled and (split.named or bool(in_sample_instead(case, split)))


def _is_used(case: Case, split: Split) -> bool:
    provenance, held_out = case.provenance, split.held_out.rows

    def from_held_out(rows: Ids) -> bool:
        held, training = (np.isin(rows, p.rows).sum() for p in (split.held_out, split.training))
        return bool(held > training and training < len(split.training.rows))

    def scores_it(scoring: Scoring) -> bool:
        sides = [provenance.index.row_set(lineage) for lineage in scoring.score.lineages]
        pooled_folds = scoring.in_fit == 0 and within(held_out, sides[0])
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
    tested = (provenance.fitted_rows(s.fits[0]) for s in case.distinct if s.in_fit == 0)
    return (
        any(map(scores_it, from_there))
        or any(map(from_held_out, fitted))
        or any(within(held_out, rows) and within(split.training.rows, rows) for rows in tested)
    )


def _serves_inference(case: Case, split: Split) -> bool:
    """The part alone is given to a test, or sorted into a tree's leaves for honest estimates."""
    held, training = (
        {t.name for t in p.tables if t.name} for p in (split.held_out, split.training)
    )
    script = case.script(split.held_out.table.place.file)
    for statement in script.statements:
        names, code = set(statement.texts("name")), script.code(statement)
        if names & held and not names & training:
            sorted_into_leaves = held.intersection(re.findall(r"\.apply\((\w+)", code))
            if sorted_into_leaves or _INFERS.search(code):
                return True
    return False


def _saved(case: Case, split: Split) -> bool:
    index = case.provenance.index
    return any(
        isinstance(owner, Predict)
        and not disjoint(index.row_set(owner.features), split.held_out.rows)
        for write in case.provenance.trace.all(Write)
        for strand in write.data.strands
        for owner, _, _ in index.owners(as_ids(strand.rows))
    )


RULE = Rule("unused-holdout", check, needs_whole_run=True)
