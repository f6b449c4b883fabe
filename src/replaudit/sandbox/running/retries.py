"""Which other conditions are worth another whole rerun."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta

from replaudit.languages.r.language import R
from replaudit.languages.registry import LANGUAGES
from replaudit.sandbox.options import Options
from replaudit.sandbox.running.causes import Cause
from replaudit.sandbox.running.rerun import Rerun
from replaudit.study.folder import Study
from replaudit.study.requirements.era import era

_ERRORS = [language.errors for language in LANGUAGES.values()]
_STILL_WORKED = {pattern: day for each in _ERRORS for pattern, day in each.still_worked.items()}
_OUT_OF_REACH = re.compile("|".join(each.out_of_reach for each in _ERRORS))
_UNDATED_AGE = 3
_RECENT = timedelta(days=90)
_AGED = timedelta(days=365)
# R 3.6 came out in April 2019, and people take a while to update.
_LAST_OLD_SAMPLER = date(2020, 6, 30)
_SEEDS = re.compile(r"\bset\.seed\b")
_SAMPLES = re.compile(
    r"\b(sample(\.int|\.split|_n|_frac)?|create(DataPartition|Folds|Resample)|boot|train|mice"
    r"|cv\.\w+|tune)\s*\("
)
_CHOOSES_SAMPLER = re.compile(r"sample\.kind|RNGversion")


def retries(study: Study, done: Rerun, differs: bool) -> Iterator[Options]:
    """Best first. `differs` says that the study's tables or shipped outputs came out otherwise."""
    options = done.options
    failed = any(run.status == "failed" for run in done.runs)
    # A script goes on after a failure, and may then run out of time with nothing left to check.
    failed = failed or any(cause.kind == "changed_api" for cause in done.causes)
    if not (failed or differs):
        return
    if extras := set(_extras(study, done)) - options.extras:
        yield replace(options, extras=options.extras | extras)
    written = era(study)
    # No older version and no stream of random numbers brings back a file or a package.
    unexplained = any(cause.kind == "unexplained" for cause in done.causes)
    aged = written is not None and written < date.today() - _AGED
    changed = [cause.message for cause in done.causes if cause.kind == "changed_api"]
    changed = [message for message in changed if not _OUT_OF_REACH.search(message)]
    if (changed or (unexplained and aged)) and (languages := _failing_languages(study, done)):
        day = _day(written, changed)
        if not options.era or day < options.era:
            yield replace(options, era=day, dated=options.dated | languages)
    old = not written or written <= _LAST_OLD_SAMPLER
    if (differs or unexplained) and old and not options.old_sampler and _samples(done):
        yield replace(options, old_sampler=True)


def _failing_languages(study: Study, done: Rerun) -> set[str]:
    """Those whose versions can be chosen. A launcher's failure may lie in either."""
    installed = {name for name, each in done.interpreters.items() if not each.users_own}
    installed &= LANGUAGES.keys()
    failing = {_language(study, cause) for cause in done.causes}
    return installed & failing if failing <= LANGUAGES.keys() else installed


def _extras(study: Study, done: Rerun) -> Iterator[tuple[str, str]]:
    """The packages that other packages load only when a certain function is called."""
    for cause in done.causes:
        language = LANGUAGES.get(_language(study, cause))
        if cause.package and language and language.name in done.interpreters:
            package = language.package_of(cause.package)
            if package and not language.own_files(cause.package, "", study.code):
                yield language.name, package


def _language(study: Study, cause: Cause) -> str:
    source = study.sources.get(cause.file or "")
    return source.language if source else ""


def _day(written: date | None, errors: list[str]) -> date:
    """The study's own day, or an earlier one if its errors call for that."""
    text = "\n".join(errors)
    days = [day for pattern, day in _STILL_WORKED.items() if re.search(pattern, text)]
    if written and written < date.today() - _RECENT:
        days.append(written)
    return min(days, default=date(date.today().year - _UNDATED_AGE, 12, 31))


def _samples(done: Rerun) -> bool:
    if R.name not in done.interpreters:
        return False
    code = "\n".join(line for lines in done.survey.sources.values() for line in lines)
    return bool(_SEEDS.search(code) and _SAMPLES.search(code) and not _CHOOSES_SAMPLER.search(code))
