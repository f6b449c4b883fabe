"""Whole audits, in which the recorders show the line that saves each picture."""

import shutil

from auditing import write_study
from pictures import plot

from replaudit.pipeline.steps import run_audit, run_report
from replaudit.sandbox.options import Options


def paper(*names):
    floats = (rf"\begin{{figure}}\includegraphics{{{n}}}\caption{{A}}\end{{figure}}" for n in names)
    return "\n".join(floats)


def audited(folder, files, options, entries=()):
    write_study(folder / "study", files)
    papers = [folder / "study/paper.tex"]
    return run_audit(folder / "study", folder / "out", options, entries, papers=papers)


def outcomes(audit):
    parts = (part for figure in audit.figures for part in figure.parts)
    return [(p.status, p.writer.line, p.caller and p.caller.line, p.recorded) for p in parts]


def test_r_devices_and_chunks(tmp_path, rscript):
    script = """
        name <- function(k) paste0("out/", letters[k]); drawn <- grid::circleGrob()
        pdf(paste0(name(1), ".pdf")); plot(1:3); dev.off()
        keep <- function(k) {
          ggplot2::ggsave(paste0(name(k), ".png"), drawn, dpi = 40)
        }
        keep(2)
        tiff(paste0(name(3), "%02d.tiff")); plot(1); plot(2); dev.off()
        pdf(paste0(name(4), ".pdf"))
        plot(absent)
        dev.off()
        """
    document = """
        ```{r stops, fig.width = 4}
        plot(cars)
        hist(cars$dist)
        ```
        ```{r}
        x <- 1
        ```
        ```{r}
        grid::pushViewport(grid::viewport())
        grid::grid.newpage()
        grid::grid.circle(r = 0.2)
        ```
        """
    chunks = "paper_files/figure-latex/stops-2", "paper_files/figure-latex/unnamed-chunk-2-1.pdf"
    text = paper("out/a", "out/b", "out/c02.tiff", "out/d", *chunks)
    files = {"plots.R": script, "paper.Rmd": document, "paper.tex": text}
    audit = audited(tmp_path, files, Options(rscript=rscript), ["plots.R", "paper.Rmd"])
    assert outcomes(audit) == [
        ("written", 2, None, True),
        ("written", 4, 6, True),
        ("written", 7, None, True),
        ("not-written", 8, None, True),
        ("written", 1, None, True),
        ("written", 8, None, True),
    ]
    assert audit.runs[1].status == "ok"
    assert len({figure.parts[0].new.path for figure in audit.figures}) == 6
    assert len(list((tmp_path / "out/written/.chunk-plots/paper.Rmd").iterdir())) == 4


def test_previews_are_private_and_a_report_makes_them_again(tmp_path, python):
    script = """
        import matplotlib.pyplot as plt
        plt.plot([1, 2])
        plt.savefig("a" + ".png")
        plt.savefig("b" + ".svg")
        """
    (tmp_path / "study").mkdir()
    (tmp_path / "study/a.png").write_bytes(plot(1))
    audit = audited(tmp_path, {"a.py": script, "paper.tex": paper("a")}, Options(python=python))
    out, (part,) = tmp_path / "out", audit.figures[0].parts
    assert outcomes(audit) == [("written", 3, None, True)]
    assert not audit.findings
    page = (out / "report.html").read_text()
    assert f'src="{part.shipped.path}"' in page and f'src="{part.new.path}"' in page
    assert "data:image" not in page
    assert {file.relative_to(out).parts[0] for file in out.rglob("*.png")} == {"written"}

    shutil.rmtree(out / "written/replaudit-previews")
    assert run_report(out) == (audit, None)
    assert (out / part.new.path).is_file()

    (tmp_path / "other.tex").write_text(paper("b.svg"))
    later, _ = run_report(out, [tmp_path / "other.tex"])
    assert outcomes(later) == [("written", 4, None, True)]
    assert (out / later.figures[0].parts[0].new.path).is_file()
