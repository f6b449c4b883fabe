"""Traces made by hand, with no interpreter and no sandbox.

    trace = TraceBuilder()
    data = trace.source()                         # ten rows of d.csv, with the columns x and y
    model = trace.fit(data.rows("1-6"))           # y on x
    test = data.rows("5-10")
    score = trace.score(trace.predict(model, test["x"]), test["y"])
    assert trace.scoring(score).in_fit == 2

Each event stands on the next line of study.R, unless it is given a `line`.
"""

from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from replaudit.provenance import events
from replaudit.provenance.events import Lineage, Loss, Resample, Strand, Vector
from replaudit.provenance.provenance import Provenance
from replaudit.provenance.trace import Process, Trace


def numbered(rows):
    """`"1-3 7"` is `[1, 2, 3, 7]`, and a list stays as it is."""
    if not isinstance(rows, str):
        return list(rows)
    spans = (span.split("-") for span in rows.split())
    return [row for span in spans for row in range(int(span[0]), int(span[-1]) + 1)]


def vector(values):
    return Vector(np.array(values, np.int32))


@dataclass(frozen=True)
class Values:
    """A table or a column of the study, of which only the lineage is known."""

    lineage: Lineage

    def __len__(self):
        return len(self.ids) if self.lineage.strands else 0

    @property
    def ids(self):
        return self.lineage.strands[0].rows.values

    def rows(self, rows):
        """Some elements, counted from 1. A 0 is an element with no row, as a lag begins with."""
        at = numbered(rows)
        return self._each(lambda s: replace(s, rows=vector(np.append(0, s.rows.values)[at])))

    def __getitem__(self, columns):
        return self._each(lambda strand: replace(strand, columns=tuple(columns.split())))

    def __or__(self, other):
        """Side by side, as after a join or arithmetic."""
        return self._with(strands=self.lineage.strands + other.lineage.strands)

    def __add__(self, other):
        """End to end."""
        return self._each(lambda strand: replace(strand, rows=vector([*self.ids, *other.ids])))

    def drawn(self, draw):
        return self._with(draws=(*self.lineage.draws, draw.id))

    def learned(self, step):
        return self._with(learned=(*self.lineage.learned, step.id))

    def inferred(self):
        return self._each(lambda strand: replace(strand, inferred=True))

    def lost(self):
        return self._with(strands=(), lost=Loss("mix()", "study.R", 99))

    def _each(self, change):
        return self._with(strands=tuple(map(change, self.lineage.strands)))

    def _with(self, **fields):
        return Values(replace(self.lineage, **fields))


UNTRACED = Values(Lineage())


class TraceBuilder:
    def __init__(self):
        self._events, self._provenance = [], None
        self._next_id, self._line, self._passes = 1, 0, ()

    def add(self, event_type, **fields):
        self._line += 1
        fields = {k: v.lineage if isinstance(v, Values) else v for k, v in fields.items()}
        place = {"file": "study.R", "line": self._line, "passes": self._passes}
        event = event_type(id=self._next_id, **place | fields)
        self._next_id += 1 + fields.get("rows", 0)
        self._events.append(event)
        self._provenance = None
        return event

    def loop(self, items, traced=None):
        """Each pass goes over the same lines. Given `traced`, only those passes do."""
        loop, outer, items = self.add(events.Loop), self._passes, list(items)
        numbers = range(1, len(items) + 1) if traced is None else numbered(traced)
        for number in numbers:
            self._line, self._passes = loop.line, (*outer, (loop.id, number))
            yield items[number - 1]
        self._passes = outer
        if len(numbers) < len(items):
            counts = {"total": len(items), "traced": len(numbers)}
            self.add(events.Untraced, line=loop.line, loop=loop.id, **counts)
            self._line -= 1

    def collect(self, predict, items, traced=None):
        """A loop fills a vector with the one prediction that `predict` gives for each item."""
        made = {item: predict(item).ids[0] for item in self.loop(items, traced)}
        if rest := [item for item in items if item not in made]:
            fields = {"kind": "untraced", "like": min(made.values()) - 1, "rows": len(rest)}
            made |= zip(rest, _rows_of(self.add(events.Predict, **fields)).ids, strict=True)
            self._line -= 1
        return Values(Lineage((Strand(vector([made[item] for item in items])),)))

    def source(self, name="d.csv", rows=10, columns="x y", kind="file", **fields):
        """Files of one name have the same bytes, unless they are given a `key`."""
        fields = {"key": name if kind in ("file", "bundled") else None} | fields
        names = tuple(columns.split())
        source = self.add(events.Source, kind=kind, name=name, rows=rows, columns=names, **fields)
        return _rows_of(source)[columns]

    def group(self, values, groups):
        """An aggregate: element i goes into row `groups[i]`, from 1."""
        members, rows = vector(values.ids), max(groups)
        group = self.add(events.Group, rows=rows, members=members, groups=vector(groups))
        return _rows_of(group)[" ".join(values.lineage.columns)]

    def stack(self, values, columns):
        """A reshape to long: all rows of the first column, then all rows of the next."""
        names = tuple(columns.split())
        members = vector(np.tile(values.ids, len(names)))
        which = vector(np.repeat(range(1, len(names) + 1), len(values)))
        stack = self.add(events.Stack, rows=which.size, members=members, columns=names, which=which)
        return _rows_of(stack)

    def join(self, left, right, keyed=True):
        self.add(events.Join, data=left | right, keyed=keyed)
        return left | right

    def table(self, name, values, **fields):
        """Some rows are given a variable's name."""
        table = self.add(events.Derive, name=name, data=values, **fields)
        return values._each(lambda strand: replace(strand, via=(table.id,)))

    def draw(self, size=0, population=0, replace=False):
        """Without a size it is noise, and picks no rows."""
        picks = Resample(size, population, replace) if size else None
        return self.add(events.Draw, function="sample" if size else "rnorm", resample=picks)

    def learn(self, values, step="scale", **fields):
        return self.add(events.Learn, step=step, data=values, **fields)

    def fit(self, outcome, features=None, model="lm", **fields):
        """Given a table alone, it fits y on x."""
        if features is None:
            outcome, features = outcome["y"], outcome["x"]
        fields |= {"model": model, "outcome": outcome, "features": features}
        return self.add(events.Fit, rows=len(outcome) or len(features), **fields)

    def predict(self, fit, features, **fields):
        fields = {"fit": fit and fit.id, "rows": len(features), "features": features} | fields
        return _rows_of(self.add(events.Predict, **fields))

    def fitted(self, fit, kind="fitted"):
        return self.predict(fit, Values(fit.outcome) | Values(fit.features), kind=kind)

    def score(self, predictions, labels, metric="mse", **fields):
        fields |= {"metric": metric, "predictions": predictions, "labels": labels}
        return self.add(events.Score, rows=len(predictions) or len(labels), **fields)

    def test(self, fit, table, /, **fields):
        """Predict from a table's x, and score against its y."""
        return self.score(self.predict(fit, table["x"]), table["y"], **fields)

    @property
    def provenance(self):
        if self._provenance is None:
            self._provenance = Provenance(Trace((Process(1, tuple(self._events), ()),)))
        return self._provenance

    def scoring(self, score):
        [found] = (each for each in self.provenance.scorings if each.score.id == score.id)
        return found

    def numbers(self, ids):
        """The numbers that some rows have in their sources, from 1."""
        return self.provenance.index.numbers(ids).tolist()


def _rows_of(event):
    return Values(Lineage((Strand(vector(range(event.id + 1, event.id + 1 + event.rows))),)))
