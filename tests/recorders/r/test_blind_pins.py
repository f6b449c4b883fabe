"""What a first run pins and saves for a blind rerun, and what the rerun makes of it."""

import pytest
from auditing import write_study
from recording import record

from replaudit.provenance.events import Predict
from replaudit.provenance.samples import Samples


@pytest.fixture
def run(tmp_path, rscript, monkeypatch):
    """Runs some code as a first run, or as a blind rerun, whose `plan` starts out empty."""
    (tmp_path / "pins").mkdir()
    (tmp_path / "plan").touch()

    def run(code, pins=True, plan=False, trace=None):
        write_study(tmp_path, {"study.R": code})
        monkeypatch.setenv("REPLAUDIT_PINS", str(tmp_path / "pins") if pins else "")
        monkeypatch.setenv("REPLAUDIT_PLAN", str(tmp_path / "plan") if plan else "")
        recording = record(tmp_path, "study.R", rscript, trace)
        assert (recording.status, recording.gaps) == (0, []), recording.stderr
        return recording

    return run


def test_first_runs_stay_random_and_a_rerun_repeats_the_last(run):
    code = """
        print(runif(1))
        print(unlist(parallel::mclapply(1:2, function(k) runif(1), mc.cores = 2)))
        """
    earlier, first, again = run(code), run(code), run(code, plan=True)
    assert len({*earlier.stdout.split(), *first.stdout.split()} - {"[1]"}) == 6
    assert again.stdout == first.stdout


def test_a_loop_that_runs_longer_does_not_shift_later_pins(run):
    code = """
        noise <- function(steps) {
          for (step in seq_len(steps)) drawn <- sample(1e6, 1)
          drawn
        }
        for (steps in c(if (nzchar(Sys.getenv("REPLAUDIT_PLAN"))) 50 else 2, 3)) {
          last <- noise(steps)
        }
        print(last)
        """
    assert run(code).stdout == run(code, plan=True).stdout


def test_a_function_that_was_called_often_is_still_pinned_for_its_next_caller(run):
    code = """
        folds <- function(count) {
          for (fold in seq_len(count)) {
            drawn <- runif(2)
            runif(if (nzchar(Sys.getenv("REPLAUDIT_PLAN"))) 5 else 2)
          }
          drawn
        }
        main <- function() {
          folds(50)
          print(folds(2))
        }
        main()
        """
    assert run(code).stdout == run(code, plan=True).stdout


def test_a_plan_moves_values_and_leaves_their_attributes(run, tmp_path):
    (tmp_path / "plan").write_text(
        "bundled\tdatasets%3A%3ANile\t\tNile\t1,Nile\t1,2\t2,1\n"
        "bundled\tdatasets%3A%3ASeatbelts\t\tSeatbelts\tfront\t1,2\t2,1\n"
        "bundled\tdatasets%3A%3Airis\t\tiris\tSpecies\t1\t150\n"
    )
    code = """
        data(Nile)
        cat(Nile[1:3], class(Nile), tsp(Nile), "\\n")
        cat(Seatbelts[1:2, c("front", "rear")], frequency(Seatbelts), "\\n")
        cat(as.integer(datasets::iris$Species[c(1, 2, 150)]), levels(iris$Species)[1], "\\n")
        """
    assert [line.strip() for line in run(code, plan=True).stdout.splitlines()] == [
        "1160 1120 963 ts 1871 1970 1",
        "825 867 269 265 12",
        "3 1 3 setosa",
    ]


def test_saving_the_folds_of_a_penalty_search_changes_no_result(run, tmp_path):
    code = """
        set.seed(1)
        d <- read.csv("plots.csv")
        print(glmnet::cv.glmnet(as.matrix(d[c("rain", "slope")]), d$crop, nfolds = 4))
        print(boot::cv.glm(d, glm(crop ~ rain, data = d), K = 3)$delta)
        print(runif(1))
        """
    pinned = run(code, trace=tmp_path / "trace")
    assert pinned.stdout == run(code, pins=False).stdout
    samples = Samples(tmp_path / "trace")
    folds = [each for each in pinned.provenance.trace.all(Predict) if each.line == 3]
    assert [len(samples.of(each.id)) for each in folds] == [75, 75, 75, 0]
