from textwrap import dedent

import numpy as np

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


def places(spots, towns, rng):
    values = 4 * rng.normal(size=36)[towns] + rng.normal(size=len(towns))
    rows = zip(spots, towns, values, rng.normal(size=len(towns)) / 9, strict=True)
    lines = (f"{y:f},{x:f},T{town},{value:f},{size:f}" for (y, x), town, value, size in rows)
    return "\n".join(["lat,lon,town,value,size", *lines])


def test_an_area_is_no_subject_of_a_model_of_coordinates_but_a_station_is(study):
    code = """
    d = pd.read_csv("houses.csv")
    print(cross_val_score(Ridge(), d[["lat", "lon", "size"]], d.value, cv=2))
    d = pd.read_csv("gauges.csv")
    print(cross_val_score(Ridge(), d[["lat", "lon", "size"]], d.value))  #> group-leakage warning
    """
    rng = np.random.default_rng(1)
    spots = rng.uniform(0, 6, (900, 2))
    towns = spots.astype(int) @ [6, 1]
    stations = rng.uniform(0, 6, (36, 2))[towns]
    files = {"houses.csv": places(spots, towns, rng), "gauges.csv": places(stations, towns, rng)}
    study({"study.py": HEAD + dedent(code), **files})
