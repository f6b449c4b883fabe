"""The manuscript that is run is the one that the paper was knitted from."""

import itertools
import random

import pytest

from replaudit.pipeline.paper_sources import finder
from replaudit.study.folder import open_study

WORDS = ["".join(letters) for letters in itertools.product("abcde", repeat=3)]
FIT = "d <- read.csv('d.csv')\nm <- lm(y ~ x, d)\n"
CITED = "As in Ames (2004), Bell (2005), Cole (2006) and Dunn et al."


def prose(*seeds):
    lines = (random.Random(seed).choices(WORDS, k=300) for seed in seeds)
    return "\n".join(map(" ".join, lines))


def article(*seeds):
    return f"Town lists\n\nAbstract\n\n{prose(*seeds)}\n\nIntroduction\n\n{CITED}\n"


def knitted(text, code=FIT):
    return f"{text}\n```{{r}}\n{code}```\n"


def opened(root, files, named=()):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return open_study(root, find_manuscripts=finder(named))


def run(study):
    return [script.path for script in study.scripts]


@pytest.mark.parametrize(
    ("other", "code"),
    [
        (knitted(f"Town lists\n\n{prose(1)}", "plot(1)\n"), FIT),
        (knitted(article(1, 3), "write.csv(cars, 'd.csv')\n"), FIT),
    ],
    ids=["an analysis that quotes the paper", "a version that makes the data"],
)
def test_other_documents_still_run(tmp_path, other, code):
    files = {"paper.md": article(1, 2), "paper.Rmd": knitted(article(1, 2), code), "a.Rmd": other}
    assert run(opened(tmp_path, files)) == ["a.Rmd", "paper.Rmd"]


@pytest.mark.parametrize(("source", "left"), [("ms.qmd", "ms.Rmd"), ("ms.Rmd", "ms.qmd")])
def test_of_two_sources_of_one_name_the_nearer_runs(tmp_path, source, left):
    files = {
        "ms.md": article(1, 2),
        source: knitted(article(1, 2)),
        left: knitted(article(1, 3), "d <- read.csv('gone.csv')\n"),
    }
    study = opened(tmp_path, files)
    assert run(study) == [source]
    assert study.reasons == {left: f"It is another version of {source}, which made the paper."}


@pytest.mark.parametrize("stem", ["preprint", "revised"])
def test_the_named_paper_outranks_the_names_of_the_sources(tmp_path, stem):
    texts = {"preprint": article(1, 2, 3), "revised": article(1, 2, 4)}
    files = {f"{name}.md": text for name, text in texts.items()}
    files |= {f"{name}.Rmd": knitted(text) for name, text in texts.items()}
    assert run(opened(tmp_path, files, [f"{stem}.md"])) == [f"{stem}.Rmd"]


def test_the_source_runs_after_a_master_that_leaves_it_out(tmp_path):
    files = {
        "run_all.R": "source('fit.R')\n",
        "fit.R": FIT,
        "ms/ms.md": article(1),
        "ms/ms.Rmd": knitted(article(1), "summary(cars)\n"),
        "ms/_extensions/style/title.qmd": knitted("", "stop('Delete this line')\n"),
    }
    study = opened(tmp_path, files)
    assert run(study) == ["run_all.R", "ms/ms.Rmd"]
    assert not study.not_run
