import re
import subprocess
from collections import Counter
from importlib.resources import files


def test_the_recorders_own_tests_pass(rscript):
    folder = files("replaudit.recorders") / "r" / "tests" / "testthat"
    command = [rscript, "-e", "testthat::test_dir(commandArgs(TRUE))", str(folder)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def test_no_file_of_the_recorder_replaces_a_name_of_another():
    sources = (files("replaudit.recorders") / "r" / "R").iterdir()
    texts = [source.read_text(encoding="utf-8") for source in sources]
    names = Counter(name for text in texts for name in re.findall(r"(?m)^(\S+) <- ", text))
    assert [name for name, count in names.items() if count > 1] == []
