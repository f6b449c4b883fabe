import pytest

from replaudit.refusal import Refusal
from replaudit.study.folder import open_study
from replaudit.study.inputs.text import MAX_SCRIPT_BYTES
from replaudit.study.source.script import Script

ORDERS = {
    "a master runs alone": (
        {"master.R": 'source("code/fit.R")', "code/fit.R": "1", "old.R": "1"},
        ["master.R"],
        ["old.R"],
    ),
    "a master that sources a folder": (
        {"run_all.R": 'for (f in list.files("R", full.names = TRUE)) source(f)', "R/a.R": "1"},
        ["run_all.R"],
        [],
    ),
    "a master that starts commands": (
        {"main.py": 'import os\nos.system("Rscript fit.R")', "fit.R": "1"},
        ["main.py"],
        [],
    ),
    "a main analysis that runs no other is no master": (
        {"main.R": "1", "robustness.R": "1"},
        ["main.R", "robustness.R"],
        [],
    ),
    "numbers count as numbers": (
        {"10_plot.R": "1", "2 fit.py": "1", "1_clean.r": "1", "notes.R": "1"},
        ["1_clean.r", "2 fit.py", "10_plot.R"],
        ["notes.R"],
    ),
    "numbers run on across folders": (
        {"prepare/01.R": "1", "analysis/02.R": "1"},
        ["prepare/01.R", "analysis/02.R"],
        [],
    ),
    "numbers start again in each folder": (
        {"1_data/1.R": "1", "1_data/2.R": "1", "2_fit/1.R": "1"},
        ["1_data/1.R", "1_data/2.R", "2_fit/1.R"],
        [],
    ),
    "imported modules are not scripts": (
        {
            "fit.py": "from lib import models\nimport tools",
            "lib/__init__.py": "x = 1",
            "lib/models.py": "from .base import *",
            "lib/base.py": "1",
            "src/tools.py": "1",
        },
        ["fit.py"],
        [],
    ),
    "a path on the author's machine": (
        {"fit.R": 'source("C:\\\\me\\\\paper\\\\Shared.R")', "shared.R": "1"},
        ["fit.R"],
        [],
    ),
    "a comment or a message sources nothing": (
        {"a.R": "1", "b.R": '# source("a.R")\nsource("c.R")\nstop("run a.R first")', "c.R": "1"},
        ["a.R", "b.R"],
        [],
    ),
    "files that source each other": ({"a.R": 'source("b.R")', "b.R": 'source("a.R")'}, ["a.R"], []),
    "other languages": (
        {"a.R": "1", "b.do": "reg y x", "d.Rmd": "Prose alone.", "e.m": ""},
        ["a.R"],
        ["b.do", "e.m"],
    ),
    "environments and earlier audits": (
        {
            "a.py": "1",
            "env/pyvenv.cfg": "",
            "env/lib/x.py": "1",
            "renv/activate.R": "1",
            "renv/library/p/p.R": "1",
            ".git/hooks/h.py": "1",
            "replaudit-out/s/written/w.R": "1",
            "._a.py": "1",
        },
        ["a.py"],
        [],
    ),
}


@pytest.mark.parametrize(("files", "scripts", "not_run"), ORDERS.values(), ids=ORDERS)
def test_order(folder, files, scripts, not_run):
    study = open_study(folder(files))
    assert [script.path for script in study.scripts] == scripts
    assert [script.path for script in study.not_run] == not_run


def test_entries_override_the_order(folder):
    root = folder({"master.R": "1", "a.py": "import b", "b.py": "1", "c.R": "1"})
    study = open_study(root, ["./c.R", str(root / "a.py")])
    assert study.scripts == (Script("c.R", "R"), Script("a.py", "Python"))
    assert study.not_run == (Script("master.R", "R"),)
    assert study.code == ("a.py", "b.py", "c.R", "master.R")


def test_stata_alone_is_a_study_without_scripts(folder):
    study = open_study(folder({"main.do": "reg y x"}))
    assert (study.scripts, study.not_run) == ((), (Script("main.do", "Stata"),))


@pytest.mark.parametrize(
    ("files", "entries", "message"),
    [
        ({}, [], "does not exist"),
        ({".git/HEAD": ""}, [], "is empty"),
        ({"data.csv": "x"}, [], "holds no code"),
        ({"a.R": "1"}, ["b.R"], "Its scripts include a.R"),
        ({"a.R": "1", "../b.R": "1"}, ["../b.R"], "is not an R or Python script in"),
        ({"caf\udce9.R": "1"}, [], "is not UTF-8 text"),
        ({"a.do": ""}, ["a.do"], "is Stata code"),
        ({"a.R": b"#" * (MAX_SCRIPT_BYTES + 1)}, [], "the limit for a script"),
    ],
)
def test_refusals(folder, files, entries, message):
    with pytest.raises(Refusal, match=message):
        open_study(folder(files), entries)


def test_a_link_out_of_the_study_is_refused(folder, tmp_path):
    root = folder({"a.R": "1", "../private.R": "1"})
    (root / "b.R").symlink_to(tmp_path / "private.R")
    with pytest.raises(Refusal, match="outside the study"):
        open_study(root)
