import json

import pytest

from replaudit.languages.python import cells as python_cells
from replaudit.languages.r import scanning
from replaudit.refusal import Refusal
from replaudit.study.documents import knitted
from replaudit.study.folder import open_study

CELLS = {
    "x = 1\nx  # é": "x = 1\ndisplay(x)  # é",
    "'é', f(\n 2)": "display(('é', f(\n 2)))",
    "plot(x);": "plot(x);",
    "%%time\nm.fit(X)": "\ndisplay(m.fit(X))",
    "%%capture\nm.fit(X)": "\nm.fit(X)",
    "%time m = fit(X)": "m = fit(X)",
    "if a:\n    !ls \\\n -l": "if a:\n    get_ipython().system('ls   -l')\n",
    "n = !ls": "n = get_ipython().getoutput('ls')",
    "%matplotlib inline": "get_ipython().run_line_magic('matplotlib', 'inline')",
    "pip install a": "get_ipython().run_line_magic('pip', 'install a')",
    "%%bash\nls": "get_ipython().run_cell_magic('bash', '', 'ls\\n')\n",
    "a = (1\n% 2)\nb = '''\n!x\n'''": "a = (1\n% 2)\nb = '''\n!x\n'''",
    "  a = 1\n  b = 2": "a = 1\nb = 2",
    "fit?": "pass",
    "a = (\nb": "exec('a = (\\nb')\n",
}


@pytest.mark.parametrize(("cell", "plain"), CELLS.items())
def test_a_cell_becomes_plain_python(cell, plain):
    assert python_cells.plain(cell.split("\n")) == plain.split("\n")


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


def test_r_on_one_line_breaks_only_between_statements():
    code = ["if (a)", "{", "b +", "c", "}", "else d", "f(1,", "2)"]
    assert scanning.on_one_line(code) == "if (a) { b + c;} else d;f(1, 2)"
