from textwrap import dedent


def test_a_draw_that_reaches_no_result_is_left_alone(r):
    r("""
        d <- read.csv("plots.csv")
        shown <- d[sample(300, 5), ]
        print(lm(crop ~ rain, d))
    """)


def test_one_note_covers_a_script(r):
    audit = r("""
        d <- read.csv("plots.csv")
        i <- sample(300, 200) #> unseeded-result note
        print(lm(crop ~ rain, d[i, ]))
        print(lm(crop ~ slope, d[sample(300, 100), ]))
    """)
    assert audit.verdict == "clean"
    assert "study.R:3 and study.R:4" in audit.findings[0].message


def test_the_order_of_all_rows_is_nothing_to_a_regression(py):
    py("""
    import pandas as pd
    import statsmodels.formula.api as smf
    plots = pd.read_csv("plots.csv")
    smf.ols("crop ~ rain", plots.sample(frac=1)).fit()
    smf.ols("crop ~ rain", plots.sample(frac=1).head(99)).fit() #> unseeded-result note
    """)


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


def test_only_a_model_that_draws_is_unseeded_inside_a_cross_validation(py):
    code = """
    from sklearn.ensemble import RandomForestRegressor as Forest
    Ridge().fit(train[xs], train.crop).score(test[xs], test.crop)
    cross_val_score(Ridge(), df[xs], df.crop, cv=2)
    cross_val_score(Forest(2, random_state=0), df[xs], df.crop, cv=2)
    cross_val_score(Forest(2), df[xs], df.crop, cv=2)  #> unseeded-result note
    """
    py(HEAD + dedent(code))
