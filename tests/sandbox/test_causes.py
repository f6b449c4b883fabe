from pathlib import Path

from replaudit.sandbox.environments.interpreters import Interpreter
from replaudit.sandbox.running.causes import explained


def test_the_engine_that_a_model_asks_for_is_installed_for_a_retry():
    r = {"R": Interpreter(Path("Rscript"), ())}
    assert explained("Package install is required for kknn.", r).package == "kknn"
