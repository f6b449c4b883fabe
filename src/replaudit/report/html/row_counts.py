"""The sentences that say why two counts of rows differ."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from replaudit.grouping import reached
from replaudit.report.html.graph.drawing import Step
from replaudit.report.html.score_lines import FitLine, ScoreLine
from replaudit.result.models import RowChange
from replaudit.words.grammar import counted, joined, shortened

_LEFT_OUT = {
    "filter": "by a filter",
    "join": "by a join or a filter",
    "draw": "by a random draw",
    "split": "by a split",
    "call": "by a selection or for values that became missing",
}
_MOST_NAMED = 4
_DATA = ("table", "file")


class Account(NamedTuple):
    """What changed at a fit or a score itself, and the nearest `tables` that changed before it."""

    sentences: list[str]
    tables: list[Step]


class RowCounts:
    """A table that feeds many models is explained once, and their lines refer to it."""

    def __init__(self, steps: Iterable[Step]) -> None:
        self._by_number = {step.number: step for step in steps}
        self._by_node = {step.node.id: step for step in self._by_number.values()}
        self.tables = [s for s in self._by_node.values() if s.node.kind in _DATA and s.node.change]

    def of_fits(self, line: FitLine) -> Account:
        opening = "One pass has " if line.times > 1 else ""
        sentences = [opening + explanation(change) for change in line.changes]
        return Account(sentences, self._tables_behind(self._steps(line.first.node)))

    def of_scores(self, line: ScoreLine) -> Account:
        """Where several models meet at a score, only the predictions of its own count."""
        scores = self._steps(line.first.node)
        models = {step.number for model in line.models for step in self._steps(model.first.node)}
        inputs = reached(scores, lambda step: self._inputs(step, "prediction", *_DATA))
        made = [s for s in inputs if s.node.kind == "prediction" and models.intersection(s.inputs)]
        sentences = [
            f"{'Score' if step in scores else 'Predictions'}: {self.sentence(step)}"
            for step in (*made, *scores)
            if step.node.change
        ]
        return Account(sentences, self._tables_behind(made or scores))

    def sentence(self, step: Step) -> str:
        opening = f"The first of {step.node.times:,} has " if step.node.times > 1 else ""
        return opening + explanation(step.node.change) if step.node.change else ""

    def _steps(self, node: str) -> list[Step]:
        return [self._by_node[node]] if node in self._by_node else []

    def _inputs(self, step: Step, *kinds: str) -> list[Step]:
        inputs = (self._by_number[number] for number in step.inputs)
        return [each for each in inputs if each.node.kind in kinds]

    def _tables_behind(self, ends: list[Step]) -> list[Step]:
        def is_explained(step: Step) -> bool:
            return step.node.kind in _DATA and step.node.change is not None

        found = reached(ends, lambda step: () if is_explained(step) else self._inputs(step, *_DATA))
        return list(filter(is_explained, found))


def explanation(change: RowChange) -> str:
    """As in "912 rows, from the 940 of adults: 28 are left out with missing values in income"."""
    origin = shortened(filter(None, change.origins), "others") or "an earlier step"
    rows, used = counted(change.after, "row"), change.before - change.dropped
    if change.by in ("aggregate", "stack"):
        some = f"{used:,} of " if change.dropped else ""
        made = "made by grouping" if change.by == "aggregate" else "made by stacking columns of"
        return f"{rows}, {made} {some}the {change.before:,} of {origin}."
    if change.parts > len(change.origins):
        origin = f"{origin}, pooled from {change.parts:,} passes or parts"
    elif change.parts > 1:
        origin = f"{origin} together"
    reasons = joined(list(_reasons(change)))
    return f"{rows}, from the {change.before:,} of {origin}{': ' if reasons else ''}{reasons}."


def _reasons(change: RowChange) -> Iterator[str]:
    if change.missing:
        named = change.columns[:_MOST_NAMED]
        others = len(change.columns) - len(named) + change.unnamed
        rest_of_columns = [counted(others, "other column")] if others else []
        where = f" in {joined([*named, *rest_of_columns])}" if named else ""
        yield f"{_some(change.missing)} left out with missing values{where}"
    if change.weightless:
        yield f"{_some(change.weightless)} given no weight"
    if rest := change.dropped - change.missing - change.weightless:
        yield f"{_some(rest)} left out {_LEFT_OUT[change.by]}"
    if change.repeated:
        cause = " made by a join" if change.by == "join" else ""
        yield f"{_some(change.repeated)} {'a repeat' if change.repeated == 1 else 'repeats'}{cause}"
    if change.added:
        yield f"{_some(change.added)} empty or of unknown origin"
    if change.untraced:
        yield f"{_some(change.untraced)} from passes that were not traced"


def _some(count: int) -> str:
    return f"{count:,} {'is' if count == 1 else 'are'}"
