"""Distinct rows on the two sides of a split that are copies, one subject or neighbours in time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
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

Keys = Callable[[Sequence[Column]], Iterable[tuple[str, Floats]]]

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

    def relatives(self, scoring: Scoring) -> Relatives | None:
        """The most specific relation: copies are also one subject, and often of one date."""
        fit, index = scoring.fits[0], self._provenance.index
        outcome = index.main(fit.outcome)
        if outcome is None:
            return None
        fitted, scored = index.units(outcome.rows), self._provenance.scored_rows(scoring)
        values = self._samples.columns(fit.id)
        found = self._copies(fitted, scored)
        if found or not values or len(values[0].values) > len(fitted):
            return found
        times = list(self._paired("time", self._times, fitted, scored))
        # A forecast for the same subjects at later times is sound.
        if any(np.nanmin(theirs) > np.nanmax(ours) for _, ours, theirs in times):
            return None
        return self._subject(scoring, values, fitted, scored) or _time(times, values, scored)

    def _copies(self, fitted: Ids, scored: Ids) -> Relatives | None:
        def records(columns: Sequence[Column]) -> Iterator[tuple[str, Floats]]:
            if (keys := record_keys(columns)) is not None:
                yield "", keys

        for _, ours, theirs in self._paired("copies", records, fitted, scored):
            # A row can be on both sides with other outcomes, and is then no copy of itself.
            copied = np.isin(theirs, ours) & ~np.isin(scored, fitted)
            if copied.sum() >= max(_FEWEST_COPIES, _LEAST_COPIED * len(scored)):
                return Relatives("copies", "", scored[copied])
        return None

    def _subject(
        self, scoring: Scoring, values: Sequence[Column], fitted: Ids, scored: Ids
    ) -> Relatives | None:
        def subjects(columns: Sequence[Column]) -> Iterator[tuple[str, Floats]]:
            return roles.subjects(columns, self._settings.subjects)

        fit = scoring.fits[0]
        for name, ours, theirs in self._paired("subject", subjects, fitted, scored):
            shared = np.isin(theirs, ours)
            # A model with a term for each subject is meant for known subjects.
            modelled = name in fit.features.columns and name not in self._settings.subjects
            if modelled or name in fit.outcome.columns or shared.mean() < _LEAST_RELATED:
                continue
            if found := dependence(values, ours[: len(values[0].values)]):
                return Relatives("subject", name, scored[shared], found)
        return None

    def _times(self, columns: Sequence[Column]) -> Iterator[tuple[str, Floats]]:
        return roles.times(columns, self._settings.times)

    def _paired(
        self, role: str, keys: Keys, fitted: Ids, scored: Ids
    ) -> Iterator[tuple[str, Floats, Floats]]:
        """Each column in a role, with its keys at the fitted and at the scored rows."""
        rows = np.concatenate([fitted, scored])
        found: dict[str, Floats] = {}
        for source, at, numbers in self._provenance.index.owners(rows):
            if not isinstance(source, Source) or not (columns := self._samples.columns(source.id)):
                continue
            if (role, source) not in self._keys:
                self._keys[role, source] = dict(keys(columns))
            for name, values in self._keys[role, source].items():
                known = numbers < len(values)
                found.setdefault(name, np.full(len(rows), np.nan))[at[known]] = values[
                    numbers[known]
                ]
        for name, values in found.items():
            ours, theirs = values[: len(fitted)], values[len(fitted) :]
            if np.isfinite(ours).any() and np.isfinite(theirs).any():
                yield name, ours, theirs


def _time(
    times: list[tuple[str, Floats, Floats]], values: Sequence[Column], scored: Ids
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
        if between.mean() < _LEAST_RELATED:
            continue
        if found := dependence(values, fitted[: len(values[0].values)], reach):
            return Relatives("time", name, scored[between], found)
    return None
