"""The fits and scores of a rerun, and the graph that joins them."""

from typing import Literal

from msgspec import Struct

from replaudit.result.findings import Blind, Evidence
from replaudit.result.rows import RowSet

Changer = Literal["filter", "join", "draw", "split", "call", "aggregate", "stack"]
NodeKind = Literal["source", "table", "file", "draw", "fit", "prediction", "score", "gap"]


class RowChange(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Why a step has `after` rows, where its `origins` had `before`, in so many `parts`.

    Some were `dropped` and some `repeated`. Those `added` stand for no row of the origins, and the
    `untraced` ones come from passes that were not traced. Of the dropped, some are `weightless`,
    and some are `missing` a value, in these `columns` or in so many `unnamed` ones. `by` says
    what made the change. A `call` that fits or scores may select rows, or drop incomplete ones.
    """

    origins: tuple[str, ...]
    before: int
    after: int
    by: Changer
    parts: int = 1
    dropped: int = 0
    missing: int = 0
    columns: tuple[str, ...] = ()
    unnamed: int = 0
    weightless: int = 0
    repeated: int = 0
    added: int = 0
    untraced: int = 0


class Fit(Struct, frozen=True, kw_only=True):
    """One model fitted once. A loop gives many, which share a `node` in the graph.

    `outcome` has the source's columns that the outcome was made from. `callers` are the calls in
    the study that led here, innermost first. Of the fits of one outcome at a node, only the first
    and the smallest have their `change`.
    """

    model: str
    file: str
    line: int
    rows: int
    node: str
    outcome: tuple[str, ...] = ()
    callers: tuple[str, ...] = ()
    change: RowChange | None = None


class Score(Struct, frozen=True, kw_only=True):
    """One score computed once. None stands for what could not be traced.

    Only the first score of each model at a `node` spells out its three row sets. `called_from` is
    the outermost call, for a score inside one of the study's functions. `rows_untraced` were
    predicted in passes that were not traced, and are not among the `rows`. Nor are the
    `rows_unpredicted`, which held no prediction.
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
    rows_unpredicted: int = 0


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
    """A step in the provenance graph. All passes of a loop fold into one, counted in `times`.

    `rows` and `change` are those of the first pass.
    """

    id: str
    kind: NodeKind
    label: str
    file: str | None = None
    line: int | None = None
    rows: int | None = None
    times: int = 1
    change: RowChange | None = None


class Graph(Struct, frozen=True, kw_only=True):
    """The folded provenance graph, which has no cycle. Edges run from input to result."""

    nodes: tuple[Node, ...] = ()
    edges: tuple[tuple[str, str], ...] = ()
