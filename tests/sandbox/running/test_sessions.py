"""Scripts that count on how their author's session or editor was set up."""

from replaudit.provenance.events import Intervention
from replaudit.provenance.provenance import Provenance


def interventions(done):
    return [each.message for each in Provenance.read(done.trace).trace.all(Intervention)]


def test_a_package_of_an_earlier_script_is_attached_where_it_is_missed(bench):
    files = {
        "1.R": "library(MASS); library(rpart)\nx <- 1",
        "2.R": "x <- MASS::ginv(1)\ncat(exists('lda'), '')\ncat(ginv(2), exists('rpart'))",
    }
    done = bench.rerun(files)
    assert bench.printed() == "FALSE 0.5 FALSE"
    assert interventions(done) == ["The package MASS was attached, as an earlier script had done."]


def test_a_package_of_a_later_script_is_attached_if_no_other_has_the_name(bench):
    files = {
        "1.R": "x <- MASS::rlm(dist ~ speed, cars)\nm <- mgcv::gam(dist ~ s(speed), data = cars)\n"
        "try(multinom(x), silent = TRUE)\ncat(ginv(2), exists('gam'), exists('nnet'))",
        "2.R": "library(MASS)\nlibrary(mgcv)\nlibrary(nnet)\nx <- 1",
    }
    done = bench.rerun(files)
    assert bench.printed() == "0.5 FALSE FALSE"
    assert interventions(done) == ["The package MASS was attached, as another script does."]


def test_a_package_that_was_lent_still_comes_first_once_the_study_attaches_it(bench):
    files = {
        "all.R": "cat(ginv(2), '')\nsource('later.R')",
        "later.R": "library(MASS)\ncat(search()[2], ginv(4))",
    }
    bench.rerun(files)
    assert bench.printed() == "0.5 package:MASS 0.25"


def test_the_studys_modules_are_found_from_any_folder(bench):
    files = {
        "code/a.py": "from lib.steps import f\nimport marks\nprint(f(), marks.g())\nimport twice",
        "lib/steps.py": "def f(): return 1",
        "src/marks.py": "def g(): return 2",
        "x/twice.py": "def h(): ...",
        "y/twice.py": "def k(): ...",
    }
    done = bench.rerun(files)
    assert bench.printed() == "1 2\n"
    assert [failure.line for failure in done.runs[0].failures] == [4]
    assert len(interventions(done)) == 2


def test_a_file_of_library_calls_runs_before_a_script_without_any(bench):
    runs = bench.run({"fit.R": "cat(ginv(2))", "packages.R": "library(MASS)"})
    assert ([run.status for run in runs], bench.printed()) == (["ok"], "0.5")
