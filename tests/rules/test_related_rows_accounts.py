"""What the rules on related rows make of a whole audit."""

from unittest.mock import patch

from replaudit.probes.samples import Sample, Samples
from replaudit.provenance.rows import NO_IDS


def test_stacked_extracts_are_copies_and_an_overlapping_split_is_not(py):
    py("""
        import pandas as pd
        from sklearn.linear_model import Ridge
        from sklearn.model_selection import train_test_split
        d, xs = pd.read_csv("plots.csv"), ["rain", "slope"]
        a, b = d[:200], d[150:]
        print("test", Ridge().fit(a[xs], a.crop).score(b[xs], b.crop)) #> in-sample-score error
        a, b = train_test_split(pd.concat([d[:200], d[100:]]), random_state=0)
        print("test", Ridge().fit(a[xs], a.crop).score(b[xs], b.crop)) #> duplicate-leakage warning
    """)


def test_a_score_whose_values_are_missing_has_a_gap(py):
    code = """
        import pandas as pd
        from sklearn.linear_model import Ridge
        from sklearn.model_selection import cross_val_score
        d = pd.read_csv("plots.csv")
        print(cross_val_score(Ridge(), d[["rain"]], d.crop))
    """
    with patch.object(Samples, "_read", return_value=Sample(NO_IDS, ())):
        audit = py(code, whole=False)
    (gap,) = audit.gaps
    assert (audit.verdict, gap.line) == ("incomplete", 5)
    assert "the values of plots.csv could not be saved" in gap.message
