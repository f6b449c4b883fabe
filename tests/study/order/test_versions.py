"""Drafts are left out, and analyses that only resemble each other are not."""

import itertools

import pytest

from replaudit.study.folder import open_study
from replaudit.study.order.roles import shelf_of

FIT = "d <- read.csv('d.csv')\nd <- na.omit(d)\nm <- lm(y ~ x, d)\nsummary(m)\n"
OTHER_FIT = FIT.replace("y ~ x", "y ~ z")
SAVE = "saveRDS(m, 'm.rds')\n"
PROSE = " ".join(map("".join, itertools.product("abcde", repeat=4)))


def manuscript(code, prose=PROSE):
    return f"{prose}\n\n```{{r}}\n{code}```\n"


@pytest.mark.parametrize(
    "name", ["old_age", "draft_lottery", "replication_archive", "code", "2019", "household"]
)
def test_a_folder_of_current_work(name):
    assert shelf_of(f"{name}/fit.R") is None


@pytest.mark.parametrize(
    "name", ["Old code", "scriptsOLD", "zz_archive", "previous versions", "backup_2019"]
)
def test_a_folder_of_drafts(name):
    assert shelf_of(f"code/{name}/R/fit.R") == f"code/{name}"


@pytest.mark.parametrize(
    "files",
    [
        {"study1.R": FIT + SAVE, "study2.R": OTHER_FIT + SAVE},
        {"fit_v1.R": FIT, "fit_v2.R": OTHER_FIT},
        {"fit_v1.R": FIT + SAVE, "fit_v2.R": FIT.replace("d.csv", "e.csv") + SAVE},
        {"fit_old.R": FIT, "fit_young.R": OTHER_FIT},
        {"study1.Rmd": manuscript(FIT), "study2.Rmd": manuscript(OTHER_FIT)},
        {"a.Rmd": manuscript(FIT, "Short."), "b_final.Rmd": manuscript(OTHER_FIT, "Short.")},
    ],
)
def test_like_analyses_all_run(folder, files):
    assert {script.path for script in open_study(folder(files)).scripts} == files.keys()


@pytest.mark.parametrize(
    "files",
    [
        {"fit_old.R": FIT, "fit.R": OTHER_FIT},
        {"fit - Copy.R": FIT, "fit.R": FIT},
        {"fit_v9.R": FIT + SAVE, "fit_v10.R": OTHER_FIT + SAVE},
        {"fit_2019-12-01.R": FIT + SAVE, "fit_2020-02-01.R": OTHER_FIT + SAVE},
        {"submission/fit.R": FIT + SAVE, "revision/fit.R": OTHER_FIT + SAVE},
        {"preprint/ms.Rmd": manuscript(FIT), "journal/accepted.Rmd": manuscript(OTHER_FIT)},
    ],
)
def test_an_earlier_version_is_listed_as_not_run(folder, files):
    earlier, latest = files
    study = open_study(folder(files))
    assert [script.path for script in study.scripts] == [latest]
    assert [script.path for script in study.not_run] == [earlier]
    assert latest in study.reasons[earlier]
