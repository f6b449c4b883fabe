"""The paper's figures, as `audit.json` lists them. No finding rests on a picture."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from replaudit.exhibits import document
from replaudit.exhibits.exhibits import Exhibits
from replaudit.exhibits.figures import previews
from replaudit.exhibits.figures.picture_files import CHUNK_PLOTS
from replaudit.exhibits.figures.ties import Tie, Ties
from replaudit.exhibits.figures.views import View
from replaudit.provenance.events import Place
from replaudit.result import Run
from replaudit.result.figures import CodeLine, Figure, FigurePart, FigureStatus, Picture
from replaudit.sandbox.running.rerun import Rerun
from replaudit.study.folder import Study

# A photograph beside a plot does not make the figure one without code.
_WORST_FIRST: tuple[FigureStatus, ...] = (
    "not-written",
    "empty",
    "not-saved",
    "written",
    "identical",
    "no-code",
)
_ENDINGS = {
    "skipped": "Its script was not run.",
    "failed": "Its script had failures.",
    "timeout": "Its script ran out of time.",
    "interrupted": "The audit was interrupted in its script.",
}
_NO_ROOM = Picture(cause="It found no room among the files that were kept.")


def figures(study: Study, done: Rerun, exhibits: Exhibits) -> tuple[Figure, ...]:
    """Also saves their previews among the rerun's files."""
    papers = [paper for paper in exhibits.papers if paper.figures]
    if not papers:
        return ()
    with tempfile.TemporaryDirectory(prefix="replaudit-") as scratch:
        ties = Ties(study, done, exhibits.trace, papers, Path(scratch))
        # A picture with no number and no code is a logo or a formula.
        found = {
            figure: own
            for figure, own in ties.all().items()
            if figure.numbered or any(tie.writer for tie in own)
        }
        written = ties.files.written
        pairs = [(t.shipped, written.get(t.output or "")) for own in found.values() for t in own]
        # Where time runs out, it is better spent on what the rerun wrote.
        pairs.sort(key=lambda pair: not pair[1])
        views = ties.viewer.views("whole", [path for pair in pairs for path in pair if path])
        listing = _Listing(study, done, ties, views)
        return tuple(listing.figure(figure, own) for figure, own in found.items())


@dataclass(frozen=True)
class _Listing:
    study: Study
    done: Rerun
    ties: Ties
    views: Mapping[Path, View]

    def figure(self, figure: document.Figure, ties: Sequence[Tie]) -> Figure:
        parts = tuple(map(self._part, ties))
        statuses = {part.status for part in parts}
        status = min(statuses, key=_WORST_FIRST.index, default=_WORST_FIRST[-1])
        return Figure(
            label=figure.label,
            caption=figure.caption,
            file=figure.file,
            line=figure.line,
            page=figure.page,
            status="written" if statuses == {"identical", "no-code"} else status,
            parts=parts,
        )

    def _part(self, tie: Tie) -> FigurePart:
        status, note = self._outcome(tie)
        output = None if (tie.output or "").startswith(CHUNK_PLOTS) else tie.output
        written = self.ties.files.written
        new = self._picture(output, written[tie.output]) if tie.output in written else None
        writer = tie.writer
        return FigurePart(
            status=status,
            evidence=tie.evidence,
            file=tie.file,
            output=output if writer else None,
            writer=self._line(writer.place) if writer else None,
            caller=self._line(writer.caller) if writer and writer.caller else None,
            recorded=bool(writer and writer.recorded),
            note=note,
            shipped=self._picture(tie.file, tie.shipped) if tie.shipped else None,
            new=new,
        )

    def _picture(self, file: str | None, path: Path | None) -> Picture:
        return previews.picture(file, self.views[path], self.done.files) if path else _NO_ROOM

    def _line(self, place: Place) -> CodeLine:
        file, line = place.file, place.line or None
        return CodeLine(file=file, line=line, cell=self.done.survey.cell(file, line))

    def _outcome(self, tie: Tie) -> tuple[FigureStatus, str | None]:
        if not tie.writer:
            return "no-code", None
        if not tie.output:
            return "not-saved", None
        if tie.output not in self.ties.files.written:
            return self._unwritten(tie, (tie.writer.caller or tie.writer.place).file)
        new, digest = self.ties.files.written[tie.output], self.ties.viewer.digest
        trouble = _ENDINGS.get(self.done.runs[self.done.writers[tie.output] - 1].status)
        if new and self.views[new].blank:
            if trouble:
                return "not-written", f"{trouble} The file that it left is blank."
            return "empty", None
        if new and tie.shipped:
            if digest(new) == digest(tie.shipped):
                return "identical", "The two files have the same bytes."
            if self.views[new].digest and self.views[new].digest == self.views[tie.shipped].digest:
                return "identical", "The two files hold the same picture, in other bytes."
        return "written", trouble and f"{trouble} The picture may be incomplete."

    def _unwritten(self, tie: Tie, script: str) -> tuple[FigureStatus, str | None]:
        run: Run | None = next((each for each in self.done.runs if each.script == script), None)
        if run and run.status == "ok" and "chunk" in tie.evidence:
            return "not-saved", "Its document ran, and the rerun kept no plot of this chunk."
        if run:
            return "not-written", _ENDINGS.get(run.status)
        return "not-written", None if script in self.study.reached else _ENDINGS["skipped"]
