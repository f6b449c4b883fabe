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
        ("ModuleNotFoundError: No module named 'lime'", "package", "It needs"),
        ("there is no package called 'gone'", "package", "It needs the package gone"),
        ('could not find function "f"', "package", "It may need a package"),
        ("unused argument (k = 1)", "version", "It uses something"),
        ("SyntaxError: Missing parentheses in call to 'print'", "version", "It is written for Py"),
        ("KeyError: 0", "version", "It uses something"),
        ("cannot open the connection", "file", "A data file"),
        ("Failed to open 'https://example.org/a.csv'", "network", "It tried to use the network"),
        ("Column `credentials` doesn't exist.", "error", "It failed with"),
        ("Can't get Google credentials.", "network", "It signs in"),
        ("ValueError: The api_key option must be set", "network", "It signs in"),
        ("pandoc version 1.12.3 or higher is required", "machine", "It needs something"),
        ("libGL.so.1: cannot open shared object file: No such file", "machine", "It needs some"),
        ("KeyError: 'display_name'", "error", "It failed with"),
        ("'NoneType' object has no attribute 'a'", "error", "It failed with"),
    ],
)
def test_an_error_gets_its_kind(error, kind, start):
    r = Interpreter(Path("Rscript"), (), unavailable=frozenset({"gone"}))
    cause = explained(error, {"R": r, "Python": Interpreter(Path("python"), ())})
    assert (cause.kind, cause.message[: len(start)]) == (kind, start)


@pytest.mark.parametrize(
    ("script", "code", "encoding", "cause"),
    [
        ("a.py", 'print(1)\nprint("caf\xe9")', "cp1252", "in another encoding than UTF-8"),
        ("a.py", "print(1)", "utf-16", "as UTF-16"),
        ("a.R", "print(1)", "utf-16", "as UTF-16"),
        ("a.R", 'x <- "\u8868"', "shift_jis", "in another encoding than UTF-8"),
        ("a.R", 'x <- "caf\xe9"\nx y', "cp1252", "unexpected symbol"),
        ("a.R", 'stop("caf\xe9")', "cp1252", "It failed with"),
    ],
)
def test_a_script_that_its_interpreter_cannot_decode(bench, script, code, encoding, cause):
    (run,) = bench.run({script: f"{code}\n".encode(encoding)})
    assert cause in run.cause
