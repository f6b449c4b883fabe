"""`report.html`: one page that needs no other file, runs no script and makes no request."""

from base64 import b64encode
from hashlib import sha256

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from replaudit.report import drawing, exhibits, ledger, overlap, plot, wording
from replaudit.result import Audit


def render(audit: Audit) -> str:
    templates = Environment(
        loader=PackageLoader("replaudit.report"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_printable,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"counted": wording.counted, "thousands": "{:,}".format}
    templates.globals |= {"wording": wording, "panels": overlap.panels, "plot": plot.plot}
    style = templates.get_template("report.css").render()
    return templates.get_template("report.html").render(
        audit=audit,
        style=Markup(style),
        style_digest=b64encode(sha256(style.encode()).digest()).decode(),
        exhibits=exhibits.exhibits(audit.tables),
        scores=ledger.score_lines(audit),
        fits=ledger.fit_lines(audit.fits),
        graph=drawing.draw(audit),
    )


def _printable(value: object) -> object:
    if isinstance(value, str) and not isinstance(value, Markup):
        return wording.printable(value)
    return value
