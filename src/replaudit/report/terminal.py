"""The summary that ends an audit in the terminal."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from rich.console import Console, RenderableType
from rich.table import Column, Table
from rich.text import Text

from replaudit.report import wording
from replaudit.result import Audit, Finding, Remark

MOST_FINDINGS = 8
MOST_REMARKS = 4
_STYLES = {
    "faults": "bold red",
    "incomplete": "bold yellow",
    "clean": "bold",
    "error": "bold red",
    "warning": "bold yellow",
    "note": "bold",
}


def summarise(audit: Audit, report: Path, console: Console) -> None:
    """Print what ran, what was found and what was left unchecked, and last the verdict."""
    for part in (*_rerun(audit), *_findings(audit.findings), *_limits(audit), *_verdict(audit)):
        console.print(part)
    # A path that is broken over two lines can be neither clicked nor copied.
    console.print(_text(f"Report: {report}"), soft_wrap=True)


def _rerun(audit: Audit) -> Iterator[RenderableType]:
    yield _text(f"{audit.study}:", "bold") + " " + _text(wording.rerun(audit))
    if not audit.sandboxed:
        yield _text(wording.UNSANDBOXED, "yellow")
    stopped = [
        Remark(message=run.cause or wording.OUTCOMES[run.status], file=run.script, line=run.line)
        for run in audit.runs
        if run.status != "ok"
    ]
    yield from _remarks("Did not finish", stopped)
    yield from _remarks("Interventions", audit.interventions)


def _findings(findings: Sequence[Finding]) -> Iterator[RenderableType]:
    for finding in findings[:MOST_FINDINGS]:
        yield Text()
        yield Text("  ").join(
            [
                _text(finding.severity, _STYLES[finding.severity]),
                _text(wording.place(finding.file, finding.line), "bold"),
                _text(finding.rule, "dim"),
            ]
        )
        yield _item(finding.message)
    if len(findings) > MOST_FINDINGS:
        yield Text(f"\nand {len(findings) - MOST_FINDINGS:,} more in the report")


def _limits(audit: Audit) -> Iterator[RenderableType]:
    yield from _remarks("Gaps in the trace", audit.gaps)
    yield from _remarks("Not checked", audit.not_checked)


def _verdict(audit: Audit) -> Iterator[RenderableType]:
    yield Text()
    headline = _text(f"{wording.HEADLINES[audit.verdict]}.", _STYLES[audit.verdict])
    yield headline + " " + _text(wording.verdict(audit))


def _remarks(title: str, remarks: Sequence[Remark]) -> Iterator[RenderableType]:
    if remarks:
        yield Text(f"\n{title}", "bold")
    for remark in remarks[:MOST_REMARKS]:
        place = wording.place(remark.file, remark.line)
        yield _item(f"{place}: {remark.message}" if place else remark.message, "-")
    if len(remarks) > MOST_REMARKS:
        yield _item(f"and {len(remarks) - MOST_REMARKS:,} more in the report")


def _item(words: str, bullet: str = " ") -> Table:
    item = Table.grid(Column(width=2), Column(overflow="fold"))
    item.add_row(bullet, _text(words))
    return item


def _text(words: str, style: str = "") -> Text:
    """One line, read as neither markup nor escape codes, so a study cannot forge the summary."""
    return Text.assemble((wording.printable(words).replace("\n", " "), style))
