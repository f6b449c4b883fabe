"""The values that are saved beside the trace."""

import json

from recording import record

from replaudit.provenance.events import Source
from replaudit.provenance.samples import Samples


def test_samples_hold_a_source_and_the_first_fold(towns, python):
    (towns / "study.py").write_text(
        "import pandas as pd\n"
        "from sklearn.linear_model import RidgeClassifier\n"
        "from sklearn.model_selection import KFold, cross_val_score\n"
        "df = pd.read_csv('towns.csv', index_col='region')\n"
        "cross_val_score(RidgeClassifier(), df[['size']], df.won, cv=KFold(3))\n"
        "print(df.won.tolist())\n"
    )
    recording = record(towns, "study.py", python, towns / "trace")
    samples, provenance = Samples(towns / "trace"), recording.provenance
    (source,) = provenance.trace.all(Source)
    columns = samples.of(source.id)
    assert columns["region"][:3].tolist() == [*"bca"]
    assert columns["gap"].isna().sum() == 6
    won, size = samples.whole(provenance.fits[0].id)
    assert list(map(int, won)) == json.loads(recording.stdout)[20:]
    assert size.tolist() == [row + 0.5 for row in range(21, 61)]
    assert samples.whole(provenance.fits[1].id) == []
