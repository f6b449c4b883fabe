from auditing import write_study

from replaudit.pipeline.steps import run_audit
from replaudit.sandbox.options import Options


def test_results_that_a_script_which_was_left_out_makes_are_said_to_be_shipped(tmp_path, python):
    files = {
        "01_show.py": "import pickle\nprint(pickle.load(open('model.pkl', 'rb')))",
        "02_show.py": "import pandas as pd\npd.read_csv('means.csv')\npd.read_csv('raw.csv')",
        "estimate.py": "import pickle\nimport pandas as pd\n"
        "pickle.dump(1, open('model.pkl', 'wb'))\n"
        "pd.DataFrame().to_csv('means.csv')\npd.DataFrame().to_csv('unread.csv')",
        "model.pkl": "I1\n.",
        **dict.fromkeys(["means.csv", "raw.csv", "unread.csv"], "x\n1\n2\n"),
    }
    write_study(tmp_path / "study", files)
    quick = Options(recheck=0, blind=0, retry=False, python=python)
    audit = run_audit(tmp_path / "study", tmp_path / "out", quick)
    assert audit.not_rebuilt == ("model.pkl", "means.csv")
    assert [(each.file, each.line) for each in audit.interventions] == [
        ("estimate.py", 3),
        ("estimate.py", 4),
    ]
