"""Sets an acyclic graph out in columns, left to right, with few crossings (Sugiyama's method)."""

from __future__ import annotations

from bisect import bisect_right, insort
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from statistics import fmean
from typing import NamedTuple

import networkx as nx

_SWEEPS = 12
_LANE = 0.3


class Slot(NamedTuple):
    """A node's place in a column or, in a later column, a lane for its edges to pass through."""

    node: str
    column: int
    lane: bool = False


class Point(NamedTuple):
    """A column from 0, and a depth from the top in units of the room that one node takes."""

    column: int
    depth: float


@dataclass(frozen=True)
class Layout:
    """An edge's route holds a point for each column, from its tail to its head."""

    points: dict[str, Point]
    routes: dict[tuple[str, str], list[Point]]
    columns: int
    depth: float


def arrange(nodes: Sequence[str], edges: Iterable[tuple[str, str]]) -> Layout:
    """Place the nodes. Where nothing speaks against it, they keep their order from the top."""
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_nodes_from(nodes)
    graph.add_edges_from(edges)
    column = _columns(graph)
    routes = {
        (tail, head): [
            Slot(tail, column[tail]),
            *(Slot(tail, between, True) for between in range(column[tail] + 1, column[head])),
            Slot(head, column[head]),
        ]
        for tail, head in graph.edges
    }
    slots: nx.DiGraph[Slot] = nx.DiGraph()
    slots.add_nodes_from(Slot(node, column[node]) for node in graph)
    slots.add_edges_from(step for route in routes.values() for step in pairwise(route))

    given = {slot: index for index, slot in enumerate(slots)}
    point: dict[Slot, Point] = {}
    floor = 0.0
    for part in nx.weakly_connected_components(slots):
        depths = _depths(slots, _untangled(slots, sorted(part, key=given.__getitem__)))
        shift = floor - min(depth - _room(slot) / 2 for slot, depth in depths.items())
        point |= {slot: Point(slot.column, depth + shift) for slot, depth in depths.items()}
        floor = shift + max(depth + _room(slot) / 2 for slot, depth in depths.items())
    return Layout(
        points={node: point[Slot(node, column[node])] for node in graph},
        routes={edge: [point[slot] for slot in route] for edge, route in routes.items()},
        columns=max(column.values(), default=-1) + 1,
        depth=floor,
    )


def _columns(graph: nx.DiGraph[str]) -> dict[str, int]:
    """Each node as far left as it can go, and then to the right if that shortens its edges."""
    column = {
        node: index
        for index, generation in enumerate(nx.topological_generations(graph))
        for node in generation
    }
    for node in reversed(column):
        if len(graph.succ[node]) > len(graph.pred[node]):
            column[node] = min(column[head] for head in graph.succ[node]) - 1
    return column


def _untangled(slots: nx.DiGraph[Slot], part: list[Slot]) -> list[list[Slot]]:
    """Sweep to and fro, sorting each column by its neighbours' places, and keep the best order."""
    columns: list[list[Slot]] = [[] for _ in range(max(slot.column for slot in part) + 1)]
    for slot in part:
        columns[slot.column].append(slot)
    rank = {slot: (i + 0.5) / len(column) for column in columns for i, slot in enumerate(column)}
    orders = []
    for sweep in range(_SWEEPS):
        neighbours = slots.successors if sweep % 2 else slots.predecessors
        for column in columns[:: -1 if sweep % 2 else 1]:
            pull = {slot: _pull(slot, neighbours, rank) for slot in column}
            column.sort(key=pull.__getitem__)
            rank |= {slot: (i + 0.5) / len(column) for i, slot in enumerate(column)}
        crossings = sum(_crossings(slots, column, rank) for column in columns)
        orders.append((crossings, [list(column) for column in columns]))
    return min(orders, key=lambda order: order[0])[1]


def _crossings(slots: nx.DiGraph[Slot], column: list[Slot], rank: dict[Slot, float]) -> int:
    crossings = 0
    above: list[float] = []
    for slot in column:
        for head in sorted(rank[head] for head in slots.succ[slot]):
            crossings += len(above) - bisect_right(above, head)
            insort(above, head)
    return crossings


def _depths(slots: nx.DiGraph[Slot], columns: list[list[Slot]]) -> dict[Slot, float]:
    """Bring each slot level with its neighbours, as far as the order of its column allows."""
    depth: dict[Slot, float] = {}
    for column in columns:
        depth |= _spaced(column, [0.0] * len(column))
    for sweep in range(_SWEEPS):
        neighbours = slots.successors if sweep % 2 else slots.predecessors
        for column in columns[:: -1 if sweep % 2 else 1]:
            depth |= _spaced(column, [_pull(slot, neighbours, depth) for slot in column])
    return depth


def _spaced(column: list[Slot], wishes: list[float]) -> dict[Slot, float]:
    """Part the slots that overlap: the mean of pushing them all down and pushing them all up."""
    steps = ((_room(upper) + _room(lower)) / 2 for upper, lower in pairwise(column))
    offsets = list(accumulate(steps, initial=0.0))
    slack = [wish - offset for wish, offset in zip(wishes, offsets, strict=True)]
    down = accumulate(slack, max)
    up = reversed(list(accumulate(reversed(slack), min)))
    return {
        slot: offset + (low + high) / 2
        for slot, offset, low, high in zip(column, offsets, down, up, strict=True)
    }


def _pull(
    slot: Slot, neighbours: Callable[[Slot], Iterable[Slot]], place: dict[Slot, float]
) -> float:
    return fmean([place[other] for other in neighbours(slot)] or [place[slot]])


def _room(slot: Slot) -> float:
    return _LANE if slot.lane else 1.0
