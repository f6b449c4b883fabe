import pytest
from msgspec.structs import replace

from replaudit.refusal import Refusal
from replaudit.result import Finding
from replaudit.study.folder import open_study
from replaudit.study.source.script import Script

SETTINGS = """
format = 1
entries = ["b.R 2", { script = "a.R", arguments = [200, "two words"] }]
paper = "paper.md"
timeout = 9000
memory = "1G"

[[accept]]
rule = "in-sample-score"
file = "./a.R"
line = 3
reason = "Shown as training error."
"""
FILES = {"a.R": "1", "b.R": "2", "paper.md": "", "../outside.md": "", "../outside.R": ""}


def test_entries_and_limits(folder):
    root = folder(FILES | {"replaudit.toml": SETTINGS})
    study = open_study(root)
    assert study.scripts == (Script("b.R", "R", ("2",)), Script("a.R", "R", ("200", "two words")))
    assert study.settings.timeout_within(3600) == 3600
    assert study.settings.memory_within(2**32) == 2**30
    assert open_study(root, ["a.R"]).scripts == (Script("a.R", "R"),)


def test_only_the_named_finding_is_accepted(folder):
    settings = open_study(folder(FILES | {"replaudit.toml": SETTINGS})).settings
    place = {"rule": "in-sample-score", "file": "a.R", "line": 3}
    finding = Finding(**place, severity="error", evidence="traced", message="", mend="")
    assert settings.accepted(finding) == "Shown as training error."
    for change in ({"line": 4}, {"file": "b.R"}, {"rule": "unused-holdout"}):
        assert settings.accepted(replace(finding, **change)) is None
    assert list(settings.unmatched([finding])) == []
    [remark] = settings.unmatched([replace(finding, line=4)])
    assert "no such finding" in remark.message


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sandbox = false", "unknown field `sandbox`"),
        ("format = 2", "`format`"),
        ("timeout = ", "not valid TOML"),
        ("timeout = nan", "`timeout`"),
        ("memory = '8'", "give a size with its unit"),
        ("paper = '../outside.md'", "not a file inside the study"),
        ("entries = ['../outside.R']", "is not an R or Python script in the study"),
        ("[[accept]]\nrule = 'a'\nfile = 'a.R'", "missing required field `reason`"),
        ("[[accept]]\nrule = 'a'\nfile = 'a.R'\nreason = ' '", "give a `reason`"),
    ],
)
def test_refusals(folder, text, message):
    with pytest.raises(Refusal, match=message):
        open_study(folder(FILES | {"replaudit.toml": text}))
