"""Which adapter a call is given to."""

PRELUDE = """
    import functools

    class Optional:
        def __init__(self, fn):
            self.fn = fn
        def __get__(self, obj, owner=None):
            return functools.wraps(self.fn)(lambda *args: self.fn(obj, *args))

    class Chain:
        def fit(self, X, y):
            return self
        @Optional
        def predict(self, X):
            return np.zeros(len(X))
"""


def test_a_method_that_is_bound_in_a_closure_is_its_object_s(run_studies):
    study = """
        model = Chain().fit(df[["x"]][:45], df.won[:45])
        np.mean(model.predict(df[["x"]][40:]) == df.won[40:])
    """
    assert run_studies({"": study}, PRELUDE)("").scores == [("accuracy", 20, 5, 0)]


def test_a_model_that_has_no_predict_until_it_is_fitted(run_studies):
    study = """
        from sklearn.ensemble import StackingClassifier
        from sklearn.naive_bayes import GaussianNB
        model = StackingClassifier([("a", GaussianNB())], cv=2).fit(df[["x"]][:45], df.won[:45])
        model.score(df[["x"]][40:], df.won[40:])
    """
    assert run_studies({"": study})("").scores == [("accuracy", 20, 5, 0)]
