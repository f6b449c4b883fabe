import numpy as np


def test_a_forecast_is_left_alone_and_a_shuffled_split_of_days_is_not(study):
    rng = np.random.default_rng(1)
    walks = rng.normal(size=(400, 3)).cumsum(axis=0)
    days = np.datetime64("2020-01-01") + np.arange(400)
    rows = (f"{day},{a:f},{b:f},{c:f}" for day, (a, b, c) in zip(days, walks, strict=True))
    script = """
        import pandas as pd
        from sklearn.model_selection import train_test_split
        from sklearn.neighbors import KNeighborsRegressor as Neighbours
        d, xs = pd.read_csv("river.csv"), ["snow", "heat"]
        past, future = d[:300], d[300:]
        print(Neighbours().fit(past[xs], past.level).score(future[xs], future.level))
        a, b = train_test_split(d, random_state=0)
        print(Neighbours().fit(a[xs], a.level).score(b[xs], b.level))  #> temporal-leakage warning
    """
    audit = study({"study.py": script, "river.csv": "\n".join(["date,snow,heat,level", *rows])})
    assert "lie, by their date, between rows" in audit.findings[0].message
