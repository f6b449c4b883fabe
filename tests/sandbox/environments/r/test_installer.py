"""The R recorder, compiled ahead."""

from recording import record

from replaudit.sandbox.environments.interpreters import Interpreter
from replaudit.sandbox.environments.r.activation import activation
from replaudit.sandbox.environments.r.installer import users_own, with_recorder
from replaudit.sandbox.isolation.choice import find_sandbox

STUDY = """
m <- lm(mpg ~ wt, mtcars[1:20, ])
error <- mean((predict(m, mtcars) - mtcars$mpg)^2)
cat(any(startsWith(capture.output(.AutoloadEnv$.entered), "<bytecode")))
"""


def test_it_is_compiled_once_and_records_the_same(rscript, tmp_path, monkeypatch):
    r, sandbox = users_own(rscript), find_sandbox(print)
    monkeypatch.setenv("REPLAUDIT_CACHE", str(tmp_path / "cache"))
    steps = []
    folder = with_recorder(r, sandbox, steps.append).variables["REPLAUDIT_COMPILED_R"]
    assert str(with_recorder(r, sandbox, steps.append).needs[-1]) == folder
    assert steps == ["Compiling the R recorder, which later audits will reuse"]
    (tmp_path / "main.R").write_text(STUDY)
    for chosen, compiled in ((folder, "TRUE"), (tmp_path, "FALSE")):
        monkeypatch.setenv("REPLAUDIT_COMPILED_R", str(chosen))
        recording = record(tmp_path, "main.R", rscript)
        assert (recording.stdout, recording.scores()) == (compiled, [(32, 20, 0)])


def test_an_r_that_cannot_compile_it_gets_the_sources(tmp_path, monkeypatch):
    monkeypatch.setenv("REPLAUDIT_CACHE", str(tmp_path / "cache"))
    failing = tmp_path / "Rscript"
    failing.write_text("#!/bin/sh\nexit 1\n")
    failing.chmod(0o755)
    r = Interpreter(failing, ())
    assert with_recorder(r, None, print) == r


def test_only_what_is_installed_is_pointed_to(tmp_path):
    for folder in ("bin/cmdstan", "include", "lib"):
        (tmp_path / folder).mkdir(parents=True)
    assert activation(tmp_path) == {"CMDSTAN": str(tmp_path / "bin/cmdstan")}
    (tmp_path / "include/tbb").mkdir()
    assert activation(tmp_path)["TBB_INC"] == str(tmp_path / "include")
