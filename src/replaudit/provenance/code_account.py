"""The account of the code: each script was started, and no fit or write was passed over.

The recorders say which lines were passed over. Whether that matters is decided here.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice

from replaudit.grouping import grouped
from replaudit.languages.statement import Statement
from replaudit.provenance.events import (
    End,
    Enter,
    Event,
    Failure,
    Fit,
    Leave,
    Place,
    Predict,
    Score,
    Skip,
    Stretch,
    Write,
)
from replaudit.provenance.trace import Process, Trace
from replaudit.provenance.untraced_passes import UntracedPasses
from replaudit.result import Remark, Run
from replaudit.study.source.effects import Effect, Effects
from replaudit.study.source.survey import Survey

_ANY = Effect.MODELS | Effect.WRITES | Effect.REPORTS
# A loop may drop the fits that fail, as bootstraps do, while this many succeed for each.
_SUCCESSES_PER_FAILURE = 4
_MESSAGES = {
    "exit": "The script stopped here, so {} did not run. Supply what it asks for, or take out the "
    "early exit.",
    "return": "The function returned here, so {} did not run. Supply what it asks for, or take out "
    "the early return.",
    "next": "Every pass of the loop was left here, so {} did not run. Supply what it asks for.",
    "branch": "This test switched off {}, which was not checked. Switch it on, and audit again.",
    "error": "A statement failed here and the study went on, so {} did not come to its end. "
    "Let the error show, to find its cause.",
    "worker": "A worker failed here and the study went on, so {} did not come to its end. "
    "Ask for the worker's result, to see the error.",
}
_MESSAGES["else"] = _MESSAGES["branch"]
_BRANCHES = ("branch", "else")
_SUBJECT = re.compile(r"""if\W+(?:not +)?([\w.$]+(?:\[[\w"']+\])*)(?![\w.(])""")
_ABANDONED = (
    "The script failed here, and {} caught the error and went on. The rest of the script did not "
    "run."
)
_COMMENTED_CALL = re.compile(r"\s*#+\s*(?:[\w.]+\s*(?:=|<-)\s*)?([\w.]+)\(.*\)\s*")


class CodeAccount:
    """`expected` are the files that the scripts which were run import, source or start."""

    def __init__(
        self, trace: Trace, survey: Survey, runs: Sequence[Run], expected: Collection[str]
    ) -> None:
        self._trace, self._survey, self._runs = trace, survey, runs
        self._expected = sorted(survey.parsed.keys() & set(expected))
        self._effects = Effects(survey)

    def gaps(self) -> tuple[Remark, ...]:
        # The trace of an earlier release does not say which scripts began.
        if not self._trace.all(Enter):
            return ()
        # A run that failed is explained by its failures, unless the study caught them all.
        sound = {number for number, run in enumerate(self._runs, 1) if run.status == "ok"}
        for number, failures in self._failures.items():
            if self._runs[number - 1].status == "failed" and all(each.caught for each in failures):
                sound.add(number)
        processes = [process for process in self._trace.processes if process.run in sound]
        found = (*self._unstarted(), *self._unfinished(processes), *self._passed_over(processes))
        return tuple(dict.fromkeys(found))

    def has_unreached_models(self, run: int) -> bool:
        """Whether a script, or one that it entered, would go on to fit, predict or score."""
        entered = (each for each in self._trace.all(Enter) if self._trace.runs[each.id] == run)
        return any(
            self._effects.of(file, each) & Effect.MODELS and not self._count(file, each)
            for file in {self._runs[run - 1].script, *(each.file for each in entered)}
            for each in self._survey.statements(file)
        )

    def failed_models(self) -> Iterator[Failure]:
        """The failures of statements that fit, predict or score."""
        for failure in self._trace.all(Failure):
            statements = self._survey.statements(failure.file)
            own = (each for each in statements if each.line <= failure.line <= each.end_line)
            if any(self._effects.of(failure.file, each) & Effect.MODELS for each in own):
                yield failure

    def _unstarted(self) -> Iterator[Remark]:
        started = {event.file for event in self._trace.all(Enter)} | self._active
        started |= {run.script for run in self._runs}
        for file in self._expected:
            top = (each for each in self._survey.statements(file) if each.function is None)
            if file not in started:
                if any(
                    self._effects.of(file, each) & (Effect.MODELS | Effect.WRITES) for each in top
                ):
                    yield Remark(
                        message="The study names this script, but it was not seen to start.",
                        advice="Switch it on, or name it with --entry.",
                        file=file,
                    )
            elif file not in self._active and (name := self._uncalled(file)):
                message = f"This script was loaded, but its {name}() fitted nothing. Call it."
                yield Remark(message=message, file=file)

    def _uncalled(self, file: str) -> str | None:
        """The way into a file that was not seen at work, unless it serves as a helper.

        That is a function which fits, and takes no arguments or has a call that is commented out.
        """
        effects = self._effects
        own = {name for name, body in effects.bodies.items() if any(f == file for f, _ in body)}
        fitting = {name for name in own if effects.functions[name] & Effect.MODELS}
        others = [other for other in self._expected if other != file]
        if not fitting or any(run.script == file for run in self._runs):
            return None
        lines = (line for other in others for line in self._survey.lines(other))
        commented = {call[1] for call in map(_COMMENTED_CALL.fullmatch, lines) if call}
        commented |= {name.rpartition(".")[2] for name in commented}
        steps = {name for name in fitting if name == "main" or not effects.parameters(name, file)}
        used = {
            name
            for other in others
            for statement in self._survey.statements(other)
            for name in effects.functions_named(other, statement)
        }
        ways_in = set() if used & (own - steps) else steps | (fitting & commented)
        lines_of = (s.line for name in ways_in for f, s in effects.bodies[name] if f == file)
        has_run = any(Place(file, line) in self._visited for line in lines_of)
        return None if has_run else min(ways_in, default=None)

    def _unfinished(self, processes: Sequence[Process]) -> Iterator[Remark]:
        for process in processes:
            entered = [event for event in process.events if isinstance(event, Enter)]
            if not (entered and entered[0].main) or any(isinstance(e, End) for e in process.events):
                continue
            file = next((e.file for e in entered if e.file in self._survey.parsed), None)
            script = self._runs[process.run - 1].script
            if file != script:
                message = (
                    f"This script was started, but had not ended when {script} did. "
                    "It was killed or not waited for."
                )
                advice = "Wait for it, or name it with --entry."
                yield Remark(message=message, advice=advice, file=file or script)

    def _passed_over(self, processes: Sequence[Process]) -> Iterator[Remark]:
        same: dict[object, dict[int, tuple[Skip, Process]]] = defaultdict(dict)
        for number, process in enumerate(processes):
            for skip in (event for event in process.events if isinstance(event, Skip)):
                same[skip.cause, skip.stretches][number] = skip, process
        for latest in same.values():
            skip, process = next(iter(latest.values()))
            times = sum(each.times for each, _ in latest.values())
            if skip.stretches and (remark := self._judged(skip, times, process)):
                yield remark

    def _judged(self, skip: Skip, times: int, process: Process) -> Remark | None:
        stretches = skip.stretches
        if skip.cause == "error" and (left := next((s for s in stretches if not s.last), None)):
            message = _ABANDONED.format(stretches[-1].file)
            if any(each.caught for each in self._failures.get(process.run, ())):
                return Remark(message=message, file=left.file, line=left.first, for_auditor=True)
            advice = "Name it with --entry to see the error."
            return Remark(message=message, advice=advice, file=left.file, line=left.first)
        missed = list(self._work_in(skip))
        counts = [self._count(file, statement) for file, statement in missed]
        if skip.cause == "exit":
            missed = [each for each, count in zip(missed, counts, strict=True) if not count]
        elif skip.cause in ("error", "worker"):
            is_rare = skip.repeated and max(counts, default=0) >= _SUCCESSES_PER_FAILURE * times
            missed = [] if is_rare or self._was_replaced(skip, process) else missed
        else:
            is_chosen = self._is_switched_off if skip.cause in _BRANCHES else self._gave_up
            missed = missed if not any(counts) and is_chosen(skip) else []
        if not missed:
            return None
        place = Place(missed[0][0], missed[0][1].line)
        at = skip.place if skip.cause in _BRANCHES else Place(*stretches[0][:2])
        message = _MESSAGES[skip.cause].format(f"the analysis at {place}")
        return Remark(message=message, file=at.file, line=at.line)

    def _work_in(self, skip: Skip) -> Iterator[tuple[str, Statement]]:
        """In each stretch but a branch, the first statement had begun."""
        effects = self._effects
        for depth, (file, first, last) in enumerate(skip.stretches):
            statements = self._survey.statements(file)
            before = [each for each in statements if each.line <= first]
            if not before:
                continue
            scope = effects.defined(file, before[-1]) or before[-1].function
            if skip.cause in _BRANCHES:
                scope = next((s.function for s in statements if s.line >= skip.line), None)
            leaves = skip.cause == "exit" or (skip.cause == "return" and scope == "main")
            for statement in (each for each in statements if each.line <= (last or each.line)):
                effect = Effect.NONE
                if statement.line > first or (skip.cause in _BRANCHES and statement.line == first):
                    effect = effects.of(file, statement) if statement.function == scope else effect
                elif statement.end_line >= first and skip.cause in ("error", "worker"):
                    effect = effects.own(file, statement)
                    effect |= Effect.NONE if depth else effects.of(file, statement)
                    effect |= Effect.MODELS if skip.fitting else Effect.NONE
                if leaves and statement.handles:
                    continue
                if effect & (_ANY if leaves else Effect.MODELS):
                    yield file, statement

    def _is_switched_off(self, skip: Skip) -> bool:
        """A branch is not missed if the data decided against it, or if another one fitted."""
        whole = skip.whole or skip.stretches[0]
        if any(self._lies_in(fit, whole) for fit in self._fit_sites):
            return False
        effects, file = self._effects, skip.file
        tests = [each for each in self._survey.statements(file) if effects.is_test(file, each)]
        test = next((each for each in tests if each.line == skip.line), None)
        if test is None or not effects.is_switch(file, test, held=skip.cause == "else"):
            return False
        # Of several tests of one setting, as in a choice of model, one need only hold.
        return not any(self._is_rival(file, test, other) for other in tests if other != test)

    def _is_rival(self, file: str, test: Statement, other: Statement) -> bool:
        first, second = (_SUBJECT.search(self._effects.code(file, t)) for t in (test, other))
        if not (first and second and first[1] == second[1]):
            return False
        skips = (skip for skip in self._trace.all(Skip) if skip.cause == "branch")
        if Place(file, other.line) in {skip.place for skip in skips}:
            return False
        later = (each for each in self._survey.statements(file) if each.line >= other.line)
        fits = (each for each in later if self._effects.of(file, each) & Effect.MODELS)
        return any(self._count(file, each) for each in islice(fits, 1))

    def _gave_up(self, skip: Skip) -> bool:
        """Whether a function or a pass was left for want of something, and not by its data."""
        file, line, _ = skip.stretches[0]
        before = [each for each in self._survey.statements(file) if each.line <= line]
        if not before or before[-1].handles:
            return True
        if skip.cause == "return" and before[-1].function == "main":
            return True
        own = (each for each in reversed(before) if each.function == before[-1].function)
        test = next((each for each in own if self._effects.is_test(file, each)), None)
        return test is None or self._effects.is_switch(file, test, held=True)

    def _was_replaced(self, skip: Skip, process: Process) -> bool:
        """Whether the handler, or an `if` right after it, fitted something else instead."""
        file, first, last = skip.stretches[-1]
        after = [each for each in self._survey.statements(file) if each.line > last][:2]
        if after and self._effects.is_test(file, after[0]):
            last = after[-1].end_line
        fits = (event for event in process.events if isinstance(event, Fit) and event.id > skip.id)
        if (fit := next(fits, None)) is None or skip.cause == "worker":
            return False
        stretch = Stretch(file, first, last)
        same_pass = all(a == b for a, b in zip(fit.passes, skip.passes, strict=False))
        same_call = fit.site[-1] == skip.site[-1] or self._lies_in(fit.site[-1:], stretch)
        return same_pass and same_call and self._lies_in(fit.site, stretch)

    @staticmethod
    def _lies_in(site: Sequence[Place], stretch: Stretch) -> bool:
        return any(p.file == stretch.file and stretch.first <= p.line <= stretch.last for p in site)

    def _count(self, file: str, statement: Statement) -> int:
        """How often the statement was at work, reckoning with the passes that were not traced."""
        lines = range(statement.line, statement.end_line + 1)
        return max(counts[Place(file, line)] for counts in self._counts for line in lines)

    @cached_property
    def _counts(self) -> list[Counter[Place]]:
        kinds: tuple[type[Event], ...] = (Fit, Predict, Score, Write)
        passes = UntracedPasses(self._trace)
        counts: list[Counter[Place]] = [Counter() for _ in kinds]
        for kind, count in zip(kinds, counts, strict=True):
            for site, events in grouped(self._trace.all(kind), lambda event: event.site).items():
                count.update(dict.fromkeys(site, round(passes.scaled(events))))
        return counts

    @cached_property
    def _failures(self) -> Mapping[int, Sequence[Failure]]:
        return grouped(self._trace.all(Failure), lambda event: self._trace.runs[event.id])

    @cached_property
    def _visited(self) -> set[Place]:
        bounds = (Enter, Leave)
        events = (event for event in self._trace.by_id.values() if type(event) not in bounds)
        return {place for event in events for place in event.site}

    @cached_property
    def _fit_sites(self) -> set[tuple[Place, ...]]:
        return {fit.site for fit in self._trace.all(Fit)}

    @cached_property
    def _active(self) -> set[str]:
        """The files that were seen at work."""
        return {place.file for counts in self._counts for place in counts}
