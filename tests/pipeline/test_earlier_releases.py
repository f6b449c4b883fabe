"""What users stored with an earlier release opens whole."""

import json
import shutil
from pathlib import Path

import pytest
from msgspec.structs import replace
from results import command

import replaudit
from replaudit.pipeline import saved_audit

SAVED = Path(__file__).parents[1] / "saved"
STUDY, PAPER = (SAVED / "quakes-and-farms" / name for name in ("study", "paper.md"))
COMMITS = ("3a55fd9", "0cc025f")


def holds(new, old):
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


@pytest.mark.parametrize("name", ["in-sample-score", "table-mismatch"])
def test_an_audit_without_its_rerun_is_redrawn(tmp_path, name):
    out = shutil.copytree(SAVED / name, tmp_path / "out")
    (out / "exhibits.csv").write_text("mine")
    done = command("report", out)
    assert (done.exit_code, "no rerun.json" in done.stdout) == (1, True)
    assert {"report.html", "letter.md", "audit.sarif"} < {path.name for path in out.iterdir()}
    assert (out / "exhibits.kept-1.csv").read_text() == "mine"
    assert (out / "audit.json").read_bytes() == (SAVED / name / "audit.json").read_bytes()
    saved_audit.save(replaudit.load(out), tmp_path)
    assert holds(*(json.loads((f / "audit.json").read_bytes()) for f in (tmp_path, out)))


@pytest.fixture(params=COMMITS)
def out(request, tmp_path):
    return shutil.copytree(STUDY.with_name(request.param), tmp_path / "out")


def test_a_new_analysis_only_adds_the_checklist(out):
    before = replaudit.load(out)
    done = command("report", out, "--study", STUDY)
    assert (done.exit_code, "Redrawn" in done.stdout) == (1, False)
    after = replaudit.load(out)
    assert replace(after, checklist=None) == before
    assert after.checklist.seeds


def steps_behind_the_tables(audit):
    nodes = {node.id: node for node in audit.graph.nodes}
    return [
        {nodes[m.node].label for row in table.rows for cell in row for m in cell.matches if m.node}
        for table in audit.tables
    ]


def test_a_paper_is_compared_whatever_release_saved_the_audit(out):
    before = replace(replaudit.load(out), version="0.0.1")
    saved_audit.save(before, out)
    assert command("report", out, "--study", STUDY, "--paper", PAPER).exit_code == 1
    after = replaudit.load(out)
    assert {(each.rule, each.severity) for each in after.findings} == {
        ("in-sample-score", "error"),
        ("table-mismatch", "error"),
        ("group-leakage", "warning"),
    }
    assert after.findings[-1] == before.findings[0]
    assert after.findings[-1].recheck.corrected == pytest.approx(0.29, abs=0.01)
    assert [(table.status, table.matched) for table in after.tables] == [
        ("differs", 7),
        ("matched", 6),
    ]
    assert steps_behind_the_tables(after) == [{"lm"}, {"bands.csv"}]
    assert (after.runs, after.fits, after.scores) == (before.runs, before.fits, before.scores)


def test_steps_that_were_numbered_otherwise_keep_their_saved_numbers(out):
    text = (out / "audit.json").read_text()
    swapped = text.replace('"n1"', '"x"').replace('"n6"', '"n1"').replace('"x"', '"n6"')
    (out / "audit.json").write_text(swapped)
    before = replaudit.load(out)
    command("report", out, "--study", STUDY, "--paper", PAPER)
    after = replaudit.load(out)
    assert set(before.graph.nodes) < set(after.graph.nodes)
    assert set(before.graph.edges) < set(after.graph.edges)
    assert steps_behind_the_tables(after) == [{"lm"}, {"bands.csv"}]
    [in_sample] = (each for each in after.findings if each.rule == "in-sample-score")
    assert set(in_sample.path) == set(before.findings[1].path)


def test_a_paper_gives_the_same_audit_at_once_or_afterwards(tmp_path, python, rscript):
    options = {"python": python, "rscript": rscript, "recheck": False}
    at_once = replaudit.audit(STUDY, tmp_path / "a", papers=PAPER, **options)
    replaudit.audit(STUDY, tmp_path / "b", **options)
    command("report", tmp_path / "b", "--paper", PAPER)
    afterwards = replaudit.load(tmp_path / "b")
    for part in ("findings", "tables", "gaps", "graph", "verdict"):
        assert getattr(afterwards, part) == getattr(at_once, part)
