import json
import shutil
from pathlib import Path

import jsonschema
import pytest
from msgspec.structs import replace
from results import command

import replaudit
from replaudit.pipeline import saved_audit, saved_rerun
from replaudit.pipeline.judging import analyse
from replaudit.report.diff.changes import compare
from replaudit.report.exports import files
from replaudit.result import Recheck, Remark
from replaudit.sandbox.options import Options
from replaudit.study.folder import open_study

FIXTURES = Path(__file__).parents[2] / "fixtures"
EXPORTS = {"report.html", "letter.md", "exhibits.csv", "audit.sarif", "provenance.json"}
ACCEPT = '[[accept]]\nrule = "group-leakage"\nfile = "study.py"\nreason = "Known farms."\n'
RECHECK = Recheck(reported=0.9, corrected=0.2, low=0.1, high=0.3, measure="R2")


@pytest.fixture(scope="module")
def made(tmp_path_factory, python):
    """A leak that only the saved values show, and a table whose paper was not given."""
    home = tmp_path_factory.mktemp("made")
    shutil.copytree(FIXTURES / "group-leakage/python/faulty", home / "study")
    shutil.copy(FIXTURES / "table-mismatch/python/faulty/study.py", home / "study/table.py")
    result = replaudit.audit(home / "study", home / "out", python=python, recheck=False)
    [leak] = result.findings
    limits = (*result.not_checked, Remark(message="The rechecks ran out of time."))
    result = replace(result, findings=(replace(leak, recheck=RECHECK),), not_checked=limits)
    saved_audit.save(result, home / "out")
    return home


@pytest.fixture
def out(made, tmp_path):
    shutil.copytree(made, tmp_path, dirs_exist_ok=True)
    kept = json.loads((tmp_path / "out/rerun.json").read_text())
    (tmp_path / "out/rerun.json").write_text(json.dumps(kept | {"study": f"{tmp_path}/study"}))
    return tmp_path / "out"


def paper(kind):
    return FIXTURES / "table-mismatch/python" / kind / "paper.md"


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_an_audit_writes_the_exports_and_follows_its_schema(out):
    assert {path.name for path in out.iterdir()} > EXPORTS
    schema, content = (json.loads((out / f"audit{e}.json").read_bytes()) for e in (".schema", ""))
    jsonschema.validate(content, schema)


def test_what_rested_on_deleted_values_carries_over(out):
    before = replaudit.load(out)
    assert not list(out.glob("trace/*.values"))
    done = command("report", out)
    assert (done.exit_code, "Redrawn" in done.stdout) == (1, False)
    assert replaudit.load(out) == before


def test_a_leak_that_is_missed_for_want_of_values_is_not_mended(out):
    done = saved_rerun.load(out).rerun(out, Options())
    blind = analyse(open_study(out.parent / "study"), done, (), print).audit
    assert [each.state for each in compare(replaudit.load(out), blind).findings] == [
        "not-checked-again"
    ]


def test_a_paper_is_compared_afterwards_and_remembered(out):
    before = replaudit.load(out)
    command("report", out, "--paper", paper("faulty"))
    after = replaudit.load(out)
    assert [finding.rule for finding in after.findings] == ["table-mismatch", "group-leakage"]
    assert after.findings[1] == before.findings[0]
    limits = " ".join(remark.message for remark in after.not_checked)
    assert "ran out of time" in limits
    assert "after the rerun" in limits
    assert "No paper" not in limits
    assert "were not saved" not in limits
    assert "table.py" in (out / "exhibits.csv").read_text()
    command("report", out)
    assert replaudit.load(out) == after
    command("report", out, "--paper", paper("fixed"))
    mended = replaudit.load(out)
    assert (mended.findings, mended.tables[0].status) == (before.findings, "matched")


def test_a_slip_in_the_settings_is_refused(out):
    (out.parent / "study/replaudit.toml").write_text("[[accept]]\nrule = 1\n")
    assert command("report", out).exit_code == 2


def test_a_finding_is_accepted_afterwards_and_stands_again_without(out):
    settings = out.parent / "study/replaudit.toml"
    settings.write_text(ACCEPT)
    assert command("report", out).exit_code == 1
    assert command("report", out, "--accept").exit_code == 0
    [leak] = replaudit.load(out).findings
    assert (leak.accepted, leak.recheck) == ("Known farms.", RECHECK)
    assert "replaudit.toml" not in {remark.file for remark in replaudit.load(out).not_checked}
    assert "Known farms." in (out / "audit.sarif").read_text()
    settings.unlink()
    assert command("report", out).exit_code == 1


def test_an_acceptance_does_not_hide_a_gap(out):
    saved_audit.save(replace(replaudit.load(out), gaps=(Remark(message="Lost."),)), out)
    (out.parent / "study/replaudit.toml").write_text(ACCEPT)
    assert command("report", out, "--accept").exit_code == 3


@pytest.mark.parametrize(
    ("harm", "words"),
    [
        (lambda home: shutil.rmtree(home / "study"), "no longer at"),
        (lambda home: (home / "study/farms.csv").write_text("x"), "first in farms.csv"),
        (lambda home: (home / "study/more.py").write_text("1"), "first in more.py"),
        (lambda home: (home / "study/replaudit.toml").write_text('times = ["t"]'), "has changed"),
        (lambda home: shutil.rmtree(home / "out/logs"), "is gone or changed"),
        (lambda home: (home / "out/rerun.json").write_text("{"), "cannot be read"),
    ],
)
def test_without_its_evidence_an_audit_is_only_redrawn(out, harm, words):
    harm(out.parent)
    before = snapshot(out)
    assert command("report", out, "--paper", paper("fixed")).exit_code == 2
    assert snapshot(out) == before
    (out / "report.html").unlink()
    done = command("report", out)
    assert (done.exit_code, "Redrawn" in done.stdout, words in done.stdout) == (1, True, True)
    assert (out / "report.html").exists()
    assert (out / "audit.json").read_bytes() == before[out / "audit.json"]


def test_a_study_that_moved_is_named(out):
    moved = (out.parent / "study").rename(out.parent / "moved")
    assert "Redrawn" not in command("report", out, "--study", moved).stdout
    assert "Redrawn" not in command("report", out).stdout


def test_a_failure_leaves_the_saved_audit_whole(out, monkeypatch):
    before = snapshot(out)
    (out.parent / "study/replaudit.toml").write_text("[[accept")
    assert command("report", out).exit_code == 2
    (out.parent / "study/replaudit.toml").write_text(ACCEPT)
    monkeypatch.setitem(files._RENDERERS, "audit.sarif", lambda audit: 1 / 0)
    assert command("report", out).exit_code == 2
    assert snapshot(out) == before


def test_an_edited_letter_is_kept(out):
    command("report", out)
    assert not list(out.glob("*kept*"))
    (out / "letter.md").write_text("first")
    command("report", out)
    (out / "letter.md").write_text("second")
    replaudit.audit(out.parent / "study", out, run=False)
    assert [path.read_text() for path in sorted(out.glob("*kept*"))] == ["first", "second"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b'{"format": 2, "findings": 7}', "Upgrade"),
        (b'{"format": 1, "stu', "damaged"),
        (b'{"format": 1}', "damaged"),
        (b"[]", "damaged"),
        (None, "does not exist"),
    ],
)
def test_a_newer_or_broken_audit_is_refused(tmp_path, content, words):
    if content:
        (tmp_path / "audit.json").write_bytes(content)
    before = snapshot(tmp_path)
    for done in (command("report", tmp_path), command("diff", tmp_path, tmp_path)):
        assert (done.exit_code, words in done.stderr) == (2, True)
    assert snapshot(tmp_path) == before
