import json

import pytest

from replaudit.study.folder import open_study
from replaudit.study.order.versions import Manuscripts

FIT = "d <- read.csv('d.csv')\nm <- lm(y ~ x, d)\nsummary(m)\n"
NOTEBOOK = json.dumps({"cells": [{"cell_type": "code", "source": "%time x = f()\nx"}]})


def knitted(code):
    return f"```{{r}}\n{code}\n```"


STEPS = {"1_tidy.R": "write.csv(1, 'd.csv')", "2_fit.R": FIT}
TEXT = knitted("plot(cars)")

ORDERS = {
    "a document that a loop renders is run by it": (
        {"go.R": "texts <- c('a.Rmd')\nfor (each in texts) rmarkdown::render(each)", "a.Rmd": TEXT},
        ["go.R"],
        [],
    ),
    "a script that is handed to an interpreter is run by it": (
        {"go.py": "step = 'a.py'\nsubprocess.run([sys.executable, step])", "a.py": "f()"},
        ["go.py"],
        [],
    ),
    "a script that is read and evaluated is run": (
        {"go.R": "source('f.R')\nx <- readLines('a.R')\neval(parse(text = x))", "a.R": "1"},
        ["go.R"],
        [],
    ),
    "a file that is named to another program is not": (
        {
            "log.R": "f <- 'text.Rmd'\nsystem(paste('git log', f, 'z.R'))",
            "text.Rmd": TEXT,
            "z.R": "1",
        },
        ["log.R", "text.Rmd", "z.R"],
        [],
    ),
    "nor is one that is only copied or named": (
        {"a.R": "source('f.R')\nfile.copy('z.R', 'out')\nx <- 'b.Rmd'", "b.Rmd": TEXT, "z.R": "1"},
        ["a.R", "b.Rmd", "z.R"],
        [],
    ),
    "a README that holds an analysis runs": (
        {"README.Rmd": knitted(FIT), "map.R": "plot(1)"},
        ["map.R", "README.Rmd"],
        [],
    ),
    "a README and a template without one do not": (
        {"README.Rmd": knitted("title <- 'A'"), "templates/word.Rmd": TEXT, "fit.R": FIT},
        ["fit.R"],
        [],
    ),
    "beside numbered scripts, side work and what comes before them do not run": (
        {
            **STEPS,
            "README.md": "See scrape.R and install_all.R.",
            "scrape.R": "write.csv(get(), 'd.csv')",
            "install_all.R": "install.packages('MASS')",
            "slides.Rmd": TEXT,
            "d.csv": "",
        },
        [*STEPS],
        ["install_all.R", "scrape.R", "slides.Rmd"],
    ),
    "but documents do, and what the README names": (
        {**STEPS, "README.md": "map.R draws it.", "map.R": "1", "checks.qmd": TEXT, "x.R": "2"},
        [*STEPS, "checks.qmd", "map.R"],
        ["x.R"],
    ),
    "and what reads their results, but not a part of a document": (
        {**STEPS, "map.R": "plot(read.csv('d.csv'))", "_part.qmd": TEXT},
        [*STEPS, "map.R"],
        ["_part.qmd"],
    ),
    "a few numbered scripts do not stand for many others": (
        {**STEPS, **{f"b_{n}.R": f"plot({n})" for n in range(5)}},
        [*STEPS, *(f"b_{n}.R" for n in range(5))],
        [],
    ),
    "a master is followed only by the manuscript and its appendix": (
        {
            "source_all.R": "source('fit.R')",
            "fit.R": FIT,
            "tries.Rmd": knitted("3"),
            "paper/text.Rmd": TEXT,
            "paper/response.Rmd": knitted("1"),
            "supplement.qmd": knitted("2"),
        },
        ["source_all.R", "paper/text.Rmd", "supplement.qmd"],
        ["paper/response.Rmd", "tries.Rmd"],
    ),
    "the master of one stage does not speak for the scripts above it": (
        {"code/tidy/run_all.R": "source('a.R')", "code/tidy/a.R": "1", "code/fit.R": FIT},
        ["code/tidy/run_all.R", "code/fit.R"],
        [],
    ),
    "a paper's main text is no master": (
        {"main.Rmd": "```{r}\nsource('fit.R')\n```", "fit.R": FIT, "map.R": "plot(cars)"},
        ["main.Rmd", "map.R"],
        [],
    ),
    "the parts of an experiment do not stand for all its scripts": (
        {f"{name}.R": f"plot({name})" for name in ("a", "b", "c", "part1_bids", "part2_votes")},
        ["a.R", "b.R", "c.R", "part1_bids.R", "part2_votes.R"],
        [],
    ),
    "what is written to an open file names no file": (
        {
            "a.py": "words = open('key.txt').read()",
            "b.py": "rows = [marks(name) for name in ['key.txt']]\nout.writerows(rows)",
        },
        ["a.py", "b.py"],
        [],
    ),
    "the authors' own code in a folder of data runs": (
        {
            "data/poll2016/tidy.R": "write.csv(1, 'd.csv')",
            "data/wave2/fit.R": FIT.replace("d.csv", "e.csv"),
            "fit.R": FIT,
        },
        ["data/poll2016/tidy.R", "data/wave2/fit.R", "fit.R"],
        [],
    ),
    "code that came with other people's data does not": (
        {
            "Raw data/okafor_2014/tables.R": FIT.replace("d.csv", "e.csv"),
            "data/census/README.txt": "Tables for another article.",
            "data/census/code/master.R": "source('x.R')",
            "fit.R": FIT,
        },
        ["fit.R"],
        ["data/census/code/master.R", "Raw data/okafor_2014/tables.R"],
    ),
    "a writer runs before its reader": (
        {
            "analyse.py": "p = DATA / 'tidy.csv'\nd = pd.read_csv(p)\ndump(m, open('m.pkl', 'wb'))",
            "about.py": "m = load(open('m.pkl', 'rb'))",
            "tidy.R": "d %>%\n  write.csv(file.path('out', 'tidy.csv'))",
        },
        ["tidy.R", "analyse.py", "about.py"],
        [],
    ),
    "folders that use the same file names do not interleave": (
        {
            f"{task}/{name}": code
            for task in "ab"
            for name, code in {"fit.R": "readRDS('d.rds')", "tidy.R": "saveRDS(1, 'd.rds')"}.items()
        },
        ["a/tidy.R", "a/fit.R", "b/tidy.R", "b/fit.R"],
        [],
    ),
    "numbered scripts get the supplier of a missing file": (
        {"1.R": "readRDS('a.rds')", "2.R": "2", "build.R": "saveRDS(1, 'a.rds')", "x.R": "3"},
        ["build.R", "1.R", "2.R"],
        ["x.R"],
    ),
    "a module with a main that trains the model": (
        {
            "score.py": "from train import f\nm = joblib.load('m.pkl')",
            "train.py": "def f(): ...\nif __name__ == '__main__':\n    joblib.dump(1, 'm.pkl')",
        },
        ["train.py", "score.py"],
        [],
    ),
    "a script exported from a document": (
        {"fit.R": FIT, "fit.Rmd": f"```{{r}}\n{FIT}```"},
        ["fit.Rmd"],
        [],
    ),
    "a script exported from a notebook": (
        {"a.py": "# In[1]:\nx = f()\nprint(x)", "a.ipynb": NOTEBOOK},
        ["a.ipynb"],
        [],
    ),
    "functions, tests, servers and old versions": (
        {
            "fit.R": FIT,
            "functions.R": "library(MASS)\nf <- function(x)\n{\n  g(x)\n}",
            "tests/test_a.py": "import pytest\nrun()",
            "app.R": "shinyApp(ui, server)",
            "old/fit.R": "1",
            "junk/try.R": "1",
        },
        ["fit.R"],
        ["app.R", "junk/try.R", "old/fit.R"],
    ),
    "names built from a list": (
        {
            "main.R": "for (s in c('a', 'b')) source(paste0('R/', s, '.R'))",
            **dict.fromkeys(["R/a.R", "R/b.R", "R/c.R"], "1"),
        },
        ["main.R"],
        ["R/c.R"],
    ),
    "names built from a number": (
        {"main.R": "for (i in 1:2) source(sprintf('fit%d.R', i))", "fit1.R": "1", "fit2.R": "2"},
        ["main.R"],
        [],
    ),
    "a master that only prepares the data": (
        {"master.R": "source('tidy.R')", "tidy.R": "write.csv(x, 'd.csv')", "a.R": FIT, "b.R": "1"},
        ["master.R", "a.R"],
        ["b.R"],
    ),
    "a master that loads its steps by path": (
        {
            "main.py": "for f in ['1.py', '2.py']:\n    load(spec_from_file_location(f, f))",
            **dict.fromkeys(["1.py", "2.py"], "f()"),
        },
        ["main.py"],
        [],
    ),
    "a master that renders": (
        {"main.R": "rmarkdown::render('doc/a.Rmd')", "doc/a.Rmd": "```{r}\n1\n```"},
        ["main.R"],
        [],
    ),
    "a capsule": (
        {"code/run": '#!/bin/bash\nset -ex\npython -u fit.py "$@"', "code/fit.py": "f()"},
        ["code/run"],
        [],
    ),
    "a shell loop": (
        {"run.sh": 'for f in steps/*.R; do Rscript "$f"; done', "steps/a.R": "1", "steps/b.R": "2"},
        ["run.sh"],
        [],
    ),
    "a Makefile whose first goal only downloads": (
        {
            "Makefile": "R = Rscript\nget:\n\tcurl -O x\nall: b.out\n%.out: %.R\n\t$(R) $<\n",
            "b.R": "1",
        },
        ["Makefile all"],
        [],
    ),
    "a Makefile that also typesets gives its steps": (
        {
            "Makefile": "p.pdf: t.tex\n\tpdflatex p\nt.tex:\n\tRscript z.R 5\n\tpython a.py > $@\n",
            "z.R": "1",
            "a.py": "f()",
        },
        ["z.R 5", "a.py"],
        [],
    ),
    "a Makefile whose prerequisites are shipped, made, or may be made": (
        {
            "Makefile": "all: a.R d.csv b.rds c.txt\n\tRscript a.R\nb.rds:\n%.txt:\n\ttrue\n",
            "a.R": "1",
            "d.csv": "",
        },
        ["Makefile"],
        [],
    ),
    "a Makefile that lacks a prerequisite gives its steps": (
        {"Makefile": "all: a.R data/gone.csv\n\tRscript a.R\n", "a.R": "1"},
        ["a.R"],
        [],
    ),
    "a Makefile that only typesets": (
        {"Makefile": "all:\n\tpdflatex p\nclean:\n\trm a.R\n", "a.R": "1"},
        ["a.R"],
        [],
    ),
    "a launcher written for the root": (
        {"bin/run.sh": "Rscript bin/a.R", "bin/a.R": "1"},
        ["bin/a.R"],
        [],
    ),
    "a document in two languages": (
        {"a.qmd": "```{r}\n1\n2\n```\n```{python}\nf()\n```"},
        ["a.qmd"],
        ["a.qmd"],
    ),
}


@pytest.mark.parametrize(("files", "scripts", "not_run"), ORDERS.values(), ids=ORDERS)
def test_order(folder, files, scripts, not_run):
    study = open_study(folder(files))
    assert [" ".join([script.path, *script.arguments]) for script in study.scripts] == scripts
    assert [script.path for script in study.not_run] == not_run


@pytest.mark.parametrize(
    ("entry", "path", "arguments"),
    [
        ("a b.R", "a b.R", ()),
        ("a b.R 200 'two words'", "a b.R", ("200", "two words")),
        ("it's.R", "it's.R", ()),
    ],
)
def test_an_entry_takes_arguments(folder, entry, path, arguments):
    (script,) = open_study(folder({"a b.R": "1", "it's.R": "2"}), [entry]).scripts
    assert (script.path, script.arguments) == (path, arguments)


def test_an_experiment_is_not_run_but_what_reads_its_files_is(folder):
    files = {
        "task.py": "from psychopy import visual\nwindow = visual.Window()",
        "scores.py": "from psychopy.tools import filetools\nprint(filetools.fromFile('a.psydat'))",
    }
    study = open_study(folder(files))
    assert [script.path for script in study.scripts] == ["scores.py"]
    assert "wait for a person" in study.reasons["task.py"]


def test_a_setup_goes_first_and_the_manuscript_last(folder):
    files = {"a.Rmd": knitted("print(1)"), "b.Rmd": knitted("plot(2)"), "setup.R": "set.seed(1)"}
    study = open_study(folder(files), find_manuscripts=lambda *_: Manuscripts(("a.Rmd",)))
    assert [script.path for script in study.scripts] == ["setup.R", "b.Rmd", "a.Rmd"]


def test_a_file_that_only_holds_documentation_is_no_script(folder):
    study = open_study(folder({"R/data.R": '#\' Plots\n"plots"\nNULL', "fit.R": "lm(y ~ x)"}))
    assert ([script.path for script in study.scripts], study.not_run) == (["fit.R"], ())


def test_a_pipeline_reaches_the_plan_in_the_package_that_it_loads(folder):
    files = {
        "_drake.R": "devtools::load_all()\ndrake::drake_config(steps())",
        "R/steps.R": "steps <- function() drake_plan(text = render(knitr_in('text.Rmd')))",
        "text.Rmd": "```{r}\nreadd(a)\n```",
    }
    study = open_study(folder(files))
    assert ([script.path for script in study.scripts], study.not_run) == (["_drake.R"], ())
