"""The loading of adapters."""

import shutil
import subprocess
from importlib.resources import files


def test_a_folder_that_is_no_package_is_passed_over(tmp_path, python):
    """Git leaves the bytecode of a folder that it has removed."""
    recorder = shutil.copytree(files("replaudit.recorders") / "python", tmp_path / "recorder")
    for name in ("scipy", "removed"):
        (recorder / "adapters" / name / "__pycache__").mkdir(parents=True, exist_ok=True)
    command = [python, recorder / "launch.py", "-c", "print(6 * 7)"]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (ran.stdout, ran.stderr) == ("42\n", "")
