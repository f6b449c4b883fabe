"""The provenance graph as boxes and arrows in pixels, with the faulty paths marked."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import PurePosixPath
from typing import NamedTuple

import networkx as nx

from replaudit.grouping import grouped
from replaudit.report import wording
from replaudit.report.html import fit_names
from replaudit.report.html.graph.layout import Layout, Point, arrange
from replaudit.report.html.graph.like_steps import groups
from replaudit.result import Audit, Finding, Fit, Node
from replaudit.words.grammar import counted

_BOX_HEIGHT, _LINE_HEIGHT, _PADDING, _MARGIN = 58, 14, 9, 10
_ACROSS, _DOWN, _ARROWHEAD = 40, 20, 7
_LABEL_LETTERS, _PLACE_LETTERS, _CALLER_LETTERS = 24, 20, 17
# Beyond this width, a graph that is shrunk to the page can no longer be read.
_SHEET = 1250
# The width of a letter in each line of a caption, as graph.css sets them.
_LETTER_WIDTHS = (5.7, 7.3, 6.4, 6.4, 6.4)

_Edge = tuple[str, str]
_Fits = Mapping[str, Sequence[Fit]]
_Callers = Mapping[str, tuple[str, ...]]


class Caption(NamedTuple):
    """The lines of a box. Only a fit has the last two."""

    facts: str
    label: str
    place: str
    outcome: str = ""
    caller: str = ""

    @property
    def height(self) -> int:
        return _BOX_HEIGHT + _LINE_HEIGHT * (2 if self.caller else 1 if self.outcome else 0)


@dataclass(frozen=True)
class Step:
    """A node of the graph. Steps are numbered from 1, each after its `inputs`.

    `outcome` and `callers` are a fit's.
    """

    number: int
    node: Node
    outcome: str
    callers: tuple[str, ...]
    caption: Caption
    inputs: tuple[int, ...]
    faulty: bool
    findings: tuple[int, ...]


@dataclass(frozen=True)
class Box:
    """One step, or several like ones. `findings` numbers the errors and warnings raised here."""

    steps: tuple[Step, ...]
    x: int
    y: int
    width: int
    height: int
    caption: Caption
    findings: tuple[int, ...]


@dataclass(frozen=True)
class Arrow:
    """`tail` and `head` number the first steps of the boxes that it joins."""

    tail: int
    head: int
    outline: str
    faulty: bool


@dataclass(frozen=True)
class Drawing:
    """Boxes come in reading order, and faulty arrows last, so that they lie on top.

    `sheets` cuts the graph between columns into stretches that fit a page, as left edge and width.
    """

    width: int
    height: int
    steps: dict[str, Step]
    boxes: tuple[Box, ...]
    arrows: tuple[Arrow, ...]
    sheets: tuple[tuple[int, int], ...]


class _Column(NamedTuple):
    left: int
    right: int


class _Marks(NamedTuple):
    nodes: set[str]
    edges: set[_Edge]
    ends: defaultdict[str, list[int]]


def draw(audit: Audit) -> Drawing:
    nodes = {node.id: node for node in audit.graph.nodes}
    edges = _without_shortcuts(audit.graph.edges, nodes)
    marks = _marks(audit.findings, nodes, edges)
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_nodes_from(nodes)
    graph.add_edges_from(edges)
    fits, callers = grouped(audit.fits, lambda fit: fit.node), fit_names.callers(audit.fits)
    steps = _steps(graph, nodes, marks, fits, callers)
    members = groups(graph, nodes, marks.nodes)
    box_of = {node: box for box, group in members.items() for node in group}
    captions = {
        box: _caption([nodes[node] for node in group], fits, callers)
        for box, group in members.items()
    }
    pitch = max((caption.height for caption in captions.values()), default=0) + _DOWN
    layout = arrange(list(members), [(box_of[tail], box_of[head]) for tail, head in edges])
    # A box takes the caption of one of its steps when a chosen path leads through that step alone.
    columns = _columns(
        layout, [*captions.items(), *((box_of[node], step.caption) for node, step in steps.items())]
    )
    boxes = (
        Box(
            steps=tuple(steps[node] for node in members[box]),
            x=columns[point.column].left,
            y=_middle(point, pitch) - captions[box].height // 2,
            width=columns[point.column].right - columns[point.column].left,
            height=captions[box].height,
            caption=captions[box],
            findings=tuple(sorted({n for node in members[box] for n in marks.ends[node]})),
        )
        for box, point in layout.points.items()
    )
    faulty = {(box_of[tail], box_of[head]) for tail, head in marks.edges}
    first = {box: steps[group[0]].number for box, group in members.items()}
    arrows = (
        Arrow(first[tail], first[head], _outline(route, columns, pitch), (tail, head) in faulty)
        for (tail, head), route in layout.routes.items()
    )
    return Drawing(
        width=max((column.right for column in columns), default=0) + _MARGIN,
        height=round(layout.depth * pitch) + _MARGIN,
        steps=steps,
        boxes=tuple(sorted(boxes, key=lambda box: (box.x, box.y))),
        arrows=tuple(sorted(arrows, key=lambda arrow: arrow.faulty)),
        sheets=_sheets(columns),
    )


def _steps(
    graph: nx.DiGraph[str], nodes: dict[str, Node], marks: _Marks, fits: _Fits, callers: _Callers
) -> dict[str, Step]:
    given = {node: index for index, node in enumerate(nodes)}
    order = nx.lexicographical_topological_sort(graph, key=given.__getitem__)
    numbers = {node: number for number, node in enumerate(order, 1)}
    return {
        node: Step(
            number=number,
            node=nodes[node],
            outcome=fit_names.outcome(fits.get(node, ())),
            callers=callers.get(node, ()),
            caption=_caption([nodes[node]], fits, callers),
            inputs=tuple(sorted(numbers[tail] for tail in graph.pred[node])),
            faulty=node in marks.nodes,
            findings=tuple(marks.ends[node]),
        )
        for node, number in numbers.items()
    }


def _without_shortcuts(edges: Sequence[_Edge], nodes: dict[str, Node]) -> list[_Edge]:
    """Predictions that reach a score by way of a table need no second arrow to it."""
    graph: nx.DiGraph[str] = nx.DiGraph(list(edges))
    return [
        (tail, head)
        for tail, head in edges
        if nodes[tail].kind != "prediction"
        or not any(nodes[via].kind == "table" and head in graph[via] for via in graph[tail])
    ]


def _marks(findings: Iterable[Finding], nodes: dict[str, Node], edges: Sequence[_Edge]) -> _Marks:
    marks = _Marks(set(), set(), defaultdict(list))
    for number, finding in enumerate(findings, 1):
        if finding.severity != "note":
            path = set(finding.path)
            steps = {edge for edge in edges if path.issuperset(edge)}
            marks.nodes.update(path)
            marks.edges.update(steps)
            ends = path - {tail for tail, _ in steps}
            place = finding.file, finding.line
            for end in {end for end in ends if (nodes[end].file, nodes[end].line) == place} or ends:
                marks.ends[end].append(number)
    return marks


def _caption(nodes: Sequence[Node], fits: _Fits, callers: _Callers) -> Caption:
    node = nodes[0]
    sizes = {each.rows for each in nodes}
    rows = "" if node.rows is None or len(sizes) > 1 else f" · {counted(node.rows, 'row')}"
    if nodes[1:]:
        kind = counted(len(nodes), node.kind)
    else:
        times = f" \N{MULTIPLICATION SIGN}{node.times:,}" if node.times > 1 else ""
        kind = f"{node.kind}{times}"
    others = len({each.label for each in nodes}) - 1
    more = f" +{others:,} more" if others else ""
    outcome = fit_names.outcome(fit for each in nodes for fit in fits.get(each.id, ()))
    calls = list({callers[each.id][-1] for each in nodes if callers.get(each.id)})
    caller = counted(len(calls), "call") if calls[1:] else "".join(calls)
    return Caption(
        facts=f"{kind}{rows}",
        label=_shortened(node.label, _LABEL_LETTERS - len(more)) + more,
        place=_shortened(_place(nodes), _PLACE_LETTERS),
        outcome=outcome and f"of {_shortened(outcome, _PLACE_LETTERS)}",
        caller=caller and f"from {_shortened(caller, _CALLER_LETTERS)}",
    )


def _place(nodes: Sequence[Node]) -> str:
    if len(files := {node.file for node in nodes}) > 1:
        return counted(len(files), "file")
    lines = sorted({node.line for node in nodes if node.line})
    start = wording.place(nodes[0].file, lines[0] if lines else None)
    return f"{start}-{lines[-1]}" if lines[1:] else start


def _shortened(text: str, letters: int) -> str:
    """Drop the folders, and then the middle, since names tend to differ at one end or the other."""
    text = wording.printable(text)
    if len(text) > letters:
        text = PurePosixPath(text).name or text
    if len(text) <= letters:
        return text
    start = letters // 3
    return f"{text[:start]}…{text[start + 1 - letters :]}"


def _columns(layout: Layout, captions: Iterable[tuple[str, Caption]]) -> list[_Column]:
    """Each column is as wide as its longest caption."""
    widths = [0] * layout.columns
    for box, caption in captions:
        point = layout.points[box]
        lines = zip(caption, _LETTER_WIDTHS, strict=True)
        width = round(max(len(line) * letter for line, letter in lines)) + 2 * _PADDING
        widths[point.column] = max(widths[point.column], width)
    lefts = accumulate((width + _ACROSS for width in widths), initial=_MARGIN)
    return [_Column(left, left + width) for left, width in zip(lefts, widths, strict=False)]


def _sheets(columns: Sequence[_Column]) -> tuple[tuple[int, int], ...]:
    """The last column of a sheet is the first of the next, so that arrows can be followed."""
    sheets, start = [], 0
    for last, column in pairwise(columns):
        if column.right + _MARGIN - start > _SHEET:
            sheets.append((start, last.right + _MARGIN - start))
            start = last.left - _MARGIN
    return (*sheets, (start, columns[-1].right + _MARGIN - start)) if columns else ()


def _middle(point: Point, pitch: int) -> int:
    return round(_MARGIN / 2 + point.depth * pitch)


def _outline(route: list[Point], columns: list[_Column], pitch: int) -> str:
    """Level through the columns and curved between them, so that no arrow crosses a box."""
    steps = [f"M{columns[route[0].column].right} {_middle(route[0], pitch)}"]
    for tail, head in pairwise(route):
        start, end = columns[tail.column].right, columns[head.column].left - _ARROWHEAD
        bend = (start + end) // 2
        level, next_level = _middle(tail, pitch), _middle(head, pitch)
        steps.append(f"H{start}C{bend} {level} {bend} {next_level} {end} {next_level}")
    return "".join(steps)
