"""lifelines, which needs an older pandas than the other tests have."""

from recording import record

from replaudit.sandbox.environments.python.installer import cached_python

STUDY = """\
import pandas as pd
from lifelines import CoxPHFitter, KaplanMeierFitter, WeibullAFTFitter
from lifelines.utils import concordance_index, k_fold_cross_validation
towns = pd.read_csv("towns.csv")
df = towns[["x", "z", "size", "won"]]
a, b = df[:45], df[40:]
cox = CoxPHFitter().fit(a, "size", "won")
aft = WeibullAFTFitter().fit(a, duration_col="size", event_col="won")
KaplanMeierFitter().fit(df["size"], df.won).predict([10, 20])
cox.concordance_index_
cox.score(b, scoring_method="concordance_index")
concordance_index(b["size"], -cox.predict_partial_hazard(b), b.won)
concordance_index(b["size"], aft.predict_median(b), b.won)
concordance_index(b["size"], cox.predict_survival_function(b, times=range(20)).loc[9], b.won)
k_fold_cross_validation(CoxPHFitter(), df, "size", "won", k=3, scoring_method="concordance_index")
df = df.assign(region=towns.region)
a, b = df[:45], df[40:]
curves = CoxPHFitter().fit(a, "size", "won", strata="region").predict_survival_function(b, [9])
concordance_index(b["size"].values, curves.T.loc[b.index, 9].values, b.won.values)
concordance_index(b["size"].values, curves.iloc[0].values, b.won.values)
"""


def test_fits_predictions_and_scores(towns):
    python = cached_python(("lifelines",), print).executable
    (towns / "study.py").write_text(STUDY)
    recording = record(towns, "study.py", python)
    assert (recording.status, recording.gaps) == (0, []), recording.stderr
    assert {scoring.score.metric for scoring in recording.provenance.scorings} == {"concordance"}
    assert [fit.line for fit in recording.provenance.fits] == [7, 8, 15, 15, 15, 18]
    assert recording.scores(10) == [(45, 45, 0)]
    assert [recording.scores(line) for line in (11, 12, 13, 14, 19)] == [[(20, 5, 0)]] * 5
    assert recording.scores(15) == [(20, 0, 0)] * 3
    # The curves come back stratum by stratum.
    assert recording.scores(20)[0][2] > 10
