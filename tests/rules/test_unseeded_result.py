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
