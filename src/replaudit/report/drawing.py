"""The provenance graph as boxes and arrows, measured in pixels, with the faulty paths marked."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

from replaudit.report import wording
from replaudit.report.layout import Point, arrange
from replaudit.result import Audit, Node

BOX_WIDTH, BOX_HEIGHT = 164, 58
_ACROSS, _DOWN, _MARGIN = BOX_WIDTH + 46, BOX_HEIGHT + 20, 10
_ARROWHEAD = 7
# Labels are set in a fixed-width face, so a count of letters says what fits in a box.
_LABEL_LETTERS, _PLACE_LETTERS = 20, 23


@dataclass(frozen=True)
class Box:
    """`findings` numbers the errors and warnings whose paths end here."""

    node: Node
    x: float
    y: float
    label: str
    place: str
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


def draw(audit: Audit) -> Drawing:
    nodes = {node.id: node for node in audit.graph.nodes}
    layout = arrange(list(nodes), audit.graph.edges)
    faulty_nodes: set[str] = set()
    faulty_edges: set[tuple[str, str]] = set()
    ends = defaultdict(list)
    for number, finding in enumerate(audit.findings, 1):
        if finding.severity != "note":
            path = set(finding.path)
            edges = {edge for edge in layout.routes if path.issuperset(edge)}
            faulty_nodes |= path
            faulty_edges |= edges
            for end in path - {tail for tail, _ in edges}:
                ends[end].append(number)
    inputs = defaultdict(list)
    for tail, head in layout.routes:
        inputs[head].append(nodes[tail])
    boxes = (
        Box(
            node=node,
            x=_left(layout.points[node.id]),
            y=_middle(layout.points[node.id]) - BOX_HEIGHT // 2,
            label=_shortened(node.label, _LABEL_LETTERS),
            place=_shortened(wording.place(node.file, node.line), _PLACE_LETTERS),
            inputs=tuple(inputs[node.id]),
            faulty=node.id in faulty_nodes,
            findings=tuple(ends[node.id]),
        )
        for node in nodes.values()
    )
    arrows = (Arrow(_outline(route), edge in faulty_edges) for edge, route in layout.routes.items())
    return Drawing(
        width=(layout.columns - 1) * _ACROSS + BOX_WIDTH + 2 * _MARGIN,
        height=round(layout.depth * _DOWN) + _MARGIN,
        boxes=tuple(sorted(boxes, key=lambda box: (box.x, box.y))),
        arrows=tuple(sorted(arrows, key=lambda arrow: arrow.faulty)),
    )


def _left(point: Point) -> int:
    return _MARGIN + point.column * _ACROSS


def _middle(point: Point) -> int:
    return round(_MARGIN / 2 + point.depth * _DOWN)


def _outline(route: list[Point]) -> str:
    """Level through the columns and curved between them, so that no arrow crosses a box."""
    steps = [f"M{_left(route[0]) + BOX_WIDTH} {_middle(route[0])}"]
    for tail, head in pairwise(route):
        start, end = _left(tail) + BOX_WIDTH, _left(head) - _ARROWHEAD
        bend = (start + end) // 2
        steps.append(
            f"H{start}C{bend} {_middle(tail)} {bend} {_middle(head)} {end} {_middle(head)}"
        )
    return "".join(steps)


def _shortened(text: str, letters: int) -> str:
    """Cut the middle, since names tend to differ at one end or the other."""
    text = wording.printable(text)
    if len(text) <= letters:
        return text
    start = letters // 3
    return f"{text[:start]}…{text[start + 1 - letters :]}"
