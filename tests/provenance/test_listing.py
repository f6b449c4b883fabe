from replaudit.provenance import listing
from replaudit.provenance.events import End, Intervention, Kept, Place, Start


def test_a_score_with_its_rows_and_its_fit(trace, data):
    model = trace.fit(data.rows("1-6"))
    predicted = trace.predict(model, data.rows("5-8")["x"])
    trace.score(predicted, data.rows("7-10")["y"], value=0.25, callers=(Place("main.R", 3),))
    [score] = listing.scores(trace.provenance, {})
    assert (score.metric, score.value, score.line, score.called_from) == (
        "mse",
        0.25,
        4,
        "main.R:3",
    )
    assert (score.rows, score.rows_in_fit, score.aligned) == (4, 2, False)
    sets = (*score.fitted, *score.scored, *score.labels)
    assert [each.ranges for each in sets] == ["1-6", "5-8", "7-10"]
    assert [fit.node for fit in score.fits] == [fit.node for fit in listing.fits(trace.provenance)]
    assert [(fit.model, fit.line, fit.rows) for fit in score.fits] == [("lm", 2, 6)]


def test_undecided_pairing_is_not_listed_as_misaligned(trace, data):
    trace.test(None, data)
    assert [score.aligned for score in listing.scores(trace.provenance, {})] == [None]


def test_only_the_first_pass_spells_its_rows(trace, data):
    for train, test in trace.loop([("1-5", "6-10"), ("6-10", "1-5")]):
        trace.test(trace.fit(data.rows(train)), data.rows(test))
    scores = listing.scores(trace.provenance, {})
    assert [(score.aligned, len(score.fitted)) for score in scores] == [(True, 1), (True, 0)]


def test_an_intervention_is_listed_once(trace):
    for _ in trace.loop(range(2)):
        trace.add(Intervention, message="setwd() was skipped.")
    assert [(r.message, r.line) for r in listing.interventions(trace.provenance)] == [
        ("setwd() was skipped.", 2)
    ]


def test_a_shipped_file_is_listed_only_if_it_was_read(trace):
    trace.add(Kept, path="clean.csv", key="clean.csv")
    trace.add(Kept, path="unread.csv", key="unread.csv")
    trace.source("clean.csv")
    trace.source("merged.csv")
    found = listing.shipped_files(trace.provenance, {"merged.csv": "a.do", "other.csv": "a.do"})
    assert {(each.message.split()[0], each.file, each.line) for each in found.values()} == {
        ("clean.csv", "study.R", 1),
        ("merged.csv", "a.do", None),
    }


def test_the_scripts_of_one_interpreter_are_one_environment(trace):
    for language, packages in ("R", {"b": "2"}), ("Python", {}), ("R", {"a": "1"}):
        trace.add(Start, language=language, version="4")
        trace.add(End, packages=packages)
    assert [(e.language, [*e.packages]) for e in listing.environments(trace.provenance)] == [
        ("R", ["a", "b"]),
        ("Python", []),
    ]


def test_a_line_that_is_only_drawn_is_no_fit(py):
    audit = py("""
        import matplotlib.pyplot as plt, numpy as np, pandas as pd
        from scipy.stats import linregress
        d = pd.read_csv("plots.csv")
        plt.plot(d.rain, np.poly1d(np.polyfit(d.rain, d.crop, 1))(d.rain))
        slope, intercept = np.polyfit(d.rain, d.crop, 1)
        grid = np.linspace(0, 100, 9)
        plt.gca().plot(grid, slope * grid + intercept)
        line = linregress(d.slope, d.crop)
        plt.plot(d.slope, line.intercept + line.slope * d.slope)
        print(np.polyfit(d.rain, d.fire, 2))
        guess = np.polyval(np.polyfit(d.rain[:200], d.crop[:200], 1), d.rain[200:])
        plt.plot(d.rain[200:], guess)
        print(np.mean((guess - d.crop[200:]) ** 2))
    """)
    assert [(fit.model, fit.rows) for fit in audit.fits] == [("polyfit", 300), ("polyfit", 200)]
