"""The paths that a reader can choose to follow back through the graph."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from replaudit.grouping import grouped
from replaudit.report import wording
from replaudit.report.html.score_lines import FitLine, ScoreLine
from replaudit.result import Finding
from replaudit.words.grammar import joined


@dataclass(frozen=True)
class Trail:
    """All that leads to the steps numbered `ends`.

    A loop over models is one step, but each score in it comes from its own `models` alone. They
    are given only where other models reach the same step.
    """

    title: str
    ends: tuple[int, ...]
    models: tuple[int, ...] = ()


def trails(
    findings: Sequence[Finding],
    scores: Sequence[ScoreLine],
    fits: Sequence[FitLine],
    numbers: Mapping[str, int],
) -> dict[str, dict[str, Trail]]:
    """By heading, and then by key. What has no step in the graph has no trail."""
    offered = {
        "Findings": {
            f"finding-{n}": _finding(n, finding, numbers) for n, finding in enumerate(findings, 1)
        },
        "Scores": {f"score-{n}": trail for n, trail in enumerate(_scores(scores, numbers), 1)},
        "Models": {
            f"model-{n}": Trail(_model(line), _numbered([line.first.node], numbers))
            for n, line in enumerate(fits, 1)
        },
    }
    return {
        heading: _told_apart({key: trail for key, trail in some.items() if trail.ends})
        for heading, some in offered.items()
    }


def _told_apart(some: dict[str, Trail]) -> dict[str, Trail]:
    """Two models of one outcome may be fitted in one line."""
    namesakes = grouped(some, lambda key: some[key].title)
    return some | {
        key: replace(some[key], title=f"{title} ({number} of {len(keys)})")
        for title, keys in namesakes.items()
        if keys[1:]
        for number, key in enumerate(keys, 1)
    }


def _finding(number: int, finding: Finding, numbers: Mapping[str, int]) -> Trail:
    title = f"Finding {number}: {finding.rule} at {wording.where(finding)}"
    return Trail(title, _numbered(finding.path, numbers))


def _scores(lines: Sequence[ScoreLine], numbers: Mapping[str, int]) -> list[Trail]:
    models: defaultdict[str, set[str]] = defaultdict(set)
    for line in lines:
        models[line.first.node].update(model.first.node for model in line.models)
    found = []
    for line in lines:
        score, own = line.first, {model.first.node for model in line.models}
        whose = f", of {joined([_model(model) for model in line.models])}" if own else ""
        caller = f" (called from {score.called_from})" if score.called_from else ""
        found.append(
            Trail(
                f"{score.metric} at {wording.place(score.file, score.line)}{caller}{whose}",
                _numbered([score.node], numbers),
                _numbered([*own], numbers) if own != models[score.node] else (),
            )
        )
    return found


def _model(line: FitLine) -> str:
    outcome = f" of {line.outcome}" if line.outcome else ""
    callers = f" (called from {', from '.join(line.callers)})" if line.callers else ""
    return (
        f"{line.first.model}{outcome} at {wording.place(line.first.file, line.first.line)}{callers}"
    )


def _numbered(nodes: Sequence[str], numbers: Mapping[str, int]) -> tuple[int, ...]:
    return tuple(sorted(numbers[node] for node in nodes if node in numbers))
