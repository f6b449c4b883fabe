import os
import shutil
import subprocess
import sys
from pathlib import Path

import platformdirs
import pytest

CODE = "from replaudit.pipeline import own_process; own_process.set_up(); import later"


@pytest.mark.parametrize("compiled", [True, False])
def test_bytecode_goes_to_the_cache_only_if_the_libraries_have_none(tmp_path, compiled):
    library, skipped = Path(platformdirs.__file__).parent, shutil.ignore_patterns("__pycache__")
    shutil.copytree(library, tmp_path / "platformdirs", ignore=skipped)
    (tmp_path / "later.py").touch()
    if compiled:
        subprocess.run([sys.executable, "-m", "compileall", "-q", tmp_path], check=True)
    variables = os.environ | {"REPLAUDIT_CACHE": str(tmp_path / "cache")}
    subprocess.run([sys.executable, "-B", "-c", CODE], cwd=tmp_path, env=variables, check=True)
    assert any(tmp_path.glob("cache/compiled/**/later.*.pyc")) is not compiled
