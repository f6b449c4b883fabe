"""The R recorder as byte code, made once for each R and each version of the recorder."""

import hashlib
import subprocess
from pathlib import Path

from replaudit.refusal import Refusal
from replaudit.sandbox.cache import Manifest, Progress, environment
from replaudit.sandbox.interpreters import Interpreter

_RECORDER = Path(__file__).resolve().parent.parent / "recorders" / "r"


def compiled_r_recorder(r: Interpreter, progress: Progress) -> Path | None:
    """Its folder in the cache. Without one the recorder runs from its sources, more slowly."""
    stamp = hashlib.sha256(f"{r.executable} {r.executable.stat().st_mtime_ns}".encode())
    for source in sorted(_RECORDER.glob("R/*.R")):
        stamp.update(source.read_bytes())
    wanted = frozenset([stamp.hexdigest()])

    def build(prefix: Path) -> Manifest:
        command = [r.executable, "--vanilla", _RECORDER / "compile.R", _RECORDER, prefix]
        subprocess.run([*map(str, command)], cwd=prefix, capture_output=True, check=True)
        return Manifest(wanted)

    try:
        return environment("R-recorder", wanted, build, progress).prefix
    except (Refusal, subprocess.CalledProcessError):
        return None
