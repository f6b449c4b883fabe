"""The files that are drawn from an audit."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from replaudit.report.exports import exhibits_csv, letter, prov_json, sarif, schema, todo_list
from replaudit.report.html import page
from replaudit.result import Audit

REPORT = "report.html"

_RENDERERS: dict[str, Callable[[Audit], str]] = {
    "letter.md": letter.render,
    "todo.md": todo_list.render,
    "exhibits.csv": exhibits_csv.render,
    "audit.sarif": sarif.render,
    "provenance.json": prov_json.render,
    "audit.schema.json": lambda audit: schema.render(),
}


def write(audit: Audit, folder: Path, index: str | None = None) -> None:
    """`index` is the address of the batch's index, if the audit belongs to one."""
    report: Callable[[Audit], str] = partial(page.render, index=index)
    for name, render in {REPORT: report, **_RENDERERS}.items():
        (folder / name).write_text(render(audit), encoding="utf-8", newline="")
