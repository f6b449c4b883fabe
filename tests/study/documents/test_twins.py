import json

import pytest

from replaudit.refusal import Refusal
from replaudit.study.documents import knitted
from replaudit.study.folder import open_study


def notebook(indent):
    decoy = {"data": {"application/json": {"source": ["y = 2"]}}}
    cells = [
        {"cell_type": "markdown", "source": ["## Test error"]},
        {"cell_type": "code", "source": []},
        {
            "cell_type": "code",
            "outputs": [decoy],
            "source": ["!pip install -q lime==0.2\n", "y = 1"],
        },
    ]
    return json.dumps({"cells": cells}, indent=indent)


def test_a_notebook_keeps_the_lines_of_its_file(surveyed):
    found = surveyed({"a.ipynb": notebook(1)})
    last = found.statements("a.ipynb")[-1]
    assert notebook(1).split("\n")[last.line - 1].strip() == '"y = 1"'
    assert (found.cell("a.ipynb", last.line), last.heading) == (3, "## Test error")
    assert found.packages == {"Python": {"lime"}}


def test_a_notebook_on_one_line_is_numbered_through(surveyed):
    found = surveyed({"a.ipynb": notebook(None)})
    assert (found.lines("a.ipynb")[2], found.cell("a.ipynb", 3)) == ("y = 1", 3)


@pytest.mark.parametrize("text", ["<html>", "{}", '{"cells": [1]}', "[" * 10_000])
def test_a_notebook_that_is_not_one_is_refused(folder, text):
    with pytest.raises(Refusal, match=r"a\.ipynb is not a Jupyter notebook"):
        open_study(folder({"a.ipynb": text}))


def test_an_empty_notebook_holds_no_code(folder):
    study = open_study(folder({"main.ipynb": "", "a.py": "f()"}))
    assert ([script.path for script in study.scripts], study.not_run) == (["a.py"], ())


KNITTED = [
    ("---", ""),
    ("title: A", ""),
    ("---", ""),
    ("Held out: `r n`.", "n # Held out: `r n`."),
    ("```{r fit, fig.cap='a, b', eval=FALSE}", ""),
    ("m <- lm(y ~ # model", ""),
    ("  x)", ""),
    ("```", ""),
    ("```{r}", ""),
    ("#| eval: false", ""),
    ("never()", ""),
    ("```", ""),
    ("  ```{r, eval=params$all}", ".chunk_runs(params$all, 14)"),
    ("  <<fit>>", "m <- lm(y ~    x)"),
    ("  ```", ""),
    ("```r", "# ```r"),
    ("shown()", "# shown()"),
    ("```", "# ```"),
    ("```{r}", ""),
    ("knitr::opts_chunk$set(eval = FALSE)", "knitr::opts_chunk$set(eval = FALSE)"),
    ("```", ""),
    ("```{python}", ""),
    ("never()", ""),
    ("```", ""),
]


def test_r_markdown_keeps_its_lines():
    document, plain = zip(*KNITTED, strict=True)
    twin = knitted.twin(document, noweb=False)
    assert (twin.language, twin.lines, twin.foreign) == ("R", plain, ())


def test_sweave():
    twin = knitted.twin(["<<a, echo=FALSE>>=", "x <- 1", "@", r"\Sexpr{x}"], noweb=True)
    assert twin.lines == ("", "x <- 1", "", r"x # \Sexpr{x}")


def test_quarto_in_python():
    header = ["---", "execute:", "  eval: false", "---"]
    chunks = ["```{python}", "a", "```", "```{python}", "#| eval: true", "b", "```"]
    twin = knitted.twin(header + chunks, noweb=False)
    assert (twin.language, list(filter(None, twin.lines))) == ("Python", ["display(b)"])
