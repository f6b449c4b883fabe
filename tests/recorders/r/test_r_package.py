import subprocess
from importlib.resources import files


def test_the_recorders_own_tests_pass(rscript):
    folder = files("replaudit.recorders") / "r" / "tests" / "testthat"
    command = [rscript, "-e", "testthat::test_dir(commandArgs(TRUE))", str(folder)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
