"""Whether a prediction and the label that it met belong to the same row."""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import product

import numpy as np

from replaudit.provenance.events import Fit, Join, Predict, Source, Strand
from replaudit.provenance.rows import NO_IDS, Ids, Mask, RowIndex, distinct
from replaudit.provenance.trace import Trace

# Features that are all lags stand at a fixed distance from their outcome, at a few in a panel.
_MOST_OFFSETS = 3


class Pairing:
    """Judges pairs by how the study's own fit and joins paired rows."""

    def __init__(self, trace: Trace, index: RowIndex) -> None:
        self._trace = trace
        self._index = index
        self._offsets = lru_cache(64)(self._fit_offsets)
        self.sharing_rows = lru_cache(16)(self._sharing_rows)

    def mismatched(
        self, fit: Fit, predict: Predict, rows: Ids, labels: Sequence[Ids]
    ) -> Mask | None:
        """Which of a prediction's `rows` met another row's label, or None if we cannot tell.

        `labels` holds the units of each strand of the labels.
        """
        features = [self._index.units(s.rows)[rows] for s in predict.features.strands]
        pairs = [(feature, label) for feature in features for label in labels]
        if not pairs:
            return None
        wrong = np.any([(f > 0) & (y > 0) for f, y in pairs], axis=0)
        for paired in self._pairings(fit, pairs):
            wrong &= ~paired
            if not wrong.any():
                return np.asarray(wrong)
        units = np.concatenate([unit[wrong] for unit in (*features, *labels)])
        if self._can_tell(fit, predict, units):
            return np.asarray(wrong)
        return np.zeros_like(wrong) if self._in_step(predict, rows, labels) else None

    def _sharing_rows(self, predictions: Strand, labels: tuple[Strand, ...], lag: int) -> Mask:
        """The elements whose predictions and label have a source row in common, after a `lag`."""
        held = [pair_keys(c.rows, c.positions) for s in labels for c in self._index.cells(s)]
        cells = self._index.cells(predictions)
        positions = np.concatenate([NO_IDS, *(each.positions for each in cells)])
        keys = pair_keys(self._index.source_rows(predictions) + lag, positions)
        shared = np.zeros(predictions.rows.size, bool)
        shared[positions[np.isin(keys, distinct(*held))]] = True
        return shared

    def lag(self, fit: Fit) -> int:
        """How many rows the fit's outcomes lie after the rows that stand for its features."""
        sides = [self._index.main(each) for each in (fit.outcome, fit.features)]
        if sides[0] is None or sides[1] is None or sides[0].rows.size != sides[1].rows.size:
            return 0
        distances = self._distances(sides[1], sides[0])
        return int(distances[0]) if len(distances) == 1 else 0

    def _in_step(self, predict: Predict, rows: Ids, labels: Sequence[Ids]) -> bool:
        """Typed-in years and fed-back forecasts have only their order to say which rows they mean.

        So they belong to a stretch of labels, if neither side has left its order.
        """
        if predict.features.lost:
            return False
        typed_in = any(source.kind == "made" for source in self._index.origins(predict.features))
        rowless = typed_in or any(self._index.predictions(predict.features.strands))
        stretch = any((label > 0).all() and (np.diff(label) == 1).all() for label in labels)
        return rowless and stretch and bool((np.diff(rows) == 1).all())

    def _pairings(self, fit: Fit, pairs: list[tuple[Ids, Ids]]) -> Iterator[Mask]:
        """The ways in which a pair can be right, the cheapest first."""
        for feature, label in pairs:
            yield (feature == label) & (label > 0)
        offsets = self._offsets(fit)
        for feature, label in pairs:
            yield np.isin(label - feature, offsets)
            yield self._parallel(fit, feature, label)
        # Two rows of one table are not the same for having looked up the same row of another.
        sources = self._index.sources
        own = [(f, y) for f, y in pairs if 0 in offsets and sources(f) == sources(y)]
        for join in self._joins:
            # Values put side by side by position show nothing, unless the fit relied on that too.
            if join.keyed or not (0 in offsets or any(self._index.predictions(join.data.strands))):
                yield self._joined(join, own or pairs)

    @cached_property
    def _joins(self) -> list[Join]:
        return list({j.data.strands: j for j in self._trace.all(Join)}.values())

    def _fit_offsets(self, fit: Fit) -> Ids:
        """The fixed distances from the fit's features to its outcome; 0 if they share rows."""
        found = [NO_IDS]
        for outcome, feature in product(fit.outcome.strands, fit.features.strands):
            distances = self._distances(feature, outcome)
            if distances.tolist() == [0]:
                return distances
            if len(distances) <= _MOST_OFFSETS:
                found.append(distances)
        return np.concatenate(found)

    def _distances(self, features: Strand, outcomes: Strand) -> Ids:
        feature, outcome = self._index.units(features.rows), self._index.units(outcomes.rows)
        return distinct((outcome - feature)[(outcome > 0) & (feature > 0)])

    def _parallel(self, fit: Fit, feature: Ids, label: Ids) -> Mask:
        """Row i of a file of features against row i of a file of outcomes."""
        paired = np.zeros(len(label), bool)
        numbers = self._index.numbers(feature), self._index.numbers(label)
        for left, at, _ in self._index.owners(feature):
            for right, among, _ in self._index.owners(label[at]):
                if (
                    isinstance(left, Source)
                    and isinstance(right, Source)
                    and self._are_parallel(fit, left, right)
                ):
                    paired[at[among]] = numbers[0][at[among]] == numbers[1][at[among]]
        return paired

    def _are_parallel(self, fit: Fit, features: Source, labels: Source) -> bool:
        if features is labels or features.rows != labels.rows:
            return False
        fitted = [self._index.origins(x) for x in (fit.features, fit.outcome)]
        if features in fitted[0] or labels in fitted[1]:
            return features in fitted[0] and labels in fitted[1] and fitted[0] != fitted[1]
        return fitted[0] != fitted[1] or not (
            fit.outcome.columns <= set(features.columns)
            and fit.features.columns <= set(labels.columns)
        )

    def _joined(self, join: Join, pairs: list[tuple[Ids, Ids]]) -> Mask:
        sides = [self._index.units(strand.rows) for strand in join.data.strands]
        paired = np.zeros(len(pairs[0][0]), bool)
        for feature, label in pairs:
            for left in (side for side in sides if np.isin(feature, side).any()):
                for right in (side for side in sides if side is not left):
                    paired |= np.isin(pair_keys(feature, label), pair_keys(left, right))
        return paired

    def _can_tell(self, fit: Fit, predict: Predict, units: Ids) -> bool:
        """Rows that differ are a fault only where the fit shows how they should have been paired.

        Typed-in values, such as the years to forecast, may describe any row, and so may features
        that were lost or are themselves forecasts.
        """
        sources = self._without_lookups(self._index.sources(units), predict)
        one_file = len(sources) == 1 and sources[0].kind in ("file", "bundled")
        return (
            (len(self._offsets(fit)) > 0 or (one_file and _drawn_separately(fit)))
            and predict.features.lost is None
            and bool((units >= 0).all())
            and not any(self._index.predictions(predict.features.strands))
            and (len(sources) == 1 or all(s.kind in ("file", "bundled") for s in sources))
        )

    def _without_lookups(self, sources: Sequence[Source], predict: Predict) -> Sequence[Source]:
        """A typed-in table that was joined by key to the predicted rows only describes those."""
        read = [source for source in sources if source.kind != "made"]
        joined = (self._sources(join.data.strands) for join in self._joins if join.keyed)
        if len(read) == 1 and read[0] in self._sources(predict.features.strands):
            beside = {source for sides in joined if read[0] in sides for source in sides}
            if beside >= set(sources):
                return read
        return sources

    def _sources(self, strands: Sequence[Strand]) -> set[Source]:
        return {source for strand in strands for source in self._index.sources_of(strand)}


def _drawn_separately(fit: Fit) -> bool:
    """Features and outcome each had a draw of their own. A permutation test shuffles one side."""
    features, outcome = set(fit.features.draws), set(fit.outcome.draws)
    return bool(features - outcome and outcome - features)


def pair_keys(left: Ids, right: Ids) -> Ids:
    return left * np.int64(0x5851F42D4C957F2D) + right
