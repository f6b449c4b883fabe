"""Libraries that have no adapter."""

from textwrap import dedent

import pytest
from recording import record

STAND_INS = {
    "torch": """
        class Tensor:
            def backward(self): pass
        def tensor(values): return Tensor()
        """,
    "keras": """
        class Sequential:
            def fit(self, x, y): pass
            def evaluate(self, x, y): return 0.5
        """,
    "h2o": """
        class Frame: pass
        def import_file(path): return Frame()
        """,
    "meanmodel": """
        class Mean:
            def fit(self, X, y): self.mean = y.mean(); return self
            def predict(self, X): return X.values[:, 0] * 0 + self.mean
        """,
}


@pytest.fixture
def with_stand_in(towns, python, tmp_path_factory, monkeypatch):
    def run(library, code):
        installed = tmp_path_factory.mktemp("installed")
        (installed / f"{library}.py").write_text(dedent(STAND_INS[library]))
        monkeypatch.setenv("PYTHONPATH", str(installed))
        start = f"import pandas as pd, {library}\ndf = pd.read_csv('towns.csv')\n"
        (towns / "study.py").write_text(start + code)
        recording = record(towns, "study.py", python)
        assert recording.status == 0, recording.stderr
        return recording

    return run


@pytest.mark.parametrize(
    ("library", "code"),
    [
        ("torch", "torch.tensor(df.x.values).backward()"),
        (
            "keras",
            "m = keras.Sequential()\nm.fit(df[['x']], df.won)\nm.evaluate(df[['x']], df.won)",
        ),
        ("h2o", "h2o.import_file('towns.csv')"),
    ],
)
def test_a_library_that_is_not_traced_is_named(with_stand_in, library, code):
    (gap,) = with_stand_in(library, code).gaps
    assert f"{library} is not traced" in gap


def test_an_unknown_model_needs_no_adapter(with_stand_in):
    code = "m = meanmodel.Mean().fit(df[['x']][:40], df.spend[:40])\n"
    recording = with_stand_in("meanmodel", code + "abs(m.predict(df[['x']]) - df.spend).mean()")
    assert (recording.scores(), recording.gaps) == ([(60, 40, 0)], [])
