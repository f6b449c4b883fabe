"""Choose the scripts to run, and their order."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from pathlib import PurePosixPath
from posixpath import commonpath, dirname

from replaudit.study.order import roles, versions
from replaudit.study.order.borrowed import borrowed
from replaudit.study.order.dependencies import ScriptGraph
from replaudit.study.order.launchers import Launch
from replaudit.study.order.references import starts_code
from replaudit.study.source.script import LAUNCHERS, Script, is_document
from replaudit.words.lists import holds

_MASTER = re.compile(r"[\d\W_]*(master([\W_]?(script|file))?|(run|make|do|source)[\W_]?all)", re.I)
# These names are also given to one analysis among several, so the script must run others too.
_LIKELY_MASTER = re.compile(
    r"[\d\W_]*(main|run|make|replicat(e|ion)|reproduce|(run_?all|master)_.*)", re.I
)
_NUMBERED = re.compile(r"(?:step|part)?[\W_]?(\d{1,3})(?!\d)", re.I)
_PART = re.compile("part", re.I)
_SUPPLEMENT = re.compile(r"appendi|supplement", re.I)
_ALIKE = 0.8


def entries(
    graph: ScriptGraph,
    files: Collection[str],
    paper: versions.Manuscripts,
    told: Collection[str] = (),
) -> list[Script]:
    """The analysis, and then the paper's sources, which a master often leaves to be knitted.

    `told` has the words of the READMEs.
    """
    scripts = _analysis(graph, files, paper, told)
    started = graph.reached_by(scripts)
    ran = [roles.substance(graph.sources[file]) for file in started]
    left = (file for file in paper.sources if file not in started)
    own = (f for f in left if not any(roles.substance(graph.sources[f]) <= code for code in ran))
    return [*scripts, *map(graph.script, own)]


def paper_last(
    scripts: Sequence[Script], graph: ScriptGraph, paper: versions.Manuscripts
) -> list[Script]:
    """A manuscript may show any script's outputs, so it waits for them, unless it feeds one."""

    def waits(file: str) -> bool:
        others = (each.path for each in scripts if each.path != file)
        return file in paper.sources and not any(_supplied(file, other, graph) for other in others)

    return sorted(scripts, key=lambda each: waits(each.path))


def is_order_free(scripts: Sequence[Script], graph: ScriptGraph) -> bool:
    """Whether no launcher, master or numbering has placed any of these scripts."""
    launched = {step.path for launch in graph.launches.values() for step in launch.steps}
    return not any(
        file in launched
        or file in graph.launches
        or _is_master(file, graph)
        or _NUMBERED.match(PurePosixPath(file).name)
        for file in (each.path for each in scripts)
    )


def _analysis(
    graph: ScriptGraph, files: Collection[str], paper: versions.Manuscripts, told: Collection[str]
) -> list[Script]:
    """A launcher, or else a master script, or else the scripts themselves."""
    code = [file for file, source in graph.sources.items() if source.language not in LAUNCHERS]
    working = [file for file in code if not roles.is_spare(file, graph.sources[file])]
    current = [file for file in working if not roles.is_set_aside(file, graph.sources[file])]
    others = dict(borrowed(current, graph, files))
    current = [file for file in current if file not in others]
    candidates = current or working or [file for file in code if graph.sources[file].statements]
    used = graph.reached(other for file in candidates for other in graph.uses[file])
    tops = [file for file in candidates if file not in used] or candidates[:1]
    tops = _without_copies(tops, graph)
    launched = _launched(graph, tops, files)
    earlier = versions.superseded(tops, graph, paper)
    tops, candidates = ([f for f in each if f not in earlier] for each in (tops, candidates))
    led = launched or list(map(graph.script, _with_sequels(_masters(tops, graph), tops, graph)))
    scripts = led or list(map(graph.script, _in_order(tops, candidates, graph, files)))
    ran = graph.reached_by(scripts)
    left = [file for file in tops if file not in ran and file not in paper.sources]
    # A master's list is the authors' own word, whereas numbers are often given only to a part.
    is_part = 2 * len(scripts) < len(left)
    wanted = (
        [] if led else [file for file in left if is_part or _is_wanted(file, scripts, graph, told)]
    )
    further = [file for file in left if file in wanted or _is_text(file, paper)]
    further = [file for file in further if not _is_aside(file, scripts, graph)]
    return [*scripts, *map(graph.script, _writers_first(further, [], graph))]


def _is_text(file: str, paper: versions.Manuscripts) -> bool:
    """By its name, the source of an appendix, or of a paper that is shipped in no other form."""
    path = PurePosixPath(file)
    place = f"{path.parent.name} {path.stem}"
    is_paper = not paper.sources and holds(place, "paper_name")
    is_named = is_paper or holds(place, "appendix_name")
    return is_document(file) and is_named and not holds(path.stem, "side_document")


def _is_wanted(
    file: str, scripts: Sequence[Script], graph: ScriptGraph, told: Collection[str]
) -> bool:
    name = PurePosixPath(file).name
    # knitr's and Quarto's projects take a document whose name begins so for a part of another.
    is_knitted = is_document(file) and not name.endswith(".ipynb") and not name.startswith("_")
    return is_knitted or name in told or any(_supplied(each.path, file, graph) for each in scripts)


def _is_aside(file: str, scripts: Sequence[Script], graph: ScriptGraph) -> bool:
    """Side work, or what would come before the others and has left its results in the package."""
    stem = PurePosixPath(file).stem
    if roles.is_side(file) or roles.is_setup(file) or holds(stem, "installing"):
        return True
    return any(_supplied(file, each.path, graph) for each in scripts)


def _launched(graph: ScriptGraph, tops: Sequence[str], files: Collection[str]) -> list[Script]:
    """The launcher that covers most of the study, if it is named as a master or covers half."""
    inner = {step.path for launch in graph.launches.values() for step in launch.steps}
    ranked = []
    for file, launch in graph.launches.items():
        covered = len(graph.reached([file]).intersection(tops))
        named = _is_master(file, graph)
        usable = covered and (named or launch.is_plain or not launch.obstructed)
        if usable and file not in inner and (named or 2 * covered > len(tops)):
            ranked.append(((covered, named, not launch.obstructed, -file.count("/")), launch))
    if not ranked:
        return []
    return list(_unrolled(max(ranked, key=lambda pair: pair[0])[1], graph, set(files), set()))


def _unrolled(
    launch: Launch, graph: ScriptGraph, files: set[str], seen: set[str]
) -> Iterator[Script]:
    """The launcher itself if it can get through, and otherwise its steps."""
    below = [graph.launches[f] for f in graph.reached([launch.script.path]) if f in graph.launches]
    is_stuck = any(each.obstructed or not files.issuperset(each.inputs) for each in below)
    if not launch.is_plain or not is_stuck:
        yield launch.script
        return
    seen.add(launch.script.path)
    for step in launch.steps:
        if step.path not in graph.launches:
            yield step
        elif step.path not in seen:
            yield from _unrolled(graph.launches[step.path], graph, files, seen)


def _masters(tops: Sequence[str], graph: ScriptGraph) -> list[str]:
    masters = [file for file in tops if _is_master(file, graph)]
    depth = min((file.count("/") for file in masters), default=0)
    return [file for file in masters if file.count("/") == depth]


def _with_sequels(masters: Sequence[str], tops: Sequence[str], graph: ScriptGraph) -> list[str]:
    """Some masters only prepare the data, and leave the analysis to be started by hand."""
    others = [file for file in tops if not _is_master(file, graph) and not roles.is_side(file)]
    # The master of one stage lies in that stage's folder, below the scripts of the others.
    above = {folder for each in masters for folder in PurePosixPath(each).parents[1:-1]}
    beside = [file for file in others if PurePosixPath(file).parent in above]
    fed = (f for f in others if any(_supplied(each, f, graph) for each in (*masters, *beside)))
    chosen = {*beside, *fed}
    return [*masters, *_writers_first([file for file in others if file in chosen], [], graph)]


def _is_master(file: str, graph: ScriptGraph) -> bool:
    stem, source = PurePosixPath(file).stem, graph.sources[file]
    if _MASTER.fullmatch(stem):
        return True
    working = [f for f in graph.uses[file] if not roles.is_spare(f, graph.sources[f])]
    leads = bool(working) or (starts_code(source) and not graph.uses[file])
    # A document of such a name is the paper's main text.
    return bool(_LIKELY_MASTER.fullmatch(stem)) and leads and not is_document(file)


def _without_copies(tops: Sequence[str], graph: ScriptGraph) -> list[str]:
    """Of an analysis that is shipped as a script and as a document, the fuller or the document."""
    substance = {file: roles.substance(graph.sources[file]) for file in tops}
    documents: set[str] = set()
    scripts: set[str] = set()
    for file in sorted(tops, key=lambda file: (-len(substance[file]), not is_document(file))):
        kept, rivals = (documents, scripts) if is_document(file) else (scripts, documents)
        if not any(_is_copy(file, other, substance) for other in rivals):
            kept.add(file)
    return [file for file in tops if file in documents or file in scripts]


def _is_copy(file: str, other: str, substance: dict[str, set[str]]) -> bool:
    shared = len(substance[file] & substance[other])
    if PurePosixPath(file).stem.lower() == PurePosixPath(other).stem.lower():
        return shared >= _ALIKE * len(substance[file])
    return shared == len(substance[file]) >= _ALIKE * len(substance[other])


def _in_order(
    tops: Sequence[str], candidates: Sequence[str], graph: ScriptGraph, files: Collection[str]
) -> list[str]:
    numbers = {f: int(m[1]) for f in tops if (m := _NUMBERED.match(PurePosixPath(f).name))}
    # Among many other scripts, these are named for the parts of an experiment.
    if 2 * len(numbers) < len(tops):
        numbers = {f: n for f, n in numbers.items() if not _PART.match(PurePosixPath(f).name)}
    if len(set(numbers.values())) == len(numbers):
        numbered = sorted(numbers, key=numbers.__getitem__)
        steps = list(pairwise(numbered))
    else:
        numbered = sorted(numbers, key=lambda file: bool(_SUPPLEMENT.search(file)))
        steps = [(a, b) for a, b in pairwise(numbered) if dirname(a) == dirname(b)]
    setups_first = sorted(tops, key=lambda file: not roles.is_setup(file))
    chosen = numbered if len(numbered) > 1 else setups_first
    shipped = {PurePosixPath(file).name.lower() for file in files}
    started = {other for file in candidates for other in graph.started[file]}
    # The list grows as it is read, so that a supplier's own suppliers are found.
    for reader in chosen:
        for file in candidates:
            if file not in chosen and file not in started:
                runs_alone = file in tops or roles.has_main(graph.sources[file])
                if runs_alone and _supplied(file, reader, graph) - shipped:
                    chosen.append(file)
    return _writers_first(chosen, steps, graph)


def _supplied(writer: str, reader: str, graph: ScriptGraph) -> set[str]:
    return graph.data_files(writer).feeds(graph.data_files(reader))


def _suppliers(reader: str, chosen: Sequence[str], graph: ScriptGraph) -> Iterator[str]:
    """Sibling folders often use the same file names, so only each file's nearest writers count."""
    supplies = {file: _supplied(file, reader, graph) for file in chosen if file != reader}
    for name in set().union(*supplies.values()):
        shared = {
            file: len(commonpath([dirname(file), dirname(reader)]))
            for file, names in supplies.items()
            if name in names
        }
        yield from (file for file in shared if shared[file] == max(shared.values()))


def _writers_first(
    chosen: Sequence[str], steps: list[tuple[str, str]], graph: ScriptGraph
) -> list[str]:
    """The authors' numbers hold, and scripts that feed each other keep the order of their names."""
    feeding = [(writer, file) for file in chosen for writer in _suppliers(file, chosen, graph)]
    if all(chosen.index(first) <= chosen.index(then) for first, then in (*steps, *feeding)):
        return list(chosen)
    import networkx as nx  # It would hold up the first script, and most studies are in order.

    before: nx.DiGraph[str] = nx.DiGraph([*steps, *feeding])
    before.add_nodes_from(chosen)
    groups = nx.condensation(before)
    members = {group: sorted(groups.nodes[group]["members"], key=chosen.index) for group in groups}
    ordered = nx.lexicographical_topological_sort(
        groups, key=lambda group: chosen.index(members[group][0])
    )
    return [file for group in ordered for file in members[group]]
