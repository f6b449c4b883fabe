"""The study must not notice the recorder."""

import subprocess
from textwrap import dedent

import pytest
from recording import record

from replaudit.provenance.events import End, Failure, Gap


def write(folder, **scripts):
    for name, text in scripts.items():
        (folder / f"{name}.py").write_text(dedent(text))


def assert_runs_as_plain(folder, python):
    traced = record(folder, "study.py", python)
    assert not (folder / "__pycache__").exists()
    plain = subprocess.run([python, "study.py"], cwd=folder, capture_output=True, text=True)
    assert (traced.stdout, traced.stderr) == (plain.stdout, plain.stderr)
    assert traced.status == plain.returncode
    return traced


def test_the_language_works_as_ever(tmp_path, python):
    write(
        tmp_path,
        shapes="""
        class Square:
            __side = 2
            def area(self):
                self.__side += 1
                return self.__side ** 2
        """,
        study='''
        """A study."""
        from __future__ import annotations
        import asyncio, dataclasses, enum, inspect, pickle, sys, warnings
        import numpy
        from shapes import Square

        print(__name__, __doc__, __file__, sys.argv, sys.path[0], sorted(globals()))

        def said(value):
            print("evaluated", value)
            return value

        class Tile(Square):
            def area(self):
                return super().area() + 1

        class Colour(enum.Enum):
            RED, BLUE = 1, 2
            GREEN = LIME = RED + BLUE

        @dataclasses.dataclass
        class Point:
            x: list[int] = dataclasses.field(default_factory=list)

        def scope(a, *rest, function=1, self=2):
            items = [3, 2, 1]
            items[said(0)], items[said(2)] = items[2], items[0]
            items[said(1)] += said(10)
            items[0], a = b = said((1, 2))
            del items[said(0) : 1]
            return sorted(locals()), items, eval("a + b[0]"), inspect.stack()[1].lineno

        def counting():
            n = 0
            while (n := n + 1) < 4:
                if n == 2:
                    continue
                yield n
            else:
                yield -1

        async def waiting():
            return [await asyncio.sleep(0, n) + 1 for n in range(2)]

        print(scope(*[1, 2], function=3, self=4), list(counting()), asyncio.run(waiting()))
        print(Tile().area(), list(Colour), pickle.loads(pickle.dumps(Point([1]))))
        print(pickle.loads(pickle.dumps(said))(1 < said(2) < said(1) < said(9)))
        print(Point.__annotations__)
        print(said(0) or said("") and said(1), f"{said(2.5):{said(6)}.2f}", {k: -k for k in (1, 2)})
        first, *others = (n for n in range(3))
        warnings.warn("plain")
        for _ in range(2):
            numpy.ones(2) / 0
        (numpy.array([])
            .mean())
        try:
            next(iter([]))
        except StopIteration:
            print("stopped", sorted(globals()))
        ''',
    )
    assert assert_runs_as_plain(tmp_path, python).status == 0


def test_output_and_random_state_are_those_of_the_plain_run(towns, python):
    write(
        towns,
        study="""
        import random
        import numpy as np, pandas as pd
        import statsmodels.formula.api as smf
        from sklearn.dummy import DummyClassifier
        from sklearn.ensemble import RandomForestClassifier
        from sklearn.model_selection import KFold, RandomizedSearchCV, train_test_split
        from sklearn.utils import resample

        np.random.seed(1), random.seed(1)
        rng = np.random.default_rng(1)
        df = pd.read_csv("towns.csv")
        twice = pd.concat([df, df]).sample(50)
        rows = df.row.tolist()
        random.shuffle(rows)
        print(twice.row.tolist(), rows, rng.choice(df.x, 5), resample(df.x).sum())
        parts = train_test_split(df[["x"]], df.won)
        search = RandomizedSearchCV(
            RandomForestClassifier(3), {"max_depth": [1, 2, 3]}, n_iter=2, cv=KFold(2, shuffle=True)
        )
        print(len(parts), search.fit(parts[0], parts[2]).score(parts[1], parts[3]), search)
        print(DummyClassifier(strategy="uniform").fit(df[["x"]], df.won).score(df[["x"]], df.won))

        def local():
            power, cut = 2, 0
            return smf.ols("spend ~ I(x ** power)", df.query("z > @cut")).fit().params

        print(local(), np.random.rand(), random.random(), rng.random())
        """,
    )
    traced = assert_runs_as_plain(towns, python)
    assert (traced.status, traced.gaps) == (0, [])


@pytest.mark.parametrize(
    ("source", "failure"),
    [
        ("raise ValueError\nprint(1)\n", ("study.py", 1, "ValueError")),
        ("import parts\nparts.divide([1])\n", ("parts.py", 2, "ZeroDivisionError")),
        ("items = {}\nitems['a'] += 1\n", ("study.py", 2, "KeyError")),
        ("import sys\nsys.exit(4)\n", ("study.py", 2, "SystemExit")),
        ("import sys\nsys.exit()\n", None),
    ],
)
def test_a_study_that_stops_keeps_its_traceback_and_status(tmp_path, python, source, failure):
    write(tmp_path, study=source, parts="def divide(items):\n    return items[0] / 0\n")
    trace = assert_runs_as_plain(tmp_path, python).provenance.trace
    found = [(f.file, f.line, f.message.partition(":")[0]) for f in trace.all(Failure)]
    assert found == ([failure] if failure else [])
    assert len(trace.all(End)) == 1


def test_a_fault_in_the_recorder_is_a_gap_and_the_study_goes_on(towns, python):
    write(
        towns,
        study="""\
        import sys
        import numpy as np, pandas as pd
        df = pd.read_csv("towns.csv")
        sys.modules["_replaudit_recorder.lineage.algebra"].Tag.take = None
        part = df[:10]
        print(len(np.polyfit(part.x, part.spend, 1)))
        """,
    )
    traced = record(towns, "study.py", python)
    assert (traced.status, traced.stdout, traced.stderr) == (0, "2\n", "")
    assert [gap.line for gap in traced.provenance.trace.all(Gap)] == [5]


def test_rows_and_models_pass_through_modules_and_from_script_to_script(towns, python):
    write(
        towns,
        steps="""
        from sklearn.linear_model import LinearRegression
        def train(part):
            return LinearRegression().fit(part[["x"]], part.spend)
        """,
        first="""
        import pickle, pandas, steps
        df = pandas.read_csv("towns.csv")
        with open("model.pkl", "wb") as file:
            pickle.dump(steps.train(df[:40]), file)
        df[35:].to_csv("test.csv", index=False)
        """,
        second="""
        import pickle, pandas
        test = pandas.read_csv("test.csv")
        pickle.load(open("model.pkl", "rb")).score(test[["x"]], test.spend)
        """,
    )
    record(towns, "first.py", python, towns / "trace")
    traced = record(towns, "second.py", python, towns / "trace")
    assert (traced.scores(), traced.gaps) == ([(25, 5, 0)], [])
    assert [str(place) for place in traced.provenance.fits[0].site] == ["steps.py:4", "first.py:5"]


def test_the_rewriting_relies_on_no_default_that_python_3_8_lacks(tmp_path, python):
    write(
        tmp_path,
        study="""
        import ast
        for node in vars(ast).values():
            for field in getattr(node, "_fields", ()):
                if vars(node).get(field, 0) is None:
                    delattr(node, field)
        import drawing
        """,
        drawing="""
        def draw(plt):
            try:
                plt.show()
            except OSError:
                pass
        for row in [value * 2 for value in range(3)]:
            total = row
        """,
    )
    recording = record(tmp_path, "study.py", python)
    assert (recording.status, recording.gaps) == (0, [])
