"""How a study's files hang together: which runs which, and which feeds which."""

from collections.abc import Iterable, Mapping, Sequence

from replaudit.study.order import references
from replaudit.study.order.data_files import DataFiles, data_files
from replaudit.study.order.launchers import Launch, launch
from replaudit.study.source.script import LAUNCHERS, Script, Source


class ScriptGraph:
    def __init__(self, sources: Mapping[str, Source]) -> None:
        self.sources = sources
        self.launches: dict[str, Launch] = {}
        self.started: dict[str, list[str]] = {}
        self.uses: dict[str, set[str]] = {}
        self._data_files: dict[str, DataFiles] = {}
        for file, source in sources.items():
            if source.language in LAUNCHERS:
                self.launches[file] = launch(file, sources)
                named = [step.path for step in self.launches[file].steps]
            else:
                named = references.started(file, sources)
            self.started[file] = named
            self.uses[file] = {*self.started[file], *references.imported(file, sources)} - {file}

    def script(self, file: str) -> Script:
        found = self.launches.get(file)
        return found.script if found else Script(file, self.sources[file].language)

    def reached(self, starts: Iterable[str]) -> set[str]:
        seen: set[str] = set()
        waiting = set(starts)
        while waiting:
            seen |= waiting
            waiting = {other for file in waiting for other in self.uses[file]} - seen
        return seen

    def reached_by(self, scripts: Sequence[Script]) -> set[str]:
        """What a Makefile reaches depends on its goals."""
        starts = []
        for script in scripts:
            if script.language == "Make":
                starts += [
                    step.path for step in launch(script.path, self.sources, script.arguments).steps
                ]
            else:
                starts.append(script.path)
        return self.reached(starts) | {script.path for script in scripts}

    def data_files(self, file: str) -> DataFiles:
        """With that of the files it uses, which are read first for the names that they define."""
        if file not in self._data_files:
            known: dict[str, set[str]] = {}
            others = sorted(self.reached([file]) - {file})
            parts = [data_files(self.sources[each], known) for each in (*others, file)]
            own = parts[-1]
            reads = {name for part in parts[:-1] for name in part.reads} - own.writes
            writes = {name for part in parts for name in part.writes}
            self._data_files[file] = DataFiles(reads | own.reads, writes)
        return self._data_files[file]
