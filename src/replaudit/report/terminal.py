"""The summary that ends an audit in the terminal."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from textwrap import shorten

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from replaudit import result
from replaudit.report import blind_reruns, failures, rounding, todo, wording
from replaudit.result import Audit, Finding, Recheck, Remark
from replaudit.words.grammar import counted

MOST_FINDINGS = 8
MOST_ESTIMATES = 5
MOST_REMARKS = 4
MOST_SOURCES = 2
MOST_LETTERS = 300
_STYLES = {
    "faults": "bold red",
    "incomplete": "bold yellow",
    "clean": "bold",
    "error": "bold red",
    "warning": "bold yellow",
    "note": "bold",
    "differs": "bold red",
    "no-source": "bold yellow",
    "shipped": "yellow",
}


def summarise(audit: Audit, report: Path, console: Console) -> None:
    """Print what ran, what was found and what was left unchecked, and last the verdict."""
    found = (
        *_findings(wording.unaccepted(audit)),
        *_accepted(audit),
        *_tables(audit.tables),
        *_remarks(blind_reruns.TITLE, blind_reruns.remarks(audit)),
    )
    for part in (*_rerun(audit), *found, *_limits(audit), *_verdict(audit)):
        console.print(part)
    # A path that is broken over two lines can be neither clicked nor copied.
    console.print(plain_line(f"Report: {report}"), soft_wrap=True)


def _rerun(audit: Audit) -> Iterator[RenderableType]:
    ran = wording.ran(audit)
    opening = plain_line(wording.rerun(audit), "" if ran else "bold yellow")
    yield plain_line(f"{audit.study}:", "bold") + " " + opening
    if ran and not audit.sandboxed:
        yield plain_line(wording.UNSANDBOXED, "yellow")
    for title, troubles in failures.by_owner(audit).items():
        yield from _remarks(title, [each.remark() for each in troubles])
    yield from _remarks("Did not finish" if audit.interrupted else "Not run", [*todo.unrun(audit)])
    yield from _remarks("Interventions", audit.interventions)
    yield from _remarks(wording.LOOPS, wording.loop_remarks(audit))


def _findings(findings: Sequence[Finding]) -> Iterator[RenderableType]:
    for finding in findings[:MOST_FINDINGS]:
        yield Text()
        yield Text("  ").join(
            [
                plain_line(finding.severity, _STYLES[finding.severity]),
                plain_line(wording.where(finding), "bold"),
                plain_line(finding.rule, "dim"),
            ]
        )
        yield _item(finding.message)
        if shown := blind_reruns.evidence(finding):
            yield _item(shown)
        if finding.recheck:
            yield from _recheck(finding.recheck)
        if request := wording.request_to_accept(finding):
            yield _item(shorten(request, MOST_LETTERS))
    if len(findings) > MOST_FINDINGS:
        yield Text(f"\nand {len(findings) - MOST_FINDINGS:,} more in the report")


def _recheck(recheck: Recheck) -> Iterator[RenderableType]:
    estimates = wording.estimates(recheck)
    if not estimates:
        yield _item(shorten(wording.correction(recheck), MOST_LETTERS))
        return
    yield _estimates(recheck) if estimates[1:] else _item(wording.correction(recheck), style="bold")
    if len(estimates) > MOST_ESTIMATES:
        yield _item(f"  and {len(estimates) - MOST_ESTIMATES:,} more in the report")
    method = recheck.method and f"Method: {recheck.method}"
    yield _item(" ".join(filter(None, [wording.agreement(recheck), recheck.ranking, method])))


def _estimates(recheck: Recheck) -> RenderableType:
    figure_columns = (Column(justify="right", overflow="fold") for _ in rounding.Figures._fields)
    grid = Table.grid(Column(overflow="fold"), *figure_columns, padding=(0, 2))
    titles = recheck.measure, "reported", "corrected", "95% interval"
    grid.add_row(*(plain_line(title, "bold") for title in titles))
    shown = recheck.estimates[:MOST_ESTIMATES]
    for estimate, figures in zip(shown, rounding.figures(recheck.estimates), strict=False):
        grid.add_row(plain_line(estimate.name), *map(plain_line, figures))
    return Padding.indent(grid, 4)


def _accepted(audit: Audit) -> Iterator[RenderableType]:
    """All of them, as the study itself chose which these are."""
    if findings := wording.accepted(audit):
        yield Text("\nAccepted by the study's replaudit.toml", "bold")
    for finding in findings:
        what = f"{finding.severity} {finding.rule}. {finding.message}"
        yield _item(f"{wording.where(finding)}: {what}", "-")
        if finding.recheck:
            yield from _recheck(finding.recheck)
        yield _item(f"Reason given: {shorten(finding.accepted or '', MOST_LETTERS)}")


def _tables(tables: Sequence[result.Table]) -> Iterator[RenderableType]:
    if not tables:
        return
    yield Text("\nTables of the paper", "bold")
    grid = Table.grid(
        Column(overflow="fold", max_width=20),
        Column(overflow="fold"),
        Column(justify="right", no_wrap=True),
        Column(overflow="fold"),
        padding=(0, 2),
    )
    for table in tables:
        sources = list(table.sources[:MOST_SOURCES])
        if len(table.sources) > MOST_SOURCES:
            sources.append(f"{len(table.sources) - MOST_SOURCES:,} more")
        grid.add_row(
            plain_line(table.label),
            plain_line(wording.table_status(table), _STYLES.get(wording.table_kind(table), "")),
            plain_line(f"{table.matched:,} of {counted(table.cells, 'number')}"),
            plain_line("; ".join(sources)),
        )
    yield Padding.indent(grid, 2)


def _limits(audit: Audit) -> Iterator[RenderableType]:
    yield from _remarks("Gaps in the trace", audit.gaps)
    yield from _remarks("Not checked", audit.not_checked)


def _verdict(audit: Audit) -> Iterator[RenderableType]:
    yield Text()
    headline = plain_line(f"{wording.headline(audit)}.", _STYLES[audit.verdict])
    yield headline + " " + plain_line(wording.verdict(audit))


def _remarks(title: str, remarks: Sequence[Remark]) -> Iterator[RenderableType]:
    if remarks:
        yield Text(f"\n{title}", "bold")
    for remark in remarks[:MOST_REMARKS]:
        yield _item(wording.placed(remark), "-")
    if len(remarks) > MOST_REMARKS:
        yield _item(f"and {len(remarks) - MOST_REMARKS:,} more in the report")


def _item(words: str, bullet: str = " ", style: str = "") -> Table:
    item = Table.grid(Column(width=2), Column(overflow="fold"))
    item.add_row(bullet, plain_line(words, style))
    return item


def plain_line(words: str, style: str = "") -> Text:
    """One line, read as neither markup nor escape codes, so a study cannot forge the summary."""
    return Text.assemble((wording.printable(words).replace("\n", " "), style))
