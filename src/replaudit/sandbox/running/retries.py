"""Which other conditions are worth another try, and from which script."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from datetime import date, timedelta
from itertools import takewhile
from typing import NamedTuple

from replaudit.languages.r.language import R
from replaudit.languages.registry import LANGUAGES, SAVED_OBJECTS
from replaudit.provenance import events
from replaudit.provenance.events import Draw, Start
from replaudit.provenance.trace import Trace
from replaudit.result import Failure
from replaudit.sandbox.options import Options
from replaudit.sandbox.running.rerun import Rerun
from replaudit.study.folder import Study
from replaudit.study.requirements.era import NEWEST, era, is_aged, stated_day

_ERRORS = [language.errors for language in LANGUAGES.values()]
_STILL_WORKED = {pattern: day for each in _ERRORS for pattern, day in each.still_worked.items()}
_OUT_OF_REACH = re.compile("|".join(each.out_of_reach for each in _ERRORS))
_UNDEFINED = re.compile("|".join(each.undefined for each in _ERRORS))
_UNDATED_AGE = 3
# Authors keep their packages for a long while, and touch a study long after its analysis.
_LAG = timedelta(days=545)
_EARLIEST = date(2019, 12, 1)
_RECENT = timedelta(days=90)
# R 3.6 came out in April 2019, and people take a while to update.
_LAST_OLD_SAMPLER = date(2020, 6, 30)
# These call sample(), which the trace does not show inside a fit.
_SAMPLES = re.compile(
    r"\b(sample(\.int|\.split|_n|_frac)?|create(DataPartition|Folds|Resample)|boot|train|mice"
    r"|cv\.\w+|tune)\s*\("
)
_NO_FUNCTION = "could not find function"
_PACKAGE = re.compile(r"[A-Za-z][A-Za-z0-9_.]*")
_CHOOSES_SAMPLER = re.compile(r"sample\.kind|RNGversion")


class Retry(NamedTuple):
    """The first scripts, as many as are `kept`, cannot be changed by these options."""

    options: Options
    kept: int


def retries(
    study: Study, done: Rerun, trace: Trace, draws: Collection[int], drifted: bool = False
) -> Iterator[Retry]:
    """Best first. `draws` are those on which a number rests that came out otherwise.

    `drifted` says that numbers of the paper differ as they would under other software.
    """
    options = done.options
    failed = any(run.status == "failed" for run in done.runs)
    # A script goes on after a failure, and may then run out of time with nothing left to check.
    failed = failed or any(cause.kind == "version" for cause in done.causes)
    if not (failed or draws or drifted):
        return
    extras = {c: extra for c, extra in _extras(study, done) if extra not in options.extras}
    written = era(study)
    # No older version brings back a file or a package.
    aged = written is not None and is_aged(written)
    changed = [cause for cause in done.causes if cause.kind == "version"]
    changed = [cause for cause in changed if not _OUT_OF_REACH.search(cause.message)]
    errors = [each for each in done.causes if each.kind == "error"]
    suspect = [*changed, *(() if aged else _of_libraries(done, trace))]
    curable = [*suspect, *(errors if aged else ())]
    stated = stated_day(study) if R.name in _choosable(done) else None
    in_force = stated.day if stated and R.name not in options.dated else NEWEST
    day = _day(written, [cause.message for cause in changed])
    if options.era and options.era != NEWEST:
        day = min(day, options.era)
    failing = _failing_languages(study, done, curable) if curable else set()
    languages = {name for name in failing if name != R.name or day < in_force}
    older = None
    if languages and (day != options.era or languages - options.dated):
        dated = options.dated | languages
        start = min([_before(done, curable), *_before_pickles(done, dated)])
        older = Retry(replace(options, era=day, dated=dated), start)
    if extras:
        more, start = options.extras.union(extras.values()), _before(done, extras)
        # Where both are plainly needed, one run does for the two.
        if older and changed:
            yield Retry(replace(older.options, extras=more), min(start, older.kept))
        yield Retry(replace(options, extras=more), start)
    if older:
        yield older
    if suspect and languages and written and _EARLIEST <= written - _LAG < day:
        dated = options.dated | languages
        start = min([_before(done, suspect), *_before_pickles(done, dated)])
        yield Retry(replace(options, era=written - _LAG, dated=dated), start)
    # The code may have been worked on after the day that it states.
    too_new = [*changed, *(each for each in done.causes if _NO_FUNCTION in each.message)]
    too_new = [each for each in too_new if each.kind != "package"]
    if stated and not options.era and R.name in {_language(study, each) for each in too_new}:
        yield Retry(replace(options, era=NEWEST, dated=frozenset([R.name])), _before(done, too_new))
    if draws and (not written or written <= _LAST_OLD_SAMPLER) and not options.old_sampler:
        sampled = dict(_sampled(done, trace))
        if not sampled.keys().isdisjoint(draws):
            yield Retry(replace(options, old_sampler=True), min(sampled.values()) - 1)
    undated = _choosable(done) - options.dated - ({R.name} if stated else set())
    if drifted and aged and undated and options.era != NEWEST:
        yield Retry(replace(options, era=options.era or written, dated=options.dated | undated), 0)


def _of_libraries(done: Rerun, trace: Trace) -> Iterator[Failure]:
    """The unexplained errors inside a package, or in using its result, where nothing was amiss."""
    places = {each.place for each in trace.all(events.Failure) if each.library and not each.stale}
    for run in done.runs if any(done.survey.packages.values()) else ():
        for each in takewhile(lambda each: each.kind in ("error", "version"), run.failures):
            is_unexplained = each.kind == "error" and not _UNDEFINED.search(each.message)
            if is_unexplained and (each.file, each.line) in places:
                yield each


def _before(done: Rerun, causes: Iterable[Failure]) -> int:
    """How many scripts ran before the first of these failures."""
    failures = set(causes)
    return next((at for at, run in enumerate(done.runs) if failures.intersection(run.failures)), 0)


def _before_pickles(done: Rerun, dated: Collection[str]) -> Iterator[int]:
    """Older packages may not open what newer ones pickled. R's saved objects are plain data."""
    endings = tuple(end for end, each in SAVED_OBJECTS.items() if each != R and each.name in dated)
    return (number - 1 for path, number in done.writers.items() if path.lower().endswith(endings))


def _choosable(done: Rerun) -> set[str]:
    """The languages whose versions can be chosen."""
    return {name for name, each in done.interpreters.items() if not each.users_own} & set(LANGUAGES)


def _failing_languages(study: Study, done: Rerun, causes: Iterable[Failure]) -> set[str]:
    """A launcher's failure may lie in either."""
    installed = _choosable(done)
    failing = {_language(study, cause) for cause in causes}
    return installed & failing if failing <= LANGUAGES.keys() else installed


def _extras(study: Study, done: Rerun) -> Iterator[tuple[Failure, tuple[str, str]]]:
    """The packages that other packages load only when a certain function is called."""
    for cause in done.causes:
        language = LANGUAGES.get(_language(study, cause))
        interpreter = done.interpreters.get(language.name) if language else None
        # The name comes from the study's own output, and goes on to an installer.
        name = cause.package
        if not (language and interpreter and name and _PACKAGE.fullmatch(name)):
            continue
        package = language.package_of(name)
        tried = interpreter.users_own or interpreter.unavailable & {name, package}
        if package and not tried and not language.own_files(name, "", study.code):
            yield cause, (language.name, package)


def _language(study: Study, cause: Failure) -> str:
    source = study.sources.get(cause.file or "")
    return source.language if source else ""


def _day(written: date | None, errors: list[str]) -> date:
    """The study's own day, or an earlier one if its `errors` of a changed function ask for it."""
    text = "\n".join(errors)
    days = [day for pattern, day in _STILL_WORKED.items() if re.search(pattern, text)]
    if written and written < date.today() - _RECENT:
        days.append(written)
    today = date.today()
    if errors and not written:
        return min(days, default=date(today.year - _UNDATED_AGE, 12, 31))
    return min(days, default=date(today.year - 1, today.month, 1))


def _sampled(done: Rerun, trace: Trace) -> Iterator[tuple[int, int]]:
    """The seeded draws that R's old sampler would change, each with the number of its script.

    It uses up fewer random numbers, so it also changes the draws that follow a call of sample().
    """
    sources = done.survey.sources
    if any(_CHOOSES_SAMPLER.search(line) for lines in sources.values() for line in lines):
        return
    for process in trace.processes:
        if not any(isinstance(e, Start) and e.language == R.name for e in process.events[:1]):
            continue
        shifted = False
        for draw in (each for each in process.events if isinstance(each, Draw) and each.seeded):
            line = sources.get(draw.file, ())[draw.line - 1 : draw.line]
            code = " ".join((f"{draw.function}(", *line))
            if shifted := shifted or bool(draw.resample or _SAMPLES.search(code)):
                yield draw.id, process.run
