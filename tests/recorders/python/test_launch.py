"""The launcher stands in for `python`."""

import subprocess
from importlib.resources import files

import pytest


@pytest.mark.parametrize(
    "words",
    [["-u", "tool/say.py", "-m", "1"], ["-um", "tool.say", "1"], ["-c", "import tool.say", "1"]],
)
def test_the_launcher_takes_pythons_command_line(tmp_path, python, words):
    (tmp_path / "tool").mkdir()
    (tmp_path / "tool/say.py").write_text("import sys\nprint(__name__, __package__, sys.argv)\n")
    launcher = str(files("replaudit.recorders") / "python/launch.py")
    traced, plain = (
        subprocess.run([python, *start, *words], cwd=tmp_path, capture_output=True, check=True)
        for start in ([launcher], [])
    )
    assert traced.stdout == plain.stdout
