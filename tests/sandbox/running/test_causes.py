from pathlib import Path

import pytest

from replaudit.sandbox.environments.interpreters import Interpreter
from replaudit.sandbox.running.causes import explained


def test_the_engine_that_a_model_asks_for_is_installed_for_a_retry():
    r = {"R": Interpreter(Path("Rscript"), ())}
    assert explained("Package install is required for kknn.", r).package == "kknn"
    assert explained("Please install the kknn package to use this engine.", r).package == "kknn"


@pytest.mark.parametrize(
    ("error", "kind", "start"),
    [
        ("ModuleNotFoundError: No module named 'lime'", "unforeseen_package", "It needs"),
        ("there is no package called 'gone'", "other", "It needs the package gone"),
        ('could not find function "f"', "other", "It may need a package"),
        ("unused argument (k = 1)", "changed_api", "It uses something"),
        ("KeyError: 0", "changed_api", "It uses something"),
        ("cannot open the connection", "other", "A data file"),
        ("'NoneType' object has no attribute 'a'", "unexplained", "It failed with"),
    ],
)
def test_an_error_gets_its_kind(error, kind, start):
    r = Interpreter(Path("Rscript"), (), unavailable=frozenset({"gone"}))
    cause = explained(error, {"R": r, "Python": Interpreter(Path("python"), ())})
    assert (cause.kind, cause.message[: len(start)]) == (kind, start)
