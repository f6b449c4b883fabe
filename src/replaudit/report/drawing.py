"""The provenance graph as boxes and arrows in pixels, with the faulty paths marked."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import PurePosixPath
from typing import NamedTuple

from replaudit.report import wording
from replaudit.report.layout import Layout, Point, arrange
from replaudit.result import Audit, Finding, Node

_BOX_HEIGHT, _PADDING, _MARGIN = 58, 9, 10
_ACROSS, _DOWN, _ARROWHEAD = 52, 20, 7
_LABEL_LETTERS, _PLACE_LETTERS = 24, 20
# The width of a letter in each line of a caption, as report.css sets them.
_LETTER_WIDTHS = (5.7, 7.3, 6.4)

_Edge = tuple[str, str]


class Caption(NamedTuple):
    facts: str
    label: str
    place: str


@dataclass(frozen=True)
class Box:
    """`findings` numbers the errors and warnings that are raised at this step."""

    node: Node
    x: int
    y: int
    width: int
    height: int
    caption: Caption
    inputs: tuple[Node, ...]
    faulty: bool
    findings: tuple[int, ...]


@dataclass(frozen=True)
class Arrow:
    outline: str
    faulty: bool


@dataclass(frozen=True)
class Drawing:
    """Boxes come in reading order, and faulty arrows last, so that they lie on top."""

    width: int
    height: int
    boxes: tuple[Box, ...]
    arrows: tuple[Arrow, ...]


class _Column(NamedTuple):
    left: int
    right: int


class _Marks(NamedTuple):
    nodes: set[str]
    edges: set[_Edge]
    ends: defaultdict[str, list[int]]


def draw(audit: Audit) -> Drawing:
    nodes = {node.id: node for node in audit.graph.nodes}
    captions = {node.id: _caption(node) for node in audit.graph.nodes}
    edges = _without_shortcuts(audit.graph.edges, nodes)
    layout = arrange(list(nodes), edges)
    columns = _columns(layout, captions)
    marks = _marks(audit.findings, nodes, edges)
    inputs = defaultdict(list)
    for tail, head in layout.routes:
        inputs[head].append(nodes[tail])
    boxes = (
        Box(
            node=nodes[node],
            x=columns[point.column].left,
            y=_middle(point) - _BOX_HEIGHT // 2,
            width=columns[point.column].right - columns[point.column].left,
            height=_BOX_HEIGHT,
            caption=captions[node],
            inputs=tuple(inputs[node]),
            faulty=node in marks.nodes,
            findings=tuple(marks.ends[node]),
        )
        for node, point in layout.points.items()
    )
    arrows = (
        Arrow(_outline(route, columns), edge in marks.edges)
        for edge, route in layout.routes.items()
    )
    return Drawing(
        width=max((column.right for column in columns), default=0) + _MARGIN,
        height=round(layout.depth * (_BOX_HEIGHT + _DOWN)) + _MARGIN,
        boxes=tuple(sorted(boxes, key=lambda box: (box.x, box.y))),
        arrows=tuple(sorted(arrows, key=lambda arrow: arrow.faulty)),
    )


def _without_shortcuts(edges: Sequence[_Edge], nodes: dict[str, Node]) -> list[_Edge]:
    """Predictions that reach a score by way of a table need no second arrow to it."""
    heads = defaultdict(set)
    for tail, head in edges:
        heads[tail].add(head)
    return [
        (tail, head)
        for tail, head in edges
        if nodes[tail].kind != "prediction"
        or not any(nodes[via].kind == "table" and head in heads[via] for via in heads[tail])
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


def _caption(node: Node) -> Caption:
    times = f" \N{MULTIPLICATION SIGN}{node.times:,}" if node.times > 1 else ""
    rows = "" if node.rows is None else f" · {wording.counted(node.rows, 'row')}"
    return Caption(
        facts=f"{node.kind}{times}{rows}",
        label=_shortened(node.label, _LABEL_LETTERS),
        place=_shortened(wording.place(node.file, node.line), _PLACE_LETTERS),
    )


def _shortened(text: str, letters: int) -> str:
    """Drop the folders, and then the middle, since names tend to differ at one end or the other."""
    text = wording.printable(text)
    if len(text) > letters:
        text = PurePosixPath(text).name or text
    if len(text) <= letters:
        return text
    start = letters // 3
    return f"{text[:start]}…{text[start + 1 - letters :]}"


def _columns(layout: Layout, captions: dict[str, Caption]) -> list[_Column]:
    """Each column is as wide as its longest caption."""
    widths = [0] * layout.columns
    for node, point in layout.points.items():
        lines = zip(captions[node], _LETTER_WIDTHS, strict=True)
        width = round(max(len(line) * letter for line, letter in lines)) + 2 * _PADDING
        widths[point.column] = max(widths[point.column], width)
    lefts = accumulate((width + _ACROSS for width in widths), initial=_MARGIN)
    return [_Column(left, left + width) for left, width in zip(lefts, widths, strict=False)]


def _middle(point: Point) -> int:
    return round(_MARGIN / 2 + point.depth * (_BOX_HEIGHT + _DOWN))


def _outline(route: list[Point], columns: list[_Column]) -> str:
    """Level through the columns and curved between them, so that no arrow crosses a box."""
    steps = [f"M{columns[route[0].column].right} {_middle(route[0])}"]
    for tail, head in pairwise(route):
        start, end = columns[tail.column].right, columns[head.column].left - _ARROWHEAD
        bend = (start + end) // 2
        steps.append(
            f"H{start}C{bend} {_middle(tail)} {bend} {_middle(head)} {end} {_middle(head)}"
        )
    return "".join(steps)
