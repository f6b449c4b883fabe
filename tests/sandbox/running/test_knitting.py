"""A document's code finds what it would find while it is rendered."""

import pytest

from replaudit.sandbox.environments.r.library import cached_r

ASKING = (
    "```{r}\ncat(knitr::pandoc_to(), knitr::is_latex_output(), rmarkdown::metadata$wave, '')\n```"
)
HEADERS = {
    "none.Rmd": ("", "html FALSE"),
    "inline.Rmd": ("output: word_document", "docx FALSE"),
    "first.Rmd": (
        "output  :\n  # draft\n  papaja::apa6_pdf: default\n  html_document: default",
        "latex TRUE",
    ),
    "slides.qmd": ("format:\n  beamer:\n    theme: x", "beamer TRUE"),
    "project/paper.qmd": ("", "latex TRUE"),
}


@pytest.fixture(scope="module")
def knitting():
    return cached_r(("targets", "drake", "knitr", "rmarkdown"), print).executable


def test_knitr_is_told_the_format(bench, knitting):
    files = {
        name: f"---\nwave: 1\n{header}\n---\n{ASKING}" for name, (header, _) in HEADERS.items()
    }
    files["project/_quarto.yml"] = "format: pdf"
    renders = [f"rmarkdown::render('{name}')" for name in HEADERS]
    renders += ["rmarkdown::render('none.Rmd', rmarkdown::pdf_document())"]
    after = "cat(is.null(knitr::pandoc_to()), getOption('knitr.in.progress', 'done'))"
    files["master.R"] = "\n".join([*renders, after])
    [run] = bench.run(files, rscript=knitting)
    expected = "".join(f"{said} 1 " for _, said in HEADERS.values())
    assert (run.status, bench.printed()) == ("ok", f"{expected}latex TRUE 1 TRUE done")


def test_knitr_still_extracts_code_and_knits_text(bench, knitting):
    code = """knitr::purl("a.Rmd", output = "made.R", quiet = TRUE, documentation = 0) -> made
    cat(readLines(made)[1], knitr::knit(text = "`r 1 + 1`", quiet = TRUE))"""
    bench.run({"master.R": code, "a.Rmd": "```{r}\nprint(5)\n```"}, rscript=knitting)
    assert bench.printed() == "print(5) 2"


def test_chunks_come_from_the_script_that_was_read(bench):
    script = "## ---- first ----\ncat(1)\n## @knitr unused\ncat(2)\n# ---- last\ncat(3)\ncat(4)"
    paper = "<<>>=\nread_chunk('parts.R')\n@\n<<last>>=\n@\n<<>>=\n<<first>>\n@\n"
    [run] = bench.run({"paper.Rnw": paper, "parts.R": script})
    assert (run.status, bench.printed()) == ("ok", "341")


def test_a_picture_is_found_in_another_letter_case(bench, knitting):
    paper = "```{r}\nshown <- knitr::include_graphics('../plots/map.png')\n```"
    [run] = bench.run({"text/a.Rmd": paper, "plots/Map.png": ""}, rscript=knitting)
    assert run.status == "ok"
