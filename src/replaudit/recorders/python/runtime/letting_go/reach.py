"""What the reading of hot code finds: the values that it changes, and what could go amiss."""

from __future__ import annotations

from collections import ChainMap
from typing import Any, Mapping, NamedTuple

from .flows import CONSTANT, NOTHING, Flow, Keys, Tracks
from .marks import Branch, Source


class Change(NamedTuple):
    """One statement's change to an object that outlasts the pass."""

    how: str
    """`grow`, `store`, `update` for new values in the same rows, `move`, or `inside` for a part."""
    container: Any
    flow: Flow
    branches: frozenset[Branch]
    is_certain: bool = False
    """It is made in every pass."""
    rows: Keys | None = None
    key: Any = None
    """The name of the subscript for rows."""
    is_masked: bool = False
    """That subscript was worked out from many rows, as a mask or a part's labels are."""
    column: Any = None


class Risk(NamedTuple):
    """Code that must not be let go before a traced pass has run it."""

    branches: frozenset[Branch]
    line: int
    only_if_scoring: bool = False
    name: str = ""
    """It is no risk if this variable turns out to hold no rows."""
    is_call: bool = False
    """It may write an event, and not only move rows."""


class Member(NamedTuple):
    """A variable outside the pass: one of the loop's own scope, a global or an attribute."""

    space: int
    """The identity of the dict that holds it, or 0 for the loop's own scope."""
    name: str


class Reach:
    def __init__(self, earlier: Reach | None = None) -> None:
        self.tracks: Tracks = earlier.tracks if earlier else Tracks()
        self.changes: list[Change] = []
        self.risks: list[Risk] = []
        self.members: dict[Member, Flow] = {}
        """The variables that a pass assigns, as it leaves them."""
        self.spaces: dict[int, Any] = {}
        self.taken_over: set[Any] = set()
        """The variables whose values a pass takes over from the one before."""
        self.called: set[Source] = set()
        self.result = CONSTANT
        self.returned: set[str] = set()
        self.may_stop = False
        self.tables: dict[int, tuple[Any, Any]] = {}
        """The pandas tables with rows that it reads, each with its tag."""
        self.has_unknown_items = False
        """The loop takes rows from its iterable, and the reading cannot tell which."""
        self.closed_branches: set[Branch] = set()
        """Those that no pass has taken, and whose rows the reading has therefore left out."""
        self.has_missing_keys = False
        """It picks rows by comparing a column that has missing values, which equal nothing."""
        self.totals: set[str] = set()
        self.horizon = 0
        """The pass at which its tracks end, if the loop may go on beyond them."""
        self.changed: dict[int, list[Change]] = {}
        """What an earlier reading found changed, by each container's identity."""
        self.before: dict[Member, Flow] = dict(earlier.members) if earlier else {}
        self.is_first = earlier is None
        for member, flow in self.before.items() if earlier and earlier.is_first else ():
            # The first reading knew of no changes, so its tracks may be wrong.
            self.before[member] = flow._replace(sure=flow.sure and NOTHING)
        for change in earlier.changes if earlier else ():
            self.changed.setdefault(id(change.container), []).append(change)

    def closed(self, flow: Flow) -> Flow:
        """With the lines and the lookups behind what it takes over from earlier passes."""
        waiting, done = set(flow.carried), set()
        while waiting:
            member = waiting.pop()
            done.add(member)
            more = [self.members.get(member, CONSTANT)]
            more += [each.flow for each in self.changes if id(each.container) == member]
            for each in more:
                lookups = flow.lookups | each.lookups
                flow = flow._replace(lines=flow.lines | each.lines, lookups=lookups)
                waiting |= each.carried - done
        return flow


class Scope:
    """The variables of the pass, or of one call within it."""

    def __init__(self, outside: Mapping[str, Any], own: set[str], parent: Scope | None = None):
        self.outside, self.own, self.parent = outside, own, parent
        self.flows: dict[str, Flow] = {}
        self.is_pass = False
        self.shared: set[str] = set()
        self.results: list[Flow] = []

    @property
    def globals(self) -> Any:
        maps = self.outside.maps if isinstance(self.outside, ChainMap) else []
        return maps[-2]


class Position(NamedTuple):
    """Where the reading is: under which branches and tests."""

    branches: frozenset[Branch] = NOTHING
    test: Flow = CONSTANT
    line: int = 0
