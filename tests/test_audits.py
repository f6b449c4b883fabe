"""The worked audits give the findings that they promise."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from replaudit.pipeline.steps import run_audit
from replaudit.sandbox.options import Options

AUDITS = Path(__file__).parents[1] / "audits"
NAMES = ["capital-trials", "civil-war", "eu-judges", "jury", "supreme-court"]


@pytest.fixture(scope="module", params=NAMES)
def worked(request, tmp_path_factory, python, rscript):
    """A study's audit, and what is expected of it."""
    folder = AUDITS / request.param
    out = tmp_path_factory.mktemp(request.param) / "out"
    audit = run_audit(folder, out, Options(python=python, rscript=rscript))
    return audit, tomllib.loads((folder / "expected.toml").read_text())


def test_study_runs_and_is_traced_in_full(worked):
    audit, _ = worked
    assert [(run.status, run.cause) for run in audit.runs] == [("ok", None)]
    assert audit.gaps == ()


def test_findings_are_the_expected_ones(worked):
    audit, expected = worked
    assert sorted((f.rule, f.severity, f.file, f.line) for f in audit.findings) == sorted(
        (f["rule"], f["severity"], f["file"], f["line"]) for f in expected["findings"]
    )
    assert audit.verdict == expected["verdict"]


def test_ledgers_hold_the_expected_rows(worked):
    audit, expected = worked
    assert {(fit.line, fit.rows) for fit in audit.fits} >= {
        (fit["line"], fit["rows"]) for fit in expected["fits"]
    }
    assert {(score.line, score.rows, score.rows_in_fit) for score in audit.scores} >= {
        (score["line"], score["rows"], score["rows_in_fit"]) for score in expected["scores"]
    }


def test_tables_have_the_expected_status(worked):
    audit, expected = worked
    fields = ("label", "file", "line", "status", "cells", "matched")
    assert [{name: getattr(table, name) for name in fields} for table in audit.tables] == (
        expected.get("tables", [])
    )
    assert all(table.reproduced for table in audit.tables if table.status == "matched")


def test_every_worked_audit_is_tested():
    assert sorted(path.parent.name for path in AUDITS.glob("*/README.md")) == NAMES


def test_generator_reproduces_the_shipped_data(tmp_path):
    def data(folder):
        return {path.relative_to(folder): path.read_text() for path in folder.glob("*/data/*")}

    subprocess.run([sys.executable, AUDITS / "synthesise.py", tmp_path], check=True)
    assert data(tmp_path) == data(AUDITS)
