"""A vector and a column broadcast to a square, so that each prediction meets every label."""

START = """
    import numpy as np
    import pandas as pd
    from sklearn.linear_model import Ridge
    d, new = pd.read_csv("plots.csv"), pd.read_csv("later.csv")
    p = Ridge().fit(d[["rain"]], d.crop).predict(new[["rain"]])
    y, column = new.crop.values, new[["crop"]].values
"""


def test_pairs_that_are_asked_for_are_left_alone(py):
    py(START + """
    print("test MSE", np.mean((y - p) ** 2), np.mean((column - p[:, None]) ** 2))
    print("gamma", np.mean((column - p) ** 2))
    print("energy", np.abs(y[:, None] - p).mean(), np.abs(y[:, None] - p[None, :]).mean())
    print("spread", np.abs(y.reshape(-1, 1) - p).mean(), np.abs(y - np.expand_dims(p, 1)).mean())
    print("C", ((p[:, None] > p) & (column > y)).sum() / (column > y).sum())
    print("AUC", (p[y > y.mean()].reshape(-1, 1) > p[y <= y.mean()]).mean())
    """, whole=False)  # fmt: skip


def test_a_column_against_a_vector_is_an_error(py):
    audit = py(START + """
    print("test MSE", np.mean((column - p) ** 2)) #> misaligned-score error
    print("test MAPE", np.mean(np.abs(np.subtract(column, p) / column))) #> misaligned-score error
    """)  # fmt: skip
    assert [(s.metric, s.rows_in_fit, s.aligned) for s in audit.scores] == [
        ("mse", 0, False),
        ("mape", 0, False),
    ]
    assert "the shape (100,) and the other (100, 1)" in audit.findings[0].message


def test_a_column_that_was_made_elsewhere_is_an_error(py):
    py(START + """
    def outputs():
        return p.reshape(-1, 1)
    stored = y.reshape(-1, 1)
    print("test MSE", np.mean((stored - p) ** 2)) #> misaligned-score error
    print("test MAE", np.mean(np.abs(outputs() - y))) #> misaligned-score error
    """)  # fmt: skip


def test_a_step_before_the_split_is_found_too(py):
    py("""
        import pandas as pd
        from sklearn.linear_model import Ridge
        from sklearn.preprocessing import StandardScaler
        d = pd.read_csv("plots.csv")
        X, y = StandardScaler().fit_transform(d[["rain"]]), d[["crop"]].values
        errors = (y[200:] - Ridge().fit(X[:200], d.crop[:200]).predict(X[200:])) ** 2
        print(errors.mean()) #> misaligned-score error #> leaky-preprocessing warning
    """)
