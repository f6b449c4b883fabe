"""`report.html`: one page that needs no other file, makes no request and reads without scripts."""

from functools import cache

from jinja2 import Environment

from replaudit.report import blind_reruns
from replaudit.report.html import paper_table, recheck_plot, row_strips, score_lines
from replaudit.report.html.graph import drawing, trails
from replaudit.report.html.templating import environment, inlined
from replaudit.result import Audit


@cache
def load_templates() -> Environment:
    templates = environment()
    templates.globals |= {"panels": row_strips.panels, "plots": recheck_plot.plots}
    for name in templates.list_templates():
        templates.get_template(name)
    return templates


def render(audit: Audit) -> str:
    templates = load_templates()
    graph = drawing.draw(audit)
    numbers = {node: step.number for node, step in graph.steps.items()}
    scores, fits = score_lines.score_lines(audit), score_lines.fit_lines(audit.fits)
    return templates.get_template("report.html").render(
        audit=audit,
        blind_reruns=blind_reruns,
        **inlined(templates, style="report.css", script="report.js"),
        exhibits=paper_table.exhibits(audit.tables),
        scores=scores,
        fits=fits,
        graph=graph,
        trails=trails.trails(audit.findings, scores, fits, numbers),
    )
