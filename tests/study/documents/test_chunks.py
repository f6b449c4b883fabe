"""A chunk runs if its document would run it. `yes` and `no` stand for code."""

import json
import re

import pytest
from auditing import audit_marked

from replaudit.sandbox.options import Options
from replaudit.study.folder import open_study


def chunk(header, *body, fence="```"):
    return "\n".join([f"{fence}{{{header}}}", *body, fence, ""])


def cell(*lines, kind="code", tags=()):
    return {"cell_type": kind, "source": "\n".join(lines), "metadata": {"tags": tags}}


YES, NO = chunk("r", "yes()"), chunk("r", "no()")
DOCUMENTS = {
    "comment.Rmd": chunk("comment", NO, fence="````") + YES,
    "verbatim.Rmd": chunk("verbatim", "  ```{r}", "  no()", "  ```") + YES,
    "html.Rmd": f"<!--\n{YES}-->\n````md\n{YES}````",
    "other_engine.Rmd": chunk("r-old", "no()") + chunk("{r}", "no()") + YES,
    "loose_fence.Rmd": "```{r}\nyes()\n````\nno()\n" + YES,
    "piped.Rmd": chunk("r", "#| eval: off", "no()") + chunk("r", "#|eval: false", "yes()"),
    "numbers.Rmd": chunk("r, eval=-c(1, 3)", "no(1,", "2)", "yes()", "no() +", "no()")
    + chunk("r", "#| eval: [2]", "no()", "yes()")
    + chunk("r, eval=0", "no()"),
    "list.Rmd": chunk("r", "knitr::opts_chunk$set(list(eval = F))") + NO,
    "template.Rmd": chunk("r", "opts_template$set(slow = list(eval = FALSE))")
    + chunk("r, opts.label='slow'", "no()")
    + YES,
    "exit.Rmd": chunk("r", "knitr::knit_exit()", "yes()") + NO + "`r no()`",
    "knitr.qmd": "---\nknitr:\n  opts_chunk:\n    eval: False\n---\n" + NO,
    "format.qmd": "---\nformat:\n  html:\n    execute:\n      eval: no\n---\n" + NO,
    "site/inherits.qmd": NO + chunk("r", "#| eval: true", "yes()"),
    "site/overrides.qmd": "---\nexecute:\n  eval: true\n---\n" + YES,
    "shown.qmd": f"````md\n{chunk('python', 'no()')}````\n{chunk('python', 'yes()')}",
    "defaults.Rnw": "<<>>=\nyes()\n@\n\\SweaveOpts{eval=false}\n<<>>=\nno()\n@\n% \\Sexpr{no()}",
    "cells.ipynb": json.dumps(
        {
            "cells": [
                cell("no()", tags=["skip-execution"]),
                cell("no()", kind="raw"),
                cell("%%script false --no-raise-error", "no()"),
                cell("yes()", tags="odd"),
            ]
        }
    ),
}


@pytest.mark.parametrize("name", DOCUMENTS)
def test_what_runs(folder, name):
    files = {name: DOCUMENTS[name], "site/_quarto.yml": "execute:\n  eval: false\n"}
    twin = open_study(folder(files)).twins[name]
    code = re.sub(r"#.*", "", twin)
    assert (code.count("no("), code.count("yes(")) == (0, DOCUMENTS[name].count("yes("))
    assert twin.count("\n") <= len(DOCUMENTS[name].splitlines()) or name.endswith("ipynb")


def test_conditions_are_decided_as_the_document_runs(tmp_path, rscript):
    document = (
        chunk("r", 'd <- read.csv("plots.csv"); old <- FALSE')
        + chunk("r", "if (old) knitr::opts_chunk$set(eval = FALSE)")
        + chunk("r, eval=old", "lm(crop ~ slope, d)")
        + chunk("r, eval=!old", "111 * 2", "m <- lm(crop ~ rain, d)")
        + chunk("r, child=if (!old) file.path('parts', 'more.Rmd')")
        + chunk("r", "if (!old) knitr::knit_exit()")
        + chunk("r", "lm(crop ~ frost, d)")
    )
    files = {"study.Rmd": document, "parts/more.Rmd": chunk("r", "m <- lm(crop ~ soil, d)")}
    audit = audit_marked(tmp_path, files, Options(rscript=rscript), whole=False)
    assert [(fit.file, fit.line) for fit in audit.fits] == [
        ("study.Rmd", 12),
        ("parts/more.Rmd", 2),
    ]
    assert [(gap.file, gap.line) for gap in audit.gaps] == [("study.Rmd", 17)]
    assert "222" in (tmp_path / "out" / audit.runs[0].log).read_text()


def test_a_child_and_a_document_that_shares_a_session_run_as_when_knitted(tmp_path, rscript):
    header = "---\nparams:\n  sizes:\n    - 30\n    - 7\n---\n"
    files = {
        "a/first.Rmd": header
        + chunk("r", "made <- list(n = sum(params$sizes))", "made$n * 3")
        + chunk("r, child='part.Rmd'"),
        "a/part.Rmd": chunk("r", "params$sizes[2] * 100"),
        "a/old/part.Rmd": chunk("r", "stop()"),
        "b/second.Rmd": "---\nparams:\n  k: 2\n---\n" + chunk("r", "made$n * params$k"),
    }
    audit = audit_marked(tmp_path, files, Options(rscript=rscript), whole=False)
    assert (audit.runs[0].script, audit.runs[0].failures) == ("b/second.Rmd", ())
    assert (tmp_path / "out" / audit.runs[0].log).read_text() == "[1] 111\n[1] 700\n[1] 74\n"
