"""The tags that traced passes gave to a value, carried on to the passes that were not traced.

A pass is only said to hold a row if the reading of the code has shown that it picks that row, and
the traced passes have shown that the row gets there.
"""

from __future__ import annotations

from types import FunctionType
from typing import Any, Iterator, Sequence

from ...lineage import tags
from ...lineage.algebra import (
    BLANK,
    EMPTY,
    UNKNOWN_ROW,
    Lineage,
    Strand,
    Tag,
    combine,
    same_rows,
    united,
)
from ...lineage.steps import learning, screening
from ...modelling import models
from ...recording import places
from ...recording.data_kinds import attributes_of, kind, length, np, package_of
from .evidence import Evidence
from .flows import Flow, Tracks
from .marks import TracingNeededError, were_taken

_MOST_STRANDS = 16
_MOST_MEMBERS = 32
_PREDICTED, _STRAY = "predicted", "stray"


class Pattern:
    """The lineage of one column, whose element for each pass lies on some tracks."""

    def __init__(self, flow: Flow, evidence: Evidence, tracks: Tracks | None = None) -> None:
        self.flow, self.evidence = flow, evidence
        self._tracks = (tracks or evidence.reach.tracks).rows
        self._candidates = {each.track for each in flow.reads}
        self._found: dict[Any, Strand] = {}
        """By track, in the order of the strands."""
        self._steady: list[Strand] | None = None
        self._rest, self._forms = EMPTY, set()  # type: Lineage, set[str]
        self._like = 0
        self.is_vague = self._is_saturated = False

    @property
    def has_rows(self) -> bool:
        return bool(self._found)

    @property
    def is_predicted(self) -> bool:
        return bool(self._like)

    def observe(self, lineage: Lineage, passes: Any, is_whole: bool = False) -> None:
        """`passes` are those of its elements. If it `is_whole`, one pass has made them all."""
        rest = lineage._replace(strands=(), pair=None, given=(), form="")
        if rest != EMPTY and rest != self._rest:
            self._rest = combine([self._rest, rest])
        if lineage.rooted or lineage.form not in ("", BLANK):
            self._forms.add(lineage.form)
        strands = [each for each in lineage.strands if not self._is_new_prediction(each)]
        if is_whole:
            self._observe_whole(strands)
        elif strands:
            self._match(strands, passes, len(lineage.strands) >= _MOST_STRANDS)

    def _is_new_prediction(self, strand: Strand) -> bool:
        like = strand.predicted and self.evidence.prediction_of(int(strand.rows.max(initial=0)))
        if like:
            self._like = like
            self._found[_PREDICTED] = strand
        return bool(like)

    def _observe_whole(self, strands: list[Strand]) -> None:
        before, self._steady = self._steady, strands
        is_picked = any(each.key is not None for each in self.flow.lookups) or self.flow.reads
        pairs = zip(before or (), strands)
        is_same = len(before or ()) == len(strands) and all(
            same_rows(a.rows, b.rows) for a, b in pairs
        )
        if strands:
            self._note(_STRAY, strands[0])
        if (before is not None and not is_same) or (strands and is_picked):
            self.is_vague = True

    def _match(self, strands: list[Strand], passes: Any, is_saturated: bool) -> None:
        held = covered = np.zeros(len(passes), bool)
        for strand in strands:
            left = strand.rows > 0
            held = held | left
            for track in self._candidates:
                hit = left & (self._tracks[track][passes] == strand.rows)
                if hit.any():
                    self._note(track, strand)
                    left = left & ~hit
                    covered = covered | hit if track in (self.flow.sure or ()) else covered
            if left.any():
                self._note(_STRAY, strand)
        if is_saturated and self.flow.sure and self.flow.carried:
            # A running total keeps only its first rows. Like a `cumsum`, it belongs to its last.
            self._is_saturated = True
        elif (held & ~covered).any():
            self.is_vague = True

    def _note(self, track: Any, strand: Strand) -> None:
        before = self._found.get(track)
        is_new = before is not None and before[1:] != strand[1:]
        self._found[track] = united([before, strand], None) if before and is_new else strand

    def check(self) -> None:
        """Raise unless it can be carried on. Labels beside new predictions need no ids."""
        if self.is_vague and not self.evidence.predictions:
            raise TracingNeededError("rows that the pass does not settle")
        if any(map(screening.of, self._rest.pending)) or (
            self._rest.lost and self._rest.lost.maker
        ):
            raise TracingNeededError("ratings of columns, or a model's weights")

    def is_ready(self) -> bool:
        """Whether no branch is still to be seen that would bring in other rows."""
        unseen = (e for e in self.flow.reads if not were_taken(e.branches, self.evidence.since))
        return all(each.track in self._found or not each.strand.via for each in unseen)

    def make(self, passes: Any, size: int) -> Lineage:
        found = dict(self._found)
        for each in self.flow.reads:
            is_unseen = each.track in found and not were_taken(each.branches, self.evidence.since)
            if is_unseen or (self._is_saturated and each.track in (self.flow.sure or ())):
                found[each.track] = united([found.get(each.track, each.strand), each.strand], None)
        if self._is_saturated:
            found = dict(
                sorted(found.items(), key=lambda each: (type(each[0]) is str, str(each[0])))
            )
        strands = [
            s for track, own in found.items() for s in self._strands(track, own, passes, size)
        ]
        rest = combine([self._rest, self.evidence.behind(self.flow)])
        made = rest._replace(
            strands=tuple(strands),
            form=next(iter(self._forms)) if len(self._forms) == 1 else "",
            pending=() if strands else rest.pending,
        )
        if _STRAY in found and not self.is_vague and self._steady is None:
            tables = (each.tag for each in self.flow.lookups if each.tag and each.key is not None)
            steps = (learning.of("a lookup", [t.whole], learning.UnseenStep) for t in tables)
            made = learning.applied(made, [step for each in steps for step in each][:4])
        return made

    def _strands(self, track: Any, strand: Strand, passes: Any, size: int) -> list[Strand]:
        if track == _PREDICTED:
            made = self.predict(passes, size)
            return [strand._replace(rows=made.rows, via=made.via)]
        if self.is_vague:
            unknown = strand._replace(rows=np.full(size, UNKNOWN_ROW, "int32"))
            return [unknown] if track == _STRAY else []
        if track == _STRAY:
            return [each for each in self._steady or () if len(each.rows) == size]
        return [strand._replace(rows=self._tracks[track][passes])]

    def predict(self, passes: Any, size: int) -> Strand:
        known = self.evidence.predict_again(self._like, passes) if self._steady is None else None
        return known or self.evidence.untraced(self._like, size)


class Shape:
    """The tags of a value that each pass makes afresh, and of the values inside it."""

    def __init__(self, flow: Flow, evidence: Evidence) -> None:
        self._flow, self._evidence = flow, evidence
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
        for key, member in _members(value) if depth and not (tag and tag.has_rows) else ():
            if key not in self.members and len(self.members) < _MOST_MEMBERS:
                self.members[key] = Shape(self._flow, self._evidence)
            self.members.get(key, self).observe(member, at, None, depth - 1)

    def _observe_tag(self, tag: Tag, at: int) -> None:
        columns = tag.columns if len(tag.columns) <= 2 * _MOST_MEMBERS else [tag.whole]
        if not self.has_rows and len(columns) != len(self.columns):
            if self.columns and not tag.has_rows:
                columns = [tag.whole] * len(self.columns)
            else:
                self.columns = [Pattern(self._flow, self._evidence) for _ in columns]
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

    def patterns(self) -> Iterator[Pattern]:
        yield from self.columns
        for member in self.members.values():
            yield from member.patterns()

    @property
    def has_rows(self) -> bool:
        return any(each.has_rows for each in self.patterns())

    def check(self) -> None:
        if self.objection:
            raise TracingNeededError(self.objection)
        for each in (*self.columns, *self.members.values()):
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
        shared: dict[int, Tag | None] = {}
        is_alike = not any(each.has_rows for each in self.columns)
        for value, at in zip(values, passes):
            if kind(value) == "scalar" or id(value) in tags.known:
                continue
            inside = list(_members(value)) if self.members else []
            for key, member in inside:
                if key in self.members:
                    self.members[key].put([member], [at])
            if (inside and not self.columns) or kind(value) in ("other", "generator", "random"):
                continue
            size = length(value)
            if size not in shared or not is_alike:
                shared[size] = self.tag(value, at)
            tags.put(value, shared[size]) if shared[size] else None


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
