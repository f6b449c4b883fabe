"""R scripts that were written for one session, where each uses the objects that another left."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from replaudit.languages import tokens
from replaudit.languages.r.cells import quoted
from replaudit.languages.r.language import R
from replaudit.result import Remark
from replaudit.study.inputs.text import head
from replaudit.study.order import roles
from replaudit.study.order.dependencies import ScriptGraph
from replaudit.study.order.pipelines import is_pipeline
from replaudit.study.order.workdir import folder_for
from replaudit.study.readmes import is_readme
from replaudit.study.source.script import Script, Source, is_document
from replaudit.words.lists import holds

_MOST_BYTES = 2**18
_NAME = r"(?<![\w.$@:])([A-Za-z][\w.]*+)"
_ASSIGNED = re.compile(rf"^{_NAME}(?:<-|=(?!=))|->{_NAME}", re.M)
_FUNCTION = re.compile(rf"^{_NAME}(?:<-|=)function\(", re.M)
_LOCAL = re.compile(rf"{_NAME}(?:<<?-| in\b)|(?:function|data)\(([^()]*)")
# A bare name may be a column, so only some uses, or a coined name, show that an object is meant.
_OBJECT = re.compile(
    rf"{_NAME}(?:\$|\[|%>%|\|>)|\b(?:(?:new)?data=|predict\(|summary\(){_NAME}[,)]"
)
_COINED = re.compile(r"(?<![\w.$@:])(?=[A-Za-z]+[\d_.])([\w.]++)(?=[,)\n])")
# An object that is passed on under its own name, as in `list(fit_1 = fit_1)`, is no column.
_COLUMN = re.compile(r"\$([\w.]++)|[(,]([\w.]++)=(?!=|\2[,)])")
_PICKED = re.compile(
    r"(?:(?<![\w.])(?:aes|group_by)|(?:%>%|\|>)(?:\w+::)?(?:select|arrange|count|distinct|pull))"
    r"\(([^()]*)"
)
_REWORKED = re.compile(r"^([A-Za-z][\w.]*+)(?:<-|=)[^;\n]*?(?<![\w.$@:])\1(?![\w.(=])", re.M)
_CALLED = re.compile(rf"{_NAME}\(")
_LOADS = re.compile(r"(?<![\w])(?:library|require|p_load)[(,)]")
_SELF_SUFFICIENT = re.compile(r"(?<![\w.])(?:load|attach|list2env|assign)\(|\brm\(list=ls\(")


@dataclass(frozen=True)
class Session:
    """`host` is started, and first sources the `guests`."""

    host: str
    guests: tuple[str, ...]

    def code(self, root: Path, sources: Mapping[str, Source]) -> str:
        """Each runs in the folder that its paths need. The host's own lines keep their numbers."""

        def folder_of(file: str) -> Path:
            return folder_for(root, file, map(tokens.strings, sources[file].statements))

        calls, current = [], folder_of(self.host)
        for file in (*self.guests, self.host):
            # A document goes to its folder by itself, and comes back.
            is_knitted = is_document(file) and file != self.host
            if not is_knitted and (folder := folder_of(file)) != current:
                calls.append(f"setwd({_in_study(folder.relative_to(root).as_posix())}); ")
                current = folder
            if file != self.host:
                options = "print.eval = TRUE" + ", chdir = TRUE" * is_knitted
                calls.append(f"source({_in_study(file)}, {options}); ")
        return "".join(calls) + "".join(f"{line}\n" for line in sources[self.host].lines)

    def remark(self, said_to_stand_alone: bool) -> Remark:
        message = (
            f"It ran in one R session after {', '.join(self.guests)}, "
            "as these files use one another's objects without loading them."
        )
        if said_to_stand_alone:
            message += " The README says that each script can be run on its own."
        return Remark(message=message, file=self.host)


def are_said_to_stand_alone(root: Path, files: Iterable[str]) -> bool:
    readmes = (head(root / file, _MOST_BYTES) for file in files if is_readme(file))
    sentences = (each for text in readmes for each in re.split(r"[.!?]\s|\n\s*\n", text))
    return any(holds(each, "standing_alone") and not holds(each, "proviso") for each in sentences)


def defining_files(graph: ScriptGraph) -> dict[str, str]:
    """For each function that only one file of functions defines, that file."""
    defined = [
        (name, file)
        for file, source in graph.sources.items()
        if source.language == R.name and source.statements and source.scan.only_defines
        if not (is_document(file) or roles.shelf_of(file))
        for name in _names(_FUNCTION, _squeezed(source.bare))
    ]
    counts = Counter(name for name, _ in defined)
    return {name: file for name, file in defined if counts[name] == 1}


def _in_study(path: str) -> str:
    return f'file.path(Sys.getenv("REPLAUDIT_ROOT"), {quoted(path)})'


class _Made(NamedTuple):
    """The names that a file assigns at its top level."""

    objects: set[str]
    functions: set[str]


def joined(scripts: Sequence[Script], graph: ScriptGraph) -> tuple[list[Script], list[Session]]:
    """The scripts that are still started by themselves, and the sessions that hold the others."""
    files = [each.path for each in scripts if each.language == R.name and not each.arguments]
    # A launcher gives each of its steps a process of its own, also when they run in its place.
    apart = {step.path for launch in graph.launches.values() for step in launch.steps}
    files = [file for file in files if file not in apart and not is_pipeline(file)]
    spare = [f for f, s in graph.sources.items() if s.language == R.name and roles.is_spare(f, s)]
    spare = [file for file in spare if not is_document(file)]
    texts = {file: _text(file, graph) for file in (*spare, *files)}
    # A file of nothing but library() calls is run by hand, before the scripts that have none.
    setups = [f for f in spare if _LOADS.match(texts[f]) and not _FUNCTION.search(texts[f])]
    setups = [f for f in setups if not roles.is_set_aside(f, graph.sources[f])]
    made = {file: _made(file, graph) for file in texts}
    groups = {file: [file] for file in files}
    needs = {}
    for file in files:
        setup = [] if _LOADS.search(texts[file]) else setups
        needs[file] = [*_providers(file, texts[file], made), *setup]
        for provider in needs[file]:
            first, second = groups.get(provider, [provider]), groups[file]
            if provider not in second:
                merged = list(dict.fromkeys([*first, *second]))
                groups |= {member: merged for member in merged if member in files}
    sessions = [
        Session(f, _providers_first(g[:-1], needs))
        for f, g in groups.items()
        if g[1:] and g[-1] == f
    ]
    guests = {guest for session in sessions for guest in session.guests}
    # A guest whose files a script reads before the session must still write them in its own turn.
    for session in sessions:
        before = takewhile(session.host.__ne__, (each.path for each in scripts))
        readers = [graph.data_files(file) for file in before if not groups.get(file, [])[1:]]
        guests -= {g for g in session.guests if any(map(graph.data_files(g).feeds, readers))}
    return [each for each in scripts if each.path not in guests], sessions


def _providers_first(guests: Sequence[str], needs: Mapping[str, Sequence[str]]) -> tuple[str, ...]:
    """As near to their order as that allows. Those that need one another keep it."""
    left, placed = list(guests), []
    while left:
        ready = (file for file in left if set(left).isdisjoint(needs.get(file, ())))
        placed.append(next(ready, left[0]))
        left.remove(placed[-1])
    return tuple(placed)


def _made(file: str, graph: ScriptGraph) -> _Made:
    text = _squeezed("\n".join(_without_bodies(_lines(file, graph), lambda name: True)))
    return _Made(_names(_ASSIGNED, text), _names(_FUNCTION, text))


def _text(file: str, graph: ScriptGraph) -> str:
    """The code that a file runs, with only the spaces between words left.

    A file of functions serves several scripts, of which each calls only some.
    """
    lines = _lines(file, graph)
    counts = Counter(re.findall(r"[\w.]+", _squeezed("\n".join(lines))))
    return _squeezed("\n".join(_without_bodies(lines, lambda name: counts[name] == 1)))


def _lines(file: str, graph: ScriptGraph) -> list[str]:
    sources = (graph.sources[each] for each in sorted(graph.reached([file])))
    return [line for source in sources for line in source.bare.splitlines()]


def _without_bodies(lines: Iterable[str], is_left_out: Callable[[str], bool]) -> Iterator[str]:
    """`is_left_out` is given each function's name, which is empty if it has none."""
    depth = 0
    for line in lines:
        if not depth:
            named = _FUNCTION.match(_squeezed(line))
            if "function (" not in line or not is_left_out(named[1] if named else ""):
                yield line
                continue
            # The body's first statement shares the line.
            yield line.partition("{")[0]
        depth = max(0, depth + sum(map(tokens.nesting, line.split())))


def _squeezed(code: str) -> str:
    return re.sub(r"(?<=\W) | (?=\W)", "", code)


def _providers(file: str, text: str, made: dict[str, _Made]) -> Iterator[str]:
    """For each object that a file lacks, the last earlier script to make it, or the only one.

    Among later ones a document counts first, as side scripts are tried after it was run by hand.
    """
    if _SELF_SUFFICIENT.search(text):
        return
    own = {
        word for found in _LOCAL.findall(text) for word in re.findall(r"[\w.]+", " ".join(found))
    }
    own |= _names(_ASSIGNED, text)
    coined = _names(_COINED, text) - _columns(text)
    objects = (_names(_OBJECT, text) | coined) - own | set(_reworked(text))
    functions = _names(_CALLED, text) - own
    offers = {
        other: offered
        for other, names in made.items()
        if (offered := (objects & names.objects) | (functions & names.functions))
    }
    earlier = set(takewhile(lambda other: other != file, made))
    chosen = set()
    for name in set().union(*offers.values()):
        makers = [other for other, offered in offers.items() if name in offered]
        makers = [other for other in makers if not roles.is_side(other)] or makers
        before = [other for other in makers if other in earlier]
        makers = [other for other in makers if is_document(other)] or makers
        chosen.update(before[-1:] or (makers if len(makers) == 1 else []))
    yield from (other for other in reversed(offers) if other in chosen)


def _columns(text: str) -> set[str]:
    picked = (name for listed in _PICKED.findall(text) for name in re.findall(r"[\w.]+", listed))
    return _names(_COLUMN, text) | set(picked)


def _reworked(text: str) -> Iterator[str]:
    """Objects that are first met in a statement such as `d <- na.omit(d)`."""
    for match in _REWORKED.finditer(text):
        if match[1] in _columns(match[0]):
            continue
        if not re.search(rf"(?<![\w.]){re.escape(match[1])}(?![\w.])", text[: match.start()]):
            yield match[1]


def _names(pattern: re.Pattern[str], text: str) -> set[str]:
    return {name for match in pattern.finditer(text) for name in match.groups() if name}
