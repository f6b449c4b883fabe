import os
import re
import subprocess
from collections import Counter
from importlib.resources import files
from pathlib import Path


def test_the_recorders_own_tests_pass(rscript):
    folder = Path(__file__).with_name("testthat")
    sources = files("replaudit.recorders") / "r" / "R"
    env = {**os.environ, "RECORDER_SOURCES": str(sources), "TESTTHAT_EDITION": "3"}
    command = [rscript, "-e", "testthat::test_dir(commandArgs(TRUE))", str(folder)]
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def test_no_file_of_the_recorder_replaces_a_name_of_another():
    sources = (files("replaudit.recorders") / "r" / "R").iterdir()
    texts = [source.read_text(encoding="utf-8") for source in sources]
    names = Counter(name for text in texts for name in re.findall(r"(?m)^(\S+) <- ", text))
    assert [name for name, count in names.items() if count > 1] == []


def test_every_function_that_the_recorder_calls_is_defined(rscript):
    code = """
    recorder <- new.env(parent = baseenv())
    for (file in list.files(commandArgs(TRUE), full.names = TRUE)) sys.source(file, recorder)
    own <- Filter(function(f) typeof(f) == "closure", as.list(recorder))
    called <- unlist(lapply(own, function(f) codetools::findGlobals(f, FALSE)$functions))
    cat(Filter(function(name) !exists(name, recorder), unique(called)))
    """
    folder = files("replaudit.recorders") / "r" / "R"
    done = subprocess.run([rscript, "-e", code, str(folder)], capture_output=True, check=True)
    # A worker's task finds `run` in an environment that is made for it.
    assert set(done.stdout.decode().split()) <= {"run"}
