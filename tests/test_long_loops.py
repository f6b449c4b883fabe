"""Whole audits of long loops, which must find the same whether or not the loops are let go."""

import textwrap

import pytest
from auditing import audit_marked, write_study

from replaudit.pipeline.steps import run_audit
from replaudit.sandbox.options import Options

HEADS = {
    "py": """
        import numpy as np, pandas as pd
        from sklearn.linear_model import LinearRegression, Ridge
        from sklearn.metrics import mean_squared_error as mse
        d, rng = pd.read_csv("plots.csv"), np.random.default_rng(1)
        X, y = d[["rain", "slope"]].to_numpy(), d.crop.to_numpy()
    """,
    "R": """
        set.seed(1)
        d <- read.csv("plots.csv")
    """,
}
CORRECT = {
    "py": """
        left_out = np.zeros(150)
        for i in range(150):
            rest = np.arange(300) != i
            left_out[i] = LinearRegression().fit(X[rest], y[rest]).predict(X[[i]])[0]
        print("Leave-one-out", mse(y[:150], left_out))

        errors = []
        for t in range(150, 300):
            errors.append(y[t] - LinearRegression().fit(X[:t], y[:t]).predict(X[[t]])[0])
        print("Rolling test RMSE", np.sqrt(np.mean(np.square(errors))))

        slopes = []
        for b in range(150):
            at = rng.integers(0, 300, 300)
            slopes.append(LinearRegression().fit(X[at], y[at]).coef_[0])
        print("Bootstrap SE", np.std(slopes))

        repeats = []
        for b in range(120):
            fold, p = rng.permutation(300) % 2, np.zeros(300)
            for k in range(2):
                m = LinearRegression().fit(X[fold != k], y[fold != k])
                p[fold == k] = m.predict(X[fold == k])
            repeats.append(mse(y, p))
        print("CV MSE", np.mean(repeats))

        simulated = []
        for b in range(150):
            x = rng.normal(size=(60, 2))
            out = x[:, 0] + rng.normal(size=60)
            m = LinearRegression().fit(x[:40], out[:40])
            simulated.append(mse(out[40:], m.predict(x[40:])))
        print("Test MSE", np.mean(simulated))

        grid, a, b = np.linspace(3000, 1, 120), slice(100), slice(100, 200)
        tried = [mse(y[b], Ridge(alpha).fit(X[a], y[a]).predict(X[b])) for alpha in grid]
        p = Ridge(grid[np.argmin(tried)]).fit(X[:200], y[:200]).predict(X[200:])
        print("Test MSE", mse(y[200:], p))
        null = [mse(rng.permutation(y[200:]), p) for _ in range(150)]
        print("Permuted", np.mean(null), rng.random())
    """,
    "R": """
        left_out <- numeric(150)
        for (i in 1:150) left_out[i] <- predict(lm(crop ~ rain, d[-i, ]), d[i, ])
        cat("Leave-one-out", mean((d$crop[1:150] - left_out)^2))

        errors <- sapply(151:300, function(t) {
          d$crop[t] - predict(lm(crop ~ rain, d[1:(t - 1), ]), d[t, ])
        })
        cat("Rolling test RMSE", sqrt(mean(errors^2)))

        slopes <- replicate(150, coef(lm(crop ~ rain, d[sample(300, replace = TRUE), ]))[2])
        cat("Bootstrap SE", sd(slopes))

        repeats <- c()
        for (b in 1:120) {
          fold <- sample(300) %% 2
          p <- numeric(300)
          for (k in 0:1) p[fold == k] <- predict(lm(crop ~ rain, d[fold != k, ]), d[fold == k, ])
          repeats[b] <- mean((d$crop - p)^2)
        }
        cat("CV MSE", mean(repeats))

        simulated <- numeric(150)
        for (b in 1:150) {
          x <- rnorm(60)
          w <- data.frame(x, y = x + rnorm(60))
          simulated[b] <- mean((w$y[41:60] - predict(lm(y ~ x, w[1:40, ]), w[41:60, ]))^2)
        }
        cat("Test MSE", mean(simulated))

        grid <- seq(3, 0.2, length.out = 120)
        tried <- sapply(grid, function(a) {
          mean((d$crop[101:200] - predict(lm(crop ~ I(rain^a), d[1:100, ]), d[101:200, ]))^2)
        })
        a <- grid[which.min(tried)]
        p <- predict(lm(crop ~ I(rain^a), d[1:200, ]), d[201:300, ])
        cat("Test MSE", mean((d$crop[201:300] - p)^2))
        null <- replicate(150, mean((sample(d$crop[201:300]) - p)^2))
        cat("Permuted", mean(null), runif(1))
    """,
}
FAULTY = {
    "py": """
        branched = []
        for b in range(150):
            a, c = np.split(rng.permutation(300), [200])
            if b == 130:
                a = np.arange(300)
            m = LinearRegression().fit(X[a], y[a])
            branched.append(mse(y[c], m.predict(X[c])))  #> in-sample-score warning

        drifted = []
        for t in range(50, 200):
            end = t + t // 180
            drifted.append(LinearRegression().fit(X[:end], y[:end]).predict(X[[t]])[0])
        print("Test MSE", mse(y[50:200], drifted))  #> in-sample-score error

        m, refitted = LinearRegression().fit(X[:100], y[:100]), np.zeros(150)
        for i in range(150):
            if i == 130:
                m = LinearRegression().fit(X, y)
            refitted[i] = m.predict(X[[100 + i]])[0]
        print("Test MSE", mse(y[100:250], refitted))  #> in-sample-score error

        m, p, truth = LinearRegression().fit(X[:100], y[:100]), [], []
        for i in range(100, 299):
            p.append(m.predict(X[[i]])[0])
            truth.append(y[i + i // 260])
        print("Test MSE", mse(truth, p))  #> misaligned-score error

        for i in range(300):
            d.loc[i, "z"] = d.loc[i, "crop"] if 230 < i < 290 else d.loc[i, "slope"]
        m = LinearRegression().fit(d[["z"]][:200], d.crop[:200])
        print(mse(d.crop[200:], m.predict(d[["z"]][200:])))  #> target-leakage error

        for b in range(150):
            at = rng.integers(0, 300, 300)
            Ridge().fit(X, y)  #> resample-not-used error
    """,
    "R": """
        branched <- c()
        for (b in 1:150) {
          a <- sample(300, 200)
          e <- d[-a, ]
          if (b == 130) a <- 1:300
          m <- lm(crop ~ rain, d[a, ])
          branched[b] <- mean((e$crop - predict(m, e))^2)  #> in-sample-score warning
        }

        drifted <- sapply(51:200, function(t) {
          predict(lm(crop ~ rain, d[1:(t - 1 + t %/% 180), ]), d[t, ])
        })
        cat("Test MSE", mean((d$crop[51:200] - drifted)^2))  #> in-sample-score error

        m <- lm(crop ~ rain, d[1:100, ])
        refitted <- numeric(150)
        for (i in 1:150) {
          if (i == 130) m <- lm(crop ~ rain, d)
          refitted[i] <- predict(m, d[100 + i, ])
        }
        cat("Test MSE", mean((d$crop[101:250] - refitted)^2))  #> in-sample-score error

        m <- lm(crop ~ rain, d[1:100, ])
        p <- truth <- c()
        for (i in 101:299) {
          p <- c(p, predict(m, d[i, ]))
          truth <- c(truth, d$crop[i + i %/% 260])
        }
        cat("Test MSE", mean((truth - p)^2))  #> misaligned-score error

        d$z <- NA
        for (i in 1:300) d$z[i] <- if (i > 230 && i < 290) d$crop[i] else d$slope[i]
        m <- lm(crop ~ z, d[1:200, ])
        cat(mean((d$crop[201:300] - predict(m, d[201:300, ]))^2))  #> target-leakage error

        boot::boot(d, R = 150, function(rows, at) {
          coef(lm(crop ~ slope, rows))  #> resample-not-used error
        })
    """,
}
RECHECKED = {
    "py": """
        left_out = np.zeros(150)
        for i in range(150):
            rest = np.arange(300) != i
            left_out[i] = LinearRegression().fit(X[rest], y[rest]).predict(X[[i]])[0]
        print("Leave-one-out", mse(y[:150], left_out))

        d["farm"] = d["plot"] % 70
        for i in range(300):
            d.loc[i, "z"] = d.crop[d.farm == d.farm[i]].mean()
        m = Ridge().fit(d[["z"]][:200], d.crop[:200])
        print(mse(d.crop[200:], m.predict(d[["z"]][200:])))  #> held-out-outcomes-used error

        abroad = pd.read_csv("abroad.csv")
        X, y = abroad[["rain"]].to_numpy(), abroad.crop.to_numpy()
        for b in range(150):
            test = rng.permutation(300)[:100]
            m = LinearRegression().fit(X, y)
            test_mse = mse(y[test], m.predict(X[test]))  #> in-sample-score error
    """,
    "R": """
        left_out <- numeric(150)
        for (i in 1:150) left_out[i] <- predict(lm(crop ~ rain, d[-i, ]), d[i, ])
        cat("Leave-one-out", mean((d$crop[1:150] - left_out)^2))

        d$farm <- d$plot %% 70
        for (i in 1:300) d$z[i] <- mean(d$crop[d$farm == d$farm[i]])
        p <- predict(lm(crop ~ z, d[1:200, ]), d[201:300, ])
        cat(mean((d$crop[201:300] - p)^2))  #> leaky-preprocessing error

        d <- read.csv("abroad.csv")
        for (b in 1:150) {
          test <- d[sample(300, 100), ]
          m <- lm(crop ~ rain + slope, d)
          test_mse <- mean((test$crop - predict(m, test))^2)  #> in-sample-score error
        }
    """,
}
LANGUAGES = pytest.mark.parametrize("suffix", ["py", "R"])


def script(suffix, code):
    return {f"study.{suffix}": textwrap.dedent(HEADS[suffix]) + textwrap.dedent(code[suffix])}


@pytest.fixture
def options(python, rscript):
    return Options(python=python, rscript=rscript)


@LANGUAGES
@pytest.mark.parametrize(
    ("code", "verdict"), [(CORRECT, "clean"), (FAULTY, "faults")], ids=["correct", "faulty"]
)
def test_findings_and_output_do_not_depend_on_the_allowance(
    tmp_path, monkeypatch, options, suffix, code, verdict
):
    printed = []
    for allowance in ("inf", "0"):
        monkeypatch.setenv("REPLAUDIT_ALLOWANCE", allowance)
        audit = audit_marked(tmp_path / allowance, script(suffix, code), options)
        assert (audit.verdict, bool(audit.loops)) == (verdict, allowance == "0")
        assert all(loop.alike for loop in audit.loops) == (verdict == "clean" or not audit.loops)
        assert not any("features are new" in finding.message for finding in audit.findings)
        printed += [log.read_text() for log in (tmp_path / allowance).glob("out/logs/*.stdout")]
    assert printed == [printed[0]] * 2


@LANGUAGES
def test_nor_do_blind_reruns_and_corrected_numbers(tmp_path, monkeypatch, options, suffix):
    marks, numbers = write_study(tmp_path / "study", script(suffix, RECHECKED)), []
    for allowance in ("inf", "0"):
        monkeypatch.setenv("REPLAUDIT_ALLOWANCE", allowance)
        audit = run_audit(tmp_path / "study", tmp_path / allowance, options)
        found = {f.rule: f for f in audit.findings if f.severity != "note"}
        assert {(f.rule, f.severity, f.file, f.line) for f in found.values()} == marks
        assert (audit.gaps, bool(audit.loops)) == ((), allowance == "0")
        outcomes = [score.blind.outcome for score in audit.scores if score.blind]
        assert outcomes == ["unchanged", "changed", "changed"]
        recheck = found["in-sample-score"].recheck
        assert recheck.reported < recheck.corrected
        numbers.append(recheck.corrected)
    assert numbers[0] == pytest.approx(numbers[1])
