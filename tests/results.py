"""Audits made by hand, for the code that only reads one, and a way to call the commands."""

from typer.testing import CliRunner

from replaudit import result
from replaudit.cli import app
from replaudit.pipeline.verdict import judged


def command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def run(script="a.R", status="ok", language="R", **fields):
    return result.Run(script=script, language=language, status=status, **fields)


def finding(code="auc(y, p)", file="a.R", line=5, **fields):
    excerpt = result.Excerpt(file=file, start=line or 1, lines=(code,), marked=(line or 1,))
    usual = {
        "rule": "in-sample-score",
        "severity": "error",
        "evidence": "traced",
        "message": "All 300 rows behind this AUC were in the fit.",
        "mend": "Hold rows out.",
        "excerpts": (excerpt,) if code else (),
    }
    return result.Finding(file=file, line=line, **usual | fields)


def table(status="matched", matched=8, label="Table 1", rest="differs", **fields):
    """Eight numbers, of which `matched` come from out.csv."""
    source = {"output": "out.csv", "file": "a.R", "line": 9}
    found = [result.Match(text="1.5", status="matched", **source)] * matched
    found += [result.Match(text="2.5", status=rest, **source if rest == "differs" else {})] * (
        8 - matched
    )
    usual = {"caption": f"About {label}", "file": "paper.md", "reproduced": True}
    rows = (tuple(result.TableCell(text=each.text, matches=(each,)) for each in found),)
    return result.Table(
        label=label, status=status, cells=8, matched=matched, rows=rows, **usual | fields
    )


def audit(*findings, **fields):
    usual = {"version": "0.1.0", "study": "orchard", "date": "2024-05-01", "runs": (run(),)}
    given = usual | {"papers": ("paper.md",) if fields.get("tables") else ()} | fields
    return judged(result.Audit(sandboxed=True, verdict="clean", findings=findings, **given))
