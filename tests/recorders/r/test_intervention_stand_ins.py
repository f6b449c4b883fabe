"""A study runs unedited, though it was written for another machine."""

import subprocess

from r_packages import install_r_package

from replaudit.provenance.events import Fit, Gap, Intervention, Source


def lines(recording, kind):
    return [event.line for event in recording.provenance.trace.all(kind)]


def test_the_readers_writers_and_devices_of_libraries_are_mapped(run):
    recording = run(
        """
        write.csv(read.csv("C:/author/Plots.CSV")[1:50, ], "/Users/author/tables/part.csv")
        cat(nrow(readr::read_csv("~/paper/tables/part.csv")), "")
        cat(ncol(read.csv("survey.csv")), ncol(haven::read_dta("survey.dta")), "")
        pdf("/results/figures/one.pdf"); plot(1); invisible(dev.off())
        cat(list.files("figures"), "")
        source("/Users/author/step.R")
        """,
        {"survey.tab": "a\tb\n1\t2\n", "figures/.keep": "", "code/step.R": "cat('step')"},
    )
    assert (recording.status, recording.stdout) == (0, "50 2 2 one.pdf step")
    # The .tab in place of a Stata file also gets a word on its lost value labels.
    assert lines(recording, Intervention) == [1, 1, 2, 3, 3, 4, 6]


def test_here_leaves_a_path_that_it_gave_before(run):
    recording = run('cat(here::here(here::here("out"), "a.csv") == here::here("out", "a.csv"))')
    assert recording.stdout == "TRUE"


def test_labelled_text_is_read_without_its_package(run, rscript, tmp_path):
    saving = f"""
        d <- data.frame(crop = 1:30)
        d$soil <- structure(rep(c("a", "b"), 15), class = c("coded", "vctrs_vctr", "character"))
        saveRDS(d, "{tmp_path}/soil.rds")
    """
    subprocess.run([rscript, "-e", saving], check=True)
    recording = run(f'loadNamespace("vctrs"); d <- readRDS("{tmp_path}/soil.rds")')
    assert (lines(recording, Source), lines(recording, Gap)) == ([1], [])


def test_a_font_or_a_window_of_the_authors_machine_fails_no_plot(run):
    recording = run(
        """
        invisible(dev.off())
        sysfonts::font_add_google("Lato")
        pdf("a.pdf"); grid::grid.text("Crop", gp = grid::gpar(fontfamily = "Segoe UI"))
        plot(1, family = "Calibri"); invisible(dev.off())
        postscript("b.eps", family = "Gill Sans"); plot(1); invisible(dev.off())
        cat(inherits(try(dev.off(), silent = TRUE), "try-error"))
        """
    )
    assert (recording.status, recording.stdout) == (0, "TRUE")
    assert lines(recording, Intervention) == [1, 2, 3, 4, 5]


def test_calls_for_a_network_or_a_person_are_harmless(run):
    recording = run(
        """
        for (k in 1:3) install.packages("rpart")
        devtools::install_github("author/package")
        pacman::p_load(rpart)
        View(mtcars)
        windows(); plot(1)
        memory.limit(4000)
        answer <- readline("Go on?")
        setwd(dirname(rstudioapi::getActiveDocumentContext()$path))
        setwd("")
        cat(exists("rpart"), file.exists(here::here("plots.csv")))
        """
    )
    assert (recording.status, recording.stdout) == (0, "TRUE TRUE")
    assert lines(recording, Intervention) == [1, 2, 3, 4, 5, 6, 7, 8, 9]


def test_a_rendered_document_runs_under_its_own_name(run, tmp_path, monkeypatch):
    (tmp_path / "paper").mkdir()
    (tmp_path / "paper/report.Rmd").write_text(
        "\n" * 5 + "opts_chunk$set(echo = FALSE)\nm <- lm(mpg ~ wt, mtcars[1:params$n, ])\n"
        "basename(getwd())\n"
    )
    monkeypatch.setenv("REPLAUDIT_CODE", str(tmp_path))
    recording = run(
        'rmarkdown::render("paper/report.Rmd")',
        {"paper/report.Rmd": "---\nparams:\n  n: 25\n---\n"},
    )
    [fit] = recording.provenance.trace.all(Fit)
    assert (fit.file, fit.line, fit.rows) == ("paper/report.Rmd", 7, 25)
    assert recording.stdout == '[1] "paper"\n'


def test_a_paper_is_not_typeset(run):
    recording = run('tinytex::pdflatex("paper.tex")\ntools::texi2pdf("paper.tex")')
    assert (recording.status, lines(recording, Intervention)) == (0, [1, 2])


def test_the_old_sampler_can_be_set(run, monkeypatch):
    monkeypatch.setenv("REPLAUDIT_SAMPLER", "Rounding")
    recording = run("set.seed(1); cat(sample(10, 3))")
    assert (recording.stdout, recording.stderr) == ("3 4 5", "")


def test_dated_loaders_load_what_is_installed(run):
    recording = run(
        """
        library(groundhog)
        wanted <- c("rpart", "nnet")
        groundhog.library(wanted, "2021-01-01")
        groundhog.library(MASS, "2021-01-01")
        cat(exists("rpart"), exists("nnet"), exists("lda"))
        """
    )
    assert (recording.status, recording.stdout) == (0, "TRUE TRUE TRUE")


def test_a_script_finds_itself_in_each_of_the_usual_ways(run):
    asking = """
        here <- c(
          parent.frame(2)$ofile,
          tail(unlist(lapply(sys.frames(), function(frame) frame$ofile)), 1),
          this.path::this.path(),
          rstudioapi::getSourceEditorContext()$path,
          file.path(getSrcDirectory(function() 1), getSrcFilename(function() 1))
        )
        stopifnot(length(here) == 5, file.exists(here))
        cat(unique(basename(here)), basename(sys.frame(1)$ofile), "")
        """
    recording = run(
        asking + 'source(file.path(dirname(sys.frames()[[1]]$ofile), "code/step.R"))',
        {"code/step.R": asking},
    )
    assert (recording.status, recording.stdout) == (0, "main.R main.R step.R main.R ")


def test_the_first_frame_is_that_of_source_under_a_master_that_does_not_ask(run):
    recording = run(
        """
        cat(is.null(sys.frames()[[1]]$ofile), "")
        cat(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE)), "")
        source("code/step.R")
        """,
        {"code/step.R": "cat(basename(dirname(sys.frame(1)$ofile)))"},
    )
    assert (recording.status, recording.stdout) == (0, "TRUE main.R code")


def test_calls_that_only_windows_has(run):
    recording = run(
        """
        shell("cls")
        bar <- winProgressBar(max = 3); setWinProgressBar(bar, 1); close(bar)
        cat(shell("echo said", intern = TRUE))
        """
    )
    assert (recording.status, recording.stdout) == (0, "said")


def test_stargazer_takes_more_names_than_fit_on_a_line(run, rscript, tmp_path):
    like_stargazer = """
        stargazer <- function(..., type = "latex") return(.stargazer.wrap(..., type = type))
        .stargazer.wrap <- function(..., type) {
          text <- deparse(substitute(list(...)))
          if (!is.na(text)) cat(text, sum(unlist(list(...))), type, "")
        }
        """
    library = install_r_package(rscript, tmp_path, "stargazer", like_stargazer)
    recording = run(
        f"""
        library(stargazer, lib.loc = "{library}")
        a <- a_long_name <- 1
        stargazer(a, a)
        stargazer({"a_long_name, " * 9} type = "text")
        """
    )
    assert (recording.status, recording.stdout) == (0, "list(a, a) 2 latex list(list(...)) 9 text ")
    assert lines(recording, Intervention) == [4]
