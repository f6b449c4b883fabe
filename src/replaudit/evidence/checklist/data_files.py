"""The files of data, with the lines that read and write them."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from msgspec.structs import replace

from replaudit.evidence.checklist.package import DATA_ENDINGS, Package, ending, stem
from replaudit.grouping import grouped
from replaudit.provenance.events import Derive, Source, Write
from replaudit.provenance.trace import Trace
from replaudit.result.checklist import DataFile, Mention
from replaudit.sandbox.running.rerun import Rerun
from replaudit.study.inputs import tree
from replaudit.study.source.script import language_of

_MOST_PLACES = 5
_FEWEST_FOLDED = 12


def data_files(package: Package, done: Rerun, trace: Trace) -> tuple[DataFile, ...]:
    places: dict[str, dict[str, dict[Mention, None]]] = defaultdict(lambda: defaultdict(dict))
    for verb, file, place in (*_traced(package, trace), *_in_source(package)):
        own = places[file][verb]
        # What the rerun was seen to do in a script stands for what its text suggests.
        if len(own) < _MOST_PLACES and (place.traced or not _is_traced_in(own, place.file)):
            own[place] = None
    rows = _rows(trace)

    def listed(file: str, size: int, shipped: bool) -> DataFile:
        own = places[file]
        written = tuple(own["writes"])
        if not written and 0 < (run := done.writers.get(file, 0)) <= len(done.runs):
            written = (Mention(file=done.runs[run - 1].script, traced=True),)
        return DataFile(
            file=file,
            size=size,
            rows=rows.get(file),
            read=tuple(own["reads"]),
            written=written,
            named=() if own["reads"] else tuple(own["names"]),
            shipped=shipped,
        )

    def is_data(file: str) -> bool:
        read = file in places and places[file]["reads"] and not language_of(file)
        return bool(read) or (ending(file) in DATA_ENDINGS and "/." not in f"/{file}")

    root, shipped = package.study.root, set(package.files)
    found = [listed(f, (root / f).stat().st_size, True) for f in package.files if is_data(f)]
    found = list(_folded(_folded(found, _in_folder), _below_top))
    made = (file for file in sorted(done.writers) if file not in shipped and is_data(file))
    kept = (file for file in made if tree.is_plain(done.files / file))
    new = [listed(file, (done.files / file).stat().st_size, False) for file in kept]
    # The folder of a new file may be named for a value, which is withheld only in its whole path.
    return (*found, *_folded(new, lambda file: f"*.{ending(file)}"))


def _is_traced_in(places: Iterable[Mention], script: str) -> bool:
    return any(place.traced and place.file == script for place in places)


def _traced(package: Package, trace: Trace) -> Iterator[tuple[str, str, Mention]]:
    events = {
        **{("reads", e.name, e.place): 0 for e in trace.all(Source) if e.kind == "file"},
        **{("reads", e.path, e.place): 0 for e in trace.all(Derive) if e.path},
        **{("writes", e.path, e.place): 0 for e in trace.all(Write)},
    }
    for verb, file, place in events:
        if place.file:
            yield verb, file, package.mention(*place, traced=True)


def _rows(trace: Trace) -> dict[str, int]:
    """A file of several sheets or objects has those of its longest."""
    rows: dict[str, int] = {}
    for source in trace.all(Source):
        if source.kind == "file":
            rows[source.name] = max(source.rows, rows.get(source.name, 0))
    for read in trace.all(Derive):
        if read.path and read.data.strands:
            rows.setdefault(read.path, read.data.strands[0].rows.size)
    return rows


def _in_source(package: Package) -> Iterator[tuple[str, str, Mention]]:
    by_stem = grouped(package.files, stem)
    computed: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    for use in (each for each in package.uses if not each.is_remote):
        verb: str = use.verb if use.verb in ("reads", "writes") else "names"
        path = (
            f"{use.path.rstrip('/')}/*" if use.verb == "lists" and "*" not in use.name else use.path
        )
        if "*" in posixpath.basename(path):
            # A name with only its ending fixed says little, and nothing unless its folder is known.
            has_folder = posixpath.basename(posixpath.dirname(path)).strip(".*")
            if stem(path):
                computed[verb, path].setdefault(use.file, use.line)
            elif verb != "writes" and (has_folder or (use.verb == "lists" and ending(path))):
                computed["names", path].setdefault(use.file, use.line)
            continue
        files = package.meant_by(path, use.file)
        if not files and (verb == "reads" or "." not in use.name):
            files, verb = by_stem.get(stem(path), []), "names"
        yield from ((verb, file, package.mention(use.file, use.line)) for file in files)
    for (verb, path), lines in computed.items():
        places = [package.mention(*place) for place in islice(lines.items(), _MOST_PLACES)]
        yield from ((verb, file, at) for file in package.meant_by(path, "") for at in places)


def _in_folder(file: str) -> str:
    return posixpath.join(posixpath.dirname(file), f"*.{ending(file)}")


def _below_top(file: str) -> str:
    top, _, rest = file.partition("/")
    return f"{top}/**/*.{ending(file)}" if "/" in rest else file


def _folded(files: Iterable[DataFile], name: Callable[[str], str]) -> Iterator[DataFile]:
    """Many files that the code treats alike become one row."""
    groups = grouped(files, lambda f: (name(f.file), f.read, f.written, f.named))
    for (shown, *_), like in groups.items():
        if len(like) < _FEWEST_FOLDED:
            yield from like
            continue
        rows = [each.rows for each in like if each.rows is not None]
        yield replace(
            like[0],
            file=shown,
            size=sum(each.size for each in like),
            count=sum(each.count for each in like),
            rows=sum(rows) if len(rows) == len(like) else None,
        )
