"""Pipelines of targets and drake are built, and each command is traced at its own line."""

import subprocess

import pytest

from replaudit.provenance.events import Fit, Source
from replaudit.provenance.provenance import Provenance
from replaudit.sandbox.environments.r.library import cached_r

DATA = "x,y\n" + "".join(f"{k},{2 * k + k % 3}\n" for k in range(30))
MODELS = "fit_line <- function(d) {\n  lm(y ~ x, d)\n}\n"
TARGETS = """library(targets)
library(tarchetypes)
tar_source()
list(
  tar_target(path, "plots.csv", format = "file"),
  tar_target(plots, read.csv(path)),
  tar_target(model, fit_line(plots[1:20, ])),
  tar_target(name = flat, command = {
    few <- plots[1:12, ]
    lm(y ~ 1, few)
  }),
  tar_target(sizes, 2:3),
  tar_target(doubled, sizes * 2, pattern = map(sizes)),
  tar_target(broken,
    log("a")),
  tar_target(sequel, broken$x[[1]] + "a"),
  tar_render(report, "report.Rmd")
)
"""
PLAN = """plan <- drake_plan(
  note = rmarkdown::render(knitr_in("report.Rmd")),
  plots = read.csv(file_in("plots.csv")),
  model = fit_line(plots[1:20, ]),
  doubled = target(k * 2, transform = map(k = c(2, 3))),
  broken = log("a"),
  sequel = broken$x[[1]] + "a"
)
"""


def document(code):
    return f"---\ntitle: Plots\n---\n```{{r}}\n{code}\n```\n"


@pytest.fixture(scope="module")
def piped():
    interpreter = cached_r(("targets", "drake", "knitr", "rmarkdown"), print)
    assert not interpreter.unavailable
    return interpreter.executable


def fits(done):
    provenance = Provenance.read(done.trace)
    assert [each.name for each in provenance.trace.all(Source) if each.rows == 30] == ["plots.csv"]
    return sorted((each.file, each.line, each.rows) for each in provenance.trace.all(Fit))


def failures(done):
    return [(each.file, each.line) for each in done.causes]


def test_a_targets_pipeline_is_built_before_what_loads_it(bench, piped):
    files = {
        "_targets.R": TARGETS,
        "R/models.R": MODELS,
        "plots.csv": DATA,
        "report.Rmd": document("cat(nobs(tar_read(model)), '')"),
        "A.Rmd": document(
            "targets::tar_load(doubled)\ncat(doubled)\ntargets::tar_read(sequel) + ''"
        ),
    }
    done = bench.rerun(files, rscript=piped)
    assert [run.script for run in done.runs] == ["_targets.R", "A.Rmd"]
    assert bench.printed().endswith("20 4 6")
    assert fits(done) == [("R/models.R", 2, 20), ("_targets.R", 10, 12)]
    assert done.writers["_targets/meta/process"] == 1
    assert failures(done)[0] == ("_targets.R", 15)


def test_a_shipped_store_is_built_again_but_stands_where_its_input_is_missing(bench, piped):
    plan = """library(targets)
    list(tar_target(plots, read.csv("raw.csv")), tar_target(model, lm(y ~ x, plots)))"""
    bench.write({"_targets.R": plan, "raw.csv": DATA, "run.R": "targets::tar_make()"})
    make = "targets::tar_make(callr_function = NULL)"
    subprocess.run([piped, "-e", make], cwd=bench.root, check=True, capture_output=True)
    (bench.root / "raw.csv").unlink()
    done = bench.rerun({}, rscript=piped)
    assert [run.script for run in done.runs] == ["run.R"]
    assert failures(done) == [("_targets.R", 2)]
    assert [each.rows for each in Provenance.read(done.trace).trace.all(Fit)] == [30]


def test_a_drake_plan_is_built_in_one_process(bench, piped):
    files = {
        "_drake.R": "library(drake)\nsource('models.R')\nsource('plan.R')\n"
        "drake_config(plan, parallelism = 'clustermq', jobs = 4)",
        "plan.R": PLAN,
        "models.R": MODELS,
        "plots.csv": DATA,
        "report.Rmd": document("cat(nobs(readd(model)), '')\nagain <- readd(plots)"),
        "A.Rmd": document("drake::loadd(doubled_3)\ncat(doubled_3)"),
    }
    done = bench.rerun(files, rscript=piped)
    assert [run.script for run in done.runs] == ["_drake.R", "A.Rmd"]
    assert bench.printed() == "20 6"
    assert fits(done) == [("models.R", 2, 20)]
    assert failures(done) == [("plan.R", 6)]
    [fit] = Provenance.read(done.trace).trace.all(Fit)
    assert list(map(str, fit.callers)) == ["plan.R:4"]
    assert done.writers[".drake/keys/session/seed"] == 1
