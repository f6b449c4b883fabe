"""Audits built by hand, so that the reports are tested apart from the recorders and rules."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from msgspec.structs import replace
from playwright.sync_api import sync_playwright

from replaudit.report.html.page import render
from replaudit.result import (
    Audit,
    Band,
    Environment,
    Estimate,
    Excerpt,
    Finding,
    Fit,
    Graph,
    Match,
    Node,
    Recheck,
    Remark,
    RowSet,
    Run,
    Score,
    Table,
    TableCell,
)


def forecast(name=lambda text: text):
    """An audit with something in every field. `name` rewrites all that a study can influence."""
    script, past, later = name("forecast.R"), name("data/past.csv"), name("data/later.csv")
    whole = RowSet(source=past, source_rows=1200, rows=1200, ranges="1-1200", cover=(1,) * 8)
    some = replace(whole, rows=300, ranges="1-150, 601, …", cover=(1, 0, 0, 0, 0.5, 0.25, 0.25, 0))
    labels = RowSet(source=later, source_rows=300, rows=300, ranges="1-300", cover=(1,) * 8)
    logit = Fit(model=name("glm"), file=script, line=4, rows=1200, node="logit")
    trees = [
        Fit(model=name("rpart"), file=script, line=12, rows=rows, node="tree")
        for rows in (800, 799, 801)
    ]
    auc = Score(
        metric=name("auc"),
        value=0.5127,
        file=script,
        line=8,
        rows=300,
        rows_in_fit=300,
        aligned=False,
        evidence="traced",
        node="auc",
        fits=(logit,),
        fitted=(whole,),
        scored=(some,),
        labels=(labels,),
    )
    fold = replace(auc, metric=name("accuracy"), line=13, rows_in_fit=0, aligned=True, node="folds")
    folds = [
        replace(fold, value=value, rows=1200 - tree.rows, fits=(tree,), labels=(some,))
        for value, tree in zip((0.75, 0.7, 0.81), trees, strict=True)
    ]
    lost = Score(
        metric=name("mse"),
        value=None,
        file=script,
        line=17,
        rows=40,
        rows_in_fit=None,
        aligned=None,
        evidence="traced",
        node="mse",
    )
    misaligned = Finding(
        rule="misaligned-score",
        severity="error",
        evidence="traced",
        file=script,
        line=8,
        message=f"300 predictions for rows of {past} were scored against labels from {later}.",
        mend=name("Predict for the rows that the labels belong to."),
        related=(Remark(message=name("The model is fitted here."), file=script, line=4),),
        excerpts=(
            Excerpt(
                file=script,
                start=7,
                lines=(name("risk <- sample(fitted(logit), 300)"), name("auc(later$war, risk)")),
                marked=(8,),
            ),
        ),
        picture=(
            Band(role=name("fitted on"), sets=(whole,)),
            Band(role="predicted for", sets=(some,)),
            Band(role="labels from", sets=(labels,)),
        ),
        path=("past", "logit", "risk", "later", "auc"),
    )
    unseeded = Finding(
        rule="unseeded-result",
        severity="note",
        evidence="traced",
        file=script,
        line=11,
        message="The folds are drawn with no seed.",
        mend="Set a seed.",
        path=("draw", "tree", "votes", "folds"),
    )
    nodes = [
        ("past", "source", past, 2, 1200, 1),
        ("later", "source", later, 3, 300, 1),
        ("logit", "fit", name("glm"), 4, 1200, 1),
        ("risk", "prediction", name("predict"), 7, 1200, 1),
        ("auc", "score", name("auc"), 8, 300, 1),
        ("draw", "draw", name("sample"), 11, None, 1),
        ("tree", "fit", name("rpart"), 12, 800, 3),
        ("votes", "prediction", name("predict"), 13, 400, 3),
        ("folds", "score", name("accuracy"), 13, 400, 3),
        ("gap", "gap", name("reshape()"), 16, None, 1),
        ("mse", "score", name("mse"), 17, 40, 1),
    ]
    edges = (
        "past logit, logit risk, risk auc, later auc, past tree, draw tree, tree votes, "
        "past votes, votes folds, past folds, gap mse"
    )
    return Audit(
        version="1.2.3",
        study=name("onsets"),
        date="2025-03-14",
        sandboxed=True,
        verdict="faults",
        runs=(
            Run(script=script, language="R", status="ok", seconds=4.12, log=name("logs/1.log")),
            Run(
                script=name("maps.py"),
                language="Python",
                status="failed",
                cause=name("No module named 'shapes'"),
                line=2,
            ),
        ),
        findings=(misaligned, unseeded),
        fits=(logit, *trees),
        scores=(auc, *folds, lost),
        gaps=(Remark(message=name("Rows were lost in reshape()."), file=script, line=16),),
        not_checked=(Remark(message=name("No paper was given.")),),
        interventions=(
            Remark(message=name("setwd() was mapped to the folder."), file=script, line=1),
        ),
        environments=(
            Environment(language="R", version=name("4.5.1"), packages={name("rpart"): name("4.1")}),
        ),
        graph=Graph(
            nodes=tuple(
                Node(id=id, kind=kind, label=label, file=script, line=line, rows=rows, times=times)
                for id, kind, label, line, rows, times in nodes
            ),
            edges=tuple(tuple(edge.split()) for edge in edges.split(",")),
        ),
    )


def estimates(name=lambda text: text):
    """A table of two models, with a number of every status that a rerun can give."""

    def number(text, value, status="matched", note=None):
        return Match(
            text=text,
            status=status,
            value=value,
            output=name("summary of glm"),
            file=name("forecast.R"),
            line=4,
            model=name("glm"),
            data=name("data/past.csv"),
            node="logit",
            note=note,
        )

    def cell(text, *matches):
        return TableCell(text=text, matches=matches)

    def label(text, span=1):
        return TableCell(text=name(text), heading=True, span=span)

    changed = number("0.731", 0.371204, "differs", name("The paper's value is 0.360 higher."))
    return Table(
        label=name("Table 1"),
        caption=name("Logits of onset"),
        file=name("paper.tex"),
        line=12,
        status="differs",
        cells=8,
        matched=5,
        reproduced=True,
        sources=(name("glm at forecast.R:4"),),
        reason=name("One number differs from its source."),
        notes=name("Standard errors in parentheses. * p<0.05"),
        header_rows=2,
        rows=(
            (TableCell(), label("Onset", 2)),
            (TableCell(), label("Short"), label("Long")),
            (label("Income"), cell("-0.412*", number("-0.412", -0.41236)), cell("0.731", changed)),
            (
                TableCell(),
                cell("(0.105)", number("0.105", 0.10481)),
                cell("(0.118)", number("0.118", 0.1204, "close")),
            ),
            (
                label("Years at peace"),
                cell("15.5 (5.5)", number("15.5", 15.52), number("5.5", 5.46)),
                cell("0.09", Match(text="0.09", status="unmatched")),
            ),
            (label("Rows"), cell("1,200", number("1,200", 1200.0)), cell(name("yes"))),
        ),
    )


def descriptives(label="Table 2", rows=12, columns=9, status="matched", reproduced=True):
    """A wide table whose numbers all equal those of one file."""

    def cell(value):
        text = f"{value:.2f}"
        match = Match(text=text, status=status, value=value, output="out/means.csv")
        return TableCell(text=text, matches=(match,))

    head = (TableCell(), *(TableCell(text=f"Region {n + 1}") for n in range(columns)))
    body = [
        (TableCell(text=f"Decade {row + 1}"), *(cell(row + n / 7) for n in range(columns)))
        for row in range(rows)
    ]
    return Table(
        label=label,
        caption="Means by region",
        file="paper.pdf",
        page=7,
        status="matched",
        cells=rows * columns,
        matched=rows * columns,
        reproduced=reproduced,
        sources=("out/means.csv",),
        header_rows=1,
        rows=(head, *body),
    )


@pytest.fixture(scope="module")
def browser():
    """`CHROMIUM` names the browser to use."""
    path = os.environ.get("CHROMIUM") or shutil.which("chromium")
    with sync_playwright() as playwright:
        if not path and not Path(playwright.chromium.executable_path).exists():
            subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def show(browser, tmp_path):
    """Opens an audit's page, which must ask for nothing else and keep to its own policy."""
    page = browser.new_page(offline=True)
    report = tmp_path / "report.html"
    requests, complaints = set(), []
    page.on("request", lambda request: requests.add(request.url))
    page.on("pageerror", complaints.append)
    page.on("console", lambda message: complaints.append(message.text))

    def show(audit, width=1280):
        report.write_text(render(audit), encoding="utf-8")
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(report.as_uri())
        return page

    yield show
    page.close()
    assert requests == {report.as_uri()}
    assert complaints == []


@pytest.fixture
def faulty():
    return forecast()


@pytest.fixture
def clean(faulty):
    return replace(
        faulty,
        verdict="clean",
        runs=faulty.runs[:1],
        findings=(),
        scores=faulty.scores[1:4],
        gaps=(),
        interventions=(),
    )


@pytest.fixture
def empty():
    return Audit(
        version="1.2.3", study="onsets", date="2025-03-14", sandboxed=True, verdict="incomplete"
    )


@pytest.fixture
def suffixed():
    """Builds the faulty audit with a suffix on every name, label and line of code."""
    return lambda suffix: forecast(lambda text: text + suffix)


@pytest.fixture
def with_paper():
    """Builds the faulty audit with two tables, and a suffix on all that the first one says."""
    return lambda suffix="": replace(
        forecast(), tables=(estimates(lambda text: text + suffix), descriptives()), not_checked=()
    )


@pytest.fixture
def wide():
    return descriptives


@pytest.fixture
def not_rerun(empty):
    """A Stata study, whose paper agrees with a file that came with it."""
    run = Run(script="main.do", language="Stata", status="skipped", cause="Stata is not run.")
    return replace(empty, runs=(run,), tables=(descriptives(status="shipped", reproduced=False),))


def crowd(models=200, passes=1):
    """Many models of three sources, each fitted and scored `passes` times. The eighth is faulty."""
    base, script = forecast(), "models.R"
    nodes, edges, fits, scores = [], [], [], []

    def step(id, kind, label, line, rows, *inputs, times=1):
        nodes.append(
            Node(id=id, kind=kind, label=label, file=script, line=line, rows=rows, times=times)
        )
        edges.extend((tail, id) for tail in inputs)

    for n in range(3):
        step(f"source{n}", "source", f"data/wave{n + 1}.csv", 3 * n + 1, 1000)
        step(f"train{n}", "table", f"train{n + 1}", 3 * n + 2, 800, f"source{n}")
        step(f"test{n}", "table", f"test{n + 1}", 3 * n + 3, 200, f"source{n}")
    for n in range(models):
        model, line = ("glm", "rpart", "ranger", "gbm", "svm")[n % 5], 10 + 3 * n
        train = f"train{n % 3}"
        test, rows = (train, 800) if n == 7 else (f"test{n % 3}", 200)
        step(f"fit{n}", "fit", model, line, 800, train, times=passes)
        step(f"risk{n}", "prediction", "predictions", line + 1, rows, f"fit{n}", test, times=passes)
        step(f"auc{n}", "score", "auc", line + 2, rows, f"risk{n}", test, times=passes)
        fit = Fit(model=model, file=script, line=line, rows=800, node=f"fit{n}")
        score = replace(base.scores[0], file=script, line=line + 2, node=f"auc{n}", fits=(fit,))
        score = replace(score, rows=rows, rows_in_fit=rows if n == 7 else 0, aligned=True)
        fits += [fit] * passes
        scores += [replace(score, value=0.6 + k / passes / 10) for k in range(passes)]
    finding = Finding(
        rule="in-sample-score",
        severity="error",
        evidence="traced",
        file=script,
        line=33,
        message="All 800 rows behind this AUC were used to fit the ranger at models.R:31.",
        mend="Score test2.",
        path=("source1", "train1", "fit7", "risk7", "auc7"),
    )
    return replace(
        base,
        findings=(finding,) if models > 7 else (),
        fits=tuple(fits),
        scores=tuple(scores),
        graph=Graph(nodes=tuple(nodes), edges=tuple(dict.fromkeys(edges))),
    )


@pytest.fixture
def crowded():
    return crowd


@pytest.fixture
def rechecked(faulty):
    """Builds the faulty audit with a recheck. An estimate is reported, corrected, low and high."""

    def rechecked(*figures, name="model", **fields):
        estimates = tuple(
            Estimate(name=f"{name} {n}", reported=reported, corrected=corrected, low=low, high=high)
            for n, (reported, corrected, low, high) in enumerate(figures, 1)
        )
        fields = {"measure": "AUC", "method": "Five folds."} | fields
        finding = replace(faulty.findings[0], recheck=Recheck(estimates=estimates, **fields))
        return replace(faulty, findings=(finding,))

    return rechecked
