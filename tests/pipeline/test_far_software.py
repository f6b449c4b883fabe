"""What other software than the authors' does to a difference."""

import pytest

from replaudit.evidence.fault import Fault
from replaudit.pipeline.software_drift import allowed_for
from replaudit.result import Finding
from replaudit.result.checklist import Version
from replaudit.rules.rule import Spot
from replaudit.study.folder import open_study


def r(stated, package=None):
    return Version(language="R", package=package, stated=stated, used="4.5.3", agrees=False)


@pytest.mark.parametrize(
    ("file", "version", "of_paper", "severity", "said"),
    [
        ("b.py", r("3.5.0"), False, "warning", "It differs."),
        ("a.R", r("4.5.2"), False, "warning", "R 4.5.3 in place of 4.5.2."),
        ("a.R", r("3.5.0", "sizes"), False, "warning", "sizes 4.5.3 in place of 3.5.0."),
        ("a.R", r("3.5.0"), True, "warning", "R 4.5.3 in place of 3.5.0."),
        ("a.R", r("3.5.0"), False, "note", "R 4.5.3 in place of 3.5.0."),
        ("a.R", r(None, "tool"), False, "note", "took tool from github.com/ann/tool."),
    ],
)
def test_software_that_is_far_off_leaves_a_gap(tmp_path, file, version, of_paper, severity, said):
    (tmp_path / "a.R").write_text("remotes::install_github('ann/tool')")
    (tmp_path / "b.py").write_text("print(1)")
    said_of_it = {"severity": "warning", "message": "It differs.", "mend": ""}
    finding = Finding(rule="output-differs", file=file, line=1, evidence="run", **said_of_it)
    fault = Fault(at=Spot(file, 1), may_drift=True, rests_on_paper=of_paper, **said_of_it)
    ((found, _),), gaps = allowed_for([(finding, fault)], open_study(tmp_path), lambda: [version])
    assert (found.severity, len(gaps)) == (severity, severity == "note")
    assert found.message.endswith(said)
