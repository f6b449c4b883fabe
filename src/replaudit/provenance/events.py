"""The events of the trace, as docs/contributing/trace.md defines them."""

from collections.abc import Iterable
from functools import cache
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct, structs

from replaudit.provenance.vectors import Vector as Vector
from replaudit.result import Remark

Count = Annotated[int, Meta(ge=0, lt=2**31)]
Tentative = Literal["sum", "table", "meeting"]
ErrorKind = Literal["plain", "robust", "clustered", "hac", "bootstrap", "design"]


class Place(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class Strand(Struct, frozen=True, gc=False):
    rows: Vector
    columns: tuple[str, ...] = ()
    via: tuple[int, ...] = ()
    inferred: bool = False
    predicted: bool = False
    crossed: bool = False


class Loss(Struct, frozen=True):
    what: str = "an operation"
    file: str = ""
    line: int = 0
    predicted: bool = False


class Lineage(Struct, frozen=True, gc=False):
    strands: tuple[Strand, ...] = ()
    draws: tuple[int, ...] = ()
    learned: tuple[int, ...] = ()
    lost: Loss | None = None

    @property
    def columns(self) -> frozenset[str]:
        return frozenset(name for strand in self.strands for name in strand.columns)

    @property
    def predicted(self) -> bool:
        return any(part.predicted for part in (*self.strands, self.lost) if part)


class Event(
    Struct, frozen=True, eq=False, gc=False, kw_only=True, tag_field="event", tag=str.lower
):
    id: Count
    file: str = ""
    line: int = 0
    callers: tuple[Place, ...] = ()
    passes: tuple[tuple[int, int], ...] = ()

    @property
    def place(self) -> Place:
        return Place(self.file, self.line)

    @property
    def site(self) -> tuple[Place, ...]:
        """The place with the calls that led to it, which tells a helper's uses apart."""
        return (self.place, *self.callers)

    @property
    def turn(self) -> tuple[int, ...]:
        """The numbers of its passes, which are the same in another run of the study."""
        return tuple(number for _, number in self.passes)

    def remark(self, message: str) -> Remark:
        return Remark(message=message, file=self.file or None, line=self.line or None)

    @property
    def lineages(self) -> tuple[Lineage, ...]:
        return tuple([getattr(self, name) for name in _lineage_fields(type(self))])

    @property
    def all_draws(self) -> set[int]:
        """The draws behind the event's data, and a fit's own."""
        return {*getattr(self, "draws", ()), *(d for each in self.lineages for d in each.draws)}


@cache
def _lineage_fields(kind: type) -> tuple[str, ...]:
    return tuple(field.name for field in structs.fields(kind) if field.type is Lineage)


class Start(Event, frozen=True, kw_only=True):
    language: str
    version: str = ""


class End(Event, frozen=True, kw_only=True):
    packages: dict[str, str] = {}


class Enter(Event, frozen=True, kw_only=True):
    main: bool = False


class Leave(Event, frozen=True, kw_only=True):
    """What the code of `file` took, with that which it ran in the same process."""

    seconds: float = 0.0
    peak_memory: float | None = None


class Stretch(NamedTuple):
    """Some lines of a file. With `last` 0 they reach the end of a script."""

    file: str
    first: int
    last: int


class Skip(Event, frozen=True, kw_only=True):
    cause: Literal["exit", "return", "next", "branch", "else", "error", "worker"]
    stretches: tuple[Stretch, ...] = ()
    whole: Stretch | None = None
    times: Count = 1
    repeated: bool = False
    fitting: bool = False


class Failure(Event, frozen=True, kw_only=True):
    message: str = ""
    stale: bool = False
    caught: bool = False
    library: bool = False


class Intervention(Event, frozen=True, kw_only=True):
    message: str
    unlabelled: bool = False


class Gap(Event, frozen=True, kw_only=True):
    message: str


class Loop(Event, frozen=True, kw_only=True):
    pass


class Untraced(Event, frozen=True, kw_only=True):
    """A run of a loop has ended, and only `traced` of its `total` passes left events."""

    loop: Count
    total: Count
    traced: Count


class Source(Event, frozen=True, kw_only=True):
    kind: Literal["file", "bundled", "generated", "made"]
    name: str = ""
    key: str | None = None
    variant: str | None = None
    rows: Count = 0
    columns: tuple[str, ...] = ()
    shuffled: bool = False
    ready_made: bool = False

    @property
    def is_simulated(self) -> bool:
        """The script made these values, and may have used some before they became a source."""
        return self.kind in ("generated", "made") and not self.ready_made


class Group(Event, frozen=True, kw_only=True):
    rows: Count = 0
    members: Vector
    groups: Vector


class Stack(Event, frozen=True, kw_only=True):
    rows: Count = 0
    members: Vector
    columns: tuple[str, ...]
    which: Vector


class Join(Event, frozen=True, kw_only=True):
    data: Lineage = Lineage()
    keyed: bool = False


class Derive(Event, frozen=True, kw_only=True):
    name: str | None = None
    data: Lineage = Lineage()
    part: Literal["train", "test"] | None = None
    path: str | None = None


class Resample(Struct, frozen=True):
    size: int = 0
    population: int = 0
    replace: bool = False
    digest: str | None = None


class Draw(Event, frozen=True, kw_only=True):
    function: str = ""
    seeded: bool = False
    resample: Resample | None = None


class Learn(Event, frozen=True, kw_only=True):
    step: str
    kind: Literal["transform", "select", "oversample", "unknown"] = "transform"
    data: Lineage = Lineage()
    across: bool = False
    crossed: bool = False
    into: Lineage = Lineage()
    groups: Vector | None = None
    common: tuple[str, ...] = ()


class Subset(Event, frozen=True, kw_only=True):
    step: str
    data: Lineage = Lineage()
    columns: tuple[str, ...] = ()
    by: Literal["selector", "order", "correlation", "importance", "lasso"] = "selector"
    terms: tuple[str, ...] = ()
    order: tuple[int, ...] = ()


class Fit(Event, frozen=True, kw_only=True):
    model: str
    rows: Count = 0
    outcome: Lineage = Lineage()
    features: Lineage = Lineage()
    terms: tuple[str, ...] = ()
    settings: str | None = None
    digest: str | None = None
    draws: tuple[int, ...] = ()
    search: bool = False
    candidates: str | None = None
    weightless: Count = 0
    order: tuple[int, ...] = ()
    chosen: tuple[int, ...] = ()


class Predict(Event, frozen=True, kw_only=True):
    fit: int | None = None
    rows: Count = 0
    features: Lineage = Lineage()
    kind: Literal["new", "fitted", "out-of-bag", "left-out", "untraced"] = "new"
    like: int | None = None
    period: Lineage = Lineage()
    ahead: Vector | None = None
    ignored: str | None = None
    chosen: tuple[int, ...] = ()
    digest: str | None = None


class Confusion(Struct, frozen=True):
    predicted: tuple[str, ...] = ()
    actual: tuple[str, ...] = ()
    counts: tuple[tuple[float, ...], ...] = ()


class Convention(Struct, frozen=True):
    positive: Literal["first", "last"] | None = None
    direction: Literal["higher", "lower", "auto"] = "higher"
    variant: str = ""
    cutoff: float | None = None
    swapped: bool = False
    changed_by: tuple[str, ...] = ()


class Measured(Event, frozen=True, kw_only=True):
    value: float | None = None
    rows: Count = 0
    table: Confusion | None = None
    convention: Convention | None = None
    search: bool = False
    single: bool = False
    one_label: bool = False
    chosen: tuple[int, ...] = ()


class Measure(Measured, frozen=True, kw_only=True):
    reduction: str
    operations: Annotated[tuple[str, ...], Meta(max_length=128)] = ()
    function: str = ""
    over: str = ""
    grouped: bool = False
    values: Lineage = Lineage()
    against: Lineage = Lineage()


class Score(Measured, frozen=True, kw_only=True):
    """A `Measure` with its metric and its roles. Earlier recorders wrote these themselves.

    Where a loop scores one row at a time, `untraced` counts the rows that no event tells of.
    """

    metric: str
    untraced: Count = 0
    predictions: Lineage = Lineage()
    labels: Lineage = Lineage()
    by_hand: bool = False
    unfamiliar: bool = False
    tentative: Tentative | None = None


class Choose(Event, frozen=True, kw_only=True):
    how: Literal["extreme", "order", "comparison", "threshold", "stop", "search"]
    among: tuple[int, ...] = ()
    by: Literal["score", "p-value", "criterion", "coefficient"] = "score"
    candidates: Count = 0
    side: Literal["greatest", "least"] | None = None
    picked: tuple[int, ...] = ()


class Show(Event, frozen=True, kw_only=True):
    scores: tuple[int, ...] = ()
    tests: tuple[int, ...] = ()
    chosen: tuple[int, ...] = ()


class Plot(Event, frozen=True, kw_only=True):
    drawn: tuple[int, ...] = ()


class Write(Event, frozen=True, kw_only=True):
    path: str
    data: Lineage = Lineage()
    stale: bool | None = None


class Kept(Event, frozen=True, kw_only=True):
    path: str
    key: str = ""


class Value(Event, frozen=True, kw_only=True):
    fit: int
    terms: tuple[str, ...] = ()
    columns: dict[str, tuple[float | None, ...]] = {}
    statistics: dict[str, float | None] = {}
    kind: ErrorKind | None = None
    clusters: tuple[str, ...] = ()
    weighted: bool | None = None


class Errors(Value, frozen=True, kw_only=True):
    """Other standard errors than the fit's own, which `function` worked out later."""

    function: str = ""


class Print(Event, frozen=True, kw_only=True):
    offset: Count = 0
    stale: bool | None = None


AnyEvent = (
    Start | End | Failure | Intervention | Gap | Loop | Source | Group | Stack | Join | Derive
    | Draw | Learn | Fit | Predict | Measure | Score | Write | Value | Print | Kept | Enter | Skip
    | Choose | Show | Subset | Plot | Untraced | Errors | Leave
)  # fmt: skip


def places(events: Iterable[Event]) -> tuple[Place, ...]:
    """The distinct places of some events, in order."""
    return tuple(dict.fromkeys(event.place for event in events))
