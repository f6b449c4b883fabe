"""scipy's bootstrap."""

PRELUDE = """
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score
"""
BOOTSTRAP = """
    X, y, T, t = df[["x", "z"]][:40], df.won[:40], df[["x", "z"]][40:], df.won[40:]
    p = LogisticRegression().fit(X, y).predict(T)
    options = {"paired": True, "n_resamples": 5, "method": "percentile", "random_state": 0}
    ours = stats.bootstrap((t, p), lambda a, b: accuracy_score(a, b), **options)
    plain = stats.bootstrap((t, p), accuracy_score, **options)
    return [list(each.bootstrap_distribution) for each in (ours, plain)]
    """


def test_a_bootstrap_scores_its_own_resamples(run_studies):
    found = run_studies({"bootstrap": BOOTSTRAP}, PRELUDE)("bootstrap")
    assert found.value[0] == found.value[1]
    resampled = [s for s in found.scorings if s.score.passes]
    assert [s.score.value for s in resampled] == found.value[0]
    assert {(s.in_fit, s.mismatched) for s in found.scorings} == {(0, 0)}
