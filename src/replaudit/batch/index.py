"""`index.html` and `index.csv`: one row for each package of a batch."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from replaudit.batch.job import AUDITS, Job, Outcome
from replaudit.pipeline import audit_folder, saved_audit
from replaudit.refusal import Refusal
from replaudit.report import wording
from replaudit.report.exports import aea_class, spreadsheet
from replaudit.report.html.templating import environment, inlined
from replaudit.result import Verdict
from replaudit.words.grammar import counted, joined

PAGE, SHEET = audit_folder.BATCH_INDEX, "index.csv"
STATUSES = {
    "faults": "with faults",
    "incomplete": "incomplete",
    "refused": "refused",
    "crashed": "crashed",
    "waiting": "not yet audited",
    "clean": "with no faults in what was checked",
}

_TEMPLATES = environment("replaudit.batch")


class Row(NamedTuple):
    """The counts are None for a package that has no audit."""

    package: str
    status: str
    summary: str
    errors: int | None = None
    warnings: int | None = None
    notes: int | None = None
    accepted: int | None = None
    scripts: int | None = None
    scripts_ok: int | None = None
    tables: int | None = None
    tables_reproduced: int | None = None
    gaps: int | None = None
    rules: str = ""
    suggested_class: str | None = None
    report: str | None = None


def row(job: Job, outcome: Outcome | None) -> Row:
    if outcome is None:
        return Row(job.name, "waiting", "It has not been audited yet.")
    if outcome.status != "audited":
        return Row(job.name, outcome.status, outcome.reason)
    try:
        audit = saved_audit.load(job.audit)
    except Refusal as refusal:
        return Row(job.name, "crashed", str(refusal))
    standing = wording.unaccepted(audit)
    severities = Counter(finding.severity for finding in standing)
    return Row(
        package=job.name,
        status=audit.verdict,
        summary=f"{wording.headline(audit)}. {wording.verdict(audit)}",
        errors=severities["error"],
        warnings=severities["warning"],
        notes=severities["note"],
        accepted=len(wording.accepted(audit)),
        scripts=len(wording.statuses(audit)),
        scripts_ok=wording.statuses(audit).count("ok"),
        tables=len(audit.tables),
        tables_reproduced=sum(wording.table_kind(t) == "matched" for t in audit.tables),
        gaps=len(audit.gaps),
        rules=", ".join(dict.fromkeys(f.rule for f in standing if f.severity != "note")),
        suggested_class=aea_class.suggest(audit).name,
        report=f"{AUDITS}/{job.name}/report.html",
    )


def verdict(rows: Sequence[Row]) -> Verdict:
    statuses = {each.status for each in rows}
    return "faults" if "faults" in statuses else "clean" if statuses == {"clean"} else "incomplete"


def tally(rows: Sequence[Row]) -> str:
    counts = Counter(each.status for each in rows)
    parts = [f"{counts[status]:,} {words}" for status, words in STATUSES.items() if counts[status]]
    return f"{counted(len(rows), 'package')}: {joined(parts)}."


def write(name: str, rows: Sequence[Row], draft: Path, out: Path) -> None:
    """Each file is replaced in one step, so an interruption leaves it whole."""
    texts = {PAGE: _page(name, rows), SHEET: spreadsheet.render(Row._fields, rows)}
    for file, text in texts.items():
        (draft / file).write_text(text, encoding="utf-8", newline="")
        (draft / file).replace(out / file)


def _page(name: str, rows: Sequence[Row]) -> str:
    return _TEMPLATES.get_template(PAGE).render(
        name=name,
        rows=sorted(rows, key=lambda each: list(STATUSES).index(each.status)),
        verdict=verdict(rows),
        tally=tally(rows),
        address=lambda path: quote(path, errors="surrogateescape"),
        **inlined(_TEMPLATES, style="index.css"),
    )
