"""`report.html`: one page that needs no other file, makes no request and reads without scripts."""

from functools import cache

from jinja2 import Environment

from replaudit.report import (
    blind_reruns,
    failures,
    finding_links,
    paper_table,
    standings,
    todo,
)
from replaudit.report.html import (
    recheck_plot,
    row_counts,
    row_strips,
    score_lines,
    table_parts,
)
from replaudit.report.html.graph import drawing, trails
from replaudit.report.html.templating import environment, inlined
from replaudit.result import Audit


@cache
def load_templates() -> Environment:
    templates = environment()
    templates.globals |= {
        "panels": row_strips.panels,
        "plots": recheck_plot.plots,
        "table_parts": table_parts.parts,
    }
    for name in templates.list_templates():
        templates.get_template(name)
    return templates


def render(audit: Audit, index: str | None = None) -> str:
    """`index` is the address of the batch's index, if the audit belongs to one."""
    templates = load_templates()
    graph = drawing.draw(audit)
    numbers = {node: step.number for node, step in graph.steps.items()}
    scores, fits = score_lines.score_lines(audit), score_lines.fit_lines(audit.fits)
    exhibits = paper_table.exhibits(audit.tables)
    return templates.get_template("report.html").render(
        audit=audit,
        blind_reruns=blind_reruns,
        failures=failures,
        todo=todo,
        standings=standings.standings,
        **inlined(templates, style="report.css", script="report.js"),
        exhibits=exhibits,
        links=finding_links.links(audit.findings, exhibits),
        index=index,
        scores=scores,
        fits=fits,
        graph=graph,
        row_counts=row_counts.RowCounts(graph.steps.values()),
        trails=trails.trails(audit.findings, scores, fits, numbers),
    )
