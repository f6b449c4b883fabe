import pytest


def words(statement):
    return " ".join(f"{word.kind}:{word.text}" for word in statement.words)


@pytest.mark.parametrize(
    ("file", "code", "expected"),
    [
        ("a.R", "results$test <- x", "target:results target:test name:x"),
        ("a.R", 'out[i, "test"] = x', "target:out name:i target:test name:x"),
        ("a.R", "pROC::auc(d$y, p) -> a", "call:auc name:d name:y name:p target:a"),
        ("a.R", 'cat("AUC:", a, sep = "é")', "call:cat text:AUC: name:a keyword:sep text:é"),
        ("a.py", 'results["test"] = x', "target:results target:test name:x"),
        ("a.py", "out[i], b.c = x", "target:out name:i target:b target:c name:x"),
        (
            "a.py",
            "m.best.score(X, y=d.y)",
            "name:m name:best call:score name:X keyword:y name:d name:y",
        ),
        ("a.py", 'print(f"é AUC {auc(p):.2f}!")', "call:print text:é AUC  call:auc name:p text:!"),
    ],
)
def test_words(surveyed, file, code, expected):
    (statement,) = surveyed({file: code}).statements(file)
    assert words(statement) == expected


R_LAYOUT = """\
# Held-out
# accuracy
p <- predict(m,
             test) # on new rows
score <- function(p) {
  # inside
  mean(p)
}
for (i in folds) {
  score(p)
}
"""
PYTHON_LAYOUT = """\
# Held-out
# accuracy
p = predict(m,
            test)  # on new rows
def score(p):
    # inside
    return mean(p)

for i in folds:
    score(p)
"""


@pytest.mark.parametrize(("file", "code"), [("a.R", R_LAYOUT), ("a.py", PYTHON_LAYOUT)])
def test_comments_headings_and_functions(surveyed, file, code):
    statements = surveyed({file: code}).statements(file)
    assert [
        (s.line, s.end_line, s.comment, s.heading, s.distance, s.function) for s in statements
    ] == [
        (3, 4, "on new rows", "Held-out accuracy", 0, None),
        (5, 5, "", "Held-out accuracy", 1, None),
        (7, 7, "", "inside", 0, "score"),
        (9, 9, "", "Held-out accuracy", 2, None),
        (10, 10, "", "Held-out accuracy", 3, None),
    ]
    assert words(statements[3]) == "target:i name:folds"


@pytest.mark.parametrize(
    ("file", "code"),
    [("a.R", "if (a) b else if (c) d; e"), ("a.py", "if a: b\nelif c: d\ne")],
)
def test_branches_are_statements(surveyed, file, code):
    statements = surveyed({file: code}).statements(file)
    assert [words(each) for each in statements] == [f"name:{name}" for name in "abcde"]


@pytest.mark.parametrize("file", ["my script.r", "my script.py"])
@pytest.mark.parametrize(
    "saved",
    [
        "# café\r\nx = 1\r\n".encode("utf-8-sig"),
        "# café\nx = 1".encode("latin-1"),
        "# café\rx = 1\r".encode(),
        "# café\r\nx = 1\r\n".encode("utf-16"),
    ],
)
def test_scripts_as_people_save_them(surveyed, file, saved):
    survey = surveyed({file: saved})
    assert survey.lines(file) == ("# café", "x = 1")
    assert [(each.line, each.heading) for each in survey.statements(file)] == [(2, "café")]


def test_a_file_that_does_not_parse_leaves_the_others_alone(surveyed):
    survey = surveyed({"a.R": "x <- (", "b.R": "", "c.R": "y", "d.py": "x = )(", "e.py": "y"})
    assert [len(survey.statements(f)) for f in ("a.R", "b.R", "c.R", "d.py", "e.py")] == [
        0,
        0,
        1,
        0,
        1,
    ]
    assert survey.lines("a.R") == ("x <- (",)
    assert survey.lines("../elsewhere.R") == ()


def test_a_very_long_formula_is_read(surveyed):
    code = "m <- lm(y ~ " + " + ".join(f"x{i}" for i in range(1500)) + ")"
    (statement,) = surveyed({"a.R": code}).statements("a.R")
    assert statement.words[-1].text == "x1499"


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ('library(stats)\n# library(no)\ncat("library(no)")\ncols <- c("age")', ""),
        ('library(aa); require("bb", quietly = TRUE); requireNamespace("cc")', "aa bb cc"),
        ("aa::f(); bb:::g; suppressMessages(library(data.table))", "aa bb data.table"),
        ('pacman::p_load(aa, bb); data(x, package = "cc")', "aa bb cc pacman"),
        ('need <- c("aa", "bb")\nfor (pkg in need) library(pkg, character.only = TRUE)', "aa bb"),
        ('lapply(c("aa", "bb"), require, character.only = TRUE)', "aa bb"),
        ('sapply(c("aa"), function(pkg) library(pkg, character.only = TRUE))', "aa"),
        ('get <- function(all) sapply(all, require, character.only = TRUE)\nget(c("aa"))', "aa"),
        ('train(y ~ ., d, method = "svmRadial")', "kernlab"),
        ('for (m in c("rpart", "glm")) train(y ~ ., d, method = m)', "rpart"),
        ("train(y ~ ., d)", "randomForest"),
        ("library(aa) # library(no)\nbb::f(stats::sd))", "aa bb"),
        ('nearest_neighbor() %>% set_engine("kknn"); set_engine(linear_reg(), "lm")', "kknn"),
        ('rand_forest(engine = "randomForest")', "randomForest"),
        ("rand_forest()", "ranger"),
        ("car::Boot(m)", "boot car"),
        ('library("x >=1 --flag")', ""),
    ],
)
def test_r_packages(surveyed, code, expected):
    assert surveyed({"a.R": code}).packages == {"R": set(expected.split())}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"a.py": "import os, json\nfrom __future__ import annotations\n# import no"}, ""),
        (
            {"a.py": "import numpy as np, yaml\nfrom sklearn.svm import SVC"},
            "numpy pyyaml scikit-learn",
        ),
        (
            {"a.py": "import own\nfrom lib import b", "own.py": "import scipy", "lib/b.py": ""},
            "scipy",
        ),
        ({"a.py": "import lib.b", "lib/b.py": "from lib.b import *\nfrom lib import *"}, ""),
        ({"xgboost/a.py": "import xgboost"}, "xgboost"),
        ({"a.py": "import pandas\npandas.read_excel('x')"}, "openpyxl pandas xlrd"),
        ({"master.py": "import numpy", "old.py": "import torch"}, "numpy"),
    ],
)
def test_python_distributions(surveyed, files, expected):
    assert surveyed(files).packages == {"Python": set(expected.split())}
