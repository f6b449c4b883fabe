"""Long columns are stored once, however many samples and capsules hold them."""

import random

import pytest
from auditing import write_study

from replaudit.pipeline.steps import run_audit
from replaudit.sandbox.options import Options

ROWS, FEATURES = 4000, 12
COPY = 8 * ROWS * (FEATURES + 1)
FIT = {
    "R": """
        d <- read.csv("plots.csv")
        m <- lm(crop ~ ., d)
        m <- glm(crop ~ ., data = d)
        m <- lm(crop ~ . - 1, d)
        test <- d[1:3000, ]
        cat("test MSE", mean((test$crop - predict(m, test))^2))
    """,
    "py": """
        import pandas as pd
        from sklearn.linear_model import Lasso, LinearRegression, Ridge
        from sklearn.metrics import mean_squared_error
        d = pd.read_csv("plots.csv")
        X = d.drop(columns="crop")
        m = Ridge().fit(X, d.crop)
        m = Lasso().fit(X, d.crop)
        m = LinearRegression().fit(X, d.crop)
        test = d[:3000]
        print("test MSE", mean_squared_error(test.crop, m.predict(test.drop(columns="crop"))))
    """,
}


@pytest.mark.parametrize("ending", FIT)
def test_three_fits_share_their_columns_and_are_still_rechecked(tmp_path, ending, python, rscript):
    draw = random.Random(1).gauss
    header = ",".join(["crop", *(f"x{k}" for k in range(FEATURES))])
    rows = (",".join(f"{draw(0, 1):.5f}" for _ in range(FEATURES + 1)) for _ in range(ROWS))
    study, out = tmp_path / "study", tmp_path / "out"
    write_study(study, {f"a.{ending}": FIT[ending], "plots.csv": "\n".join([header, *rows, ""])})
    taken = []

    def measure(step):
        if step.startswith("Following"):
            kinds = (".shared", ".values", ".capsule")
            files = (path for path in out.glob(".draft/*/trace/*") if path.suffix in kinds)
            taken.append(sum(path.stat().st_size for path in files))

    options = Options(python=python, rscript=rscript, blind=0)
    audit = run_audit(study, out, options, progress=measure)
    # Apart, the source, the three fits' samples and their capsules would be seven copies.
    assert COPY < taken[0] < 3.5 * COPY
    (finding,) = (each for each in audit.findings if each.rule == "in-sample-score")
    assert finding.recheck.corrected == pytest.approx(1, abs=0.1)
    assert not list(out.rglob("*.shared"))
