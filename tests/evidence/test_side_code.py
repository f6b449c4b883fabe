import pytest
from auditing import write_study

from replaudit.evidence.side_code import SideCode
from replaudit.study.folder import open_study

FIT = 'print(lm(y ~ x, read.csv("tidy.csv")))'
PLOT = 'plot(read.csv("raw.csv"))'
PAPER = "papers/soil/paper.tex"


def is_aside(folder, files, script, paper=PAPER):
    write_study(folder, files)
    return script in SideCode(open_study(folder), [paper])


@pytest.mark.parametrize(
    ("script", "code", "main"),
    [
        ("posterior_plots.R", PLOT, FIT),
        ("cheap_talk.R", PLOT, FIT),
        ("landslides/map.R", PLOT, FIT),
        ("papers/soil/code/map.R", PLOT, FIT),
        ("papers/code/map.R", PLOT, FIT),
        ("papers/appendix/map.R", PLOT, FIT),
        ("papers/rain/clean.R", 'write.csv(read.csv("raw.csv"), "tidy.csv")', FIT),
        ("poster.R", PLOT, f'source("poster.R")\n{FIT}'),
    ],
)
def test_code_that_the_paper_may_need_is_not_aside(tmp_path, script, code, main):
    assert not is_aside(tmp_path, {script: code, "main.R": main}, script)


def test_the_only_code_is_not_aside_nor_is_any_if_the_paper_lies_elsewhere(tmp_path):
    assert not is_aside(tmp_path / "a", {"poster.R": PLOT}, "poster.R")
    files = {"papers/rain/map.R": PLOT, "main.R": FIT}
    assert not is_aside(tmp_path / "b", files, "papers/rain/map.R", "papers/paper.tex")


@pytest.mark.parametrize("script", ["mapForPoster.R", "talks/map.R", "papers/rain/code/map.R"])
def test_posters_talks_and_other_papers_are_aside(tmp_path, script):
    assert is_aside(tmp_path, {script: PLOT, "main.R": FIT}, script)
