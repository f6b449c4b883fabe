"""Whether lines that a recorder says were passed over are a gap."""

import pytest
from auditing import write_study

from replaudit.provenance.code_account import CodeAccount
from replaudit.provenance.events import End, Enter, Skip, Stretch
from replaudit.result import Run
from replaudit.study.folder import open_study
from replaudit.study.source.survey import survey

FIT = "model = LinearRegression().fit(X, y)"


@pytest.fixture
def gaps(trace, tmp_path):
    """The place and the message of each gap of a run of main.py, whose lines are given."""
    trace.add(Enter, file="main.py", main=True)

    def account(*lines, status="ok", **modules):
        files = {"main.py": "\n".join(lines)} | {f"{k}.py": code for k, code in modules.items()}
        write_study(tmp_path, files)
        # Python is parsed without an interpreter.
        parsed = survey(open_study(tmp_path), lambda *_: None)
        trace.add(End)
        runs = [Run(script="main.py", language="Python", status=status)]
        found = CodeAccount(trace.provenance.trace, parsed, runs, files).gaps()
        return [f"{gap.file}:{gap.line} {gap.message}" for gap in found]

    return account


def skip(trace, cause, first, last, **fields):
    stretches = (Stretch("main.py", first, last),)
    trace.add(Skip, cause=cause, stretches=stretches, **{"file": "main.py", "line": first} | fields)


def fit_at(trace, line, file="main.py"):
    trace.fit(trace.source(file=file, line=line), file=file, line=line)


@pytest.mark.parametrize(
    ("rest", "is_gap"), [(FIT, True), ("d.to_csv('a.csv')", True), ("print('done')", False)]
)
def test_an_exit_before_work(trace, gaps, rest, is_gap):
    skip(trace, "exit", 1, 0)
    said = "main.py:1 The script stopped here, so the analysis at main.py:2 did not run"
    assert [gap.split(". ")[0] for gap in gaps("sys.exit()", rest)] == [said] * is_gap


def test_a_run_that_failed_is_explained_by_its_failure(trace, gaps):
    skip(trace, "exit", 1, 0)
    assert gaps("sys.exit(1)", FIT, status="failed") == []


@pytest.mark.parametrize(("value", "is_gap"), [("False", True), ("d.y.mean() > 2", False)])
def test_a_fit_is_missed_if_a_setting_and_not_the_data_switched_it_off(trace, gaps, value, is_gap):
    skip(trace, "branch", 3, 3, line=2)
    found = gaps(f"wanted = {value}", "if wanted:", f"    {FIT}")
    said = "main.py:2 This test switched off the analysis at main.py:3"
    assert [gap.split(",")[0] for gap in found] == [said] * is_gap


def test_a_branch_is_not_missed_if_the_other_one_fitted(trace, gaps):
    skip(trace, "branch", 3, 3, line=2, whole=Stretch("main.py", 2, 5))
    fit_at(trace, 5)
    assert gaps("wanted = False", "if wanted:", f"    {FIT}", "else:", f"    {FIT}") == []


def test_of_several_tests_of_one_setting_one_need_only_hold(trace, gaps):
    skip(trace, "branch", 3, 3, line=2)
    fit_at(trace, 5)
    assert gaps("kind = 2", "if kind == 1:", f"    {FIT}", "if kind == 2:", f"    {FIT}") == []


@pytest.mark.parametrize(("successes", "count"), [(8, 0), (7, 1)])
def test_a_loop_may_drop_one_fit_for_every_four_that_succeed(trace, gaps, successes, count):
    for _ in range(successes):
        fit_at(trace, 3)
    skip(trace, "error", 3, 3, times=2, repeated=True)
    lines = "for k in ks:", "    try:", f"        {FIT}", "    except ValueError:", "        pass"
    assert len(gaps(*lines)) == count


@pytest.mark.parametrize(("refitted", "count"), [(True, 0), (False, 1)])
def test_a_caught_error_is_no_gap_if_the_handler_fits(trace, gaps, refitted, count):
    skip(trace, "error", 2, 4)
    if refitted:
        fit_at(trace, 4)
    assert len(gaps("try:", f"    {FIT}", "except ValueError:", f"    {FIT}")) == count


@pytest.mark.parametrize(("successes", "count"), [(1, 0), (0, 1)])
def test_a_loop_in_which_no_pass_gets_to_its_fit(trace, gaps, successes, count):
    skip(trace, "next", 3, 4)
    for _ in range(successes):
        fit_at(trace, 4)
    lines = "for f in files:", "    if not os.path.exists(f):", "        continue", f"    {FIT}"
    assert len(gaps(*lines)) == count


@pytest.mark.parametrize(("code", "files"), [(FIT, ["step.py"]), ("import os", [])])
def test_a_script_that_was_never_started(gaps, code, files):
    assert [gap.split(":")[0] for gap in gaps("import step", step=code)] == files


@pytest.mark.parametrize("called", [True, False])
def test_a_script_that_was_loaded_and_fitted_nothing(trace, gaps, called):
    trace.add(Enter, file="step.py")
    if called:
        fit_at(trace, 2, "step.py")
    said = "step.py:None This script was loaded, but its run() fitted nothing. Call it."
    assert gaps("import step", step=f"def run():\n    {FIT}") == [said] * (not called)


@pytest.mark.parametrize(("failures", "is_gap"), [(64, False), (512, True)])
def test_failures_are_set_against_all_passes_and_not_the_traced_ones(trace, gaps, failures, is_gap):
    for _ in trace.loop(range(1000), traced="1-100"):
        fit_at(trace, 3)
    skip(trace, "error", 3, 3, repeated=True, times=failures)
    lines = "for _ in range(1000):", "    try:", f"        {FIT}", "    except:", "        pass"
    assert bool(gaps(*lines)) == is_gap
