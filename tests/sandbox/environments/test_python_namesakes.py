"""A public package stands in for one from an address if it has all that the study uses."""

from importlib.metadata import Distribution

import pytest
from auditing import write_study

from replaudit.sandbox.environments.python.namesakes import serves
from replaudit.study.folder import open_study


@pytest.mark.parametrize(
    ("code", "is_taken"),
    [
        ("import tides", False),
        ("import tides\ntides.load()\ntides.tokenize()", False),
        ("from tides import hidden", False),
        ("import os\nos.load()", False),
        ("import tides as t\nt.load()\nt.gauges.Gauge()", True),
        ("from tides.gauges import Gauge, LEVEL", True),
    ],
)
def test_it_must_have_every_name(tmp_path, code, is_taken):
    installed = {
        "tides/__init__.py": "def load():\n    hidden = 1",
        "tides/gauges.py": "LEVEL = 1\nclass Gauge: ...",
    }
    write_study(tmp_path / "site", installed | {"t.dist-info/RECORD": ",,\n".join(installed)})
    write_study(tmp_path / "study", {"a.py": code})
    public = Distribution.at(tmp_path / "site" / "t.dist-info")
    assert serves(public, open_study(tmp_path / "study")) is is_taken
