"""`letter.md`: a draft of the replicator's letter to the authors."""

import html
import re
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from replaudit.report import blind_reruns, wording
from replaudit.report.exports import aea_class
from replaudit.result import Audit, Finding, Recheck, Remark, Run

# An underscore inside a word does nothing, and file names are full of them.
_MARKUP = re.compile(
    r"[\\`*\[\]|~#$@{}^]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[-+=]",
    re.IGNORECASE,
)
_LIST_NUMBER = re.compile(r"^\d+(?=[.)](?: |$))")


def render(audit: Audit) -> str:
    standing = wording.unaccepted(audit)
    stopped = [run for run in audit.runs if run.status in ("failed", "timeout")]
    required = [*(_action(f) for f in standing if f.severity != "note"), *map(_repair, stopped)]
    suggested = [_action(finding) for finding in standing if finding.severity == "note"]
    blocks = [
        f"# Replication report: {_text(audit.study)}",
        "*Draft. A person must check it, and sign it, before it is sent.*",
        "Dear authors,",
        f"We examined your replication package on {_text(audit.date)} with replaudit "
        f"{_text(audit.version)}. {_text(wording.rerun(audit))}",
        f"**{_text(wording.headline(audit))}.** {_text(wording.verdict(audit))}",
        "This letter describes what the code and the files did in our audit. If we have misread "
        "something, please tell us.",
        *_section("Required actions", _numbered(required) or "None, in what was checked."),
        *_section("Suggested actions", _numbered(suggested)),
        *_section(
            "Findings that the package accepts", _numbered(map(_accepted, wording.accepted(audit)))
        ),
        *_section("Tables of the paper", "\n".join(_tables(audit))),
        *_section(blind_reruns.TITLE, _blind_reruns(audit)),
        *_section("What we changed to run the code", _remarks(audit.interventions)),
        *_section("What was not checked", _remarks(_unchecked(audit))),
        *_section("Classification", "\n\n".join(_classification(audit))),
        "Sincerely,",
        "(Name of the replicator, and date)",
    ]
    return "\n\n".join(blocks) + "\n"


def _text(words: str) -> str:
    """One line that Markdown reads as nothing but these words."""
    line = html.escape(" ".join(wording.printable(words).split()), quote=False)
    return _LIST_NUMBER.sub(r"\g<0>\\", _MARKUP.sub(r"\\\g<0>", line))


def _section(title: str, body: str) -> tuple[str, ...]:
    return (f"## {title}", body) if body else ()


def _numbered(items: Iterable[list[str]]) -> str:
    return "\n\n".join(
        f"{number}. " + f"\n\n{' ' * len(f'{number}. ')}".join(paragraphs)
        for number, paragraphs in enumerate(items, 1)
    )


def _remarks(remarks: Iterable[Remark]) -> str:
    return "\n".join(f"- {_text(wording.placed(each))}" for each in remarks)


def _statement(finding: Finding) -> list[str]:
    kind = _text(f"{finding.severity}, {finding.rule}")
    opening = f"**{_text(wording.where(finding))}** ({kind}). {_text(finding.message)}"
    shown = filter(None, [blind_reruns.evidence(finding)])
    return [
        opening,
        *map(_text, shown),
        *map(_text, _recheck(finding.recheck) if finding.recheck else ()),
    ]


def _action(finding: Finding) -> list[str]:
    request = map(_text, filter(None, [wording.request_to_accept(finding)]))
    return [*_statement(finding), *request, f"Action: {_text(finding.mend)}"]


def _accepted(finding: Finding) -> list[str]:
    return [*_statement(finding), f"Reason given: {_text(finding.accepted or '')}"]


def _repair(run: Run) -> list[str]:
    stop = wording.stop_remark(run)
    return [
        f"**{_text(wording.where(stop))}** {wording.OUTCOMES[run.status]} in our rerun. "
        + _text(run.cause or ""),
        "Action: Make the script run from a fresh copy of the package, or tell us what it needs.",
    ]


def _recheck(recheck: Recheck) -> Iterator[str]:
    estimates = wording.estimates(recheck)
    if not estimates:
        yield f"Recheck: {wording.correction(recheck)}"
        return
    for each in estimates:
        title = f"Recheck of {each.name}" if each.name else "Recheck"
        yield f"{title}: {wording.correction(replace(recheck, estimates=(each,)))}"
    if recheck.method:
        yield f"Method: {recheck.method}"
    if recheck.ranking:
        yield recheck.ranking


def _blind_reruns(audit: Audit) -> str:
    listed = _remarks(blind_reruns.remarks(audit))
    ran = any(score.blind and score.blind.shuffled for score in audit.scores)
    return f"{blind_reruns.IDEA}\n\n{listed}" if ran else listed


def _tables(audit: Audit) -> Iterator[str]:
    if audit.tables:
        yield "| Table | Status | Numbers found | Source |\n|---|---|---|---|"
    for table in audit.tables:
        found = f"{table.matched:,} of {table.cells:,}"
        cells = (
            table.label,
            wording.table_status(table),
            found,
            "; ".join(table.sources) or "none",
        )
        yield f"| {' | '.join(map(_text, cells))} |"


def _unchecked(audit: Audit) -> Iterator[Remark]:
    for run in audit.runs:
        if run.status == "skipped":
            yield wording.stop_remark(run)
        elif run.status != "ok":
            yield Remark(message="Whatever depends on the part that did not run.", file=run.script)
    yield from (*audit.gaps, *audit.not_checked)


def _classification(audit: Audit) -> Iterator[str]:
    name, reason = aea_class.suggest(audit)
    if name is None:
        yield f"No AEA class is suggested. {reason}"
    else:
        yield f"Suggested AEA class: **{name}**. {reason}"
        yield (
            "The class says only whether the numbers in the tables come out again. It does not "
            "cover figures, nor say that the methods are sound."
        )
    yield "Class assigned by the replicator: (to be filled in)"
