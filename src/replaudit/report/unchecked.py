"""What the letter tells the authors that we did not check. How the audit went is in the report."""

from collections.abc import Iterator, Sequence

from replaudit.grouping import grouped
from replaudit.report import failures, standings, wording
from replaudit.report.failures import Trouble
from replaudit.result import Audit, FailureKind, Remark
from replaudit.words.grammar import joined, shortened

_FOLDED_FROM = 3
# Their errors tell of our machine, and would tell the authors nothing.
_OUR_LIMITS: dict[FailureKind, str] = {
    "network": "Our rerun had no access to the internet, which the code uses at {places}.",
    "time": "We stopped {files} at our time limit.",
    "memory": "We stopped {files} at our limit on memory.",
    "limit": "We stopped {files} at one of our limits on output and processes.",
    "machine": "Our machine lacks something that the code needs at {places}.",
    "arguments": "We did not give {files} the arguments that the code expects.",
    "session": "We ran {files} without the objects that another script leaves in the session.",
    "exit": "The code stopped at {places}, and we could not tell why.",
}


def remarks(audit: Audit) -> Iterator[Remark]:
    yield from _failures(audit)
    yield from (Remark(message=each) for each in (*_unrun(audit), *_untraced(audit)))
    yield from (Remark(message=each) for each in _tables(audit))
    told = [each for each in (*audit.gaps, *audit.not_checked) if not each.for_auditor]
    unread = [each for each in told if each.unread and each.file not in (None, *audit.papers)]
    if unread:
        files = shortened((each.file or "" for each in unread), "other files")
        yield Remark(message=f"We did not read all of {files}.")
    yield from (each for each in told if each not in unread)


def _places(troubles: Sequence[Trouble]) -> str:
    return shortened((place for each in troubles for place in each.places), "other places")


def _failures(audit: Audit) -> Iterator[Remark]:
    ours = failures.owned_by("auditor", audit)
    for kind, troubles in grouped(ours, lambda each: each.first.kind).items():
        subjects = [name for each in troubles for name in each.subjects]
        files = shortened((f.file or "" for each in troubles for f in each.alike), "other scripts")
        if kind in _OUR_LIMITS:
            yield Remark(message=_OUR_LIMITS[kind].format(places=_places(troubles), files=files))
        elif kind == "package" and subjects:
            packages = f"the package{'s' * bool(subjects[1:])} {joined(subjects)}"
            yield Remark(message=f"We lacked {packages}, so parts of {files} did not run.")
        elif kind == "file":
            yield from _files(troubles)
        else:
            yield from _first_of_each_file(troubles)
    yield from (each.remark() for each in failures.owned_by(None, audit))
    if later := failures.owned_by("earlier", audit):
        said = (
            f"The code also failed at {_places(later)}, which may follow from an earlier failure."
        )
        yield Remark(message=said)


def _first_of_each_file(troubles: Sequence[Trouble]) -> Iterator[Remark]:
    """The authors need not read a long run of errors that are not theirs."""
    for first, *rest in grouped(troubles, lambda each: each.first.file).values():
        yield first.remark()
        if len(rest) < _FOLDED_FROM:
            yield from (each.remark() for each in rest)
        else:
            yield Remark(message=f"Our rerun also failed at {_places(rest)}.")


def _files(troubles: Sequence[Trouble]) -> Iterator[Remark]:
    """A file that is known by name is absent for a reason, which the authors can correct."""
    yield from (failure for each in troubles for failure in each.alike if failure.subject)
    if rest := [each for each in troubles if not each.subjects]:
        yield Remark(message=f"Our rerun did not find the files that are read at {_places(rest)}.")


def _unrun(audit: Audit) -> Iterator[str]:
    every = [run for run in wording.unfinished(audit) if not run.superseded]
    for (language, status), runs in grouped(every, lambda r: (r.language, r.status)).items():
        scripts = shortened((run.script for run in runs), "other scripts")
        verb = "run" if status == "skipped" else "finish"
        yield f"We did not {verb} the {language} code in {scripts}."
    if earlier := [run.script for run in wording.unfinished(audit) if run.superseded]:
        yield f"We took {shortened(earlier, 'other scripts')} for earlier work, and ran none."


def _untraced(audit: Audit) -> Iterator[str]:
    if gaps := [each for each in audit.gaps if each.for_auditor]:
        places = shortened(filter(None, map(wording.where, gaps)), "other places")
        yield f"We could not follow which rows of the data are used{places and f' at {places}'}."


def _tables(audit: Audit) -> Iterator[str]:
    open_ = (each for each in audit.tables if each.status == "inconclusive")
    if labels := [standings.label(each, audit.tables) for each in open_]:
        yield (
            f"We could not tie all the numbers in {joined(labels)} to an output of our rerun. "
            "That does not mean that they are wrong."
        )
