"""However a score is computed, it is judged or it is a gap."""

import textwrap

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
