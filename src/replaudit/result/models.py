"""The fits and scores of a rerun, and the graph that joins them."""

from typing import Literal

from msgspec import Struct

from replaudit.result.findings import Blind, Evidence
from replaudit.result.rows import RowSet

NodeKind = Literal["source", "table", "file", "draw", "fit", "prediction", "score", "gap"]


class Fit(Struct, frozen=True, kw_only=True):
    """One model fitted once. A loop gives many, which share a `node` in the graph."""

    model: str
    file: str
    line: int
    rows: int
    node: str


class Score(Struct, frozen=True, kw_only=True):
    """One score computed once. None stands for what could not be traced.

    Only the first score of each model at a `node` spells out its three row sets. `called_from` is
    the outermost call, for a score inside one of the study's functions. `rows_untraced` were
    predicted in passes that were not traced, and are not among the `rows`.
    """

    metric: str
    value: float | None
    file: str
    line: int
    rows: int
    rows_in_fit: int | None
    aligned: bool | None
    evidence: Evidence
    node: str
    called_from: str | None = None
    fits: tuple[Fit, ...] = ()
    fitted: tuple[RowSet, ...] = ()
    scored: tuple[RowSet, ...] = ()
    labels: tuple[RowSet, ...] = ()
    blind: Blind | None = None
    rows_untraced: int = 0


class Loop(Struct, frozen=True, kw_only=True):
    """A loop that fits, predicts or scores, and was not traced in every pass.

    `passes` and `traced` add up the `runs` of the loop in which that was so. It is not `alike` if
    only some of the traced passes scored fitted rows, or the labels of other rows.
    """

    file: str
    line: int
    runs: int
    passes: int
    traced: int
    alike: bool = True


class Node(Struct, frozen=True, kw_only=True):
    """A step in the provenance graph. All passes of a loop fold into one, counted in `times`."""

    id: str
    kind: NodeKind
    label: str
    file: str | None = None
    line: int | None = None
    rows: int | None = None
    times: int = 1


class Graph(Struct, frozen=True, kw_only=True):
    """The folded provenance graph, which has no cycle. Edges run from input to result."""

    nodes: tuple[Node, ...] = ()
    edges: tuple[tuple[str, str], ...] = ()
