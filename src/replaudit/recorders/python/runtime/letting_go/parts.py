"""Tell the rows of a table that an untraced pass has cut out of another, as a group's table is.

The watched passes show which table that is, and whether its labels or its values tell the rows.
"""

from __future__ import annotations

from typing import Any, Sequence

from ...lineage import tags
from ...lineage.algebra import NO_ROW, Lineage, Tag, lost_rows, same_rows
from ...lineage.pandas_labels import by_name, names
from ...recording.data_kinds import kind, np, pd, same_values
from .evidence import Evidence
from .flows import NOTHING, Flow, Lookup, along
from .patterns import UNTRACED, Pattern

_MOST_KEYS = 8
_MOST_COLUMNS = 256


def _column(table: Any, name: Any) -> Any:
    return (table[name] if kind(table) == "frame" else table).to_numpy()


class _Origin:
    """A table that all the parts may have come from."""

    def __init__(self, table: Any, tag: Tag, part: Any, flow: Flow, evidence: Evidence) -> None:
        self._table, self._tag, self.names = table, tag, list(names(part))
        self.size = tag.size
        self._ids = pd.Index(tag.whole.strands[0].rows)
        flow = flow._replace(lookups=frozenset([Lookup(tag, "")]), carried=NOTHING)
        flow, tracks = along(flow, [tag])
        self.columns = [Pattern(flow, evidence, tracks) for _ in self.names]
        shared = set(names(table)).intersection(self.names)
        numeric = (name for name in shared if _column(table, name).dtype.kind in "biuf")
        self._keys = sorted(numeric, key=self.names.index)[:_MOST_KEYS]
        """The columns whose values the parts have kept."""
        self._keeps_labels = table.index.is_unique
        self._has_shown_labels = self._has_shown_order = False
        self._hashes: Any = None
        self._was_seen = np.zeros(tag.size, bool)

    def observe(self, part: Any, tag: Tag) -> bool:
        """Whether this part has come from it too."""
        if list(names(part)) != self.names or not self._ids.is_unique:
            return False
        found = (self._ids.get_indexer(each.rows) for each in tag.whole.strands)
        at = next((each for each in found if (each >= 0).all()), None)
        if at is None or (self._ids[at] == NO_ROW).any():
            return False
        self._was_seen[at] = True
        self._keeps_labels = self._keeps_labels and self._table.index[at].equals(part.index)
        # Labels that count from 0 may have been made anew.
        self._has_shown_labels |= not part.index.equals(pd.RangeIndex(len(part)))
        self._has_shown_order |= len(part) > 1
        kept = (n for n in self._keys if same_values(_column(self._table, n)[at], _column(part, n)))
        self._keys, self._hashes = list(kept), None
        for pattern, column in zip(self.columns, tag.spread(len(self.names))):
            pattern.observe(column, at)
        return True

    @property
    def by_label(self) -> bool:
        return bool(self._keeps_labels and self._has_shown_labels)

    def tells_rows(self) -> bool:
        if self._keys and self._hashes is None and not self.by_label:
            self._hashes = self._hashed(self._table)
        is_keyed = self.by_label or bool(self._keys and self._hashes.is_unique)
        return self._has_shown_order and is_keyed

    def agrees(self, other: _Origin) -> bool:
        if not (self.by_label and other.by_label):
            return not self.by_label or not other.by_label
        at = self._table.index.get_indexer(other._table.index)
        return bool((at >= 0).all() and self._ids[at].equals(other._ids))

    def _hashed(self, table: Any) -> Any:
        keys = np.column_stack([_column(table, name).astype(float) for name in self._keys])
        return pd.Index(pd.util.hash_pandas_object(pd.DataFrame(keys), index=False))

    def tag(self, parts: Sequence[Any]) -> Tag:
        """That of the parts, end to end."""
        size, index = sum(map(len, parts)), self._table.index
        at = np.full(1, -1)
        is_alike = all(list(names(each)) == self.names for each in (parts[0], parts[-1]))
        if is_alike and self.by_label:
            labels = parts[0].index.append([each.index for each in parts[1:]])
            extra = list(range(labels.nlevels - index.nlevels))
            at = index.get_indexer(labels.droplevel(extra) if extra else labels)
        elif is_alike:
            at = self._hashes.get_indexer(self._hashed(pd.concat(parts)))
        if (at < 0).any():
            return lost_rows(size, UNTRACED, self._tag)
        known = by_name(self._table, self._tag)
        columns = zip(self.columns, map(known.get, self.names))
        made = Tag(size, tuple(self._column_at(*each, at) for each in columns))
        return made if self.by_label else made.marked(inferred=True)

    def _column_at(self, pattern: Pattern, own: Lineage | None, at: Any) -> Lineage:
        """A column that was kept also keeps a strand that had no rows in the watched parts."""
        made, strands = pattern.make(at, len(at)), own.strands if own else ()
        if len(strands) < 2 or not any(same_rows(strands[0].rows, e) for e in pattern.tracks):
            return made
        unseen = (each for each in strands[1:] if not each.rows[self._was_seen].any())
        late = [each._replace(rows=each.rows[at]) for each in unseen]
        return made._replace(strands=(*made.strands, *(each for each in late if each.rows.any())))


class TablePart:
    def __init__(self, flow: Flow, evidence: Evidence) -> None:
        self._flow, self._evidence = flow, evidence
        self._origins: list[_Origin] | None = None

    def observe(self, part: Any, tag: Tag) -> None:
        if self._origins is None:
            reach, own = self._evidence.reach, names(part)
            is_plain = len(set(own)) == len(own) <= _MOST_COLUMNS
            self._origins = [
                _Origin(table, known, part, self._flow, self._evidence)
                for key, (table, known) in reach.tables.items()
                if is_plain and all(each.how != "move" for each in reach.changed.get(key, ()))
            ]
        self._origins = [each for each in self._origins if each.observe(part, tag)]

    @property
    def origin(self) -> _Origin | None:
        """Two tables may agree on the rows of their first labels, and on no others."""
        found = [each for each in self._origins or () if each.tells_rows()]
        found.sort(key=lambda each: -each.size)
        return found[0] if found and all(found[0].agrees(each) for each in found[1:]) else None

    def put(self, parts: Sequence[Any]) -> None:
        origin, start = self.origin, 0
        assert origin is not None
        whole = origin.tag(parts)
        for part in parts:
            size = len(part)
            is_alike = kind(part) != "frame" or len(part.columns) == len(origin.names)
            made = whole.rows(slice(start, start + size), size)
            tags.put(part, made if is_alike else lost_rows(size, UNTRACED, whole))
            start += size
