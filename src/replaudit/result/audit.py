"""The whole of `audit.json`."""

from typing import Literal

from msgspec import Struct

from replaudit.result.checklist import Checklist
from replaudit.result.figures import Figure
from replaudit.result.findings import Finding
from replaudit.result.models import Fit, Graph, Loop, Score
from replaudit.result.remarks import Remark
from replaudit.result.runs import Environment, Run, ScriptOutcome
from replaudit.result.tables import Table
from replaudit.result.text_results import TextResult

FORMAT = 1

Verdict = Literal["clean", "faults", "incomplete"]


class Audit(Struct, frozen=True, kw_only=True):
    """A whole audit. Findings come gravest first. An `interrupted` one was stopped by its user.

    `not_rebuilt` has the files that the rerun did not make, and read in the authors' copies.
    """

    format: int = FORMAT
    version: str
    study: str
    date: str
    sandboxed: bool
    verdict: Verdict
    sandbox: str | None = None
    interrupted: bool = False
    runs: tuple[Run, ...] = ()
    scripts: tuple[ScriptOutcome, ...] = ()
    findings: tuple[Finding, ...] = ()
    fits: tuple[Fit, ...] = ()
    scores: tuple[Score, ...] = ()
    loops: tuple[Loop, ...] = ()
    papers: tuple[str, ...] = ()
    tables: tuple[Table, ...] = ()
    text_results: tuple[TextResult, ...] = ()
    figures: tuple[Figure, ...] = ()
    checklist: Checklist | None = None
    gaps: tuple[Remark, ...] = ()
    not_checked: tuple[Remark, ...] = ()
    interventions: tuple[Remark, ...] = ()
    not_rebuilt: tuple[str, ...] = ()
    environments: tuple[Environment, ...] = ()
    machine: str | None = None
    graph: Graph = Graph()
