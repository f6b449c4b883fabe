"""What an audit found. `audit.json` is an `Audit`, and every report is drawn from one."""

from replaudit.result.audit import FORMAT, Audit, Verdict
from replaudit.result.findings import Blind, Estimate, Evidence, Excerpt, Finding, Recheck, Severity
from replaudit.result.models import Fit, Graph, Loop, Node, NodeKind, Score
from replaudit.result.remarks import Remark
from replaudit.result.rows import Band, RowSet
from replaudit.result.runs import (
    Environment,
    Failure,
    FailureKind,
    Owner,
    Run,
    RunStatus,
    ScriptOutcome,
)
from replaudit.result.tables import CellStatus, Match, Table, TableCell, TableStatus

__all__ = [
    "FORMAT",
    "Audit",
    "Band",
    "Blind",
    "CellStatus",
    "Environment",
    "Estimate",
    "Evidence",
    "Excerpt",
    "Failure",
    "FailureKind",
    "Finding",
    "Fit",
    "Graph",
    "Loop",
    "Match",
    "Node",
    "NodeKind",
    "Owner",
    "Recheck",
    "Remark",
    "RowSet",
    "Run",
    "RunStatus",
    "Score",
    "ScriptOutcome",
    "Severity",
    "Table",
    "TableCell",
    "TableStatus",
    "Verdict",
]
