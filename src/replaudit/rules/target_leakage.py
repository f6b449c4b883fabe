"""In a scored model, a feature comes from the same row's outcome, or the outcome from a feature."""

from collections.abc import Iterator, Sequence

import numpy as np

from replaudit.evidence import phrases
from replaudit.grouping import grouped
from replaudit.provenance import learned_steps
from replaudit.provenance.events import Draw, Fit, Learn, Strand
from replaudit.provenance.pairing import pair_keys
from replaudit.provenance.samples import kind_of, numbers_of
from replaudit.provenance.scoring import Scoring
from replaudit.rules.case import Case
from replaudit.rules.rule import Fault, Rule

_NEARLY_DETERMINES = 0.98
_GIVEAWAYS = {
    "sum": "{outcome} is just {columns} added, subtracted or averaged",
    "product": "{outcome} is just {columns} multiplied or divided",
    "formula": "{outcome} is an exact formula of {columns}",
    "recoding": "{columns} is {outcome} in other units or words",
    "bands": "{outcome} is just {columns} cut into bands",
    "mark": "{columns} has one value exactly where {outcome} is of one class",
    "absence": "{columns} is missing exactly where {outcome} is of one class",
}


def check(case: Case) -> Iterator[Fault]:
    # A model that is only described may relate a variable to its own parts on purpose.
    held_out = (scoring for scoring in case.distinct if scoring.in_fit == 0)
    members = ((scoring, fit) for scoring in held_out for fit in scoring.members)
    observed = (pair for pair in members if _is_observed(case, pair[1]))
    for shared, same in grouped(observed, lambda pair: _shared_columns(case, pair[1])).items():
        if not shared:
            yield from _shipped_giveaways(case, same)
            continue
        scorings, fits = zip(*same, strict=True)
        first, names = scorings[0], phrases.listed(sorted(shared))
        rows = case.provenance.fitted_rows(fits[0])
        yield Fault(
            severity="error",
            at=first.score,
            evidence=first.evidence,
            message=(
                f"The outcome of {phrases.fits(fits)} and its features both come from "
                f"{names} in the same row of {phrases.sources(case.provenance, rows)}, so this "
                f"{phrases.metric(first)} measures how well the model reads back its own answer."
            ),
            mend=f"Leave {names}, and all that is computed from it, out of the features.",
            related=list(phrases.steps(scorings)),
        )


def _shipped_giveaways(case: Case, members: Sequence[tuple[Scoring, Fit]]) -> Iterator[Fault]:
    from replaudit.evidence.giveaways import giveaway  # It imports pandas.

    found = {fit: giveaway(case, fit) for fit in {fit for _, fit in members}}
    for given, same in grouped(members, lambda pair: found[pair[1]]).items():
        if not given:
            continue
        scorings, fits = zip(*same, strict=True)
        first, names = scorings[0], phrases.listed(given.columns)
        relation = _GIVEAWAYS[given.how].format(outcome=min(fits[0].outcome.columns), columns=names)
        source = phrases.sources(case.provenance, case.provenance.fitted_rows(fits[0]))
        yield Fault(
            severity="warning" if given.sure else "note",
            at=first.score,
            evidence=first.evidence,
            message=(
                f"In the fitted rows of {source}, {relation}. The features of "
                f"{phrases.fits(fits)} draw on {names}, so this {phrases.metric(first)} "
                f"{'measures' if given.sure else 'may measure'} how well the model reads back its "
                "own answer."
            ),
            mend="Leave out of the features whatever is known only once the outcome is.",
            related=list(phrases.steps(scorings)),
        )


def _is_observed(case: Case, fit: Fit) -> bool:
    """A simulation makes its outcome from the features on purpose."""
    provenance = case.provenance
    noise = (
        provenance.trace.get(Draw, i) for i in set(fit.outcome.draws) - set(fit.features.draws)
    )
    sources = provenance.index.sources(provenance.fitted_rows(fit))
    return not (any(noise) or any(source.kind in ("generated", "made") for source in sources))


def _shared_columns(case: Case, fit: Fit) -> frozenset[str]:
    """The source columns whose cells stand on both sides of a fit and give its answer away."""
    provenance = case.provenance
    encoded = any(
        learned_steps.saw_outcome(step, fit)
        and step.kind != "select"
        and not step.into.strands
        and (step.across or step.data.columns == fit.outcome.columns)
        for step in learned_steps.steps(provenance, fit)
    )
    if encoded:
        return frozenset()
    if any(_hands_back(case, step, fit) for step in learned_steps.steps(provenance, fit)):
        return fit.outcome.columns
    covered = [_in_features(case, strand, fit) for strand in fit.outcome.strands]
    shared = frozenset[str]().union(*covered)
    # A change score or a ratio has a part that the features lack.
    wholly = all(
        names and names == set(strand.columns)
        for names, strand in zip(covered, fit.outcome.strands, strict=True)
    )
    one_row = len(fit.outcome.strands) == 1
    gives_away = wholly or (shared and one_row and _determined(case, fit))
    return shared if gives_away else frozenset()


def _hands_back(case: Case, step: Learn, fit: Fit) -> bool:
    """A lag of a centred window still holds the outcome of the row that it is to predict."""
    index = case.provenance.index
    givers, takers, outcome = map(index.main, (step.data, step.into, fit.outcome))
    if not (givers and takers and outcome and learned_steps.used_outcome(step, fit)):
        return False
    taken = pair_keys(index.units(takers.rows), index.units(givers.rows))
    own = (pair_keys(index.units(s.rows), index.units(outcome.rows)) for s in fit.features.strands)
    return step.id in fit.features.learned and any(np.isin(o, taken).mean() > 0.5 for o in own)


def _in_features(case: Case, outcome: Strand, fit: Fit) -> frozenset[str]:
    index = case.provenance.index
    found: set[str] = set()
    for cells in index.cells(outcome):
        for other in (c for feature in fit.features.strands for c in index.cells(feature)):
            same = np.array_equal(cells.positions, other.positions) and np.array_equal(
                cells.rows, other.rows
            )
            found |= cells.columns & other.columns if same else set()
    return frozenset(found)


def _determined(case: Case, fit: Fit) -> bool:
    """One feature ranks the outcome almost perfectly."""
    fitted = case.samples.whole(fit.id)
    for feature in fitted[1:]:
        if kind_of(feature) == "text" or min(feature.nunique(), fitted[0].nunique()) < 2:
            continue
        known = fitted[0].notna() & feature.notna()
        truth = numbers_of(fitted[0][known])
        ordered = truth[np.argsort(numbers_of(feature[known]), kind="stable")]
        if abs(np.corrcoef(ordered, np.sort(truth))[0, 1]) >= _NEARLY_DETERMINES:
            return True
    return False


RULE = Rule("target-leakage", check)
