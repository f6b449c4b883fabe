from dataclasses import dataclass
from pathlib import Path

import pytest

from replaudit.result import Run
from replaudit.sandbox.options import Options
from replaudit.sandbox.running.rerun import Rerun, rerun
from replaudit.study.folder import open_study


@dataclass
class Bench:
    """A study's folder, and the place for its rerun."""

    root: Path
    out: Path

    def write(self, files: dict[str, str | bytes]) -> None:
        for name, content in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(
                content.encode() if isinstance(content, str) else content
            )

    def run(self, files: dict[str, str | bytes], **options) -> tuple[Run, ...]:
        return self.rerun(files, **options).runs

    def rerun(self, files: dict[str, str | bytes], entries=(), **options) -> Rerun:
        self.write(files)
        self.out.mkdir(parents=True, exist_ok=True)
        chosen = Options(**{"blind": 0, **options})
        return rerun(open_study(self.root, entries), self.out, chosen, print)

    def printed(self) -> str:
        return "".join(log.read_text() for log in sorted(self.out.glob("logs/*.stdout")))

    def written(self) -> list[str]:
        folder = self.out / "written"
        return sorted(str(p.relative_to(folder)) for p in folder.rglob("*") if not p.is_dir())


@pytest.fixture
def bench(tmp_path: Path, rscript: Path, python: Path) -> Bench:
    """The interpreters are asked for so that the cache can satisfy every study here."""
    return Bench(tmp_path / "my study", tmp_path / "out")


@pytest.fixture(params=["bubblewrap", "landlock"])
def sandbox(request, monkeypatch) -> str:
    monkeypatch.setenv("REPLAUDIT_SANDBOX", request.param)
    return request.param
