"""A reported accuracy does not beat always answering with the commonest class."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from replaudit.evidence import phrases
from replaudit.grouping import grouped
from replaudit.provenance.events import Confusion, Fit
from replaudit.provenance.scoring import Scoring
from replaudit.result import Remark
from replaudit.rules.case import Case
from replaudit.rules.rule import Fault, Rule

_TRUTH_VALUES = {"false": "0", "true": "1"}
_FEWEST_ROWS = 10


@dataclass(frozen=True)
class _Tally:
    """All passes of one score, pooled. `hits` is None where the classes cannot be matched."""

    rows: int
    hits: int | None
    majority: int
    predicted: int
    actual: int

    @property
    def one_class(self) -> bool:
        return self.predicted == 1

    @property
    def beaten(self) -> bool:
        low = self.one_class or (self.hits is not None and self.hits <= self.majority)
        return low and self.actual > 1 and self.rows >= _FEWEST_ROWS


def check(case: Case) -> Iterator[Fault]:
    tallies: dict[Scoring, _Tally] = {}
    for passes, tally in _beaten(case):
        if not _is_of_some_rows(case, passes):
            tallies |= dict.fromkeys(passes, tally)
    for scorings in case.by_cause(tallies):
        scorings.sort(key=lambda scoring: not tallies[scoring].one_class)
        first, tally = scorings[0], tallies[scorings[0]]
        accuracy = "" if tally.hits is None else f" of {tally.hits / tally.rows:.1%}"
        one_class = f"predicts one class for all {tally.rows:,} rows"
        yield Fault(
            severity="warning" if tally.one_class else "note",
            at=first.score,
            evidence=first.evidence,
            message=(
                f"The accuracy{accuracy} does not beat the {tally.majority / tally.rows:.1%} that "
                f"always answering with the commonest class gives. It comes from "
                f"{phrases.models([first])}"
                f"{f', which {one_class}' if tally.one_class else f', on {tally.rows:,} rows'}."
            ),
            mend=(
                "Report the commonest class's share beside the accuracy, and use a measure that "
                "suits unequal classes, such as recall and precision at a chosen threshold."
            ),
            related=list(phrases.steps(scorings)),
        )


def undecided(case: Case) -> Iterator[Remark]:
    for passes, tally in _beaten(case) if case.provenance.untraced.runs else ():
        if tally.one_class and _is_of_some_rows(case, passes):
            yield passes[0].score.remark(
                f"One class is predicted for all {tally.rows:,} rows that were traced here, by "
                f"{phrases.models(passes[:1])}. The loop scores more rows than that, so check by "
                "hand whether its accuracy beats always answering with the commonest class."
            )


def _beaten(case: Case) -> Iterator[tuple[list[Scoring], _Tally]]:
    tabled = (s for s in case.reported if s.score.table and not s.mismatched)
    for passes in grouped(
        tabled, lambda s: (s.score.site, s.fits[0].site, s.fits[0].model)
    ).values():
        tally = _tally(passes)
        if tally.beaten and not _is_a_baseline(passes[0].fits[0]):
            yield passes, tally


def _is_of_some_rows(case: Case, passes: list[Scoring]) -> bool:
    """Each pass scores too few rows to be a test, and the untraced ones may hold another class."""
    first = passes[0]
    is_small = first.all_rows < _FEWEST_ROWS
    return bool(first.score.untraced or (is_small and case.provenance.untraced.around(first.score)))


def _is_a_baseline(fit: Fit) -> bool:
    return fit.model.startswith("Dummy") or not (fit.terms or fit.features.strands)


def _tally(passes: list[Scoring]) -> _Tally:
    cells: Counter[tuple[str, str]] = Counter()
    for scoring in passes:
        cells.update(_cells(scoring.score.table or Confusion()))
    actual: Counter[str] = Counter()
    for (_, truth), count in cells.items():
        actual[truth] += count
    predicted = {guess for guess, _ in cells}
    hits = sum(count for (guess, truth), count in cells.items() if guess == truth)
    return _Tally(
        rows=actual.total(),
        hits=hits if predicted <= actual.keys() else None,
        majority=max(actual.values(), default=0),
        predicted=len(predicted),
        actual=len(actual),
    )


def _cells(table: Confusion) -> dict[tuple[str, str], int]:
    return {
        (_class(guess), _class(truth)): int(count)
        for guess, row in zip(table.predicted, table.counts, strict=False)
        for truth, count in zip(table.actual, row, strict=False)
        if count
    }


def _class(label: str) -> str:
    name = label.casefold().removesuffix(".0")
    return _TRUTH_VALUES.get(name, name)


RULE = Rule("no-better-than-baseline", check)
