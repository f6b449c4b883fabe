import json

import pytest

from replaudit.study.folder import open_study
from replaudit.study.order.versions import Manuscripts

FIT = "```{r}\nd <- read.csv('d.csv')\nlm(y ~ x, d)\n```"
OTHER = "```{r}\nplot(cars)\n```"
NOTEBOOK = json.dumps({"cells": [{"cell_type": "code", "source": "print(d$x)"}]})


def planned(study):
    return [script.path for script in study.scripts], [script.path for script in study.not_run]


@pytest.mark.parametrize(
    "files",
    [
        {"docs/a.Rmd": FIT},
        {"_site/a.qmd": FIT, "b.qmd": OTHER},
        {"a.Rmd": OTHER, "docs/a.Rmd": FIT},
        {"_quarto.yml": "project:\n  output-dir: .", "a.qmd": FIT, "wave2/a.qmd": OTHER},
        {"_quarto.yml": "project: [", "a.qmd": FIT},
    ],
)
def test_code_without_a_source_elsewhere_is_the_study_s(folder, files):
    scripts, _ = planned(open_study(folder(files)))
    assert set(scripts) == {file for file in files if not file.endswith(".yml")}


def test_a_copy_that_other_code_sources_stays(folder):
    files = {"a.R": "source('docs/b.R')", "docs/b.R": "f(1)", "code/b.R": "f(1)"}
    assert "docs/b.R" in open_study(folder(files)).reached


@pytest.mark.parametrize(
    "files",
    [
        {"_quarto.yml": "project:\n  output-dir: web/", "web/a.qmd": OTHER},
        {"_site.yml": "output_dir: web", "web/a.Rmd": OTHER},
        {"_manuscript/a.qmd": OTHER},
        {"docs/a.qmd": FIT},
        {"a.out.ipynb": NOTEBOOK, "docs/a.embed.ipynb": NOTEBOOK},
    ],
)
def test_a_rendering_is_neither_run_nor_missed(folder, files):
    study = open_study(folder({"a.qmd": FIT, **files}))
    assert (planned(study), study.code) == ((["a.qmd"], []), ("a.qmd",))


def test_the_paper_beside_a_copy_comes_from_the_source(folder):
    root = folder({"a.qmd": FIT, "_book/a.qmd": FIT, "b.qmd": OTHER})
    found = Manuscripts(("_book/a.qmd",), {"a.qmd": "_book/a.qmd"})
    assert planned(open_study(root, find_manuscripts=lambda *_: found)) == (["b.qmd", "a.qmd"], [])


def test_a_copy_can_be_named(folder):
    study = open_study(folder({"a.qmd": FIT, "_book/a.qmd": OTHER}), ["_book/a.qmd"])
    assert planned(study) == (["_book/a.qmd"], ["a.qmd"])
