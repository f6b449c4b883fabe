"""What the watched passes of hot code were seen to do, besides changing values."""

from __future__ import annotations

from bisect import bisect
from math import inf
from typing import Any, Callable

from ...lineage.algebra import EMPTY, Lineage, Strand, combine, same_rows
from ...modelling import models
from ...recording import places
from ...recording.data_kinds import np
from . import marks
from .flows import Flow
from .marks import LossError, TracingNeededError
from .reach import Reach

_SCORING = ("fit", "predict", "measure")
# Untraced passes could not write these, and no summary stands for them.
_ALWAYS_WRITTEN = ("intervention", "write", "failure", "kept", "subset", "plot")
_MADE = ("generated", "made")
_MOST_FITS = 64
# The seconds that must be saved by losing rows that seldom matter, and rows that are likely to.
_SMALL_STAKE, _LARGE_STAKE = 1.0, 30.0
# For so long, tracing waits for a pass to take a branch that none has taken.
_WAITING_SECONDS = 0.4


class Evidence:
    def __init__(self, reach: Reach) -> None:
        self.reach, self.since = reach, marks.tick()
        self.first_id = 0
        """That of the first event which was heard."""
        self.by_line: dict[int, Lineage] = {}
        """The draws and the summaries that each line brings in."""
        self.objection = ""
        self.scores = self.fits = self.measures = False
        self.predictions: list[int] = []
        self.asked: list[tuple[int, int, Lineage]] = []
        """The fit, the rows and the features of this pass's predictions by earlier models."""
        self.place: dict[str, Any] = {}
        self.predict_again: Callable[[int, Any], Strand | None] = lambda like, passes: None
        """Records the predictions of some passes in full, if their model and rows are known."""
        self._fitted: dict[int, tuple[Lineage, Any]] = {}
        self._first_fit = 0
        self._doings: set[Any] = set()
        self._usual: set[Any] | None = None
        self._distance, self._distances = inf, []  # type: float, list[float]
        """How far the held-out rows lie from the fitted ones, in this pass and in those before."""
        self._settings: set[Any] = set()
        self._usual_settings: set[Any] | None = None
        self._cost = self._stake = 0.0
        self.tunes = False
        """The passes try other settings, or choose among their scores."""

    def weigh(self, cost: float, stake: float) -> None:
        """Note what tracing this code has cost so far, and what the rest would."""
        self._cost, self._stake = cost, max(stake, self._stake)

    @property
    def has_waited(self) -> bool:
        """Whether tracing has cost so much that a less complete trace will do."""
        is_endless = self._stake == inf
        return is_endless or (self._cost >= _WAITING_SECONDS and self._stake >= _SMALL_STAKE)

    @property
    def is_dear(self) -> bool:
        return self._cost >= _WAITING_SECONDS and self.has_waited

    def accept_loss(self, what: str, is_table: bool = False) -> None:
        """Raise unless enough time is at stake. A lost table takes its outcome with it."""
        if self.fits or self.predictions:
            raise TracingNeededError(what)
        is_table = is_table or self.reach.has_unknown_items
        if self._stake < (_LARGE_STAKE if is_table or marks.may_hold_out else _SMALL_STAKE):
            raise LossError(what)

    def hear(self, event: str, identity: int, fields: dict[str, Any]) -> None:
        self.first_id = self.first_id or identity
        if event == "draw":
            self.add(fields.get("line", 0), Lineage(draws=(identity,)))
        elif event in _SCORING:
            self.scores = True
            self._hear_model(event, identity, fields)
        elif event == "choose" and (fields["how"] != "threshold" or self.reach.may_stop):
            self.tunes = True
            if self.reach.may_stop or not (self.fits and self.measures):
                self.objection = "a choice"
        elif event in _ALWAYS_WRITTEN or (event == "source" and fields["kind"] not in _MADE):
            self.objection = event

    def _hear_model(self, event: str, identity: int, fields: dict[str, Any]) -> None:
        spot, fit = (event, fields.get("file"), fields.get("line")), fields.get("fit")
        if event == "fit":
            self.fits, self._first_fit = True, self._first_fit or identity
            if len(self._fitted) < _MOST_FITS:
                self._fitted[identity] = models.last_rows, fields.get("settings")
            self._doings.add((*spot, fields["model"], *_columns(models.last_rows)))
        elif event == "measure":
            self.measures = True
        else:
            self.predictions.append(identity)
            self.place = {name: fields.get(name) for name in ("file", "line", "callers")}
            if fit in self._fitted:
                rows, settings = self._fitted[fit]
                overlaps = _share(models.last_rows, rows)
                # Each setting's held-out score counts, as the study may type in the best.
                self._doings.add((*spot, overlaps))
                if overlaps is False and not models.last_rows.draws:
                    self._distance = min(self._distance, _distance(models.last_rows, rows))
                self._settings.add(None if overlaps else settings)
            elif fit and 0 < self._first_fit <= fit and len(self._fitted) < _MOST_FITS:
                self.objection = "a model that outlives its pass"
            elif fit and not 0 < self._first_fit <= fit:
                self.asked.append((fit, fields["rows"], models.last_rows))

    def end_pass(self) -> None:
        doings, self._doings, self._fitted, self.asked = self._doings, set(), {}, []
        if doings and self._usual not in (None, doings):
            self.objection = "passes that differ"
        self._usual = doings or self._usual
        self._distances += [self._distance] * (self._distance < inf)
        self._distance = inf
        settings, self._settings = self._settings, set()
        self.tunes |= bool(settings and self._usual_settings not in (None, settings))
        self._usual_settings = settings or self._usual_settings
        if self.objection:
            raise TracingNeededError(self.objection)

    def may_overlap_later(self) -> bool:
        """Whether some pass to come may fit the very rows that the watched ones held out."""
        found = self._distances
        are_closing = found and found[-1] < found[0] and found == sorted(found, reverse=True)
        return bool(are_closing or (found and self.reach.has_missing_keys))

    def add(self, line: int, lineage: Lineage) -> None:
        self.by_line[line] = combine([self.by_line.get(line, EMPTY), lineage])

    def behind(self, flow: Flow) -> Lineage:
        return combine([EMPTY, *(self.by_line[line] for line in flow.lines & self.by_line.keys())])

    def is_fresh(self, identity: int) -> bool:
        return 0 < self.first_id <= identity

    def prediction_of(self, row: int) -> int:
        """The `predict` event that made an id, or 0 if no watched pass did."""
        at = bisect(self.predictions, row) if self.is_fresh(row) else 0
        return self.predictions[at - 1] if at else 0

    def untraced(self, like: int, count: int) -> Strand:
        return models.untraced_predictions(like, count, {**places.place(), **self.place})


def _columns(lineage: Lineage) -> set[str]:
    return {name for strand in lineage.strands for name in strand.columns}


def _distance(asked: Lineage, fitted: Lineage) -> int:
    new, old = asked.strands[0].rows, fitted.strands[0].rows
    return int(max(new.min() - old.max(), old.min() - new.max(), 0)) if len(new) * len(old) else 0


def _share(asked: Lineage, fitted: Lineage) -> bool | None:
    """Whether any of the rows that a model is asked about were in its fit."""
    if not (asked.strands and fitted.strands):
        return None
    new, old = asked.strands[0].rows, fitted.strands[0].rows
    if same_rows(new, old):
        return True
    return bool((old == new[0]).any() if len(new) == 1 else np.isin(new, old).any())
