"""How a study's folds divide the rows that share a key."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from replaudit.evidence.related_rows.held_out import Split
from replaudit.provenance.rows import NO_IDS, Ids, Mask, distinct
from replaudit.provenance.samples import Floats, columns_of, numbers_of
from replaudit.provenance.source_table import SourceTable

_LEAST_REPEATED = 0.25
_MOST_CROSSING = 0.05
_MOST_IN_ONE_GROUP = 0.9
_MOST_BARRIERS = 4
_LEAST_MIXED = 0.75
_MOSTLY_LATER = 0.95


class Folds:
    """Keys have a number for each row of the `table`, and masks an element for each `scored` row.

    Rows that were not saved are left out.
    """

    def __init__(self, table: SourceTable, splits: Sequence[Split]) -> None:
        self.table = table
        found = ([table.at(rows) for rows in split] for split in splits)
        self._folds = [(fitted[fitted >= 0], scored[scored >= 0]) for fitted, scored in found]
        self._scored = np.concatenate([NO_IDS, *(scored for _, scored in self._folds)])
        self.scored = table.ids[self._scored]
        first = self._folds[0][0]
        every = distinct(*(side for fold in self._folds for side in fold))
        self.used = np.concatenate([first, every[~np.isin(every, first)]])

    def fitted_relatives(self, keys: Floats, own: bool = True) -> Ids:
        """For each scored row, how many fitted rows have its key. Unless `own`, only other rows."""
        codes, found = pd.factorize(keys)[0], []
        for fitted, scored in self._folds:
            counts = np.bincount(codes[fitted] + 1, minlength=codes.max() + 2)[codes[scored] + 1]
            if not own:
                counts -= np.bincount(fitted, minlength=len(codes))[scored]
            found.append(np.where(codes[scored] < 0, 0, counts))
        return np.concatenate(found)

    def share(self, counts: Ids) -> float:
        """Of scored rows with a fitted relative. Where a sample shows one, it stands for more."""
        weights = np.where(counts == 1, 1 / self.table.coverage, counts > 0)
        return float(weights.sum() / max(len(counts), 1))

    def ignores(self, keys: Floats) -> bool:
        """Whether a scored row's relatives are fitted about as often as any other row is."""
        codes = pd.factorize(keys)[0]
        sizes = np.bincount(codes[self.used] + 1, minlength=codes.max() + 2)
        others = np.where(codes[self._scored] < 0, 0, sizes[codes[self._scored] + 1] - 1)
        usual = np.mean([len(fitted) for fitted, _ in self._folds]) / len(self.used)
        fitted = self.fitted_relatives(keys)[others > 0] / others[others > 0]
        return bool(len(fitted) and fitted.mean() >= _LEAST_MIXED * usual)

    def scores_later(self, keys: Floats, times: Floats) -> bool:
        """Whether the scored rows come after all their fitted relatives."""
        codes, later = pd.factorize(keys)[0], []
        for fitted, scored in self._folds:
            last = np.full(codes.max() + 2, np.nan)
            np.fmax.at(last, codes[fitted], times[fitted])
            gaps = (times[scored] - last[codes[scored]])[codes[scored] >= 0]
            later += (gaps[np.isfinite(gaps)] > 0).tolist()
        return bool(later and np.mean(later) >= _MOSTLY_LATER)

    def enclosed(self, ranks: Floats, width: float) -> Mask:
        """The scored rows that have fitted ones before and after, at most `width` apart."""
        found = []
        for fitted, scored in self._folds:
            steps = np.sort(np.concatenate([[-np.inf, np.inf], ranks[fitted]]))
            asked = np.nan_to_num(ranks[scored], nan=-1)
            after = steps[np.searchsorted(steps, asked)]
            found.append(after - steps[np.searchsorted(steps, asked, side="right") - 1] <= width)
        return np.concatenate(found)

    def barriers(self, others: Sequence[Floats]) -> list[Floats]:
        """The coarsest of the columns, and of some `others`, whose groups stay on one side."""
        own = map(numbers_of, columns_of(self.table.frame))
        found = dict(self._kept_apart([*own, *others]))
        coarsest = [found[size] for size in sorted(found)[:_MOST_BARRIERS]]
        # A resampled or oversampled fit holds rows twice, which no scored row gains from.
        rows = self.table.ids.astype(float)
        return coarsest if self.fitted_relatives(rows).any() else [rows, *coarsest]

    def _kept_apart(self, columns: Sequence[Floats]) -> Iterator[tuple[int, Floats]]:
        for keys in columns:
            fitted = keys[self._folds[0][0]]
            sizes = np.unique(fitted[np.isfinite(fitted)], return_counts=True)[1]
            repeats = sizes.sum() - len(sizes)
            if (
                repeats > _LEAST_REPEATED * len(fitted) * self.table.coverage
                and sizes.max() <= _MOST_IN_ONE_GROUP * len(fitted)
                and np.isfinite(keys[self._scored]).any()
                and self.share(self.fitted_relatives(keys)) <= _MOST_CROSSING
            ):
                yield len(sizes), keys
