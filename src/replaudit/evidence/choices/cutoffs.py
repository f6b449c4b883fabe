"""A cut-off is read from a curve of held-out scores, and turns predictions into scored classes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from replaudit.evidence.choices import picking
from replaudit.evidence.choices.trials import before, for_first_fit
from replaudit.evidence.code import flow
from replaudit.evidence.code.script import Script
from replaudit.evidence.traced_study import TracedStudy
from replaudit.grouping import grouped
from replaudit.languages.statement import Statement
from replaudit.provenance.events import Place
from replaudit.provenance.scoring import Scoring

_CURVES = frozenset({"roc_curve", "precision_recall_curve", "det_curve", "roc", "performance"})
_AREAS = re.compile(r"auc\b|\btrap")
_PICKS = re.compile(
    r"\b(nan)?(arg|idx|which\.|slice_)(max|min)\(|\bcoords\(.*[\"']b(est)?[\"']"
    r"|== ?([\w.\[\]\"']+\.)?(max|min)\(|\b(nlargest|nsmallest)\(1\b|\b(max|min)\(zip\("
    rf"|{picking.SORTS.pattern}.*({picking.TAKES_AN_END.pattern})"
)
_TAKES_NO_CLASSES = re.compile(r"auc|curve|loss|brier|m[sa]e|r2|correlation|average precision")


class _Stage(IntEnum):
    NONE = 0
    CURVE = 1
    CUTOFF = 2
    CLASSES = 3


@dataclass(frozen=True)
class Cutoff:
    """`share` says how many of the rows that the first fit of `final` is tested on are also
    behind the `curve`."""

    curve: Scoring
    choice: Place
    final: Scoring
    share: float


def takes_classes(scoring: Scoring) -> bool:
    return not _TAKES_NO_CLASSES.search(scoring.score.metric)


def cutoffs(study: TracedStudy) -> Iterator[list[Cutoff]]:
    """For each place that draws a held-out curve, the scores that apply its cut-off."""
    held_out = [s for s in study.reported if s.in_fit == 0 and not s.mismatched]
    of_classes = [s for s in held_out if takes_classes(s)]
    for site, curves in grouped(held_out, lambda s: s.score.site).items():
        statements = flow.statements_of(study, curves[0].score, site[-1].file) if site else []
        if not statements or _CURVES.isdisjoint(statements[0].texts("call")):
            continue
        walk = _Walk(study.script(site[-1].file))
        walk.out_of(statements)
        found = [
            cutoff
            for same in grouped(of_classes, lambda s: s.score.site).values()
            if (cutoff := _applied(study, walk, curves, same[0]))
        ]
        if found:
            yield found


def _applied(
    study: TracedStudy, walk: "_Walk", curves: list[Scoring], final: Scoring
) -> Cutoff | None:
    provenance = study.provenance
    earlier = for_first_fit(provenance, before(curves, final), final)
    if not earlier or walk.choice is None:
        return None
    statements = flow.statements_of(study, final.score, walk.script.file)
    stages = [walk.stages.get(statement, _Stage.NONE) for statement in statements]
    # A function of the study's that is given the cut-off makes the classes itself.
    if _Stage.CLASSES not in stages and _Stage.CUTOFF not in stages[1:]:
        return None
    tested = provenance.tested_rows(final, final.fits[0])
    shared = np.isin(tested, provenance.scored_rows(earlier[-1]))
    share = shared.sum() / max(len(shared), 1)
    return Cutoff(earlier[-1], walk.script.place(walk.choice), final, share)


class _Walk:
    """Follows one curve. A table's column carries it under its own name, and not the table's."""

    def __init__(self, script: Script) -> None:
        self.script = script
        self.stages: dict[Statement, _Stage] = {}
        self.choice: Statement | None = None

    def out_of(self, statements: Sequence[Statement]) -> None:
        """Start at the curve's statement, and go on at each call that led there."""
        stage = _Stage.CURVE
        for statement in statements:
            stage = self._after(statement, stage)

    def _after(self, start: Statement, stage: _Stage) -> _Stage:
        """The stage of what the function gives back."""
        held: dict[str, _Stage] = {}
        for statement in (start, *self.script.after(start)):
            if statement is not start:
                read = {word.text for word in statement.words if word.kind in ("name", "text")}
                stage = max((held[name] for name in read & held.keys()), default=_Stage.NONE)
            stage = self._advanced(statement, stage, held)
            if statement is not start:
                self.stages[statement] = stage
            made = self.script.assigned(statement) or statement.texts("target")[-1:]
            held |= dict.fromkeys(made, stage)
        return stage

    def _advanced(self, statement: Statement, stage: _Stage, held: dict[str, _Stage]) -> _Stage:
        code = self.script.code(statement)
        if stage == _Stage.CURVE and _PICKS.search(code):
            self.choice = self.choice or statement
            stage = _Stage.CUTOFF
        elif stage == _Stage.CURVE and _AREAS.search(code):
            return _Stage.NONE
        # In `p > cuts[best]`, the comparison is with the curve's own values.
        names = "|".join(re.escape(name) for name in held if held[name])
        name = rf"(?:{names})\b"
        compared = rf"(?<![-%|])(>|<(?!-))=?\s*([\w.]+[(\[])*{name}|\b{name}\s*(>|<(?!-))"
        if stage == _Stage.CUTOFF and names and re.search(compared, code):
            return _Stage.CLASSES
        return stage
