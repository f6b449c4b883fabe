"""The study goes on after a failure, and nothing is traced through what that left stale."""

from textwrap import dedent, indent

import pytest
from recording import record

from replaudit.provenance.events import Failure

START = """\
import numpy as np, pandas as pd
from sklearn.linear_model import LinearRegression
df = pd.read_csv("towns.csv")
def clean(table):
    table["x"] = missing()
def draw(table):
    missing(table)
def fit():
    LinearRegression().fit(part[["x"]], part.spend)
"""
# What stands between `part = df.copy()` and a fit on `part`, and whether that fit is traced.
CASES = {
    "part = missing(part)": False,
    "part['x'] = missing()": False,
    "part.drop(missing, inplace=True)": False,
    "for _ in range(2):\n    missing()\n    part = part[:30]": False,
    "clean(part)": False,
    "alias = part\nalias.loc[0, 'x'] = missing()": False,
    "rows = np.arange(60)\nrows = missing()\npart = df.iloc[rows]": False,
    "size = 60\nsize = missing()\npart = df[:size]": False,
    "df[:50].to_csv('a.csv')\nmissing().to_csv('a.csv')\npart = pd.read_csv('a.csv')": False,
    "draw(part)": True,
    "other = missing(part)": True,
    "part = missing()\npart = df[:40]": True,
    "i = 1\ni = missing()\nfor i in range(2):\n    part = df[i:]": True,
}


def run(folder, python, study):
    (folder / "study.py").write_text(dedent(study))
    return record(folder, "study.py", python)


def failures(traced):
    return [(f.line, f.message.partition(":")[0]) for f in traced.provenance.trace.all(Failure)]


def test_what_a_failed_statement_should_have_changed_is_lost(towns, python):
    body = "".join(f"part = df.copy()\n{case}\nfit()\n" for case in CASES)
    traced = run(towns, python, f"{START}if __name__ == '__main__':\n{indent(body, '    ')}")
    known = [fit.outcome.lost is None for fit in traced.provenance.fits]
    assert dict(zip(CASES, known, strict=True)) == CASES
    assert (traced.status, len(failures(traced))) == (1, len(CASES))


def test_a_model_whose_new_fit_failed_gives_no_score(towns, python):
    study = """\
    import pandas as pd
    from sklearn.linear_model import LinearRegression
    df = pd.read_csv("towns.csv")
    model = LinearRegression().fit(df[["x"]], df.spend)
    model.fit(missing, df.spend[:40])
    model.score(df[["x"]][40:49], df.spend[40:49])
    """
    traced = run(towns, python, study)
    assert not any(in_fit for _, in_fit, _ in traced.scores())
    assert any("the statement that failed at study.py:5" in gap for gap in traced.gaps)


def test_figures_that_fail_leave_the_fits(towns, python):
    study = """\
    import numpy as np, pandas as pd
    import plotnine as gg
    from plotly.graph_objects import Figure
    def main():
        df = pd.read_csv("towns.csv")
        Figure(gg.ggplot(df) + gg.aes("x")).show()
        gg.ggplot(df.absent)
        np.polyfit(df.x, df.spend, 1)
    main()
    """
    traced = run(towns, python, study)
    assert failures(traced) == [
        *((2, "ModuleNotFoundError"), (3, "ModuleNotFoundError"), (7, "AttributeError"))
    ]
    assert (traced.status, len(traced.provenance.fits), traced.gaps) == (1, 1, [])


@pytest.mark.parametrize(
    ("study", "printed", "failed"),
    [
        ("print(1)\nx = (\nprint(2)\n", "1\n", [(2, "SyntaxError")]),
        ("print(1)\nif 1:\n    print(2)\n    x = = 1\nprint(3)\n", "1\n", [(4, "SyntaxError")]),
        ("import sys\n1 / 0\nprint(1)\nsys.exit(0)\nprint(2)\n", "1\n", [(2, "ZeroDivisionError")]),
    ],
)
def test_where_a_script_ends(tmp_path, python, study, printed, failed):
    traced = run(tmp_path, python, study)
    assert (traced.status, traced.stdout, failures(traced)) == (1, printed, failed)
