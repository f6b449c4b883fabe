"""What is known of a value in hot code before it runs: which rows of which pass it may hold."""

from __future__ import annotations

from typing import Any, Callable, Iterable, NamedTuple, Sequence

from ...lineage.algebra import Strand, Tag, same_rows
from .marks import Branch

UNKNOWN: Any = type("Unknown", (), {})()
NOTHING: frozenset[Any] = frozenset()


class Keys:
    """A subscript that is known for every pass. It is only worked out if rows are picked by it."""

    def __init__(self, name: Any, make: Callable[[], Any], labels: Any = None) -> None:
        self.name, self._make, self._made = name, make, None
        """Equal names mean equal keys."""
        self.labels = labels
        """The pandas index, if they are its labels in their order."""

    @property
    def vector(self) -> Any:
        if self._made is None:
            self._made = self._make()
        return self._made


class Tracks:
    """A track has one row id for each pass. Each distinct one is known by its number."""

    def __init__(self) -> None:
        self.rows: list[Any] = []

    def number(self, rows: Any) -> int:
        for number, known in enumerate(self.rows):
            if same_rows(known, rows):
                return number
        self.rows.append(rows)
        return len(self.rows) - 1


class Read(NamedTuple):
    track: int
    strand: Strand
    """Without its rows. It has names only if it is of a single column."""
    branches: frozenset[Branch] = NOTHING


class Lookup:
    """Rows that are reached in a way that cannot be told for each pass."""

    def __init__(self, tag: Tag | None, key: Any = None) -> None:
        self.tag, self.key = tag, key
        """`key` names the subscript. Without one, the value was used as a whole."""


class Flow(NamedTuple):
    value: Any = UNKNOWN
    """The object itself, if it is the same in all passes."""
    varies: bool = False
    keys: Keys | None = None
    view: Any = None
    """The table, the column or the row that it is: see views.py."""
    parts: tuple[Flow, ...] | None = None
    reads: frozenset[Read] = NOTHING
    sure: frozenset[int] | None = None
    """The tracks that it holds whichever branches are taken, or None if it has no single rows."""
    unsure: frozenset[int] = NOTHING
    """The positions of a record's fields that may hold other rows than those."""
    lookups: frozenset[Lookup] = NOTHING
    carried: frozenset[Any] = NOTHING
    """The variables whose values from the pass before went into it."""
    lines: frozenset[int] = NOTHING
    """The lines that had a part in it."""
    is_rated: bool = False
    """It was picked from ratings of columns, by which the study may choose among those."""
    is_inner: bool = False
    """It varies only within a pass, and takes the same values in each."""
    within: tuple[Any, ...] = ()
    """The objects that outlast a pass, and that it may be or be a part of."""
    like: Any = UNKNOWN
    """An object of its kind, or the study's class that made it."""
    functions: tuple[Any, ...] = ()
    """The study's functions that it may be, if they are made in the pass."""


CONSTANT = Flow()
VARYING = Flow(varies=True)


def _joined(flows: Sequence[Flow], sure: frozenset[int] | None) -> Flow:
    _, varies, _, _, _, reads, _, unsure, lookups, carried, lines, rated, *_ = zip(CONSTANT, *flows)
    return Flow(
        varies=any(varies),
        reads=NOTHING.union(*reads),
        sure=sure,
        unsure=NOTHING.union(*unsure),
        lookups=NOTHING.union(*lookups),
        carried=NOTHING.union(*carried),
        lines=NOTHING.union(*lines),
        is_rated=any(rated),
        is_inner=any(varies) and all(each.is_inner for each in flows if each.varies),
    )


def computed(flows: Iterable[Flow]) -> Flow:
    """A new value that is made from all of these."""
    flows = list(flows)
    sure = [flow.sure for flow in flows if flow.sure is not None]
    return _joined(flows, NOTHING.union(*sure) if sure else None)


def holding(flows: Iterable[Flow]) -> Flow:
    """A new container of these, through which they can still be changed or called."""
    flows = list(flows)
    return _with_objects(computed(flows), flows)


def record(fields: Sequence[Flow]) -> Flow:
    made = holding(fields)
    unsure = {at for at, each in enumerate(fields) if each.sure == NOTHING}
    return made._replace(unsure=made.unsure | unsure)


def either(flows: Sequence[Flow]) -> Flow:
    if all(flow is flows[0] for flow in flows):
        return flows[0]
    sure = [flow.sure for flow in flows if flow.sure is not None]
    joined = _joined(flows, sure[0].intersection(*sure) if sure else None)
    like = next((flow.like for flow in flows if flow.like is not UNKNOWN), UNKNOWN)
    return _with_objects(joined, flows)._replace(varies=True, like=like, is_inner=False)


def _with_objects(made: Flow, flows: Sequence[Flow]) -> Flow:
    within = {id(each): each for flow in flows for each in flow.within}
    functions = {id(each): each for flow in flows for each in flow.functions}
    return made._replace(within=tuple(within.values()), functions=tuple(functions.values()))


def along(flow: Flow, tags: Iterable[Tag]) -> tuple[Flow, Tracks]:
    """The flow of values that each lie in some tables' row of the same number."""
    tracks, strands = Tracks(), (strand for tag in tags for strand in tag.whole.strands)
    reads = frozenset(
        Read(tracks.number(each.rows), Strand(None, each.columns)) for each in strands
    )
    return flow._replace(reads=reads, sure=frozenset(each.track for each in reads)), tracks


def under(flow: Flow, test: Flow, branches: frozenset[Branch], line: int) -> Flow:
    """A value that is kept only if some tests allow. A constant then has their rows."""
    reads = flow.reads
    if branches and reads:
        reads = frozenset(read._replace(branches=read.branches | branches) for read in reads)
    if flow.sure is None and test.sure:
        reads |= {Read(read.track, Strand(None)) for read in test.reads}
        flow = flow._replace(sure=test.sure)
    return flow._replace(
        reads=reads, lines=flow.lines | test.lines | {line}, carried=flow.carried | test.carried
    )
