"""Whose failure each is: the authors', the auditor's machine's, or an earlier failure's.

A failure is the authors' only if nothing else may explain it, as the letter asks them to mend it.
"""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from functools import cached_property
from pathlib import PurePosixPath

from msgspec.structs import replace

from replaudit.evidence.checklist.package import Package
from replaudit.evidence.idle_writers import IdleWriters
from replaudit.evidence.outside_inputs import outside_input
from replaudit.evidence.side_code import SideCode
from replaudit.languages.registry import LANGUAGES
from replaudit.provenance import events
from replaudit.provenance.trace import Trace
from replaudit.result import Failure, FailureKind, Run
from replaudit.result.checklist import AbsentFile
from replaudit.sandbox.running.offline import offline_runs
from replaudit.sandbox.running.rerun import Rerun
from replaudit.study.order.dependencies import DataFiles, ScriptGraph
from replaudit.study.requirements.addresses import addresses
from replaudit.study.requirements.era import era, is_aged

_UNDEFINED = re.compile("|".join(each.errors.undefined for each in LANGUAGES.values()))
_TIMELESS = re.compile("|".join(each.errors.timeless for each in LANGUAGES.values()))
_OWN_CHECK = re.compile("|".join(each.errors.own_check for each in LANGUAGES.values()))
_UNPARSED = re.compile(r"([^:]+):\d+:\d+: unexpected \S")
_BAD_PYTHON = re.compile(r"It failed with: (?:Syntax|Indentation|Tab)Error: ")
_READS_CODE = re.compile(r"\b(?:import|exec|compile|query|\w*eval)\b")
# Python 3.12 lifted these limits on f-strings.
_NEWER_SYNTAX = re.compile(r"SyntaxError: f-string(?: expression part|: unmatched|: expecting '})")
_ADDRESS = re.compile(r"""["'](https?|ftp)://""")
_PART_OF_A_NAME = re.compile(r"[a-z0-9]{5,}")
_NO_MODULE = re.compile(r"No module named '([\w.]+)\.(\w+)'")
_NO_FUNCTION = "could not find function"
_INTERNAL = re.compile(r"\w:::[\w.]+\(")
_NAMED_FILE = re.compile(r"[^/\\'\"`\u2018\u2019\u201c\u201d:]+\.[A-Za-z]\w{0,7}(?![\w.(])")
# Only code that runs writes these, and not a recorder that is closing its trace.
_WORK = (
    events.Failure, events.Enter, events.Print, events.Source, events.Fit, events.Draw,
    events.Write, events.Derive,
)  # fmt: skip
_ACCOUNTED_FOR = {
    "restricted": "We take it for data that cannot be shared.",
    "download": "The package says that it must be downloaded.",
    "converted": "The repository gave this file in another format than the authors' own.",
    "left-out": "{} shows that the repository left this file out of the download.",
    "unsure": "The README or the code may say why.",
}
_OUTSIDE: dict[str, tuple[FailureKind, str, str]] = {
    "arguments": ("arguments", "It reads its arguments here.", "Give them with --entry."),
    "environment": (
        "machine",
        "It reads a variable of the environment, which the sandbox does not pass on.",
        "Set it at the top of the script, in a copy of the package.",
    ),
    "machine": (
        "machine",
        "It depends on this machine's cores, or on the versions of its software.",
        "Run this part on a machine like the authors'.",
    ),
    "address": (
        "network",
        "It reads from the network, which a study cannot reach in the sandbox.",
        "Fetch what it asks for, and put that in a copy of the package.",
    ),
    "download": (
        "network",
        "Its log shows that it could not reach the network, which the sandbox does not have.",
        "Fetch what it asks for, and put that in a copy of the package.",
    ),
    "remote": (
        "version",
        "The function may be in a package that the study installs from its own address.",
        "Name an R that has that package with --rscript.",
    ),
    "syntax": (
        "version",
        "Its syntax may need Python 3.12 or later.",
        "Name such an interpreter with --python.",
    ),
    "internals": (
        "version",
        "It calls a package's internal function, which may differ in the installed version.",
        "Name an interpreter with the authors' versions with --python or --rscript.",
    ),
    "program": (
        "program",
        "It starts a program that the sandbox may not have.",
        "Run this part yourself.",
    ),
}


def owned_runs(
    package: Package, done: Rerun, trace: Trace, absent: Sequence[AbsentFile], side: SideCode
) -> Iterator[Run]:
    """The rerun's runs, with an owner for each failure."""
    owners = _Owners(package, done, trace, absent)
    every: list[list[Failure]] = []
    for number, run in enumerate(done.runs, 1):
        failures: list[Failure] = []
        every.append(failures)
        for each in run.failures:
            failure = owners.owned(each, number, failures)
            aside = failure.owner == "authors" and failure.file in side
            failures.append(replace(failure, excuse="aside") if aside else failure)
    # A file may run twice, by itself and under another. What explains one failure explains both.
    explained = {_error(f): f for failures in every for f in failures if f.owner == "earlier"}
    for run, failures in zip(done.runs, every, strict=True):
        settled = (explained.get(_error(f), f) if f.owner == "authors" else f for f in failures)
        yield replace(run, failures=tuple(settled), superseded=run.script in package.study.reasons)


def _error(failure: Failure) -> tuple[str, str]:
    return _place(failure), failure.message


def _place(failure: Failure) -> str:
    return f"{failure.file}:{failure.line}" if failure.line else failure.file or ""


def _following(failure: Failure, earlier: Failure) -> Failure:
    return replace(failure, owner="earlier", follows=_place(earlier), advice=None)


def _ours(failure: Failure, fact: str, advice: str) -> Failure:
    message = f"{fact} {failure.message}".rstrip()
    return replace(failure, owner="auditor", message=message, advice=advice)


def _outside(failure: Failure, what: str) -> Failure:
    kind, fact, advice = _OUTSIDE[what]
    _, said, error = failure.message.partition("It failed with:")
    return _ours(replace(failure, kind=kind, message=said + error), fact, advice)


def _without(failure: Failure, name: str, fact: str | None) -> Failure:
    """It failed for want of the file that the code calls `name`."""
    message = f"It reads {name}, which is not in the package. {fact or ''}".strip()
    return replace(failure, owner="authors", subject=name, message=message)


class _Owners:
    def __init__(
        self, package: Package, done: Rerun, trace: Trace, absent: Sequence[AbsentFile]
    ) -> None:
        self._package, self._study = package, package.study
        self._done, self._trace, self._absent = done, trace, absent
        self._writers = IdleWriters(package, done.survey)

    def owned(self, failure: Failure, number: int, before: Sequence[Failure]) -> Failure:
        """`before` are the earlier failures of the run with this number."""
        failure = replace(failure, went_on=self._went_on(number, failure))
        if failure.kind == "file":
            return self._missing_file(failure, number, before)
        if module := self._own_module(failure):
            return _without(replace(failure, kind="file", advice=None), module, None)
        may_follow = failure.kind in ("error", "version", "exit")
        if may_follow and not self._is_unparsed(failure) and (root := self._root(number, before)):
            return _following(failure, root)
        if failure.kind == "exit" and self._hid_a_download(failure, number):
            return _outside(failure, "download")
        if failure.kind == "error":
            found = self._of_another_script(failure) or self._unexplained(failure)
            if found.owner == "authors" and self._hid_a_download(failure, number):
                return _outside(failure, "download")
            if found.owner == "authors" and _NO_FUNCTION in failure.message and self._has_remotes:
                return _outside(failure, "remote")
            return (found.owner == "authors" and self._of_its_age(failure)) or found
        return replace(failure, owner="authors" if failure.kind == "encoding" else "auditor")

    def _code(self, failure: Failure) -> str:
        """Its line, without the comment."""
        at = failure.line or 0
        return "".join(self._package.lines(failure.file or "")[at - 1 : at]).partition("#")[0]

    def _is_unparsed(self, failure: Failure) -> bool:
        """The script itself has a syntax error, which no earlier failure can have caused."""
        if _BAD_PYTHON.search(failure.message):
            return not _READS_CODE.search(self._code(failure))
        found = _UNPARSED.search(failure.message)
        return found is not None and (failure.file or "").endswith(
            PurePosixPath(found[1].strip()).name
        )

    def _unexplained(self, failure: Failure) -> Failure:
        """It is the authors', unless its statement takes something from outside the package."""
        found = outside_input(self._done.survey, failure.file or "", failure.line or 0)
        if not (found := found or self._outside_by_text(failure)):
            return replace(failure, owner="authors")
        return _outside(failure, found)

    def _hid_a_download(self, failure: Failure, number: int) -> bool:
        failures = self._done.runs[number - 1].failures
        if self._is_unparsed(failure) or any(each.kind == "network" for each in failures):
            return False
        return number in self._offline

    def _fetcher(self, names: set[str], number: int) -> str | None:
        """An earlier script whose download may have been of these files.

        It builds their names, so only a part of one is in its text.
        """
        parts = {p for name in names for p in _PART_OF_A_NAME.findall(name.rpartition(".")[0])}
        for script in (self._done.runs[n - 1].script for n in sorted(self._offline) if n < number):
            text = "\n".join(self._package.lines(script)).lower()
            if any(part in text for part in parts):
                return script
        return None

    @cached_property
    def _offline(self) -> frozenset[int]:
        return offline_runs(self._done)

    @cached_property
    def _has_remotes(self) -> bool:
        """The study loads a package that it says to install from an address, if only in a comment.

        No address is followed, so a package of that name is another version, or another's work.
        """
        names = {name for each in addresses(self._study).values() for name in each}
        loaded = (name for end in self._trace.all(events.End) for name in end.packages)
        return not names.isdisjoint(map(str.lower, loaded))

    def _own_module(self, failure: Failure) -> str | None:
        """The file that an import seeks in the study's own Python package, if there is none."""
        if not (found := _NO_MODULE.search(failure.message)):
            return None
        folder, name = found[1].replace(".", "/"), found[2]
        files = [f"/{file}" for file in self._package.files]
        is_own = any(file.endswith(f"/{folder}/__init__.py") for file in files)
        is_there = any(re.search(rf"/{folder}/{name}\b", file) for file in files)
        return f"{folder}/{name}.py" if is_own and not is_there else None

    def _outside_by_text(self, failure: Failure) -> str | None:
        """Libraries often say only that a connection failed, and not that it was to the web."""
        code = self._code(failure)
        if failure.kind == "file" and _ADDRESS.search(code):
            return "address"
        if _NEWER_SYNTAX.search(failure.message):
            return "syntax"
        is_plain = failure.kind == "error" and not self._is_unparsed(failure)
        return "internals" if is_plain and _INTERNAL.search(code) else None

    def _of_its_age(self, failure: Failure) -> Failure | None:
        """In an old study, an error is the authors' only if no versions would spare it. A study
        of unknown age may be old."""
        is_own = _OWN_CHECK.search(self._code(failure))
        if is_own or _UNDEFINED.search(failure.message) or _TIMELESS.search(failure.message):
            return None
        if not self._era and any(self._done.survey.packages.values()):
            return replace(failure, owner="authors", excuse="versions")
        if not (self._era and is_aged(self._era)):
            return None
        return _ours(
            replace(failure, kind="version"),
            f"The study is of {self._era.year}, so newer software may explain this.",
            "Name an interpreter with the authors' versions with --python or --rscript.",
        )

    def _root(self, number: int, before: Sequence[Failure]) -> Failure | None:
        """A package that is missing changes what later calls mean, and so does a file that a
        failed script rewrote."""
        for each in before:
            if each.kind in ("package", "program") or (each.subject or "").endswith(".py"):
                return each
        reads = self._files(self._done.runs[number - 1].script).reads
        for path, writer in self._done.writers.items():
            fed = DataFiles(writes={PurePosixPath(path).name.lower()}).feeds(DataFiles(reads))
            if fed and writer < number and (failures := self._done.runs[writer - 1].failures):
                return failures[0]
        return None

    def _of_another_script(self, failure: Failure) -> Failure | None:
        """Authors often run their scripts in one session, and each is run in its own here."""
        found, survey = _UNDEFINED.search(failure.message), self._done.survey
        name = found[found.lastindex or 0] if found else None
        for file in sorted(survey.parsed.keys() - {failure.file}) if name else ():
            top = (each for each in survey.statements(file) if each.function is None)
            if any(each.texts("target")[:1] == [name] for each in top):
                return _ours(
                    replace(failure, kind="session"),
                    f"It uses a name that {file} defines, so they may be meant for one session.",
                    "Write a script that runs them in their order, and name it with --entry.",
                )
        return None

    def _missing_file(self, failure: Failure, number: int, before: Sequence[Failure]) -> Failure:
        said = failure.message.partition("It failed with:")[2]
        names = {name.strip().lower() for name in _NAMED_FILE.findall(said)}
        names = {name for each in names for name in (each, each.rpartition(" ")[2])}
        absent = self._absent_at(failure, names)
        if absent and absent.explained and absent.status in _ACCOUNTED_FOR:
            advice = f"Get {absent.name}, and put it in a copy of the package."
            shown_in = absent.explained.file
            evidence = "A Git LFS pointer" if shown_in not in self._package.files else shown_in
            fact = _ACCOUNTED_FOR[absent.status].format(evidence)
            accounted = _without(failure, absent.name, fact)
            return replace(accounted, owner="auditor", advice=advice)
        if names.isdisjoint(self._package.names) and (fetcher := self._fetcher(names, number)):
            fact = f"{fetcher} may download this file, and could not reach the network."
            return _ours(replace(failure, kind="network"), fact, _OUTSIDE["download"][2])
        programs = [each for each in before if each.kind == "program"]
        if absent and absent.status == "lacking" and not programs:
            return _without(failure, absent.name, self._writers.commented_out(absent.name))
        made = self._made_elsewhere(failure, number, before, names)
        if names & self._package.names and not (made and made.owner == "earlier"):
            fact = "The package has a file of this name, which was not found from here."
            return _ours(failure, fact, "See whether the path or the rerun is at fault.")
        if uncalled := self._writers.uncalled(names):
            return _without(failure, *uncalled)
        if made:
            return made
        makers = programs or [each for each in before if each.kind == "network"]
        own = self._unexplained(failure)
        if makers or (before and not names and own.owner == "authors"):
            return _following(failure, (makers or before)[-1])
        # The code may hand the name to a function of its own, which the checklist does not follow.
        spelt = (use.name for use in self._package.uses if use.name.lower() in names)
        if own.owner == "authors" and (name := absent.name if absent else next(spelt, None)):
            return _without(failure, name, self._writers.commented_out(name))
        return own

    def _made_elsewhere(
        self, failure: Failure, number: int, before: Sequence[Failure], names: set[str]
    ) -> Failure | None:
        """The study's own code would have written the file."""
        for other, run in enumerate(self._done.runs, 1):
            if not self._files(run.script).feeds(DataFiles(names)):
                continue
            if failures := before if other == number else run.failures * (other < number):
                return _following(failure, failures[0])
            if other > number:
                fact = f"{run.script} writes this file, and had not been run."
                return _ours(failure, fact, "Name the scripts in their order with --entry.")
        for use in self._package.uses:
            other_language = use.file not in self._package.code
            if other_language and use.verb == "writes" and use.name.lower() in names:
                fact = f"{use.file} writes this file, and only R and Python are run."
                return _ours(failure, fact, "Run it yourself first, in a copy of the package.")
        return None

    def _absent_at(self, failure: Failure, names: set[str]) -> AbsentFile | None:
        """By the name in the error, or else by the place, as many errors name no file."""
        place = failure.file, failure.line
        named = (e for e in self._absent if PurePosixPath(e.name).name.lower() in names)
        placed = (e for e in self._absent if any((m.file, m.line) == place for m in e.named))
        return next(named, None) or next(placed, None)

    def _went_on(self, number: int, failure: Failure) -> bool:
        place, work = (failure.file, failure.line), self._work.get(number, [])
        failed = (e.id for e in work if isinstance(e, events.Failure) and e.place == place)
        first = min(failed, default=None)
        return first is not None and any(e.id > first and e.line and e.place != place for e in work)

    @cached_property
    def _work(self) -> dict[int, list[events.Event]]:
        found: dict[int, list[events.Event]] = {}
        for process in self._trace.processes:
            found.setdefault(process.run, []).extend(
                each for each in process.events if isinstance(each, _WORK)
            )
        return found

    def _files(self, script: str) -> DataFiles:
        return self._graph.data_files(script) if script in self._study.sources else DataFiles()

    @cached_property
    def _era(self) -> date | None:
        return era(self._study)

    @cached_property
    def _graph(self) -> ScriptGraph:
        return ScriptGraph(self._study.sources)
