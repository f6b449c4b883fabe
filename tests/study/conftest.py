import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest

from replaudit.languages.language import Arguments
from replaudit.study.folder import open_study
from replaudit.study.source.survey import Survey, survey

Files = dict[str, str | bytes]


@pytest.fixture
def folder(tmp_path: Path) -> Callable[[Files], Path]:
    def write(files: Files) -> Path:
        for name, content in files.items():
            path = tmp_path / "study" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "study"

    return write


@pytest.fixture
def surveyed(folder: Callable[[Files], Path], rscript: Path) -> Callable[[Files], Survey]:
    def run_r(arguments: Arguments, request: str) -> str:
        command = [rscript, *arguments]
        return subprocess.check_output(
            command, input=request, encoding="utf-8", env={"LANG": "C.UTF-8", "PATH": "/bin"}
        )

    return lambda files: survey(open_study(folder(files)), lambda language: run_r)
