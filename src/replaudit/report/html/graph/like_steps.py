"""Gathers like steps of a crowded graph, so that 200 models are drawn as a few boxes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import NamedTuple

import networkx as nx

from replaudit.grouping import grouped
from replaudit.result import Node

MOST_ABREAST = 12


class _Traits(NamedTuple):
    """`inputs` are the groups that feed the step."""

    node: Node
    faulty: bool
    inputs: frozenset[str]


# What steps must share to be drawn as one, from the most to the least.
_LIKENESSES: tuple[Callable[[_Traits], Hashable], ...] = (
    lambda step: step.node.id,
    lambda step: (step.inputs, step.node.label),
    lambda step: step.inputs,
    lambda step: None,
)


def groups(
    graph: nx.DiGraph[str], nodes: Mapping[str, Node], faulty: set[str]
) -> dict[str, list[str]]:
    """The steps of each group, under the id of one of them.

    Only steps of one generation are gathered. They never feed each other, so no cycle arises.
    """
    leader: dict[str, str] = {}
    for generation in nx.topological_generations(graph):
        leader |= _leaders(
            [
                _Traits(nodes[node], node in faulty, frozenset(leader[t] for t in graph.pred[node]))
                for node in generation
            ]
        )
    return grouped(nodes, leader.__getitem__)


def _leaders(steps: Sequence[_Traits]) -> dict[str, str]:
    """Loosen the likeness of the most numerous sort, until the generation can be read.

    A step on a faulty path never shares a box with one that is not, which would accuse it.
    """
    sorts = [(step.node.kind, step.faulty) for step in steps]
    level = dict.fromkeys(sorts, 0)
    while True:
        keys = [(sort, _LIKENESSES[level[sort]](s)) for sort, s in zip(sorts, steps, strict=True)]
        boxes = Counter(sort for sort, _ in dict.fromkeys(keys))
        ((largest, count),) = boxes.most_common(1)
        if boxes.total() <= MOST_ABREAST or count == 1:
            break
        level[largest] += 1
    first: dict[Hashable, str] = {}
    return {s.node.id: first.setdefault(key, s.node.id) for key, s in zip(keys, steps, strict=True)}
