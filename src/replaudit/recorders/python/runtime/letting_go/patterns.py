"""The tags that traced passes gave to a value, carried on to the passes that were not traced.

A pass is only said to hold a row if the reading of the code has shown that it picks that row, and
the traced passes have shown that the row gets there.
"""

from __future__ import annotations

from typing import Any, Iterator

from ...lineage.algebra import (
    BLANK,
    EMPTY,
    UNKNOWN_ROW,
    Lineage,
    Lost,
    Strand,
    combine,
    same_rows,
    united,
)
from ...lineage.steps import learning, screening
from ...recording import places
from ...recording.data_kinds import np
from .evidence import Evidence
from .flows import Flow, Read, Tracks
from .marks import Branch, LossError, TracingNeededError, were_taken

MOST_STRANDS = 16
UNTRACED = "the passes that were not traced"
_PREDICTED, _STRAY = "predicted", "stray"


def _only_in_branches(flow: Flow) -> set[int]:
    """The tracks that cannot be carried on, as a pass may lack them. A test's own are in all."""
    ways = [each.branches for each in flow.reads]
    common = ways[0].intersection(*ways) if ways else None
    held = {each.track for each in flow.reads if each.branches == common}
    return {each.track for each in flow.reads} - held - (flow.sure or set())


class Pattern:
    """The lineage of one column, whose element for each pass lies on some tracks."""

    def __init__(self, flow: Flow, evidence: Evidence, tracks: Tracks | None = None) -> None:
        self.flow, self.evidence = flow, evidence
        self._tracks = (tracks or evidence.reach.tracks).rows
        self._candidates = {each.track for each in flow.reads}
        self._optional = _only_in_branches(flow)
        self._found: dict[Any, Strand] = {}
        """By track, in the order of the strands."""
        self._steady: list[Strand] | None = None
        self._rest, self._forms = EMPTY, set()  # type: Lineage, set[str]
        self._like = 0
        self._screens: dict[screening.Screen, int] = {}
        """How many columns each had rated when it was first seen."""
        self._ties: set[frozenset[int]] = set()
        """Tracks that had the same rows, so that a strand may have lain on any of them."""
        self._is_vague = self._is_saturated = self._has_weights = False

    @classmethod
    def of_any_track(cls, evidence: Evidence) -> Pattern:
        """For a value that the reading has not followed, and that lies in rows which it has."""
        every = frozenset(range(len(evidence.reach.tracks.rows)))
        reads = frozenset(Read(each, Strand(None)) for each in every)
        return cls(Flow(reads=reads, sure=every), evidence)

    @property
    def has_rows(self) -> bool:
        return bool(self._found or self._ties)

    @property
    def is_vague(self) -> bool:
        """Whether the pass does not settle its rows."""
        return self._is_vague or any(each.isdisjoint(self._found) for each in self._ties)

    def blur(self) -> None:
        self._is_vague = True

    @property
    def tracks(self) -> list[Any]:
        return [self._tracks[each] for each in self._found if type(each) is int]

    @property
    def is_predicted(self) -> bool:
        return bool(self._like)

    def observe(self, lineage: Lineage, passes: Any, is_whole: bool = False) -> None:
        """`passes` are those of its elements. If it `is_whole`, one pass has made them all."""
        rest = lineage._replace(strands=(), pair=None, given=(), form="")
        if rest != EMPTY and rest != self._rest:
            self._rest = combine([self._rest, rest])
        for screen in filter(None, map(screening.of, lineage.pending)):
            self._screens.setdefault(screen, screen.size)
        self._has_weights |= bool(lineage.lost and lineage.lost.maker)
        if lineage.rooted or lineage.form not in ("", BLANK):
            self._forms.add(lineage.form)
        strands = [each for each in lineage.strands if not self._is_new_prediction(each)]
        if is_whole:
            self._observe_whole(strands)
        elif strands:
            self._match(strands, passes, len(lineage.strands) >= MOST_STRANDS)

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
            self.blur()

    def _tracks_of(self, strand: Strand) -> set[int]:
        """Those that it may lie on. A read of other columns cannot have given it."""
        own = set(strand.columns)
        named = {e.track for e in self.flow.reads if not own.isdisjoint(e.strand.columns)}
        nameless = {each.track for each in self.flow.reads if not each.strand.columns}
        return named | nameless if named else self._candidates

    def _match(self, strands: list[Strand], passes: Any, is_saturated: bool) -> None:
        sure = self.flow.sure or ()
        held = covered = optional = np.zeros(len(passes), bool)
        for strand in strands:
            left = strand.rows > 0
            held = held | left
            hits = {
                t: left & (self._tracks[t][passes] == strand.rows) for t in self._tracks_of(strand)
            }
            hits = {track: hit for track, hit in hits.items() if hit.any()}
            counts = sum(hit.astype(int) for hit in hits.values())
            for track, hit in hits.items():
                if (hit & (counts == 1)).any():
                    self._note(track, strand)
                else:
                    self._ties.add(frozenset(t for t, own in hits.items() if (own & hit).any()))
                covered = covered | hit if track in sure else covered
                if track in self._optional:
                    optional = optional | (hit & (counts == 1))
            is_unknown = (strand.rows == UNKNOWN_ROW).any()
            if is_unknown or (left & (counts == 0)).any():
                self._note(_STRAY, strand)
            if is_unknown and not self._candidates:
                self.blur()
        if is_saturated and self.flow.sure and self.flow.carried:
            # A running total keeps only its first rows. Like a `cumsum`, it belongs to its last.
            self._is_saturated = True
        elif (held & ~covered).any() or optional.any():
            self.blur()

    def _note(self, track: Any, strand: Strand) -> None:
        before = self._found.get(track)
        is_new = before is not None and before[1:] != strand[1:]
        self._found[track] = united([before, strand], None) if before and is_new else strand

    def check(self) -> None:
        """Raise unless it can be carried on. Labels beside new predictions need no ids."""
        if self.is_vague and not self.evidence.predictions:
            self.evidence.accept_loss(
                "rows that the pass does not settle", self._steady is not None
            )
        if any(screen.size > size for screen, size in self._screens.items()):
            raise TracingNeededError("ratings of columns")
        if self._has_weights and not self.evidence.has_waited:
            raise LossError("the weights of a model of the study's own")

    def awaited(self) -> Iterator[frozenset[Branch]]:
        """The branches that no watched pass has taken, and that would bring in other rows."""
        unseen = (e for e in self.flow.reads if not were_taken(e.branches, self.evidence.since))
        return (
            each.branches for each in unseen if each.track not in self._found and each.strand.via
        )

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
        if self.is_vague and not self.evidence.predictions:
            names = {name: None for strand in found.values() for name in strand.columns}
            return made._replace(lost=Lost(UNTRACED, *places.here(), tuple(names), reordered=True))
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
            is_first = track == next(each for each in self._found if each != _PREDICTED)
            return [strand._replace(rows=np.full(size, UNKNOWN_ROW, "int32"))] * is_first
        if track == _STRAY:
            return [each for each in self._steady or () if len(each.rows) == size]
        return [strand._replace(rows=self._tracks[track][passes])]

    def predict(self, passes: Any, size: int) -> Strand:
        known = self.evidence.predict_again(self._like, passes) if self._steady is None else None
        return known or self.evidence.untraced(self._like, size)
