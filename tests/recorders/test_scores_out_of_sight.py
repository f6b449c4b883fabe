"""However a score is computed, it is judged or it is a gap."""

import textwrap
from textwrap import dedent

import pytest

FITTED = """\
import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
plots = pd.read_csv("plots.csv")
model = LogisticRegression().fit(plots[["rain"]], plots.blight)
plots["guess"] = model.predict(plots[["rain"]])
"""


def after_a_fit(code):
    return FITTED + textwrap.dedent(code)


@pytest.mark.parametrize(
    "code",
    [
        """
        right = plots.apply(lambda plot: plot.guess == plot.blight, axis=1)
        print("Test accuracy", right.mean()) #> in-sample-score error
        """,
        """
        def point(guess, truth):
            if guess == truth:
                return 1
            return 0
        points = [point(g, t) for g, t in zip(plots.guess, plots.blight)]
        print("Test accuracy", np.mean(points)) #> in-sample-score error
        """,
        """
        test_table = np.zeros((2, 2))
        for guess, truth in zip(plots.guess, plots.blight):
            test_table[guess][truth] += 1 #> in-sample-score error
        """,
        """
        test_caught = test_missed = 0
        for guess, truth in zip(plots.guess, plots.blight):
            if truth >= 0:
                if guess >= 0:
                    test_caught += 1 #> in-sample-score error
        """,
    ],
    ids=["row-wise apply", "helper of scalars", "table of counts", "nested tests"],
)
def test_a_score_of_single_rows_is_traced(py, code):
    (score,) = py(after_a_fit(code)).scores
    assert (score.rows, score.rows_in_fit) == (300, 300)


def test_a_script_run_by_exec_is_traced(study):
    scoring = 'print("Test:", (plots.guess == plots.blight).mean()) #> in-sample-score error'
    study({"main.py": 'exec(open("code/work.py").read())', "code/work.py": FITTED + scoring})


def test_scores_out_of_sight_are_gaps_and_chores_are_not(py):
    code = after_a_fit("""\
        import collections, multiprocessing, operator, os, subprocess, sys
        if __name__ == "__main__":
            exec("width = 3"); os.system("mkdir -p figures")
            exec("model.score(plots[['rain']], plots.blight)")
            subprocess.run([sys.executable, "-c", "pass"])
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                pool.map(abs, [1])
            print(sum(map(operator.eq, plots.guess, plots.blight)))
            print(collections.Counter(zip(plots.guess, plots.blight)))
    """)
    audit = py(code, whole=False)
    assert [gap.line for gap in audit.gaps] == [10, 14, 15]
    assert audit.verdict == "incomplete"


def test_one_model_scored_row_by_row_gives_one_score(py):
    code = after_a_fit("""
        model.fit(plots[["rain"]][:10], plots.blight[:10])
        hits = 0
        for row in range(30):
            plot = plots[row : row + 1]
            hits += model.score(plot[["rain"]], plot.blight) #> in-sample-score warning
    """)
    (score,) = py(code).scores
    assert (score.metric, score.rows, score.rows_in_fit) == ("accuracy", 30, 10)


@pytest.mark.parametrize(("filled", "verdict"), [(60, "incomplete"), (240, "incomplete")])
def test_unfilled_slots_are_not_scored_rows(py, filled, verdict):
    code = after_a_fit(f"""
        new = pd.read_csv("abroad.csv")
        risk = np.zeros(len(new))
        risk[:{filled}] = model.predict_proba(new[["rain"]][:{filled}])[:, 1]
        print(np.mean((risk - new.blight) ** 2))
    """)
    audit = py(code, whole=False)
    assert (audit.scores[0].rows, audit.verdict) == (filled, verdict)
    said = " ".join(remark.message for remark in (*audit.gaps, *audit.not_checked))
    assert f"no model predicted {300 - filled} of the 300" in said


def test_a_prediction_through_an_unhooked_generic_is_traced(r):
    audit = r("""
        d <- read.csv("plots.csv")
        m <- lm(crop ~ rain, d)
        predict <- eval(str2lang("function(object, ...) UseMethod('predict')"), baseenv())
        environment(predict) <- asNamespace("stats")
        test_mse <- mean((predict(m, d[1:50, ]) - d$crop[1:50])^2) #> in-sample-score error
    """)
    assert len(audit.scores) == 1


HEAD = """\
import numpy as np, pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.linear_model import LassoCV, Ridge, SGDRegressor
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
df, xs = pd.read_csv("plots.csv"), ["rain", "slope"]
train, test = train_test_split(df, random_state=1)
"""

# A package that is not the study's, so that its code is out of sight.
LIBRARY = """\
import types
library = types.ModuleType("library")
exec(compile('''
def centre(x): return x - x.mean()
def judge(t): return float((t.guess - t.crop).abs().mean())
''', "<library>", "exec"), vars(library))
"""


def test_what_is_out_of_sight_is_not_called_clean(py):
    code = """
    apart = [part.assign(z=library.centre(part.rain)) for part in (train, test)]
    print(Ridge().fit(apart[0][["z"]], train.crop).score(apart[1][["z"]], test.crop))
    df["z"] = library.centre(df.rain)  # gap
    print(cross_val_score(Ridge(), df[["z"]], df.crop, cv=2))

    x, y = library.centre(df.rain.values), library.centre(df.crop.values)
    slope, level = np.polyfit(x[:200], y[:200], 1)
    print(np.mean((level + slope * x[150:] - y[150:]) ** 2))  # gap

    class Extra:
        def __init__(self):
            self.wanted = False
        def run(self):
            if self.wanted:  # gap
                Ridge().fit(df[xs], df.crop)
    Extra().run()

    seen = train.assign(guess=Ridge().fit(train[xs], train.crop).predict(train[xs]))
    print("test error", library.judge(seen))  #> in-sample-score error
    """
    source = HEAD + LIBRARY + dedent(code)
    lines = [n for n, line in enumerate(source.splitlines(), 1) if line.endswith("# gap")]
    assert sorted(gap.line for gap in py(source, whole=False).gaps) == lines


def test_a_librarys_table_of_predictions_keeps_its_rows(r):
    r(
        """
        d <- read.csv("plots.csv")
        none <- caret::trainControl("none")
        m <- caret::train(d[1:200, c("rain", "slope")], d$crop[1:200], "lm", trControl = none)
        ranks <- caret::varImp(m)$importance
        print(mean(ranks$Overall))
        both <- caret::extractPrediction(list(m), d[, c("rain", "slope")], d$crop)
        part <- both[both$dataType == "Test", ]
        print(sqrt(mean((part$pred - part$obs)^2))) #> in-sample-score warning
        """
    )


READ = """
    set.seed(1)
    d <- read.csv("plots.csv")
"""


def test_scores_that_a_library_works_out_by_itself(r):
    r(f"""{READ}
    library(e1071)
    m <- svm(crop ~ rain + slope, d, cross = 5)
    d$level <- ave(d$crop, d$soil)
    m <- svm(d[c("level", "rain")], d$crop, cross = 5) #> leaky-preprocessing error
    m <- lm(crop ~ rain, d)
    test <- d[sample(300, 80), ]; test$guess <- predict(m, test)
    both <- data.frame(obs = test$crop, pred = test$guess, soil = test$soil)
    test_error <- caret::defaultSummary(both) #> in-sample-score error
    m <- glm(blight ~ rain, binomial, d); p <- predict(m, test, type = "response")
    both <- data.frame(obs = factor(test$blight, 0:1, c("a", "b")), a = 1 - p, b = p)
    test_loss <- caret::mnLogLoss(both, levels(both$obs)) #> in-sample-score error
    """)


def test_failures_that_a_wrapper_swallows_are_a_gap(r):
    audit = r(
        f"""{READ}
    careful <- purrr::possibly(lm, NULL)
    sound <- lapply(split(d, d$soil), function(part) careful(crop ~ rain, part))
    rare <- lapply(c(rep("rain", 9), "hail"), function(x) careful(reformulate(x, "crop"), d))
    none <- lapply(split(d, d$soil), function(part) careful(crop ~ hail, part))
    none <- purrr::map(split(d, d$soil), purrr::safely(lm), formula = crop ~ hail)
    """,
        whole=False,
    )
    assert [gap.line for gap in audit.gaps] == [7, 8]
