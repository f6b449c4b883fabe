"""The line that saves each picture: as the rerun showed it, or else as the source does."""

import posixpath
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cached_property
from glob import escape

from replaudit.exhibits.figures.picture_files import is_picture, stem
from replaudit.grouping import grouped, reached
from replaudit.languages.r.language import R
from replaudit.languages.r.rough_statements import rough_statements
from replaudit.languages.statement import Statement
from replaudit.provenance.events import Place, Write
from replaudit.provenance.trace import Trace
from replaudit.refusal import Refusal
from replaudit.sandbox.running.rerun import Rerun
from replaudit.study.folder import Study
from replaudit.study.inputs.text import read_lines
from replaudit.study.order.file_names import as_pattern, named_by
from replaudit.study.source.effects import Effects
from replaudit.study.source.survey import Survey

_SAVERS = re.compile(
    r"(?:agg_|cairo_|Cairo)?(?i:pdf|png|jpeg|tiff|bmp|svg|ps)|Cairo|postscript|svglite|tikz"
    r"|ggsave2?|ggexport|save_plot|savePlot|dev\.(?:copy\w*|print)|tmap_save|mapshot|save_image"
    r"|savefig|write_image|imsave|PdfPages|export_(?:png|svgs?)"
)
# Many libraries name a function so, but it may save any other thing than a picture.
_SAVES_ANYTHING = re.compile(r"(?i)save|export")
_FOREIGN_SAVER = re.compile(
    r"^\s*(?![*%#]|//).*?\b(?:gr(?:aph)? +export|saveas|exportgraphics|print|savefig)\b(.*)"
)
_FOREIGN_PATH = re.compile(r"[^\s\"'`(),]+\.\w{2,4}\b")
_FEWEST_TELLING_LETTERS = 4


@dataclass(frozen=True)
class Writer:
    """Of a file that was written where no recorder saw it, only the script is known."""

    place: Place
    caller: Place | None = None
    recorded: bool = False


class Writers:
    """`files` are the pictures that the source may be naming."""

    def __init__(self, study: Study, done: Rerun, trace: Trace, files: Collection[str]) -> None:
        self._study, self._done, self._trace = study, done, trace
        self._by_stem = grouped(files, stem)
        self._files = set(files)
        self.survey = _with_all_r(study, done.survey)
        self._effects = Effects(self.survey)

    @cached_property
    def all(self) -> dict[str, Writer]:
        """By the path of each picture that the code saves, or would."""
        found = dict(sorted(self._in_source(), key=lambda each: self._rank(*each)))
        for file, number in self._done.writers.items():
            if file in self._files and file not in found:
                found[file] = Writer(Place(self._done.runs[number - 1].script, 0), recorded=True)
        return found | dict(self._recorded())

    def _rank(self, file: str, writer: Writer) -> tuple[bool, bool]:
        """Of several lines the last one stands, unless another is in code that runs."""
        number, script = self._done.writers.get(file), writer.place.file
        wrote = bool(number and self._done.runs[number - 1].script == script)
        return wrote, script in self._study.reached

    def _recorded(self) -> Iterator[tuple[str, Writer]]:
        for write in self._trace.all(Write):
            files = [write.path]
            # R's devices number their pages.
            if "%" in write.path and write.path not in self._files:
                pattern = as_pattern(escape(write.path)).replace("*", "[0-9]*")
                files = [file for file in self._done.writers if fnmatchcase(file, pattern)]
            if write.file and (is_picture(write.path) or write.path in self._files):
                writer = Writer(write.place, self._caller(write), recorded=True)
                yield from ((file, writer) for file in files)

    def _caller(self, write: Write) -> Place | None:
        """A script that only sources the one which draws tells nothing."""
        statements = self.survey.statements(write.file)
        inside = any(s.function and s.line <= write.line <= s.end_line for s in statements)
        return write.callers[0] if inside and write.callers else None

    @cached_property
    def _saving_functions(self) -> set[str]:
        bodies = self._effects.bodies
        calls = {
            name: [call for _, statement in body for call in statement.texts("call")]
            for name, body in bodies.items()
        }
        return {
            name
            for name in bodies
            if any(map(_SAVERS.fullmatch, reached([name], lambda each: calls.get(each, ()))))
        }

    def saves(self, statement: Statement) -> bool:
        calls = statement.texts("call")
        if any(map(_SAVES_ANYTHING.search, calls)) and any(
            map(is_picture, statement.texts("text"))
        ):
            return True
        return any(_SAVERS.fullmatch(call) or call in self._saving_functions for call in calls)

    def _in_source(self) -> Iterator[tuple[str, Writer]]:
        """The surer ones last. A name in pieces counts only if one line fits it best."""
        spelt: list[tuple[str, Writer]] = []
        pieced: list[tuple[int, str, Writer]] = []
        for place, texts in self._saving():
            files = self._spelt_out(texts, place.file)
            spelt += [(file, Writer(place)) for file in files]
            pieced += [(*each, Writer(place)) for each in (() if files else self._pieced(texts))]
        spelt = [*self._in_foreign_code(), *spelt]
        sure = {file for file, _ in spelt}
        for file, fits in grouped(pieced, lambda each: each[1]).items():
            first, *rest = sorted(fits, key=lambda each: -each[0])
            if file not in sure and not (rest and rest[0][0] == first[0]):
                yield file, first[2]
        yield from spelt

    def _saving(self) -> Iterator[tuple[Place, list[str]]]:
        """Each statement that saves a picture, with its strings and those of a named path."""
        for script, statements in self.survey.parsed.items():
            paths: dict[str, list[str]] = {}
            for statement in statements:
                texts = statement.texts("text")
                if not self.saves(statement):
                    held = texts if any(map(is_picture, texts)) else []
                    paths |= dict.fromkeys(statement.texts("target"), held)
                    continue
                named = (text for name in statement.texts("name") for text in paths.get(name, ()))
                yield Place(script, statement.line), [*texts, *named]

    def _spelt_out(self, texts: list[str], script: str) -> list[str]:
        """The files that a saving statement names whole, or but for their ending."""
        texts = [text.replace("\\", "/") for text in texts]
        for at, text in enumerate(texts):
            known = self._by_stem.get(stem(text), [])
            if is_picture(text) and stem(text)[:1].isalnum() and as_pattern(text) == text:
                if not known and any(map(_is_piece, texts[:at])):
                    continue
                path = "/".join([*filter(_is_folder, texts[:at]), text])
                return self._meant(posixpath.normpath(path).lstrip("/"), script, known)
            if known and not is_picture(text):
                endings = {posixpath.splitext(file)[1] for file in known}
                named = (named_by(text + end, posixpath.dirname(script), known) for end in endings)
                return sorted(file for files in named for file in files)
        return []

    def _meant(self, path: str, script: str, known: list[str]) -> list[str]:
        """A path with a folder of its own is not taken for a file of that name in another.

        Of several that end alike, the script means those that lie nearest to it.
        """
        found = named_by(path, posixpath.dirname(script), known)
        folder = posixpath.basename(posixpath.dirname(path)).lower()
        if folder not in ("", ".."):
            found = [file for file in found if f"/{file.lower()}".rsplit("/", 2)[-2] == folder]
        near = grouped(found, lambda file: posixpath.commonpath([file.lstrip("/"), script]))
        return near[max(near, key=len)] if near else [path]

    def _pieced(self, texts: list[str]) -> Iterator[tuple[int, str]]:
        """The files whose names a statement may put together, each with the letters that fit."""
        last = next((at for at, text in enumerate(texts) if is_picture(text)), -1)
        pattern = "*".join(as_pattern(escape(text)) for text in texts[: last + 1])
        pattern = posixpath.basename(pattern.replace("\\", "/")).lower()
        letters = sum(map(str.isalnum, pattern.rpartition(".")[0]))
        if letters >= _FEWEST_TELLING_LETTERS or pattern.lstrip("*").startswith("fig"):
            names = ((posixpath.basename(file).lower(), file) for file in self._files)
            yield from ((letters, file) for name, file in names if fnmatchcase(name, pattern))

    def _in_foreign_code(self) -> Iterator[tuple[str, Writer]]:
        for script in (each.path for each in self._study.not_run):
            if script in self._study.sources:
                continue
            with suppress(Refusal):
                for line, text in enumerate(read_lines(self._study.root / script), 1):
                    rest = _FOREIGN_SAVER.match(text[:1000])
                    for path in filter(is_picture, _FOREIGN_PATH.findall(rest[1] if rest else "")):
                        path = re.sub(r".*[$][^/]*/", "", path.replace("\\", "/"))
                        for file in self._meant(path, script, self._by_stem.get(stem(path), [])):
                            yield file, Writer(Place(script, line))


def _with_all_r(study: Study, survey: Survey) -> Survey:
    """R is started to parse only where some R is to run."""
    unread = (f for f in study.code if study.sources[f].language == R.name)
    rough = {f: rough_statements(survey.lines(f)) for f in unread if not survey.statements(f)}
    return replace(survey, parsed={**survey.parsed, **rough})


def _is_folder(text: str) -> bool:
    return re.fullmatch(r"[\w./ -]+", text) is not None


def _is_piece(text: str) -> bool:
    return text.endswith(("_", "-"))
