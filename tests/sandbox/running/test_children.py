"""Scripts that scripts start, and what a failure says."""

import json

from replaudit.provenance.events import Fit
from replaudit.provenance.trace import read_trace

FIT_R = "m <- lm(mpg ~ wt, mtcars)\ncat(commandArgs(TRUE), '')\n"
FIT_PY = (
    "import sys\nfrom sklearn.linear_model import LinearRegression\n"
    "LinearRegression().fit([[1], [2], [4]], [1, 2, 3])\nprint(*sys.argv[1:], end=' ')\n"
)


def fitted_in(bench):
    return sorted(fit.file for fit in read_trace(bench.out / "trace").all(Fit))


def test_whatever_a_shell_script_starts_is_traced(bench):
    cell = {"cell_type": "code", "source": [FIT_PY], "metadata": {}, "outputs": []}
    notebook = {"cells": [cell], "metadata": {}, "nbformat": 4}
    script = """set -e
pip install -r requirements.txt
conda activate study
source activate study
python3 -u a.py one
Rscript --vanilla b.R two
R CMD BATCH --no-save c.R
R --slave -f d.R --args three
R --no-save < e.R
Rscript -e 'source("f.R")'
jupyter nbconvert --to notebook --execute g.ipynb --output done.ipynb
quarto render h.qmd
python -m i four
"""
    files = {f"{name}.R": FIT_R for name in "bcdef"} | {"a.py": FIT_PY, "i.py": FIT_PY}
    files |= {"g.ipynb": json.dumps(notebook), "h.qmd": f"```{{r}}\n{FIT_R}```\n"}
    done = bench.rerun({"run.sh": script, **files}, entries=["run.sh"])
    assert done.runs[0].cause is None
    assert fitted_in(bench) == sorted(files)
    assert bench.printed().split() == ["one", "two", "three", "four"]
    assert "c.Rout" in bench.written()
    assert "`pip install -r requirements.txt` did nothing" in done.interventions[0].message


def test_make_rebuilds_shipped_targets_and_keeps_going(bench):
    makefile = "all: broken out.txt\nbroken:\n\tpython a.py\nout.txt: b.R\n\tRscript b.R > $@\n"
    files = {"Makefile": makefile, "a.py": "\nopen('gone.csv')", "b.R": FIT_R, "out.txt": "old"}
    run = bench.rerun(files, entries=["Makefile"]).runs[0]
    assert run.status == "failed"
    assert run.cause.startswith("a.py:2: A data file")
    assert (fitted_in(bench), bench.written()) == (["b.R"], ["out.txt"])


def test_a_childs_failure_fails_a_parent_that_overlooks_it(bench):
    files = {"master.R": "system('Rscript a.R')", "a.R": "quit(status = 2)"}
    assert bench.rerun(files, entries=["master.R"]).runs[0].status == "failed"


def test_a_program_that_is_not_there_fails_a_shell_script(bench):
    files = {"run.sh": "stata -b do a.do\ntrue", "a.do": "reg y x"}
    run = bench.rerun(files, entries=["run.sh"]).runs[0]
    assert "needs the program stata" in run.cause


def test_errors_that_merely_follow_are_folded_under_their_cause(bench):
    code = "d <- read.csv('gone.csv')\nm <- lm(y ~ x, d)\nsummary(m)\nstats::gone()\n"
    (run,) = bench.run({"a.R": code})
    data, api = run.failures
    assert (run.line, run.cause, api.line) == (1, data.message, 4)
    assert data.message.startswith("A data file")
    assert data.followers == ("a.R:2", "a.R:3")
    assert "removed or changed" in api.message


def test_the_second_run_has_a_fresh_copy(bench):
    code = "import os\nprint(os.path.exists('made'))\nopen('made', 'w').close()"
    done = bench.rerun({"a.py": code}, twice=True)
    assert done.second.files == bench.out / "second" / "written"
    for each in (done, done.second):
        assert (each.printed[0].read_text(), each.written) == ("False\n", {"made"})


def test_a_capsules_script_finds_its_three_folders(bench, sandbox):
    script = "#!/bin/bash\ncd /code\npython a.py < /data/in.txt > /results/out.txt"
    files = {"code/run": script, "code/a.py": "print(input())", "data/in.txt": "seen"}
    assert bench.rerun(files).runs[0].status == "ok"
    assert (bench.out / "written/results/out.txt").read_text() == "seen\n"


def test_a_script_that_only_prints_its_usage_has_not_run(bench):
    files = {
        "a.py": "print('Usage: a.py DATA')\nraise SystemExit",
        "b.py": "from argparse import *\np = ArgumentParser()\np.add_argument('n')\np.parse_args()",
        "c.py": "print('Energy usage: 3')",
    }
    runs = bench.run(files)
    assert [run.status for run in runs] == ["failed", "failed", "ok"]
    assert all("--entry" in run.failures[0].advice for run in runs[:2])
