import textwrap
from pathlib import Path

import pytest

from replaudit.exhibits.outputs import formats
from replaudit.exhibits.outputs.gathering import gather
from replaudit.provenance.provenance import Provenance
from replaudit.sandbox.options import Options
from replaudit.sandbox.running.rerun import rerun
from replaudit.study.folder import open_study


def write(path: Path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, str):
        content = textwrap.dedent(content).lstrip("\n").encode()
    path.write_bytes(content)
    return path


@pytest.fixture
def read(tmp_path):
    """The sections of a file with some name and content."""
    return lambda name, content: formats.read(write(tmp_path / name, content))


@pytest.fixture
def gathered(tmp_path, rscript, python):
    """Rerun a study in `tmp_path / "study"`, and gather its outputs."""

    def run(files, without=(), only_rewritten=False, **options):
        for name, content in files.items():
            write(tmp_path / "study" / name, content)
        study = open_study(tmp_path / "study")
        (tmp_path / "out").mkdir()
        done = rerun(study, tmp_path / "out", Options(**options), print)
        assert all(run.status in ("ok", "skipped") for run in done.runs), done.runs
        provenance = Provenance.read(done.trace)
        assert not any(process.unreadable for process in provenance.trace.processes)
        return gather(study, done, provenance, without, only_rewritten=only_rewritten)

    return run
