"""Open a saved audit's study and evidence again, if they are as the audit left them."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from replaudit.pipeline import paper_sources, saved_rerun, study_settings
from replaudit.pipeline.saved_rerun import Record
from replaudit.refusal import Refusal
from replaudit.result import Audit
from replaudit.sandbox.options import Options
from replaudit.sandbox.running.rerun import Rerun
from replaudit.study.folder import Study
from replaudit.study.inputs import settings
from replaudit.study.inputs.digests import contents
from replaudit.study.inputs.opening import opened


class CannotReopen(Exception):
    """Why a saved audit cannot be analysed again."""


@dataclass(frozen=True)
class Reopened:
    """`record` has the study's new place and papers, if the user named any."""

    folder: Path
    audit: Audit
    study: Study
    record: Record

    def rerun(self, options: Options) -> Rerun:
        if lost := self.record.lost(self.folder):
            raise CannotReopen(
                f"Its {lost} is gone or changed. Restore it, or audit the study again."
            )
        return self.record.rerun(self.folder, options)

    def papers(self) -> list[Path]:
        """Those that were named. Any others are found again by the analysis."""
        root = self.study.root
        named = [root / name for name in self.record.papers or self.study.settings.papers]
        for paper in named or [root / name for name in self.audit.papers]:
            if not paper.is_file():
                raise CannotReopen(f"The paper {paper} is gone. Name it with --paper.")
        return [paper.resolve() for paper in named]


@contextmanager
def reopened(
    folder: Path, audit: Audit, moved_to: Path | None, papers: Sequence[Path]
) -> Iterator[Reopened]:
    record = _record(folder)
    if moved_to:
        record = replace(record, study=str(moved_to.absolute()))
    elif not Path(record.study).exists():
        raise CannotReopen(f"The study is no longer at {record.study}. Name it with --study.")
    with ExitStack() as stack:
        try:
            find = paper_sources.finder(record.papers)
            study = stack.enter_context(opened(Path(record.study), record.entries, find))
        except Refusal as refusal:
            # A slip in a new [[accept]] or in --study is the user's to mend.
            if moved_to or isinstance(refusal, settings.BadSettings):
                raise
            raise CannotReopen(f"The study has changed: {refusal}") from None
        if papers:
            named = study_settings.named_papers(study, papers)
            record = replace(record, papers=saved_rerun.paper_names(named, study.root))
        record = replace(record, contents=_unchanged_contents(study, record, audit))
        study = study_settings.overruled(study, record.entries, record.papers)
        yield Reopened(folder, audit, study, record)


def _record(folder: Path) -> Record:
    again = "Audit the study again for a new analysis."
    try:
        return saved_rerun.load(folder)
    except FileNotFoundError:
        raise CannotReopen(f"It has no {saved_rerun.FILE}. {again}") from None
    except (OSError, ValueError) as error:
        raise CannotReopen(f"Its {saved_rerun.FILE} cannot be read: {error}. {again}") from None


def _unchanged_contents(study: Study, record: Record, audit: Audit) -> dict[str, str]:
    """Papers and acceptances may change, as the rerun does not depend on them."""
    now = contents(study.root)
    papers = {*record.papers, *audit.papers, *study.settings.papers, *record.settings.papers}
    used = {*study.code, *(node.label for node in audit.graph.nodes if node.kind == "source")}
    free = papers - used
    asked, before = (replace(s, accept=(), paper=()) for s in (study.settings, record.settings))
    if asked == before:
        free.add(settings.FILE)
    names = (now.keys() | record.contents.keys()) - free
    if changed := sorted(name for name in names if now.get(name) != record.contents.get(name)):
        raise CannotReopen(f"The study has changed, first in {changed[0]}. Audit it again.")
    return now
