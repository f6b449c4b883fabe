"""Distinct rows on the two sides of a split that are copies, one subject or neighbours in time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from replaudit.probes import roles
from replaudit.probes.copies import record_keys
from replaudit.probes.neighbours import Dependence, dependence
from replaudit.probes.samples import Column, Floats, Samples
from replaudit.provenance.events import Source
from replaudit.provenance.provenance import Provenance
from replaudit.provenance.rows import Ids
from replaudit.provenance.scoring import Scoring
from replaudit.study.settings import Settings

_FEWEST_COPIES = 5
_LEAST_COPIED = 0.05
_LEAST_RELATED = 0.2
# The share of the time line that counts as a row's neighbourhood, on each side.
_NEIGHBOURHOOD = 0.05


@dataclass(frozen=True)
class Relatives:
    """`rows` are the scored rows that have a relative in the fit, by the values of `column`."""

    kind: Literal["copies", "subject", "time"]
    column: str
    rows: Ids
    dependence: Dependence | None = None


class Kinship:
    def __init__(self, provenance: Provenance, samples: Samples, settings: Settings) -> None:
        self._provenance, self._samples, self._settings = provenance, samples, settings
        self._keys: dict[tuple[str, Source], dict[str, Floats]] = {}

    def checkable(self, scoring: Scoring) -> bool:
        provenance = self._provenance
        sources = provenance.index.sources(provenance.scored_rows(scoring))
        events = [source for source in sources if source.kind != "generated"]
        return not events or all(self._samples.columns(e.id) for e in (*events, scoring.fits[0]))

    def relatives(self, scoring: Scoring, split: tuple[Ids, Ids] | None = None) -> Relatives | None:
        """The most specific relation: copies are also one subject, and often of one date.

        `split` gives other fitted and scored rows than the study's.
        """
        fit, index = scoring.fits[0], self._provenance.index
        outcome = index.main(fit.outcome)
        if outcome is None:
            return None
        own = index.units(outcome.rows)
        fitted, scored = split or (own, self._provenance.tested_rows(scoring, fit))
        values = self._samples.columns(fit.id)
        found = self._copies(fitted, scored)
        if found or not values or len(values[0].values) > len(own):
            return found
        sampled, times = own[: len(values[0].values)], list(self._paired("time", fitted, scored))
        # A forecast for the same subjects at later times is sound.
        if any(np.nanmin(theirs) > np.nanmax(ours) for _, ours, theirs in times):
            return None
        found = self._subject(scoring, values, sampled, fitted, scored)
        return found or _time(times, values, self._by_column("time", sampled), scored)

    def keys(self, kind: str, column: str, rows: Ids) -> Floats:
        """For each row, a number that its relatives share or that is its time. NaN if unknown."""
        return self._by_column(kind, rows).get(column, np.full(len(rows), np.nan))

    def _copies(self, fitted: Ids, scored: Ids) -> Relatives | None:
        for _, ours, theirs in self._paired("copies", fitted, scored):
            # A row can be on both sides with other outcomes, and is then no copy of itself.
            copied = np.isin(theirs, ours) & ~np.isin(scored, fitted)
            if copied.sum() >= max(_FEWEST_COPIES, _LEAST_COPIED * len(scored)):
                return Relatives("copies", "", scored[copied])
        return None

    def _subject(
        self, scoring: Scoring, values: Sequence[Column], sampled: Ids, fitted: Ids, scored: Ids
    ) -> Relatives | None:
        fit = scoring.fits[0]
        for name, ours, theirs in self._paired("subject", fitted, scored):
            shared = np.isin(theirs, ours)
            # A model with a term for each subject is meant for known subjects.
            modelled = name in fit.features.columns and name not in self._settings.subjects
            if modelled or name in fit.outcome.columns or shared.mean() < _LEAST_RELATED:
                continue
            if found := dependence(values, self.keys("subject", name, sampled)):
                return Relatives("subject", name, scored[shared], found)
        return None

    def _in_role(self, kind: str, columns: Sequence[Column]) -> Iterable[tuple[str, Floats]]:
        if kind == "copies":
            return [] if (keys := record_keys(columns)) is None else [("", keys)]
        if kind == "subject":
            return roles.subjects(columns, self._settings.subjects)
        return roles.times(columns, self._settings.times)

    def _by_column(self, kind: str, rows: Ids) -> dict[str, Floats]:
        found: dict[str, Floats] = {}
        for source, at, numbers in self._provenance.index.owners(rows):
            if not isinstance(source, Source) or not (columns := self._samples.columns(source.id)):
                continue
            if (kind, source) not in self._keys:
                self._keys[kind, source] = dict(self._in_role(kind, columns))
            for name, values in self._keys[kind, source].items():
                known = numbers < len(values)
                keys = found.setdefault(name, np.full(len(rows), np.nan))
                keys[at[known]] = values[numbers[known]]
        return found

    def _paired(self, kind: str, fitted: Ids, scored: Ids) -> Iterator[tuple[str, Floats, Floats]]:
        """Each column in a role, with its keys at the fitted and at the scored rows."""
        for name, values in self._by_column(kind, np.concatenate([fitted, scored])).items():
            ours, theirs = values[: len(fitted)], values[len(fitted) :]
            if np.isfinite(ours).any() and np.isfinite(theirs).any():
                yield name, ours, theirs


def _time(
    times: list[tuple[str, Floats, Floats]],
    values: Sequence[Column],
    sampled: dict[str, Floats],
    scored: Ids,
) -> Relatives | None:
    """Scored rows count if fitted rows lie just before and after them, which blocks avoid."""
    for name, ours, theirs in times:
        line = np.unique(np.concatenate([ours, theirs]))
        fitted, asked = (np.searchsorted(line, each).astype(float) for each in (ours, theirs))
        fitted[np.isnan(ours)] = np.nan
        reach = _NEIGHBOURHOOD * len(line)
        steps = np.concatenate([[-np.inf], np.sort(fitted[np.isfinite(fitted)]), [np.inf]])
        after = steps[np.searchsorted(steps, asked)] - asked
        before = asked - steps[np.searchsorted(steps, asked, side="right") - 1]
        between = np.isfinite(theirs) & (before + after <= max(reach / 2, 2))
        if between.mean() < _LEAST_RELATED or name not in sampled:
            continue
        ranks = np.where(np.isnan(sampled[name]), np.nan, np.searchsorted(line, sampled[name]))
        if found := dependence(values, ranks, reach):
            return Relatives("time", name, scored[between], found)
    return None
