"""The fits, scores and run facts that audit.json lists."""

from collections.abc import Container, Iterable, Iterator, Mapping
from types import MappingProxyType

from msgspec.structs import replace

from replaudit import result
from replaudit.grouping import grouped
from replaudit.provenance.events import (
    End,
    Fit,
    Intervention,
    Kept,
    Plot,
    Predict,
    Source,
    Stack,
    Start,
    Untraced,
)
from replaudit.provenance.provenance import Provenance
from replaudit.provenance.row_changes import RowChanges
from replaudit.provenance.scoring import Scoring

_FITS_NAMED = 3
_LINES = ("polyfit", "linregress")


def fits(provenance: Provenance, changes: RowChanges | None = None) -> tuple[result.Fit, ...]:
    changes, lines = changes or RowChanges(provenance), _trend_lines(provenance)
    listed = {fit: _fit(provenance, fit) for fit in provenance.fits if fit.id not in lines}
    for same in grouped(listed, lambda fit: (listed[fit].node, listed[fit].outcome)).values():
        for fit in {same[0], min(same, key=lambda each: each.rows)}:
            listed[fit] = replace(listed[fit], change=changes.of(fit))
    return tuple(listed.values())


def graph(provenance: Provenance, changes: RowChanges, also: Iterable[str] = ()) -> result.Graph:
    """The graph, with the reason for each change in the count of rows."""

    def explained(node: result.Node) -> result.Node:
        event = provenance.graph.first_pass(node.id)
        return replace(node, change=changes.of(event)) if event else node

    drawing = provenance.graph.drawing(also)
    return replace(drawing, nodes=tuple(map(explained, drawing.nodes)))


def _trend_lines(provenance: Provenance) -> set[int]:
    """The ids of the lines that are drawn, and that no score or other fit rests on."""
    trace = provenance.trace
    drawn = {number for plot in trace.all(Plot) for number in plot.drawn}
    drawn |= {each.fit for each in trace.all(Predict) if each.id in drawn and each.fit}
    lines = {fit.id for fit in provenance.fits if fit.id in drawn and fit.model in _LINES}
    if not lines:
        return lines
    strands = [s for fit in provenance.fits for s in (*fit.features.strands, *fit.outcome.strands)]
    used = {each.fit for each in provenance.index.predictions(strands)}
    return lines - used - {fit.id for scoring in provenance.scorings for fit in scoring.fits}


def _fit(provenance: Provenance, fit: Fit) -> result.Fit:
    return result.Fit(
        model=fit.model,
        file=fit.file,
        line=fit.line,
        rows=fit.rows,
        node=provenance.graph.node(fit),
        outcome=_outcome(provenance, fit),
        callers=tuple(map(str, fit.callers)),
    )


def _outcome(provenance: Provenance, fit: Fit) -> tuple[str, ...]:
    """After a reshape to long, only the rows say which columns the values came from."""
    strands = [strand for strand in fit.outcome.strands if not strand.inferred]
    if provenance.trace.all(Stack):
        cells = (each for strand in strands for each in provenance.index.cells(strand))
        names = {name for each in cells if len(each.rows) for name in each.columns}
    else:
        names = {name for strand in strands for name in strand.columns}
    return tuple(sorted(names))


def scores(provenance: Provenance, blind: Mapping[Scoring, result.Blind]) -> Iterator[result.Score]:
    described: set[frozenset[str]] = set()
    for scoring in provenance.scorings:
        score = scoring.score
        node = provenance.graph.node(score)
        sets = {}
        if (nodes := frozenset([node, *map(provenance.graph.node, scoring.fits)])) not in described:
            described.add(nodes)
            sets = {
                "fitted": provenance.describe(provenance.fitted_rows(*scoring.fits)),
                "scored": provenance.describe(provenance.scored_rows(scoring)),
                "labels": provenance.describe(provenance.index.row_set(scoring.labels)),
            }
        distinct = list({fit.site: fit for fit in scoring.fits}.values())
        yield result.Score(
            metric=score.metric,
            value=score.value,
            file=score.file,
            line=score.line,
            rows=scoring.rows,
            rows_in_fit=scoring.in_fit,
            aligned=None if scoring.mismatched is None else scoring.mismatched == 0,
            evidence=scoring.evidence,
            node=node,
            called_from=str(score.callers[-1]) if score.callers else None,
            fits=tuple(_fit(provenance, fit) for fit in distinct[:_FITS_NAMED]),
            blind=blind.get(scoring),
            rows_untraced=scoring.untraced,
            rows_unpredicted=scoring.unpredicted,
            **sets,
        )


def loops(runs: Iterable[Untraced], unlike: Container[int] = ()) -> tuple[result.Loop, ...]:
    return tuple(
        result.Loop(
            file=place.file,
            line=place.line,
            runs=len(same),
            passes=sum(run.total for run in same),
            traced=sum(run.traced for run in same),
            alike=not any(run.loop in unlike for run in same),
        )
        for place, same in grouped(runs, lambda run: run.place).items()
    )


def unlike_loops(provenance: Provenance) -> set[int]:
    """Those in which only some of the traced predictions are of fitted rows, or are misaligned."""
    found: set[int] = set()
    scorings = provenance.scorings if provenance.untraced.runs else []
    for same in grouped(scorings, lambda each: each.score.site).values():
        faults = {(bool(each.in_fit), bool(each.mismatched)) for each in same}
        for each in same:
            if len(faults) > 1:
                found.update(loop for loop, _ in each.score.passes)
            if each.untraced and {each.in_fit, each.mismatched} - {None, 0, each.rows}:
                found.update(run.loop for run in provenance.untraced.around(*each.predictions))
    return found


def interventions(provenance: Provenance) -> tuple[result.Remark, ...]:
    remarks = (event.remark(event.message) for event in provenance.trace.all(Intervention))
    return tuple(dict.fromkeys(remarks))


def shipped_files(
    provenance: Provenance, unwritten: Mapping[str, str] = MappingProxyType({})
) -> dict[str, result.Remark]:
    """The files that a script failed to rebuild, and that the study went on to read.

    `unwritten` has the script of each file that no recorder could speak for.
    """
    sources = provenance.trace.all(Source)
    keys, names = {source.key for source in sources}, {source.name for source in sources}
    places = {path: (script, 0) for path, script in unwritten.items() if path in names}
    places |= {kept.path: kept.place for kept in provenance.trace.all(Kept) if kept.key in keys}
    said = (
        "could not be rebuilt, so the authors' copy was used. "
        "How that copy was made is not checked."
    )
    return {
        path: result.Remark(message=f"{path} {said}", file=file, line=line or None)
        for path, (file, line) in places.items()
    }


def environments(provenance: Provenance) -> tuple[result.Environment, ...]:
    loaded: dict[tuple[str, str], dict[str, str]] = {}
    for process in provenance.trace.processes:
        packages: dict[str, str] = {}
        for event in process.events:
            if isinstance(event, Start):
                packages = loaded.setdefault((event.language, event.version), {})
            elif isinstance(event, End):
                packages.update(event.packages)
    return tuple(
        result.Environment(language=language, version=version, packages=dict(sorted(held.items())))
        for (language, version), held in loaded.items()
    )
