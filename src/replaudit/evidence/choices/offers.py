"""What a study had on its screen that amounts to the variables or the order of a later model."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import comb, prod

import numpy as np

from replaudit.evidence.traced_study import TracedStudy
from replaudit.grouping import grouped
from replaudit.provenance.events import Event, Fit, Lineage, Subset, Value
from replaudit.provenance.samples import is_whole, kind_of, levels_of, numbers_of

Columns = frozenset[str]

_SIGNIFICANT = 0.05
# One or two columns are often dropped for what they are, and such columns rank last too.
_FEWEST_DROPPED = {"p-value": 2, "correlation": 3, "importance": 3}
# Textbooks and tutorials start with these orders. The differences are left out: (p, q, P, Q).
_CUSTOMARY = {(1, 1, 0, 0), (2, 2, 0, 0), (5, 0, 0, 0), (0, 1, 0, 1), (1, 1, 0, 1), (1, 1, 1, 1)}
_CUSTOMARY_CHANCE = 0.2


@dataclass(frozen=True)
class Offer:
    """`chance` is how often a model would match it if its author had never looked.

    `doubtful` says that the match is partial, or has another ready explanation.
    """

    event: Event
    step: str
    by: str
    data: Lineage
    choice: Columns | tuple[int, ...]
    matches: bool
    chance: float
    doubtful: bool = False


def orders(study: TracedStudy, fit: Fit) -> Iterator[Offer]:
    for each in study.provenance.trace.all(Subset):
        if each.by == "order" and each.data.columns == fit.outcome.columns:
            matches, chance = each.order == fit.order, _chance_of_order(fit.order)
            yield Offer(each, each.step, each.by, each.data, each.order, matches, chance)


def _chance_of_order(order: Sequence[int]) -> float:
    """One among all the orders that have no more terms. The series itself gives the differences."""
    terms = (*order[0:3:2], *order[3:6:2])
    kinds = 4 if any(order[3:]) else 2
    return _CUSTOMARY_CHANCE if terms in _CUSTOMARY else 1 / comb(sum(terms) + kinds, kinds)


def variables(study: TracedStudy, fit: Fit) -> Iterator[Offer]:
    for each in study.provenance.trace.all(Subset):
        if each.id > fit.id or each.by == "order" or not fit.outcome.columns <= each.data.columns:
            continue
        candidates = each.data.columns - fit.outcome.columns
        if each.by == "correlation":
            yield from _top(study, fit, each, _by_correlation(study, each.data, fit))
        elif each.by == "importance" and fit.features.columns <= candidates:
            yield from _top(study, fit, each, _columns_of(each.terms, candidates))
        elif each.by != "importance":
            kept = frozenset([*each.columns, *_columns_of(each.terms, candidates)])
            yield from _selected(study, fit, each, kept - fit.outcome.columns)
    yield from _eliminations(study, fit)


def _selected(study: TracedStudy, fit: Fit, subset: Subset, kept: Columns) -> Iterator[Offer]:
    columns, candidates = fit.features.columns, subset.data.columns - fit.outcome.columns
    if len(kept) != len(columns):
        return
    # A forward search shows only what it added, but its scope is usually a model.
    if candidates == columns and subset.by == "selector":
        earlier = (each.features.columns for each in earlier_fits(study, fit, subset))
        candidates = max((each for each in earlier if each > columns), key=len, default=columns)
    chance = 1 / max(comb(len(candidates), len(columns)), 1)
    yield Offer(subset, subset.step, subset.by, subset.data, kept, kept == columns, chance)


def earlier_fits(study: TracedStudy, fit: Fit, event: Event) -> Iterator[Fit]:
    """The models of a fit's outcome before an event, other than the event's own tries."""
    return (
        each
        for each in study.provenance.fits
        if each.id < event.id
        and each.site != event.site
        and each.outcome.columns == fit.outcome.columns
    )


def _top(study: TracedStudy, fit: Fit, subset: Subset, ranked: Sequence[str]) -> Iterator[Offer]:
    kept = fit.features.columns.intersection(ranked)
    if 1 < len(kept) < len(ranked):
        top, chance = frozenset(ranked[: len(kept)]), 1 / comb(len(ranked), len(kept))
        doubtful = _is_plain_cut(study, fit, subset.by, frozenset(ranked), kept)
        yield Offer(subset, subset.step, subset.by, subset.data, top, top == kept, chance, doubtful)


def _is_plain_cut(study: TracedStudy, fit: Fit, by: str, ranked: Columns, kept: Columns) -> bool:
    """Few are dropped, or one side stands together in the file, as columns of one kind do."""
    sources = study.provenance.index.origins(fit.outcome)
    listed = dict.fromkeys(name for source in sources for name in source.columns if name in ranked)
    changes = int(np.count_nonzero(np.diff([name in kept for name in listed])))
    return len(ranked - kept) < _FEWEST_DROPPED[by] or 0 < changes <= 2


def _by_correlation(study: TracedStudy, data: Lineage, fit: Fit) -> list[str]:
    """The columns as they were read, strongest first, without identifiers and constants."""
    strand = study.provenance.index.main(data)
    if strand is None or len(fit.outcome.columns) != 1 or len(data.columns) < 2:
        return []
    same_rows = [each for each in data.strands if each.rows.size == strand.rows.size]
    (outcome,) = fit.outcome.columns
    numbers = {
        str(column.name): numbers_of(column)
        for column in study.values.behind(same_rows)
        if (kind_of(column) == "number" or len(levels_of(column)) == 2)
        and (column.name == outcome or not (is_whole(column) and column.is_unique))
    }
    target, strengths = numbers.pop(outcome, None), {}
    for name, values in numbers.items() if target is not None else ():
        pairs = np.array([values, target])
        pairs = pairs[:, np.isfinite(pairs).all(axis=0)]
        if pairs.size and np.ptp(pairs, axis=1).all():
            strengths[name] = abs(np.corrcoef(pairs)[0, 1])
    return sorted(strengths, key=lambda name: -strengths[name])


def _eliminations(study: TracedStudy, fit: Fit) -> Iterator[Offer]:
    """Regressions showed their p-values, and each lost its weakest variables to the next."""
    provenance, columns = study.provenance, fit.features.columns
    earlier = {each.id: each for each in earlier_fits(study, fit, fit) if not each.passes}
    tables = {
        earlier[value.fit]: _p_values(value, earlier[value.fit].features.columns)
        for value in (provenance.trace.all(Value) if earlier else ())
        if value.fit in earlier and study.choices.shows([earlier[value.fit]])
    }
    shown = (each for each in tables if tables[each])
    for same_rows in grouped(shown, lambda each: provenance.fitted_rows(each).tobytes()).values():
        for start, first in enumerate(same_rows):
            kept, chain = first.features.columns & columns, [first]
            if not 1 < len(kept) < len(first.features.columns):
                continue
            for later in same_rows[start + 1 :]:
                if kept <= later.features.columns < chain[-1].features.columns:
                    chain.append(later)
            is_refitted = chain[-1].features.columns == kept
            steps = [tables[each] for each in chain if each.features.columns != kept]
            cuts = list(zip(steps, [*map(frozenset, steps[1:]), kept], strict=True))
            exact = all(_drops_weakest(*cut) for cut in cuts)
            weakest = max(steps[0], key=steps[0].__getitem__)
            begun = is_refitted and weakest not in kept and steps[0][weakest] > _SIGNIFICANT
            if (exact and kept == columns) or begun:
                chance = prod(1 / comb(len(before), len(after)) for before, after in cuts)
                # Steps may be taken in any sequence, so the set that is left bounds the chance.
                chance = max(chance, 1 / comb(len(steps[0]), len(kept)))
                plain = _is_plain_cut(study, fit, "p-value", first.features.columns, kept)
                by = "p-value" if exact and kept == columns else "some p-values"
                doubtful = plain or by != "p-value"
                yield Offer(first, first.model, by, first.outcome, columns, True, chance, doubtful)


def _drops_weakest(p_values: dict[str, float], kept: Columns) -> bool:
    least_dropped = min(p for name, p in p_values.items() if name not in kept)
    return least_dropped > max(_SIGNIFICANT, *(p_values[name] for name in kept))


def _p_values(value: Value, columns: Columns) -> dict[str, float]:
    """Each column's smallest p-value. Empty unless every column has one."""
    found: dict[str, float] = {}
    for term, p in zip(value.terms, value.columns.get("p-value", ()), strict=False):
        for name in _columns_of([term], columns) if p is not None else ():
            found[name] = min(found.get(name, 1), p or 0)
    return found if found.keys() == columns else {}


def _columns_of(terms: Iterable[str], columns: Columns) -> list[str]:
    """A term begins with its column's name, which may stand in a call such as `log(x)`."""
    longest_first = sorted(columns, key=len, reverse=True)
    found = (
        next((n for n in longest_first if term.strip("`").startswith(n) or f"({n})" in term), None)
        for term in terms
        if term.strip("()").lower() not in ("intercept", "const")
    )
    return list(dict.fromkeys(filter(None, found)))
