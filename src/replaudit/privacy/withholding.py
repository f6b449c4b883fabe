"""Take the values out of a finished audit. The rules have seen them all, so no finding changes."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace as changed_rerun
from pathlib import Path

from msgspec.structs import replace

from replaudit.exhibits.outputs.output import Output
from replaudit.privacy import events, known_words, messages
from replaudit.privacy.key import Key, changed, strings
from replaudit.privacy.public import MARK, Public
from replaudit.privacy.value_counts import ValueCounts, is_a_row
from replaudit.provenance.events import End, Fit, Predict, Source
from replaudit.provenance.samples import Samples
from replaudit.provenance.trace import Trace
from replaudit.result import Audit, Run
from replaudit.sandbox.running.rerun import Rerun
from replaudit.study.folder import Study
from replaudit.study.inputs import tree
from replaudit.study.inputs.text import read_lines
from replaudit.study.source.survey import Survey

# The files, other than R and Python, in which a study names its paths and its columns.
_SETTINGS = re.compile(
    r"(?i)makefile|readme(\.(md|txt))?|.*\.(ya?ml|toml|ini|cfg|sh)|(config|settings|param).*\.json"
)
_LARGEST_SETTINGS = 2**15
_SHORTEST_LEVEL = 4
_WORD = re.compile(r"[^\W_](?:[\w@.'-]*[^\W_])?")


def withhold(
    audit: Audit, study: Study, done: Rerun, trace: Trace, samples: Samples
) -> tuple[Audit, Rerun]:
    """Rewrites the rerun's trace, and saves the key beside its logs."""
    public, key = _public(study, done, trace, samples), Key()
    passes = [done, *filter(None, [done.second])]
    for each in passes:
        events.withhold(each.trace, public, key)
        for path in each.writers:
            key.name(path, public.path(path))

    def quoting(text: str) -> str:
        return key.text(text, messages.quoting(text, public))

    def private(runs: tuple[Run, ...]) -> tuple[Run, ...]:
        return tuple(map(_pointing_to_log, key.applied(changed(runs, quoting))))

    # A package that is missing is named, unless its name came from the data.
    for failure in (failure for run in audit.runs for failure in run.failures):
        if (name := failure.subject) and public.data.is_rare_level(name) and not public.shows(name):
            key.name(name, MARK)
    runs = private(audit.runs)
    audit = changed(replace(audit, runs=()), quoting)
    for level in _rare_levels(key.applied(audit), public):
        key.name(level, MARK)
    first, *second = (changed_rerun(each, runs=private(each.runs)) for each in passes)
    key.save(done.trace.parent)
    done = changed_rerun(first, second=second[0] if second else None)
    return replace(key.applied(audit), runs=runs), done


def withhold_again(
    audit: Audit, earlier: Audit, outputs: Iterable[Output], survey: Survey, key: Key
) -> Audit:
    """For a later analysis, when the samples are gone and the key stands in for them."""
    public = Public("\n".join(_code(survey)), survey.sources)
    # A sheet that only a new paper leads to may be named for a value, which the key then lacks.
    shown = "\n".join(strings(earlier))
    for output in outputs:
        words = {word.lower() for word in known_words.WORD.findall(output.section)}
        harmless = words <= known_words.own() or public.shows_name(output.section)
        if not (harmless or key.applied(output.name) in shown):
            key.name(
                output.name, key.applied(output.name.replace(f"({output.section})", f"({MARK})"))
            )
    settled = {*key.texts.values(), *strings(audit.runs)}
    return changed(
        key.applied(audit), lambda text: text if text in settled else messages.quoting(text, public)
    )


def _code(survey: Survey) -> Iterator[str]:
    return (line for lines in survey.sources.values() for line in lines)


def _pointing_to_log(run: Run) -> Run:
    """For a failure that is advice, as the authors do not get the logs."""
    if not run.log:
        return run
    pointer, cause = f"The whole message is in {run.log}.", run.cause
    if cause and MARK in cause:
        cause = f"{cause}{'' if cause.endswith(('.', '…')) else '.'} {pointer}"
    failures = (
        replace(each, advice=f"{pointer} {each.advice or ''}".strip())
        if MARK in each.message
        else each
        for each in run.failures
    )
    return replace(run, cause=cause, failures=tuple(failures))


def _rare_levels(audit: Audit, public: Public) -> Iterator[str]:
    """Those that came by way of an output, such as the heading of a column or a sheet's name."""
    phrases = (messages.runs(list(_WORD.finditer(text))) for text in strings(audit))
    for text in dict.fromkeys(text for runs in phrases for _, text in runs):
        rare = len(text) >= _SHORTEST_LEVEL and public.data.is_rare_level(text)
        if rare and known_words.WORD.search(text) and not public.shows(text):
            yield text


def _public(study: Study, done: Rerun, trace: Trace, samples: Samples) -> Public:
    files = list(tree.walk(study.root))
    paths = [file.relative_to(study.root) for file in files]
    code = [
        *_code(done.survey),
        *(line for file in files if _is_settings(file) for line in read_lines(file)),
        *(argument for script in study.scripts for argument in script.arguments),
    ]
    sources = list({(s.key or s.id, s.variant): s for s in trace.all(Source)[::-1]}.values())
    names = {
        study.name,
        *(name for path in paths for name in (path.as_posix(), *path.parts)),
        *(name for end in trace.all(End) for name in end.packages),
        *(name for each in done.interpreters.values() for name in each.versions),
        *(fit.model for fit in trace.all(Fit)),
        *(name for source in sources for name in _header(source, done, samples)),
    }
    sizes = {
        *(each.rows for kind in (Source, Fit, Predict) for each in trace.all(kind)),  # type: ignore[attr-defined]
        *(len(source.columns) for source in sources),
    }
    data = ValueCounts([column for source in sources for column in samples.saved_whole(source.id)])
    return Public("\n".join(code), names, sizes, data)


def _is_settings(file: Path) -> bool:
    named = _SETTINGS.fullmatch(file.name) and tree.is_plain(file)
    return bool(named) and file.stat().st_size <= _LARGEST_SETTINGS


def _header(source: Source, done: Rerun, samples: Samples) -> Iterator[str]:
    """A table that the study made or wrote may have values for a header, as after a pivot."""
    shipped = source.kind == "file" and source.name not in done.writers
    if source.kind == "bundled":
        yield from (source.name, *source.columns)
    elif shipped and not is_a_row(source.columns, samples.saved_whole(source.id)):
        yield from source.columns
    for at, name in enumerate(source.columns):
        if name.lstrip("VX") in (str(at), str(at + 1)):
            yield name
