"""The outputs in files, shipped or written, each with the line of code that wrote it."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from replaudit.exhibits.document import Unreadable
from replaudit.exhibits.limits import (
    FEWEST_RAW_BYTES,
    FEWEST_RAW_FILES,
    MOST_FILE_BYTES,
    MOST_FILES,
    MOST_TOTAL_BYTES,
)
from replaudit.exhibits.outputs import formats, json_values
from replaudit.exhibits.outputs.output import Origin, Output
from replaudit.exhibits.outputs.section import Section, with_numbers
from replaudit.exhibits.paper import drafts
from replaudit.grouping import grouped
from replaudit.languages.registry import SAVED_OBJECTS
from replaudit.provenance.events import Source, Write
from replaudit.provenance.trace import Trace
from replaudit.result import Remark
from replaudit.sandbox.running.rerun import Rerun
from replaudit.sandbox.running.unpacking import Unopened, unpack
from replaudit.study.folder import Study
from replaudit.study.inputs import tree

_ABOUT_THE_CODE = re.compile(
    r"(?i)(?:^|/)(?:\.|(?:read_?me|licen[cs]e|copying|change(?:log|s)|news|contributing|citation"
    r"|requirements|codebook|package(?:-lock)?\.json|~\$)[^/]*$|(?:renv|packrat)/)"
)
_DRAFTS = (*drafts.ENDINGS, ".log", ".out", ".txt")
_PREAMBLE_BYTES = 4096
_DATA = (".csv", ".tsv", ".json", ".xlsx")
_MOST_INPUTS, _MOST_INPUT_BYTES = 50, 2**18


class ResultFile(NamedTuple):
    """`path` is relative to the study, and `file` is where its bytes are."""

    path: str
    file: Path
    shipped: bool


def result_files(
    study: Study, done: Rerun, trace: Trace, without: Collection[str], only_rewritten: bool
) -> Iterator[ResultFile]:
    """A file that the rerun wrote is a result, even if it was also read or is the paper's."""
    written = done.written
    sources = {source.name for source in trace.all(Source) if source.kind == "file"}
    # The paper in another format, and the logs of its typesetting, would only match themselves.
    twins = {str(PurePosixPath(file).with_suffix(end)) for file in without for end in _DRAFTS}
    inputs = sources | twins | set(without)
    papers = [each for file in without if (each := drafts.phrases(study.root / file))]
    shipped = set()
    for file in tree.walk(study.root, without=done.files.parent.resolve()):
        path = file.relative_to(study.root).as_posix()
        if file.is_symlink() or not os.path.isfile(file):
            continue
        if path in written or not (
            only_rewritten
            or path in inputs
            or _ABOUT_THE_CODE.search(path)
            or drafts.is_draft(file, papers)
            or _is_a_talk(file)
        ):
            shipped.add(path)
            yield ResultFile(path, file, True)
    for path in sorted(written & shipped if only_rewritten else written):
        yield ResultFile(path, done.files / path, False)


def small_inputs(study: Study, trace: Trace) -> Iterator[Output]:
    """The shipped tables that the code read. No report may quote them."""
    names = sorted({source.name for source in trace.all(Source) if source.kind == "file"})
    for name in names[:_MOST_INPUTS]:
        file = study.root / name
        is_own = file.resolve().is_relative_to(study.root) and tree.is_plain(file)
        if is_own and file.suffix.lower() in _DATA and file.stat().st_size <= _MOST_INPUT_BYTES:
            with suppress(Unreadable):
                sheets = (each.sheet for each in formats.read(file) if each.sheet.values.size)
                yield from (Output(name, "file", sheet, True, name) for sheet in sheets)


def _is_a_talk(file: Path) -> bool:
    """Slides copy the paper's tables, and are no source of them."""
    if file.suffix.lower() != ".tex":
        return False
    with file.open("rb") as text:
        return b"{beamer}" in text.read(_PREAMBLE_BYTES)


def file_outputs(
    found: Iterable[ResultFile], done: Rerun, trace: Trace
) -> Iterator[Output | Remark]:
    known = [
        each for each in found if each.file.suffix.lower() in {*formats.READERS, *SAVED_OBJECTS}
    ]
    chosen, troubles = _within_limits(known, done)
    yield from troubles
    saved = unpack(
        [each.file for each in chosen if each.file.suffix.lower() in SAVED_OBJECTS], done
    )
    writes = _writes(trace)
    for each in sorted(chosen):
        try:
            sections = _saved(saved[each.file]) if each.file in saved else formats.read(each.file)
        except Unreadable as error:
            yield _trouble(each, str(error))
            continue
        if any(section.partial for section in sections):
            yield _trouble(each, "it is too long", " in full")
        run = None if each.shipped else done.writers[each.path]
        origin = writes.get((run or 0, each.path), Origin())
        for section in sections:
            named = section.name and len(sections) > 1
            yield Output(
                f"{each.path} ({section.name})" if named else each.path,
                "file",
                section.sheet,
                shipped=each.shipped,
                path=each.path,
                section=section.name,
                run=run,
                origin=origin,
                lines=section.lines,
                partial=section.partial,
            )


def _within_limits(
    found: Sequence[ResultFile], done: Rerun
) -> tuple[list[ResultFile], list[Remark]]:
    """What the rerun wrote comes first, then the smallest."""
    sizes = {each: each.file.stat().st_size for each in found if each.file.is_file()}
    troubles = [_trouble(e, "the rerun wrote too much to keep") for e in found if e not in sizes]
    for raw in _raw_data(sizes, done):
        cause = f"it looks like raw data, as do {len(raw) - 1:,} more files beside it"
        troubles.append(_trouble(min(raw), cause))
        for each in raw:
            del sizes[each]
    chosen: list[ResultFile] = []
    room, left = MOST_TOTAL_BYTES, []
    for each in sorted(sizes, key=lambda each: (each.path not in done.writers, sizes[each])):
        if sizes[each] > MOST_FILE_BYTES:
            troubles.append(_trouble(each, f"it is larger than {MOST_FILE_BYTES // 2**20} MiB"))
        elif sizes[each] > room or len(chosen) == MOST_FILES:
            left.append(each)
        elif sizes[each]:
            room -= sizes[each]
            chosen.append(each)
    if left:
        more = f", nor were {len(left) - 1:,} more" if len(left) > 1 else ""
        limit = f"{MOST_FILES:,} files and {MOST_TOTAL_BYTES // 2**20} MiB"
        troubles.append(_trouble(left[0], f"the limit is {limit} in all{more}"))
    return chosen, troubles


def _raw_data(sizes: Mapping[ResultFile, int], done: Rerun) -> list[list[ResultFile]]:
    """Sets of shipped files, as with one for each subject. Their folders may be numbered."""

    def family(each: ResultFile) -> tuple[str, str]:
        path = PurePosixPath(each.path)
        return re.sub(r"\d+", "", path.parent.as_posix()), path.suffix

    data = (
        each
        for each, size in sizes.items()
        if size >= FEWEST_RAW_BYTES
        and each.path.lower().endswith(_DATA)
        and each.path not in done.writers
    )
    return [files for files in grouped(data, family).values() if len(files) >= FEWEST_RAW_FILES]


def _saved(value: object) -> list[Section]:
    if isinstance(value, Unopened):
        raise Unreadable(value.cause)
    try:
        return with_numbers(json_values.read(value))
    except (RecursionError, OverflowError) as error:
        raise Unreadable(str(error)) from error


def _writes(trace: Trace) -> Mapping[tuple[int, str], Origin]:
    """The last write of each file in each script. One that knows its rows is the best witness."""
    last: dict[tuple[int, str], Write] = {}
    for write in trace.all(Write):
        earlier = last.get(key := (trace.runs[write.id], write.path))
        if not (earlier and earlier.data.strands and earlier.place == write.place):
            last[key] = write
    return {key: Origin(w.place if w.file else None, w.id) for key, w in last.items()}


def _trouble(each: ResultFile, cause: str, how: str = "") -> Remark:
    whose = "The shipped" if each.shipped else "The rerun's"
    message = f"{whose} {each.path} was not read{how}: {cause.rstrip('.')}."
    return Remark(message=message, file=each.path, unread=True)
