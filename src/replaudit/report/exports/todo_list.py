"""`todo.md`: the auditor's own list, which is not for the authors."""

from replaudit.report import todo, wording
from replaudit.report.exports.markdown import bullets, document, section, text
from replaudit.result import Audit


def render(audit: Audit) -> str:
    parts = (
        section(title, bullets(map(wording.placed, remarks), "- [ ]"))
        for title, remarks in todo.parts(audit).items()
    )
    return document([
        f"# Left to do: {text(audit.study)}",
        "This list is for you, the auditor. What the authors must do is in letter.md.",
        *parts,
    ])  # fmt: skip
