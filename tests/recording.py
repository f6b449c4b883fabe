"""Run a test's own script under a recorder, with no sandbox, and analyse its trace."""

import os
import subprocess
import tempfile
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from replaudit.provenance.gaps import gaps
from replaudit.provenance.provenance import Provenance

LAUNCHERS = {".py": "python/launch.py", ".r": "r/launch.R"}


@dataclass(frozen=True)
class Recording:
    stdout: str
    stderr: str
    status: int
    provenance: Provenance

    @property
    def gaps(self):
        return [f"{gap.line}: {gap.message}" for gap in gaps(self.provenance)]

    def scores(self, line=None):
        """(rows, rows in the fit, mismatched rows) of each score, or of those at one line."""
        return [
            (scoring.rows, scoring.in_fit, scoring.mismatched)
            for scoring in self.provenance.scorings
            if line in (None, scoring.score.line)
        ]

    def numbers(self, lineage):
        """The source row numbers, from 1, of a lineage's main strand, element by element."""
        index = self.provenance.index
        return index.numbers(index.units(index.main(lineage).rows)).tolist()


def record(folder, script, interpreter, trace=None, allowance=None):
    """Pass one `trace` folder to several calls to follow rows from script to script.

    An `allowance` of 0 lets go of loops as early as is permitted, and `math.inf` never does.
    """
    with tempfile.TemporaryDirectory() as scratch:
        trace = Path(trace or scratch)
        trace.mkdir(exist_ok=True)
        launcher = files("replaudit.recorders") / LAUNCHERS[Path(script).suffix.lower()]
        variables = {
            "REPLAUDIT_ROOT": str(Path(folder).resolve()),
            "REPLAUDIT_TRACE": str(trace.resolve()),
            "REPLAUDIT_RUN": str(len(list(trace.glob("*.jsonl"))) + 1),
        }
        if allowance is not None:
            variables["REPLAUDIT_ALLOWANCE"] = str(allowance)
        done = subprocess.run(
            [interpreter, str(launcher), script],
            cwd=folder,
            env=os.environ | variables,
            capture_output=True,
            text=True,
            check=False,
        )
        return Recording(done.stdout, done.stderr, done.returncode, Provenance.read(trace))
