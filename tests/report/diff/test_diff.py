import json
from pathlib import Path

import pytest
from results import audit, command, finding, run, table

from replaudit.pipeline import saved_audit
from replaudit.report.diff.changes import compare
from replaudit.result import Remark, Score

SAVED = Path(__file__).parents[2] / "saved"
SCORE = Score(
    metric="auc",
    value=0.9,
    file="a.R",
    line=5,
    rows=9,
    rows_in_fit=9,
    aligned=True,
    evidence="traced",
    node="n1",
)
MISMATCH = finding("", "paper.md", rule="table-mismatch", table="Table 1")


def states(old, new):
    changes = compare(old, new)
    return [each.state for each in (*changes.findings, *changes.tables)]


@pytest.mark.parametrize(
    "now",
    [
        audit(finding("  auc(y,p)", line=70, message="All 1,250 rows were in the fit.")),
        audit(finding(file="code/b.R"), runs=(run("code/b.R"),)),
        audit(finding("round(auc(truth, guess), 2)")),
        audit(finding(severity="note", message="Now labelled.")),
        audit(finding(accepted="Known.")),
    ],
)
def test_a_finding_that_moved_or_shifted_is_unchanged(now):
    assert states(audit(finding()), now) == ["unchanged"]


def test_of_two_findings_the_right_one_is_mended():
    first, second = finding("auc(y, p1)", line=5), finding("auc(y, p2)", line=6)
    changes = compare(audit(first, second), audit(finding("auc(y, p2)", line=5)))
    assert [(each.state, each.old) for each in changes.findings] == [
        ("mended", first),
        ("unchanged", second),
    ]


def test_another_fault_is_new():
    assert states(audit(finding()), audit(finding(rule="misaligned-score"))) == ["mended", "new"]


@pytest.mark.parametrize(
    "fields",
    [
        {"runs": (run(status="failed"),)},
        {"runs": (run(status="timeout"),)},
        {"runs": (run(status="skipped"),)},
        {"runs": (run("b.R"), run(status="skipped"))},
        {"runs": (run("prepare.R", "failed"), run())},
        {"runs": (run("renamed.R", "failed"),)},
        {"gaps": (Remark(message="Rows were lost.", file="a.R", line=3),)},
        {"gaps": (Remark(message="Rows were lost.", file="prepare.R", line=3),)},
        {"not_checked": (Remark(message="Checked in part.", file="a.R", line=5),)},
        {"scores": ()},
    ],
)
def test_a_finding_that_could_not_have_been_seen_is_not_mended(fields):
    changes = compare(audit(finding(), scores=(SCORE,)), audit(**{"scores": (SCORE,)} | fields))
    [change] = changes.findings
    assert (change.state, changes.verdict) == ("not-checked-again", "incomplete")
    assert change.note


@pytest.mark.parametrize("other", [run("b.do", "skipped", "Stata"), run("plots.R", "failed")])
def test_what_did_not_run_elsewhere_either_time_leaves_a_mend_standing(other):
    assert states(audit(finding(), runs=(run(), other)), audit(runs=(run(), other))) == ["mended"]


def test_a_leak_is_not_mended_by_values_that_were_not_saved():
    limit = Remark(message="The values behind this score were not saved.", file="b.R", line=1)
    old = audit(finding(file="b.R", rule="group-leakage"), finding())
    assert states(old, audit(not_checked=(limit,))) == ["not-checked-again", "mended"]


@pytest.mark.parametrize(
    ("tables", "state"),
    [
        ((table(),), "mended"),
        ((table(label="Table 2", caption="About Table 1"),), "mended"),
        ((table(reproduced=False),), "not-checked-again"),
        ((table("inconclusive", 0),), "not-checked-again"),
        ((), "not-checked-again"),
    ],
)
def test_a_table_is_mended_only_by_matching_the_rerun(tables, state):
    old = audit(MISMATCH, tables=(table("differs", 7),))
    assert states(old, audit(tables=tables)) == [state, state]


def test_tables_that_still_differ_or_differ_now():
    old = audit(MISMATCH, tables=(table("differs", 7), table(label="Table 10")))
    more = finding("", "paper.md", 30, rule="table-mismatch", table="Table 1", message="Reworded.")
    new = audit(more, tables=(table("differs", 5), table("differs", 7, "Table 10")))
    assert states(old, new) == ["unchanged", "unchanged", "new"]


def test_an_error_is_not_eased_by_leaving_the_paper_out():
    claim = Remark(message="It is called held out.", file="paper.md", line=2)
    old = audit(finding(related=(claim,)), papers=("paper.md",))
    changes = compare(old, audit(finding(severity="note")))
    assert (changes.findings[0].state, changes.verdict) == ("not-checked-again", "incomplete")


def test_a_quoted_number_is_not_mended_by_leaving_the_paper_out():
    old = audit(finding("", "paper.md", rests_on_paper=True), papers=("paper.md",))
    assert states(old, audit()) == ["not-checked-again"]
    assert states(old, audit(papers=("paper.md",))) == ["mended"]


def test_a_quoted_number_is_not_mended_by_an_output_that_was_not_read():
    old = audit(finding("", "paper.md", rests_on_paper=True), papers=("paper.md",))
    limit = Remark(message="It is too large.", file="out.csv", unread=True)
    assert states(old, audit(papers=("paper.md",), not_checked=(limit,))) == ["not-checked-again"]


def test_a_finding_that_needs_the_whole_run_is_not_mended_while_a_script_fails():
    runs = run(), run("plots.R", "failed")
    old = audit(finding(needs_whole_run=True), runs=runs)
    assert states(old, audit(runs=runs)) == ["not-checked-again"]


def test_a_finding_about_the_same_subject_is_unchanged_in_any_wording():
    old = audit(finding("", "out.csv", subject="out.csv", message="It has 3 rows, and not 4."))
    new = audit(finding("", "out.csv", subject="out.csv", message="The first column differs."))
    assert states(old, new) == ["unchanged"]


@pytest.mark.parametrize(
    ("new", "status", "title"),
    [
        (audit(), 0, "\nMended\n"),
        (audit(finding()), 1, "\nUnchanged\n"),
        (audit(runs=(run(status="failed"),)), 3, "\nNot checked again\n"),
    ],
)
def test_the_command_s_status(tmp_path, new, status, title):
    for name, result in (("old", audit(finding(message="\x1b[2J[bold]"))), ("new", new)):
        (tmp_path / name).mkdir()
        saved_audit.save(result, tmp_path / name)
    done = command("diff", tmp_path / "old", tmp_path / "new" / "audit.json")
    assert (done.exit_code, title in done.stdout, "\x1b" in done.stdout) == (status, True, False)


@pytest.mark.parametrize("name", ["in-sample-score", "table-mismatch"])
def test_an_audit_of_the_first_release_is_compared(name):
    done = command("diff", SAVED / name, SAVED / name, "--json")
    changes = json.loads(done.stdout)
    assert done.exit_code == 1
    assert {each["state"] for each in (*changes["findings"], *changes["tables"])} == {"unchanged"}
