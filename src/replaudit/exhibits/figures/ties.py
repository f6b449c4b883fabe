"""Tie each figure of the paper to the pictures that the code saves, and say on what evidence."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from replaudit.exhibits.document import Document, Figure, Picture
from replaudit.exhibits.figures import numbered_names
from replaudit.exhibits.figures.chunk_plots import ChunkPlots, Plot
from replaudit.exhibits.figures.likeness import Likeness
from replaudit.exhibits.figures.limits import MOST_CANDIDATES
from replaudit.exhibits.figures.numbered_names import Number
from replaudit.exhibits.figures.picture_files import PictureFiles, stem
from replaudit.exhibits.figures.viewing import Viewer
from replaudit.exhibits.figures.writers import Writer, Writers
from replaudit.grouping import grouped
from replaudit.provenance.events import Place
from replaudit.provenance.trace import Trace
from replaudit.result.figures import FigureEvidence
from replaudit.sandbox.running.rerun import Rerun
from replaudit.study.folder import Study

_MOST_PANELS = 12
_DRAWING = re.compile(r"\w*plot\w*|hist|curve|image|persp|pairs|heatmap|scatter|bar|imshow")


@dataclass(frozen=True)
class Tie:
    """`file` is the paper's picture, which lies at `shipped`, and `output` is the code's."""

    file: str | None = None
    shipped: Path | None = None
    output: str | None = None
    writer: Writer | None = None
    evidence: tuple[FigureEvidence, ...] = ()


class Ties:
    """The pictures that a paper embeds are put into `scratch`."""

    def __init__(
        self, study: Study, done: Rerun, trace: Trace, papers: Sequence[Document], scratch: Path
    ) -> None:
        self._papers, self._scratch = papers, scratch
        self.files = PictureFiles(study, done, [paper.file for paper in papers])
        self.viewer = Viewer()
        self._chunks = ChunkPlots(study)
        self._named = {
            (figure, picture): self.files.named(paper, figure, picture)
            for paper in papers
            for figure in paper.figures
            for picture in figure.pictures
            if picture.name
        }
        asked = {file for file, _ in self._named.values()}
        self._source = Writers(study, done, trace, {*self.files.names, *asked})
        self._writers = self._source.all
        self._by_stem = grouped(self._writers, stem)

    def all(self) -> dict[Figure, list[Tie]]:
        """A figure's number counts only where its pictures lead to no code."""
        found = {f: ties for paper in self._papers for f, ties in self._by_pictures(paper)}
        found = _without_shared_namesakes(found)
        numbers = {f: numbered_names.of_figure(f, p.file) for p in self._papers for f in p.figures}
        taken = {stem(file) for ties in found.values() for t in ties if (file := t.output)}
        counts = Counter(numbers.values())
        # Figures are renumbered as a paper is revised, and their files seldom.
        renumbered = any(
            (own := numbered_names.of_file(tie.file or "")) and numbers[figure] not in (own, None)
            for figure, ties in found.items()
            for tie in ties
        )
        for paper in self._papers:
            plots = self._chunks.of_captions([each.caption for each in paper.figures], paper.file)
            for at, figure in enumerate(paper.figures):
                ties, number = found[figure], numbers[figure]
                if any(tie.writer for tie in ties):
                    continue
                if (plot := plots.get(at)) and plot.includes:
                    found[figure] = _joined(ties, self._included(plot, figure, paper))
                elif plot:
                    found[figure] = _joined(ties, [self._of_chunk(Tie(), plot)])
                elif number and counts[number] == 1 and not (renumbered or _is_known(ties)):
                    found[figure] = _joined(ties, self._by_number(number, taken))
        return found

    def _by_pictures(self, paper: Document) -> Iterator[tuple[Figure, list[Tie]]]:
        on_pages = [figure for figure in paper.figures if figure.page]
        if on_pages and paper.path:
            for figure, files in self._likeness(paper).on_pages(paper.path, on_pages).items():
                yield figure, [self._of_file(file, paper, evidence) for file, evidence in files]
            return
        embedded = {p: self._unpacked(p) for f in paper.figures for p in f.pictures if p.content}
        alike = self._likeness(paper).of_embedded(list(embedded.values())) if embedded else {}
        for figure in paper.figures:
            ties = []
            for picture in figure.pictures:
                path = embedded.get(picture)
                if path and (file := alike[path]):
                    tie = self._of_file(file, paper, "picture")
                elif picture.name:
                    tie = self._of_name(*self._named[figure, picture], paper)
                else:
                    tie = Tie()
                ties.append(
                    replace(tie, file=None, shipped=path) if path and not tie.shipped else tie
                )
            yield figure, ties

    def _unpacked(self, picture: Picture) -> Path:
        path = self._scratch / f"{hash(picture):x}"
        path.write_bytes(picture.content)
        return path

    def _likeness(self, paper: Document) -> Likeness:
        paths = {f: self.files.shipped.get(f) or self.files.written[f] for f in self.files.names}
        crowds = Counter(map(posixpath.dirname, paths))
        name = posixpath.splitext(paper.file)[0]

        def rank(file: str) -> tuple[int, ...]:
            """Each draft may have its own copies. A folder of thousands holds a study's data."""
            nearness = len(posixpath.commonprefix([file, name]))
            return *self._rank(file), -nearness, crowds[posixpath.dirname(file)]

        order = sorted(paths, key=rank)
        found = {file: path for file in order[:MOST_CANDIDATES] if (path := paths[file])}
        return Likeness(found, self._writers.keys(), self.viewer)

    def _rank(self, file: str) -> tuple[bool, bool, bool]:
        """Less is better: a file that was written again, and that can be shown."""
        unseen = file.lower().endswith("ps")
        return file not in self.files.written, file not in self._writers, unseen

    def _of_file(self, file: str, paper: Document, evidence: FigureEvidence) -> Tie:
        tie = self._of_name(file, self.files.shipped.get(file), paper)
        return replace(tie, evidence=(evidence, *(e for e in tie.evidence if e != "path")))

    def _of_name(self, file: str, shipped: Path | None, paper: Document) -> Tie:
        tie = Tie(file, shipped)
        if file in self._writers:
            return self._with(tie, file, "path")
        if plot := self._chunks.of_file(file, paper.file):
            return self._of_chunk(tie, plot)
        if shipped and (original := next(self._originals(shipped), None)):
            return self._with(tie, original, "copy")
        if namesake := self._namesake(file):
            return self._with(tie, namesake, "same-name")
        return tie

    def _with(self, tie: Tie, output: str, evidence: FigureEvidence) -> Tie:
        shipped = tie.shipped or self.files.shipped.get(output)
        file = tie.file if tie.shipped or not shipped else output
        return Tie(file, shipped, output, self._writers.get(output), (evidence,))

    def _included(self, plot: Plot, figure: Figure, paper: Document) -> list[Tie]:
        """A journal's manuscript often has only the captions, and its source names the files."""
        there = replace(figure, file=plot.place.file)
        named = (self.files.named(paper, there, Picture(name)) for name in plot.includes)
        return [self._of_name(file, shipped, paper) for file, shipped in named]

    def _of_chunk(self, tie: Tie, plot: Plot) -> Tie:
        """grid may leave a blank page before a plot, which knitr does not count."""
        pages = (Plot(plot.place, number) for number in range(1, 2 * plot.number + 1))
        kept = {path: page for page in pages if (path := self.files.written.get(page.file))}
        views = self.viewer.views("whole", list(kept))
        drawn = [page for path, page in kept.items() if not views[path].blank]
        plot = drawn[plot.number - 1] if len(drawn) >= plot.number else plot
        writer = Writer(plot.place, recorded=plot.file in self.files.written)
        return replace(tie, output=plot.file, writer=writer, evidence=("chunk",))

    def _originals(self, copy: Path) -> Iterator[str]:
        """Authors copy a picture into the paper's folder, often under another name."""
        size, digest = copy.stat().st_size, self.viewer.digest
        for file in sorted(self._by_size.get(size, ()), key=self._rank):
            paths = filter(None, (self.files.shipped.get(file), self.files.written.get(file)))
            if digest(copy) in map(digest, paths):
                yield file

    @cached_property
    def _by_size(self) -> dict[int, list[str]]:
        sides = self.files.shipped, self.files.written
        sizes = (
            (f, p.stat().st_size) for side in sides for f in self._writers if (p := side.get(f))
        )
        return {size: [f for f, _ in same] for size, same in grouped(sizes, lambda s: s[1]).items()}

    def _namesake(self, file: str) -> str | None:
        """The output whose path ends most like the paper's."""
        others = self._by_stem.get(stem(file), [])

        def shared(other: str) -> int:
            folders = (posixpath.dirname(each).lower().split("/")[::-1] for each in (file, other))
            return len(posixpath.commonprefix([*folders]))

        best = [each for each in others if shared(each) == max(map(shared, others))]
        ending = posixpath.splitext(file)[1].lower()
        best = [each for each in best if ending and each.lower().endswith(ending)] or best
        return next(iter(self._in_one_folder(best)), None)

    def _in_one_folder(self, files: Iterable[str]) -> list[str]:
        """One format of each picture. Files in several folders are as many rivals."""
        ranked = sorted(files, key=self._rank)
        best = [file for file in ranked if self._rank(file)[:2] == self._rank(ranked[0])[:2]]
        folders = set(map(posixpath.dirname, best))
        same = grouped((file for file in ranked if posixpath.dirname(file) in folders), stem)
        if len(folders) > 1 or len(same) > _MOST_PANELS:
            return []
        return [formats[0] for _, formats in sorted(same.items())]

    def _by_number(self, number: Number, taken: set[str]) -> list[Tie]:
        files = [file for file in self._numbered_files.get(number, ()) if stem(file) not in taken]
        ties = [self._with(Tie(), file, "numbered-file") for file in self._in_one_folder(files)]
        if any(tie.writer for tie in ties):
            return ties
        return _joined(ties, self._by_comment(number, taken))

    @cached_property
    def _numbered_files(self) -> dict[Number | None, list[str]]:
        return grouped(dict.fromkeys((*self.files.names, *self._writers)), numbered_names.of_file)

    def _by_comment(self, number: Number, taken: set[str]) -> list[Tie]:
        """The first picture that is saved under the comment, or else the first line that draws."""
        found: list[tuple[bool, Tie]] = []
        for _, script, section in self._sections.get(number, ()):
            saving = next(filter(self._source.saves, section), None)
            drawing = (s for s in section if any(map(_DRAWING.fullmatch, s.texts("call"))))
            if not (statement := saving or next(drawing, None)):
                continue
            places = {Place(script, n) for n in range(statement.line, statement.end_line + 1)}
            files = [f for f, w in self._writers.items() if places & {w.place, w.caller}]
            ours = [f for f in files if numbered_names.of_file(f) in (None, number)]
            free = self._in_one_folder(file for file in ours if stem(file) not in taken)
            found += [(True, self._with(Tie(), file, "comment")) for file in free]
            if not saving:
                writer = Writer(Place(script, statement.line))
                found.append((False, Tie(writer=writer, evidence=("comment",))))
        ties = [tie for saved, tie in found if saved] or [tie for _, tie in found[:1]]
        scripts = {(tie.writer.caller or tie.writer.place).file for _, tie in found if tie.writer}
        return ties if len(scripts) == 1 else []

    @cached_property
    def _sections(self) -> dict[Number, list[numbered_names.Section]]:
        return grouped(numbered_names.under_comments(self._source.survey), lambda each: each[0])


def _without_shared_namesakes(found: dict[Figure, list[Tie]]) -> dict[Figure, list[Tie]]:
    """A name is no evidence where two pictures of the paper have it."""

    def output(tie: Tie) -> str:
        return posixpath.splitext(tie.output or "")[0]

    users = grouped((tie for ties in found.values() for tie in ties), output)

    def checked(tie: Tie) -> Tie:
        if "same-name" in tie.evidence and len({each.file for each in users[output(tie)]}) > 1:
            return Tie(tie.file, tie.shipped, evidence=tie.evidence[:-1])
        return tie

    return {figure: list(map(checked, ties)) for figure, ties in found.items()}


def _is_known(ties: list[Tie]) -> bool:
    """A shipped picture that no line saves is a diagram, whatever else bears its number."""
    return any(tie.file and tie.shipped for tie in ties)


def _joined(own: list[Tie], outputs: list[Tie]) -> list[Tie]:
    """The paper's own pictures, with the outputs that weaker evidence leads to."""
    if len(own) == len(outputs) == 1 and own[0].shipped and outputs[0].writer:
        return [replace(outputs[0], file=own[0].file, shipped=own[0].shipped)]
    if own and not any(each.writer for each in outputs):
        return own
    return [*(each for each in own if each.shipped), *outputs]
