"""The tags of the tables, records and other objects that each pass makes afresh."""

from __future__ import annotations

from types import FunctionType
from typing import Any, Iterator, Sequence

from ...lineage import tags
from ...lineage.algebra import (
    EMPTY,
    Lineage,
    Tag,
)
from ...modelling import models
from ...recording import places
from ...recording.data_kinds import PANDAS, attributes_of, kind, length, package_of
from .evidence import Evidence
from .flows import NOTHING, Flow
from .marks import TracingNeededError
from .parts import TablePart
from .patterns import Pattern

_MOST_MEMBERS = 32


class Shape:
    """The tags of a value that each pass makes afresh, and of the values inside it."""

    def __init__(self, flow: Flow, evidence: Evidence, locates: bool = False) -> None:
        """If it `locates`, it may be a part of a table that differs from pass to pass."""
        self._flow, self._evidence = flow, evidence
        self._part = TablePart(flow, evidence) if locates else None
        self.columns: list[Pattern] = []
        self.members: dict[Any, Shape] = {}
        self.is_record = self._across = False
        """Whether it is a single row."""
        self.objection = ""

    def observe(self, value: Any, at: int, cell: Tag | None = None, depth: int = 2) -> None:
        tag = cell or (tags.get(value) if kind(value) != "scalar" else None)
        if id(value) in models.known or type(value) is FunctionType:
            self.objection = "a model or a function that outlives its pass"
        elif tag:
            self._observe_tag(tag, at)
            is_table = kind(value) in PANDAS and tag.has_rows and not tag.across
            if self._part and is_table and any(each.is_vague for each in self.columns):
                self._part.observe(value, tag)
        for key, member in _members(value) if depth and not (tag and tag.has_rows) else ():
            if key not in self.members and len(self.members) < _MOST_MEMBERS:
                self.members[key] = Shape(self._flow, self._evidence, bool(self._part))
            self.members.get(key, self).observe(member, at, None, depth - 1)

    def _pattern(self, position: int) -> Pattern:
        flow = self._flow
        return Pattern(
            flow._replace(sure=NOTHING) if position in flow.unsure else flow, self._evidence
        )

    def _observe_tag(self, tag: Tag, at: int) -> None:
        columns = tag.columns if len(tag.columns) <= 2 * _MOST_MEMBERS else [tag.whole]
        if not self.has_rows and len(columns) != len(self.columns):
            if self.columns and not tag.has_rows:
                columns = [tag.whole] * len(self.columns)
            else:
                self.columns = list(map(self._pattern, range(len(columns))))
        if len(columns) != len(self.columns):
            self.objection = "tables of different widths" if tag.has_rows else self.objection
            return
        self._across = tag.across
        self.is_record = tag.across and tag.size == 1
        is_whole = tag.has_rows and tag.size != 1
        if tag.has_rows and tag.across and is_whole:
            self.objection = "a transposed table"
        for pattern, column in zip(self.columns, columns):
            pattern.observe(column, [at], is_whole)

    @property
    def is_located(self) -> bool:
        return bool(self._part and self._part.origin)

    def _own_patterns(self) -> list[Pattern]:
        origin = self._part and self._part.origin
        return origin.columns if origin else self.columns

    def patterns(self) -> Iterator[Pattern]:
        yield from self._own_patterns()
        for member in self.members.values():
            yield from member.patterns()

    @property
    def has_rows(self) -> bool:
        return any(each.has_rows for each in self.patterns())

    def check(self) -> None:
        if self.objection:
            raise TracingNeededError(self.objection)
        for each in (*self._own_patterns(), *self.members.values()):
            each.check()  # type: ignore[attr-defined]

    def table(self, passes: Any, size: int) -> Tag:
        columns = self.columns or [Pattern(self._flow, self._evidence)]
        return Tag(size, tuple(self._unattributed(each.make(passes, size)) for each in columns))

    def _unattributed(self, lineage: Lineage) -> Lineage:
        """Coefficients of an untraced fit must not be taken for those of a traced one."""
        return (
            lineage._replace(fit=models.UNSEEN) if self._evidence.is_fresh(lineage.fit) else lineage
        )

    def tag(self, value: Any, at: int | None) -> Tag | None:
        size = 1 if self.is_record else length(value)
        if self.has_rows and at is None and size == 1:
            raise TracingNeededError("a pass that is not known")
        made = self.table([at or 0] * size, size)._replace(across=self._across)
        return made if any(column != EMPTY for column in made.columns) else None

    def put(self, values: Sequence[Any], passes: Sequence[int | None]) -> None:
        """Tag values that untraced passes made. Older ones keep the tags that they have."""
        parts = [v for v in values if kind(v) in PANDAS and id(v) not in tags.known]
        if parts and self._part and self.is_located:
            self._part.put(parts)
        shared: dict[int, Tag | None] = {}
        is_alike = not any(each.has_rows for each in self.columns)
        inner: dict[Any, list[tuple[Any, int | None]]] = {key: [] for key in self.members}
        for value, at in zip(values, passes):
            if kind(value) == "scalar" or id(value) in tags.known:
                continue
            inside = list(_members(value)) if self.members else []
            for key, member in inside:
                inner.get(key, []).append((member, at))
            if (inside and not self.columns) or kind(value) in ("other", "generator", "random"):
                continue
            size = length(value)
            if size not in shared or not is_alike:
                shared[size] = self.tag(value, at)
            tags.put(value, shared[size]) if shared[size] else None
        for key, pairs in inner.items():
            self.members[key].put([each for each, _ in pairs], [at for _, at in pairs])


def _members(value: Any) -> Iterator[tuple[Any, Any]]:
    """The parts of a container, or of an object of the study's, that are no scalars."""
    found: Any = ()
    if kind(value) == "list":
        found = enumerate(value[:_MOST_MEMBERS])
    elif kind(value) == "dict":
        found = value.items()
    elif kind(value) == "other" and (places.is_study(type(value)) or package_of(value) == "types"):
        found = attributes_of(value).items()
    for _, (key, member) in zip(range(_MOST_MEMBERS), found):
        if kind(member) != "scalar":
            yield key, member
