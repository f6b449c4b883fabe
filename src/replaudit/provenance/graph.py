"""The provenance graph, with the passes of each loop folded into one node."""

from collections import Counter
from collections.abc import Iterable, Iterator

import networkx as nx
from msgspec.structs import replace

from replaudit import result
from replaudit.provenance import events
from replaudit.provenance.events import Event, Loss
from replaudit.provenance.rows import RowIndex
from replaudit.provenance.trace import Trace

_MOST_WRITTEN = 20
_PREDICTIONS = {
    "left-out": "leave-one-out",
    "new": "predictions",
    "fitted": "fitted values",
    "out-of-bag": "out-of-bag",
}


class ProvenanceGraph:
    """The steps that lead to a fit, a prediction, a score or a gap."""

    def __init__(self, trace: Trace, index: RowIndex, scores: Iterable[events.Score]) -> None:
        self._index = index
        self._graph: nx.DiGraph[str] = nx.DiGraph()
        self._nodes: dict[str, result.Node] = {}
        self._by_key: dict[object, str] = {}
        self._by_event: dict[int, str] = {}
        self._first: dict[str, Event] = {}
        scored = {score.id: score for score in scores}
        for event in trace.by_id.values():
            if not isinstance(event, events.Score) or event.id in scored:
                self._add(scored.get(event.id, event))
        self._count_unwritten_passes(trace)

    def node(self, event: Event) -> str:
        return self._by_event[event.id]

    def first_pass(self, node: str) -> Event | None:
        return self._first.get(node)

    def label(self, event: Event) -> str:
        return self._nodes[self.node(event)].label if event.id in self._by_event else ""

    def path(self, ends: Iterable[Event]) -> tuple[str, ...]:
        """The nodes of some events and all that leads to them."""
        nodes = _with_ancestors(self._graph, {self.node(event) for event in ends})
        return tuple(node for node in self._nodes if node in nodes)

    def drawing(self, also: Iterable[str] = ()) -> result.Graph:
        return pruned(self._nodes.values(), self._graph.edges, also)

    def _add(self, event: Event) -> None:
        if isinstance(event, events.Predict) and event.kind == "untraced":
            if event.like in self._by_event:
                self._by_event[event.id] = self._by_event[event.like]
            return
        if isinstance(event, events.Source):
            source = self._index.canonical(event)
            key: object = source.id if source.key else (event.site, event.name)
        else:
            key = event.site
        if (step := _step(event)) is None:
            return
        inputs = [self._by_event[i] for i in self._inputs(event) if i in self._by_event]
        inputs += [self._lost(lineage.lost) for lineage in event.lineages if lineage.lost]
        node = self._by_event[event.id] = self._fold(key, step)
        self._first.setdefault(node, event)
        for earlier in dict.fromkeys(inputs):
            # A pass that feeds the next one would close a cycle.
            known = self._graph.has_edge(earlier, node)
            if not known and not nx.has_path(self._graph, node, earlier):
                self._graph.add_edge(earlier, node)

    def _count_unwritten_passes(self, trace: Trace) -> None:
        """Recorders stop writing tables and draws in a long loop, though they go on."""
        passes = {loop: number for event in trace.by_id.values() for loop, number in event.passes}
        repeated = (*trace.all(events.Derive), *trace.all(events.Draw))
        written = Counter((self.node(e), e.passes[-1][0]) for e in repeated if e.passes)
        for (node, loop), count in written.items():
            if _MOST_WRITTEN == count < passes[loop]:
                times = self._nodes[node].times + passes[loop] - count
                self._nodes[node] = replace(self._nodes[node], times=times)

    def _lost(self, loss: Loss) -> str:
        label = f"rows lost in {loss.what}"
        step = result.Node(id="", kind="gap", label=label, file=loss.file, line=loss.line)
        return self._by_key.get((loss, "gap", label)) or self._fold(loss, step)

    def _fold(self, key: object, step: result.Node) -> str:
        node = self._by_key.setdefault((key, step.kind, step.label), f"n{len(self._nodes) + 1}")
        if earlier := self._nodes.get(node):
            self._nodes[node] = replace(earlier, times=earlier.times + 1)
        else:
            self._nodes[node] = replace(step, id=node)
            self._graph.add_node(node)
        return node

    def _inputs(self, event: Event) -> Iterator[int]:
        for lineage in event.lineages:
            yield from lineage.learned
            for strand in lineage.strands:
                yield from strand.via or self._owners(strand.rows)
        match event:
            case events.Derive():
                yield from event.data.draws[-1:]
            case events.Predict() if event.fit:
                yield event.fit
            case events.Score():
                for strand in event.predictions.strands:
                    yield from self._owners(strand.rows)
            case events.Group() | events.Stack():
                yield from self._owners(event.members)

    def _owners(self, vector: events.Vector) -> Iterator[int]:
        return (owner.id for owner, _, _ in self._index.owners_of(vector))


def pruned(
    nodes: Iterable[result.Node], edges: Iterable[tuple[str, str]], also: Iterable[str]
) -> result.Graph:
    """Data and draws that lead nowhere are left out, except those in `also`."""
    ordered = sorted(nodes, key=lambda node: (len(node.id), node.id))
    rank = {node.id: position for position, node in enumerate(ordered)}
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_nodes_from(rank)
    graph.add_edges_from(edges)
    ends = {node.id for node in ordered if node.kind in ("fit", "prediction", "score", "gap")}
    kept = _with_ancestors(graph, ends.union(also) & rank.keys()) & rank.keys()
    between = (edge for edge in graph.edges if kept.issuperset(edge))
    return result.Graph(
        nodes=tuple(node for node in ordered if node.id in kept),
        edges=tuple(sorted(between, key=lambda edge: (rank[edge[0]], rank[edge[1]]))),
    )


def _with_ancestors(graph: "nx.DiGraph[str]", nodes: set[str]) -> set[str]:
    layers = nx.bfs_layers(graph.reverse(copy=False), list(nodes))
    return {node for layer in layers for node in layer}


def _step(event: Event) -> result.Node | None:
    kind: result.NodeKind
    rows = getattr(event, "rows", None)
    match event:
        case events.Source():
            kind, label = "source", event.name
        case events.Group():
            kind, label = "table", "aggregated"
        case events.Stack():
            kind, label = "table", "stacked"
        case events.Derive():
            kind, label = "table", event.name or event.path or f"{event.part} part"
            rows = next((strand.rows.size for strand in event.data.strands), None)
        case events.Write():
            kind, label = "file", event.path
        case events.Draw():
            kind, label = "draw", event.function
        case events.Learn():
            kind, label = "table", f"learned by {event.step}"
        case events.Fit():
            kind, label = "fit", event.model
        case events.Predict():
            kind, label = "prediction", _PREDICTIONS[event.kind]
        case events.Score():
            kind, label = "score", event.metric
        case events.Gap():
            kind, label = "gap", "not traced"
        case _:
            return None
    return result.Node(
        id="", kind=kind, label=label, file=event.file or None, line=event.line or None, rows=rows
    )
