"""`report.html`: one page that needs no other file, makes no request and reads without scripts."""

from base64 import b64encode
from hashlib import sha256
from importlib.metadata import version

from jinja2 import Environment, FileSystemBytecodeCache, PackageLoader, StrictUndefined
from markupsafe import Markup

from replaudit.report import wording
from replaudit.report.html import drawing, ledger, overlap, paper_table, plot, trails
from replaudit.result import Audit


def render(audit: Audit) -> str:
    templates = Environment(
        loader=PackageLoader("replaudit.report.html"),
        bytecode_cache=FileSystemBytecodeCache(pattern=f"replaudit-{version('replaudit')}-%s"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_printable,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"counted": wording.counted, "thousands": "{:,}".format}
    templates.globals |= {"wording": wording, "panels": overlap.panels, "plots": plot.plots}
    # Neither is given the audit, so no text of a study can enter them.
    style = templates.get_template("report.css").render()
    script = templates.get_template("report.js").render()
    graph = drawing.draw(audit)
    numbers = {node: step.number for node, step in graph.steps.items()}
    scores, fits = ledger.score_lines(audit), ledger.fit_lines(audit.fits)
    return templates.get_template("report.html").render(
        audit=audit,
        style=Markup(style),
        style_digest=policy_digest(style),
        script=Markup(script),
        script_digest=policy_digest(script),
        exhibits=paper_table.exhibits(audit.tables),
        scores=scores,
        fits=fits,
        graph=graph,
        trails=trails.trails(audit.findings, scores, fits, numbers),
    )


def policy_digest(text: str) -> str:
    """What a content security policy calls an inline style or script."""
    return b64encode(sha256(text.encode()).digest()).decode()


def _printable(value: object) -> object:
    if isinstance(value, str) and not isinstance(value, Markup):
        return wording.printable(value)
    return value
