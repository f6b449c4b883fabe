"""The files that are drawn from an audit."""

from collections.abc import Callable
from pathlib import Path

from replaudit.exports import exhibits, letter, prov_json, sarif, schema
from replaudit.report import html
from replaudit.result import Audit

REPORT = "report.html"

_RENDERERS: dict[str, Callable[[Audit], str]] = {
    REPORT: html.render,
    "letter.md": letter.render,
    "exhibits.csv": exhibits.render,
    "audit.sarif": sarif.render,
    "provenance.json": prov_json.render,
    "audit.schema.json": lambda audit: schema.render(),
}


def write(audit: Audit, folder: Path) -> None:
    for name, render in _RENDERERS.items():
        (folder / name).write_text(render(audit), encoding="utf-8", newline="")
