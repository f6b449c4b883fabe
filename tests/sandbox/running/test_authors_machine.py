"""Paths and defaults of the author's machine, in calls that no table of the recorders lists."""

import subprocess
from datetime import date

import pytest

from replaudit.provenance.events import Gap, Print
from replaudit.provenance.provenance import Provenance
from replaudit.sandbox.running import old_factors

FACTORS = """
kinds <- function(...) cat(sapply(list(...), function(d) class(d$g)), "")
kinds(read.csv("d.csv"), data.frame(g = "a"), lapply("d.csv", read.csv)[[1]], cbind(cars, g = "a"))
kinds(read.csv("d.csv", stringsAsFactors = FALSE), read.csv("d.csv", as.is = TRUE))
kinds(aggregate(x ~ g, read.csv("d.csv", as.is = TRUE), sum), tibble::tibble(g = "a"))
options(stringsAsFactors = FALSE)
kinds(read.csv("d.csv"))
"""


def test_an_unlisted_reader_or_writer_of_r_finds_the_file(bench, sandbox):
    code = """
    home <- "/Users/ann/paper"
    for (name in c("a", "b")) cat(jsonlite::fromJSON(paste0(home, "/raw/", name, ".json")), "")
    library(jsonlite)
    settings <- function(path) fromJSON(simplifyVector = TRUE, path)
    cat(settings("C:/ann/A.json"), fromJSON('["a.json"]'), toJSON("a.json"), "")
    write_json(3, file.path(home, "raw/c.json"))
    """
    [run] = bench.run({"fit.R": code, "raw/a.json": "[1]", "raw/b.json": "[2]"})
    assert (run.status, bench.printed()) == ("ok", '1 2 1 a.json ["a.json"] ')
    assert bench.written() == ["raw/c.json"]


def test_a_missing_file_is_named_as_the_cause_of_a_readers_error(bench):
    done = bench.rerun({"fit.R": "jsonlite::fromJSON('./raw/none')\njsonlite::fromJSON('a/b')"})
    assert [each.kind for each in done.causes] == ["file", "error"]


def test_an_unlisted_reader_of_python_finds_the_file(bench, sandbox):
    code = """import os, pyarrow
print(pyarrow.memory_map("/Users/ann/paper/raw/a.bin").read(), os.path.dirname("/ann/raw/a.bin"))
print(pyarrow.scalar("a.bin"))"""
    [run] = bench.run({"fit.py": code, "raw/a.bin": "1"})
    assert (run.status, bench.printed()) == ("ok", "b'1' /ann/raw\na.bin\n")


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("fit.R", 'setwd("D:/mine")\nwriteLines(readLines("raw/a.txt"), "raw/b.txt")'),
        ("fit.py", 'import os\nos.chdir("D:/mine")\nopen("raw/b.txt", "w").write("b")'),
    ],
)
def test_the_authors_folder_is_the_one_that_the_paths_fit(bench, name, code):
    bench.run({f"all/code/{name}": code, "all/raw/a.txt": "a\n"})
    assert bench.written() == ["all/raw/b.txt"]


@pytest.mark.parametrize(("version", "kind"), [("4.0.2", "character"), ("3.6.1", "factor")])
def test_text_makes_factors_for_a_study_of_r_3(bench, rscript, version, kind):
    lock = f'{{"R": {{"Version": "{version}"}}, "Packages": {{}}}}'
    files = {"fit.R": FACTORS, "d.csv": "g,x\na,1\n", "renv.lock": lock}
    done = bench.rerun(files, rscript=rscript)
    assert bench.printed().split() == [kind] * 4 + ["character"] * 5
    assert (old_factors.REMARK in done.interventions) == (kind == "factor")


def test_a_retry_of_that_time_makes_factors_too(bench, rscript):
    files = {"fit.R": "cat(class(data.frame(g = 'a')$g))"}
    bench.rerun(files, rscript=rscript, era=date(2018, 5, 1), dated=frozenset({"R"}))
    assert bench.printed() == "factor"


def test_results_from_a_shipped_cache_are_not_the_reruns(bench, rscript):
    base = f"paper_cache/fit_{'0' * 32}"
    code = f"lazyLoad('{base}') -> none\nprint(kept)\nagain <- 5\nprint(again)"
    bench.write({"paper.Rmd": f"```{{r}}\n{code}\n```", "paper_cache/__packages": ""})
    make = f"tools:::makeLazyLoadDB(list(kept = 1, again = 2), '{base}')"
    subprocess.run([rscript, "-e", make], cwd=bench.root, check=True)
    trace = Provenance.read(bench.rerun({}).trace).trace
    assert [(each.line, bool(each.stale)) for each in trace.all(Print)] == [(3, True), (5, False)]
    assert [each.line for each in trace.all(Gap)] == [2]


def test_a_shell_script_whose_paths_were_changed_is_listed(bench, sandbox):
    done = bench.rerun({"run_all.sh": "Rscript fit.R > /tmp/log\n", "fit.R": "print(1)"})
    listed = [each.file for each in done.interventions if "/tmp" in each.message]
    assert listed == ["run_all.sh"] * (sandbox == "landlock")


def test_a_function_that_is_called_before_its_file_is_sourced_is_found(bench):
    files = {
        "fit.R": "third <- 5\ncat(half(4), third)\nsource('tools.R')\ntwice(1)",
        "tools.R": "half <- function(x) x / 2\nthird <- function(x) x / 3",
    }
    done = bench.rerun(files, entries=["fit.R"])
    assert (bench.printed(), [each.line for each in done.causes]) == ("2 5", [4])
