import re

import pytest

from replaudit.study.folder import open_study

FIT = "d <- read.csv('d.csv')\nm <- lm(y ~ x, d)\nsummary(m)\n"


def test_scripts_that_share_objects_share_a_session(folder):
    files = {"draw.R": "plot(half(d$x))", "fit.R": FIT, "lib.R": "half <- function(x) x / 2"}
    study = open_study(folder(files | {"other.R": FIT.replace("d", "e")}))
    assert [script.path for script in study.scripts] == ["draw.R", "other.R"]
    assert study.twins["draw.R"].endswith('"fit.R"), print.eval = TRUE); plot(half(d$x))\n')
    assert "after lib.R, fit.R," in study.interventions[0].message
    assert not study.not_run


def test_a_script_that_reworks_an_object_stays_in_the_chain(folder):
    study = open_study(folder({"1.R": FIT, "2.R": "d <- na.omit(d)", "3.R": "lm(y ~ x, data = d)"}))
    assert [script.path for script in study.scripts] == ["3.R"]
    assert "after 1.R, 2.R," in study.interventions[0].message


@pytest.mark.parametrize(
    "code", ["lm(d ~ m, e)", "f <- function(d) d$x\nf(1)", "load('w')\nd$x", "d <- cars; d$x <- 1"]
)
def test_columns_parameters_and_saved_objects_need_no_session(folder, code):
    study = open_study(folder({"1.R": FIT, "2.R": code}))
    assert (len(study.scripts), study.twins) == (2, {})


@pytest.mark.parametrize(("reader", "twice"), [("2.R", True), ("4.R", False)])
def test_a_guest_runs_alone_too_only_for_an_earlier_reader(folder, reader, twice):
    files = {"1.R": FIT + "saveRDS(m, 'm.rds')", "3.R": "plot(d$x)", reader: "readRDS('m.rds')"}
    assert ("1.R" in [script.path for script in open_study(folder(files)).scripts]) == twice


def test_a_guest_runs_after_those_whose_objects_it_needs(folder):
    files = {
        "a.R": "plot(m$fitted, raw$x)",
        "b.R": "m <- lm(y ~ x, data = raw)",
        "c.R": "raw <- read.csv('d.csv')",
    }
    assert "after c.R, b.R," in open_study(folder(files)).interventions[0].message


@pytest.mark.parametrize(
    ("readme", "is_told"),
    [
        ("The scripts cannot be run independently.", False),
        ("After 1.R, the other scripts can be run in any order.", False),
        ("Data are in d.csv. Each script can be run on its own.", True),
    ],
)
def test_a_readme_that_promises_otherwise_is_quoted(folder, readme, is_told):
    study = open_study(folder({"1.R": FIT, "2.R": "plot(d$x)", "README.md": readme}))
    assert ("The README says" in study.interventions[0].message) == is_told


def test_the_steps_of_a_launcher_stay_apart(folder):
    launcher = "Rscript 1.R\nRscript 2.R\npdflatex paper\n"
    study = open_study(folder({"1.R": FIT, "2.R": "plot(d$x)", "run_all.sh": launcher}))
    assert ([script.path for script in study.scripts], study.twins) == (["1.R", "2.R"], {})


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("age_band <- 1", "e <- mutate(e, age_band = age %/% 10)\nwith(e, table(age_band))"),
        ("age_band <- 1", "e$age_band\nqplot(age_band, y)"),
        ("fits <- 1", "fits <- e %>% mutate(fits = f(x)) %>% unnest(c(fits))"),
        ("age_band <- 1", "ggplot(e, aes(age_band, y))"),
        ("f <- function() {\n  fit_1 <- 1\n}\nf()", "summary(fit_1)"),
    ],
)
def test_a_column_or_another_script_s_local_name_needs_no_session(folder, first, second):
    assert not open_study(folder({"1.R": first, "2.R": second})).twins


def test_an_object_that_is_passed_under_its_own_name_needs_one(folder):
    study = open_study(folder({"1.R": "fit_1 <- f()", "2.R": "show(list(fit_1 = fit_1))"}))
    assert study.guests == {"2.R": 1}


def test_each_member_runs_in_the_folder_that_its_paths_need(folder):
    files = {
        "code/fit.R": FIT.replace("d.csv", "data/d.csv"),
        "text/a.Rmd": "```{r}\nplot(d$x)\n```",
        "data/d.csv": "",
    }
    twin = open_study(folder(files)).twins["text/a.Rmd"]
    assert re.findall(r'(setwd|source)\(.*?, "(.*?)"', twin) == [
        ("setwd", "."),
        ("source", "code/fit.R"),
        ("setwd", "text"),
    ]


def test_of_several_later_makers_the_document_provides(folder):
    files = {"a.R": "plot(d$x)", "b.R": FIT, "text.Rmd": "```{r}\nd <- cars\n```"}
    assert "after text.Rmd," in open_study(folder(files)).interventions[0].message


@pytest.mark.parametrize(("call", "guests"), [("print(1)", {}), ("draw()", {"2.R": 1})])
def test_only_a_function_that_is_called_needs_its_objects(folder, call, guests):
    files = {"1.R": FIT, "2.R": f"source('f.R')\n{call}", "f.R": "draw <- function() {\nd$x\n}"}
    assert open_study(folder(files)).guests == guests
