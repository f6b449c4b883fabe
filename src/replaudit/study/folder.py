"""Open a replication folder, and say which of its code will run."""

import os
import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from replaudit.languages.registry import LANGUAGES
from replaudit.refusal import Refusal
from replaudit.result import Remark
from replaudit.study.inputs import line_ends, settings
from replaudit.study.inputs.inventory import Inventory, take_inventory
from replaudit.study.inputs.settings import Entry, Settings
from replaudit.study.inputs.zipped_data import ZippedData, zipped_data
from replaudit.study.order import priorities, r_sessions, roles, sequence, versions
from replaudit.study.order.borrowed import borrowed
from replaudit.study.order.dependencies import ScriptGraph
from replaudit.study.order.renderings import renderings
from replaudit.study.readmes import named_words
from replaudit.study.source.script import LAUNCHERS, Script, Source, is_document


@dataclass(frozen=True)
class Study:
    """`scripts` run in order, and `not_run` is the analysis that they leave out.

    `code` is every file of R or Python, documents too, and `reached` those that the scripts run.
    `sources` has their text, and that of the launchers.
    `twins` has the code to run in place of a file: a document's chunks, or a script that first
    sources the rest of its session, as `interventions` say. `reasons` says why some of `not_run`
    were passed over on purpose. `crlf` has the launchers that were saved on Windows.
    `guests` counts the analysis scripts that run in a script's session before it, and
    `functions` has the R file that defines each function, for a script that does not source it.
    """

    root: Path
    name: str
    scripts: tuple[Script, ...]
    code: tuple[str, ...]
    not_run: tuple[Script, ...]
    twins: Mapping[str, str] = field(default_factory=dict)
    settings: Settings = field(default_factory=Settings)
    sources: Mapping[str, Source] = field(default_factory=dict)
    reached: frozenset[str] = frozenset()
    interventions: tuple[Remark, ...] = ()
    zipped: ZippedData = field(default_factory=ZippedData)
    crlf: tuple[str, ...] = ()
    reasons: Mapping[str, str] = field(default_factory=dict)
    guests: Mapping[str, int] = field(default_factory=dict)
    functions: Mapping[str, str] = field(default_factory=dict)

    def idle(self) -> "Study":
        """The same study with nothing to run."""
        code = (Script(file, self.sources[file].language) for file in self.code)
        scripts = (replace(script, arguments=()) for script in self.scripts)
        everything = tuple(dict.fromkeys((*scripts, *code, *self.not_run)))
        return replace(
            self, scripts=(), not_run=everything, reached=frozenset(), interventions=(), reasons={}
        )


def open_study(
    path: Path,
    entries: Sequence[str] = (),
    name: str | None = None,
    find_manuscripts: versions.FindManuscripts | None = None,
) -> Study:
    """Open a folder. `name` is what the user calls it, if it is a temporary one."""
    root = Path(os.path.realpath(path))
    if not os.path.exists(root):
        raise Refusal(f"{path} does not exist. Name the study's folder, its zip or a script.")
    found = take_inventory(root)
    if not found.files:
        raise Refusal(f"{name or root} is empty. Name the folder that holds the study's code.")
    if not _code(found) and not found.foreign:
        raise Refusal(
            f"{name or root} holds no code: no file ends in .R, .py, .ipynb, .Rmd or .qmd. "
            "Name the folder or the zip that holds the study's scripts."
        )
    asked = settings.read_settings(root)
    graph = ScriptGraph(found.sources)
    origin = "--entry" if entries else f"{settings.FILE}: the entry"
    named = [_entry(entry, origin, root, found, graph) for entry in entries or asked.entries]
    copies = renderings(root, found.files, graph)
    if unused := copies.keys() - graph.reached_by(named):
        found = replace(found, sources={f: s for f, s in found.sources.items() if f not in unused})
        graph = ScriptGraph(found.sources)
    paper, told = versions.Manuscripts(), named_words(root, found.files)
    scripts = list(dict.fromkeys(named)) or sequence.entries(graph, found.files, paper, told)
    if find_manuscripts and not named and _has_choice_of_documents(scripts, graph):
        paper = find_manuscripts(root, found.files, asked.papers).among(found.sources, copies)
        scripts = sequence.entries(graph, found.files, paper, told)
    is_free = not named and len(scripts) > 1 and sequence.is_order_free(scripts, graph)
    scripts, shared = r_sessions.joined(scripts, graph)
    if is_free:
        scripts = priorities.needed_first(scripts, shared, graph, root, found.files)
        scripts = sequence.paper_last(scripts, graph, paper)
    reached = graph.reached_by(scripts) | graph.reached(f for each in shared for f in each.guests)
    documents = filter(is_document, found.sources)
    twins = {file: "".join(f"{t}\n" for t in found.sources[file].lines) for file in documents}
    twins |= {each.host: each.code(root, found.sources) for each in shared}
    zipped = zipped_data(root, found.files, reached, graph)
    crlf = line_ends.from_windows(root, sorted(reached & graph.launches.keys()))
    not_run = tuple(_left_out(found, reached))
    stand_alone = bool(shared) and r_sessions.are_said_to_stand_alone(root, found.files)
    return Study(
        root=root,
        name=name or root.name,
        scripts=tuple(scripts),
        code=_code(found),
        not_run=not_run,
        twins=twins,
        interventions=(
            *zipped.remarks(),
            *map(line_ends.remark, crlf),
            *(each.remark(stand_alone) for each in shared),
        ),
        crlf=crlf,
        functions=r_sessions.defining_files(graph),
        guests={
            each.host: sum(not roles.is_spare(f, found.sources[f]) for f in each.guests)
            for each in shared
        },
        zipped=zipped,
        settings=asked,
        sources=found.sources,
        reached=frozenset(reached),
        reasons={} if named else dict(_reasons(not_run, scripts, graph, paper, found.files)),
    )


def _code(found: Inventory) -> tuple[str, ...]:
    return tuple(file for file, source in found.sources.items() if source.language not in LAUNCHERS)


def _has_choice_of_documents(scripts: Sequence[Script], graph: ScriptGraph) -> bool:
    knitted = {file for file in graph.sources if is_document(file) and not file.endswith(".ipynb")}
    return len(knitted) > 1 or not knitted <= graph.reached_by(scripts)


def _reasons(
    not_run: Sequence[Script],
    scripts: Sequence[Script],
    graph: ScriptGraph,
    paper: versions.Manuscripts,
    files: Collection[str],
) -> Iterator[tuple[str, str]]:
    left = [each.path for each in not_run if each.language in LANGUAGES]
    ran = [each.path for each in scripts if each.language in LANGUAGES]
    later = versions.superseded([*ran, *left], graph, paper) if left else {}
    others = dict(borrowed([*ran, *left], graph, files))
    for file in (each.path for each in not_run):
        if shelf := roles.shelf_of(file):
            yield file, f"It lies in {shelf}/, which is taken to hold earlier work."
        elif file in graph.sources and roles.waits_for_people(graph.sources[file]):
            yield file, "It is an app or an experiment, which would wait for a person."
        elif file in others:
            yield file, f"It lies in {others[file]}/, which is taken for others' data and code."
        elif file in later and file in paper.other:
            yield file, f"It is another version of {later[file]}, which made the paper."
        elif later.get(file) in ran:
            yield file, f"It is taken for an earlier version of {later[file]}, which was run."


def _left_out(found: Inventory, reached: set[str]) -> Iterator[Script]:
    """Code that only defines functions, or repeats what ran in another form, is not missed."""
    ran = [(is_document(file), roles.substance(found.sources[file])) for file in reached]
    for file in found.files:
        source = found.sources.get(file)
        if file in found.foreign:
            yield Script(file, found.foreign[file])
        elif source and file not in reached and source.language not in LAUNCHERS:
            own, form = roles.substance(source), is_document(file)
            copied = any(own <= code for other_form, code in ran if other_form != form)
            if not copied and not roles.is_spare(file, source):
                yield Script(file, source.language)
        if source:
            yield from (Script(file, f"Embedded {language}") for language in source.foreign)


def _entry(
    entry: str | Entry, origin: str, root: Path, found: Inventory, graph: ScriptGraph
) -> Script:
    shown = entry if isinstance(entry, str) else entry.script
    for name, arguments in _readings(entry):
        paths = [Path(os.path.normpath(root / name.replace("\\", "/")))]
        if origin == "--entry":
            paths.append(Path(os.path.realpath(name)))
        for file in (p.relative_to(root).as_posix() for p in paths if p.is_relative_to(root)):
            if file in found.foreign:
                raise Refusal(
                    f"{origin} {shown} is {found.foreign[file]} code. Name one in R or Python."
                )
            if file in found.sources and "\0" not in "".join(arguments):
                script = graph.script(file)
                return replace(script, arguments=arguments or script.arguments)
    some = ", ".join(list(found.sources)[:5])
    hint = f"Its scripts include {some}." if some else "It has none."
    raise Refusal(f"{origin} {shown} is not an R or Python script in the study. {hint}")


def _readings(entry: str | Entry) -> Iterator[tuple[str, tuple[str, ...]]]:
    """A script and its arguments, in each way that the text can be cut, the longest name first."""
    if isinstance(entry, Entry):
        yield entry.script, tuple(map(str, entry.arguments))
        return
    yield entry, ()
    try:
        words = shlex.split(entry)
    except ValueError:
        return
    for count in range(len(words), 0, -1):
        yield " ".join(words[:count]), tuple(words[count:])
