"""Which other conditions are worth another whole rerun."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta

from replaudit.sandbox.options import Options
from replaudit.sandbox.running.causes import CHANGED_API, UNEXPLAINED, unforeseen_package
from replaudit.sandbox.running.rerun import Rerun
from replaudit.study.folder import Study
from replaudit.study.requirements.era import era
from replaudit.study.requirements.python_imports import distribution_of, own_files

# An error, and a day on which the code behind it still worked.
_STILL_WORKED = {
    r"sklearn\.externals|sklearn\.\w+\.\w+'|'ix'|as_matrix|'normed'": date(2019, 12, 31),
    r"in coercion to .logical": date(2022, 3, 31),
    r"plot_(confusion_matrix|roc_curve)|load_boston|'normalize'|get_feature_names'"
    r"|numpy' has no attribute '(float|int|bool|object)'|positional argument": date(2021, 6, 30),
    r"'append'|'iteritems'|convert .*to (numeric|float)|agg function|package style"
    r"|Cannot subset columns": date(2022, 8, 31),
    r"'sparse'|'squared'|base_estimator|np\.(NaN|Inf)|Invalid frequency": date(2023, 6, 30),
    r"KeyError: -?\d|Invalid value .* for dtype": date(2025, 6, 30),
}
# These went before the oldest versions that the recorders can run on.
_OUT_OF_REACH = re.compile(r"condition has length > 1|sklearn\.(cross_validation|grid_search)")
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
    failures = [failure.message for run in done.runs for failure in run.failures]
    failed = any(run.status == "failed" for run in done.runs)
    if not (failed or differs):
        return
    if extras := set(_extras(study, done)) - options.extras:
        yield replace(options, extras=options.extras | extras)
    written = era(study)
    # No older version and no stream of random numbers brings back a file or a package.
    unexplained = any(message.startswith(UNEXPLAINED) for message in failures)
    aged = written is not None and written < date.today() - _AGED
    changed = [m for m in failures if m.startswith(CHANGED_API) and not _OUT_OF_REACH.search(m)]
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
    installed &= {"R", "Python"}
    failing = {study.languages.get(each.file or "") for run in done.runs for each in run.failures}
    return installed & failing if failing <= {"R", "Python"} else installed


def _extras(study: Study, done: Rerun) -> Iterator[tuple[str, str]]:
    """The packages that other packages load only when a certain function is called."""
    for failure in (failure for run in done.runs for failure in run.failures):
        language = study.languages.get(failure.file or "")
        name = unforeseen_package(failure.message)
        if name and language == "Python":
            name = None if own_files(name, "", study.code) else distribution_of(name)
        if name and language and language in done.interpreters:
            yield language, name


def _day(written: date | None, errors: list[str]) -> date:
    """The study's own day, or an earlier one if its errors call for that."""
    text = "\n".join(errors)
    days = [day for pattern, day in _STILL_WORKED.items() if re.search(pattern, text)]
    if written and written < date.today() - _RECENT:
        days.append(written)
    return min(days, default=date(date.today().year - _UNDATED_AGE, 12, 31))


def _samples(done: Rerun) -> bool:
    if "R" not in done.interpreters:
        return False
    code = "\n".join(line for lines in done.survey.sources.values() for line in lines)
    return bool(_SEEDS.search(code) and _SAMPLES.search(code) and not _CHOOSES_SAMPLER.search(code))
