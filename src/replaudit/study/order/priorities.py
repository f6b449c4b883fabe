"""Where the authors give no order, run first what the paper rests on, in case time runs out."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from itertools import takewhile
from pathlib import Path, PurePosixPath

from replaudit.grouping import reached
from replaudit.study.inputs.text import head
from replaudit.study.order import references, roles
from replaudit.study.order.dependencies import DataFiles, ScriptGraph
from replaudit.study.order.r_sessions import Session
from replaudit.study.readmes import named_words
from replaudit.study.source.script import Script

_INCLUDED = re.compile(r"\\(?:input|includegraphics)\s*(?:\[[^\]]{0,200}\]\s*)?\{([^{}]{1,200})\}")
_MOST_TEXTS, _MOST_BYTES = 500, 2**20


def needed_first(
    scripts: Sequence[Script],
    sessions: Iterable[Session],
    graph: ScriptGraph,
    root: Path,
    files: Collection[str],
) -> list[Script]:
    """What the paper uses, then what a README names, and then the rest, each in its given order.

    A script passes no other that may write a file which it names.
    """
    guests = {session.host: session.guests for session in sessions}
    parts = {each.path: [each.path, *guests.get(each.path, ())] for each in scripts}
    code = {file: graph.reached(own) for file, own in parts.items()}
    data = {file: list(map(graph.data_files, own)) for file, own in parts.items()}
    made = _may_write(data, files)
    used = {f: DataFiles(reads=_union(e.named for e in own)) for f, own in data.items()}

    def suppliers(file: str) -> list[str]:
        listed = {name for f in code[file] for name in references.listed_files(graph.sources[f])}
        unnamed = [
            other
            for other in takewhile(file.__ne__, parts)
            if any(each.writes_unnamed for each in data[other])
            or made[other].feeds(DataFiles(reads=listed))
        ]
        return [*unnamed, *(other for other in parts if made[other].feeds(used[file]))]

    included = _INCLUDED.findall(_text(root, (f for f in files if f.lower().endswith(".tex"))))
    stems = {PurePosixPath(name.strip().lower()).stem for name in included}
    words = named_words(root, files)
    for_paper = [file for file in parts if _makes_any(made[file].writes, stems)]
    named = [file for file in parts if any(PurePosixPath(e).name in words for e in parts[file])]
    for_paper += filter(roles.is_setup, parts)
    first, second = (set(reached(each, suppliers)) for each in (for_paper, named))
    return sorted(scripts, key=lambda s: 0 if s.path in first else 1 if s.path in second else 2)


def _may_write(data: Mapping[str, list[DataFiles]], files: Iterable[str]) -> dict[str, DataFiles]:
    """A name that is only handed on may be an output, unless another script is seen to write it.

    Its ending tells it from other text with a dot, such as the setting `font.size`.
    """
    every = [each for own in data.values() for each in own]
    written, read = _union(e.writes for e in every), _union(e.reads for e in every)
    endings = {PurePosixPath(name.lower()).suffix for name in (*files, *written, *read)}

    def outputs(found: DataFiles) -> set[str]:
        unsure = {name for name in found.named - found.reads - written if " " not in name}
        return found.writes | {n for n in unsure if PurePosixPath(n).suffix in endings}

    return {file: DataFiles(writes=_union(map(outputs, own))) for file, own in data.items()}


def _union(sets: Iterable[set[str]]) -> set[str]:
    return set[str]().union(*sets)


def _text(root: Path, files: Iterable[str]) -> str:
    return "\n".join(head(root / file, _MOST_BYTES) for file in sorted(files)[:_MOST_TEXTS])


def _makes_any(written: set[str], stems: set[str]) -> bool:
    return any(fnmatchcase(stem, PurePosixPath(name).stem) for name in written for stem in stems)
