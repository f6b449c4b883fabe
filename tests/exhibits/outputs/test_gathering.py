import os
import pickle
import subprocess

import pytest
from numpy.testing import assert_allclose, assert_equal

from replaudit.exhibits.outputs import file_outputs
from replaudit.exhibits.outputs.scores import measures
from replaudit.provenance.events import Confusion

POINTS = "x,y\n1,1\n2,3\n3,2\n4,5\n5,4\n"
# Worked by hand: the slope is 0.8, its error the root of 0.12, and t has 3 degrees of freedom.
SLOPE = [0.8, 0.34641, 2.30940, 0.104088, -0.302432, 1.902432]


def of_kind(found, kind):
    return [output for output in found.outputs if output.kind == kind]


def by_label(output):
    return dict(zip(output.sheet.rows, output.sheet.values[:, 0, 0].tolist(), strict=True))


def written_at(found):
    return {o.path: o.origin.place.line for o in of_kind(found, "file") if not o.shipped}


def printed_at(found):
    return {
        float(output.sheet.values[row, 0, 0]): output.origin_of(row).place.line
        for output in of_kind(found, "printed")
        for row in range(len(output.sheet.rows))
    }


def assert_line_fitted(found, line):
    model = of_kind(found, "model")[0]
    assert_allclose(model.sheet.values[1, :, 0], SLOPE, rtol=1e-5)
    assert model.origin.place.line == line
    known = {"observations": 5, "r2": 0.64, "residual df": 3, "log likelihood": -6.273432}
    assert {name: by_label(model)[name] for name in known} == pytest.approx(known)


def test_an_r_study(gathered):
    script = """
        d <- read.csv("points.csv")
        m <- lm(y ~ x, d)
        cat("slope", coef(m)[2], "\\n")
        sqrt(mean((d$y - predict(m))^2))
        write.csv(data.frame(a = c(1.5, 2.5)), "plain.csv")
        sink("sunk.txt"); print(7.25); sink()
        link <- file("lines.txt")
        writeLines("auc 0.75", link); close(link)
        saveRDS(list(fit = coef(summary(m)), n = 5), "saved.rds")
        set.seed(1)
        for (i in 1:5) lm(y ~ x, d[c(1:5, sample(5, 5, TRUE)), ])
        for (i in 1:5) glm(y ~ x, data = d)
        g <- MASS::polr(factor(y %/% 2) ~ x, { cat("once 3.5\\n"); d })
    """
    found = gathered({"a.R": script, "points.csv": POINTS})
    assert_line_fitted(found, 2)
    assert [model.origin.place.line for model in of_kind(found, "model")] == [2, 12, 13]
    scores = {output.sheet.columns[0]: by_label(output) for output in of_kind(found, "scores")}
    assert scores["rmse"] == {"lm": pytest.approx(0.72**0.5)}
    assert printed_at(found) == {0.8: 3, 0.8485281: 4, 3.5: 13}
    assert written_at(found) == {"plain.csv": 5, "sunk.txt": 6, "lines.txt": 7, "saved.rds": 9}
    saved = next(output for output in found.outputs if output.section == "fit")
    assert_allclose(saved.sheet.values[1, :, 0], SLOPE[:4], rtol=1e-5)
    assert not found.troubles


def test_a_python_study(gathered):
    script = """
        import pandas as pd, statsmodels.formula.api as smf
        from sklearn.linear_model import LinearRegression
        from sklearn.metrics import mean_absolute_error
        d = pd.read_csv("points.csv")
        m = smf.ols("y ~ x", d).fit()
        assert "llf" not in m._results._cache
        def main():
            print("slope", round(m.params["x"], 2))
            print("a count of 12")
        main()
        with open("notes.txt", "w") as notes:
            notes.write("auc 0.75")
        m.params.to_pickle("saved.pkl")
        line = LinearRegression().fit(d[["x"]], d.y)
        for section in (d[:2], d[2:]):
            mean_absolute_error(section.y, line.predict(section[["x"]]))
    """
    found = gathered({"a.py": script, "points.csv": POINTS})
    assert_line_fitted(found, 5)
    assert by_label(of_kind(found, "model")[1]) == pytest.approx(
        {"intercept": 0.6, "x": 0.8, "observations": 5}
    )
    assert printed_at(found) == {0.8: 8, 12: 9}
    assert written_at(found) == {"notes.txt": 11, "saved.pkl": 13}
    (errors,) = of_kind(found, "scores")
    assert_allclose(errors.sheet.values[:3, 0, 0], [0.6, 2.8 / 3, (0.6 + 2.8 / 3) / 2])
    assert errors.sheet.rows[2] == "LinearRegression mean"


FOLDER = {
    "a.py": """
        import pandas as pd
        pd.read_csv("points.csv").to_csv("same.csv", index=False)
        open("new.txt", "w").write("auc 0.75")
    """,
    "points.csv": POINTS,
    "same.csv": POINTS,
    "old.csv": POINTS,
    "paper.md": "We find 0.75.",
    "README.md": "Needs Python 3.11.",
}


def versions(found):
    return {(output.path, output.shipped) for output in found.outputs}


def test_data_and_the_paper_are_not_outputs(gathered, tmp_path):
    (tmp_path / "study").mkdir()
    (tmp_path / "study" / "link.csv").symlink_to("old.csv")
    found = gathered(FOLDER, without=["paper.md"])
    assert versions(found) == {
        *(("same.csv", True), ("same.csv", False), ("old.csv", True), ("new.txt", False))
    }


def test_only_the_rewritten_files_in_both_versions(gathered):
    new, old = gathered(FOLDER, only_rewritten=True).outputs
    assert (new.path, new.section, new.shipped, new.run) == (
        old.path,
        old.section,
        not old.shipped,
        1,
    )
    assert_equal(new.sheet.values, old.sheet.values)


def test_a_file_over_a_limit_is_a_trouble(gathered, monkeypatch):
    monkeypatch.setattr(file_outputs, "MOST_FILE_BYTES", 10)
    found = gathered({"a.do": "regress y x", "big.csv": POINTS, "small.txt": "n 5"})
    assert versions(found) == {("small.txt", True)}
    assert [(t.file, "larger than" in t.message) for t in found.troubles] == [("big.csv", True)]


def test_a_data_file_for_each_subject_is_not_an_output(gathered, monkeypatch):
    monkeypatch.setattr(file_outputs, "FEWEST_RAW_FILES", 3)
    trials = "trial,time\n" + "1,0.25\n" * 3000
    raw = {f"raw/subject{k}/trials.csv": trials for k in range(3)}
    results = {f"tables/{k}.csv": POINTS for k in range(3)} | {"draws.csv": trials}
    found = gathered({"a.do": "regress y x", **raw, **results})
    assert versions(found) == {(path, True) for path in results}
    assert [(t.file, "raw data, as do 2 more" in t.message) for t in found.troubles] == [
        ("raw/subject0/trials.csv", True)
    ]
    assert not found.missed


class Maker:
    """Loading its pickle makes a folder."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_saved_objects_are_opened_in_the_sandbox_without_a_run(gathered, tmp_path, rscript):
    (tmp_path / "study").mkdir()
    save = (
        "t <- data.frame(m = c('a', 'b'), e = c('0.3 (0.1)', '0.5 (0.2)')); save(t, file='t.rda')"
    )
    subprocess.run([rscript, "-e", save], cwd=tmp_path / "study", check=True)
    shipped = {
        "a.py": "raise SystemExit(1)",
        "scores.pkl": pickle.dumps({"auc": 0.75}),
        "maker.pkl": pickle.dumps(Maker(tmp_path / "made")),
        "broken.rds": b"not R",
    }
    found = gathered(shipped, run=False, sandboxed=False)
    scores, table = found.outputs
    assert by_label(scores) == {"auc": 0.75}
    assert_equal(table.sheet.values[:, 0], [[0.3, 0.1], [0.5, 0.2]])
    assert [trouble.file for trouble in found.troubles] == ["broken.rds", "maker.pkl"]
    assert not (tmp_path / "made").exists()


def test_the_measures_of_a_confusion_table():
    table = Confusion(("FALSE", "TRUE"), ("no", "yes"), ((50, 10), (20, 20)))
    expected = {"accuracy": 0.7, "sensitivity": 2 / 3, "specificity": 5 / 7, "precision": 0.5}
    assert measures(table) == pytest.approx(expected | {"f1": 4 / 7, "kappa": 0.16 / 0.46})


@pytest.mark.parametrize(
    ("script", "code"),
    [
        ("a.py", "print('a', 1.5)\nprint('text\\n' * 10**6)\nprint('b', 2.5)\nprint('c', 3.5)"),
        (
            "a.R",
            "cat('a 1.5\\n')\ncat(strrep('text\\n', 1e6))\ncat('b 2.5\\n')\ncat('c 3.5\\n')",
        ),
    ],
)
def test_a_cut_log_keeps_the_lines_that_printed_its_numbers(gathered, script, code):
    found = gathered({script: code}, printed=2**12)
    assert printed_at(found) == {1.5: 1, 2.5: 3, 3.5: 4}
    assert ["printed too much" in each.message for each in found.troubles] == [True]


def test_slides_are_no_output(gathered):
    table = "\\begin{tabular}{lr} Pears & 4.31 \\\\ Plums & 2.76 \\end{tabular}"
    files = {"a.py": "", "talk.tex": "\\documentclass{beamer}\n" + table, "prices.tex": table}
    assert [output.path for output in gathered(files, run=False).outputs] == ["prices.tex"]
