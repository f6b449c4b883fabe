"""Check that this machine can run an audit."""

import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass

from replaudit.refusal import Refusal
from replaudit.sandbox.environments.cache import cache_folder
from replaudit.sandbox.environments.python import uv
from replaudit.sandbox.environments.r import versions
from replaudit.sandbox.isolation.choice import find_sandbox

_ROOM_FOR_R = 3 * 2**30


@dataclass(frozen=True)
class Check:
    """If it is not `ok`, `detail` names the cause and the cure."""

    name: str
    ok: bool
    detail: str


def checks() -> list[Check]:
    """Installs bubblewrap if the machine has none, and nothing else."""
    return [
        _check("Cache", _cache),
        _check("Sandbox", lambda: f"{find_sandbox(lambda _: None).name} can isolate a study."),
        _check("R packages", lambda: f"conda-forge answers, and offers R {versions.newest()}."),
        _check("Python packages", _python_packages),
    ]


def _check(name: str, probe: Callable[[], str]) -> Check:
    try:
        return Check(name, True, probe())
    except Refusal as refusal:
        return Check(name, False, str(refusal))
    except OSError as error:
        return Check(name, False, f"{error}. Set REPLAUDIT_CACHE to a writable folder.")


def _cache() -> str:
    folder = cache_folder()
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()
    free = shutil.disk_usage(folder).free
    if free < _ROOM_FOR_R:
        raise Refusal(
            f"{folder} has {free / 2**30:.1f} GiB free, and R needs about {_ROOM_FOR_R // 2**30}. "
            "Make room, or set REPLAUDIT_CACHE to a folder on another disk."
        )
    return f"{folder} has {free / 2**30:.0f} GiB free."


def _python_packages() -> str:
    if not uv.resolve(["numpy"], uv.Terms()):
        if answer := uv.refusal("numpy"):
            raise Refusal(f"{answer} for numpy. Check UV_DEFAULT_INDEX and its credentials.")
        raise Refusal(
            f"The package index has no wheel of numpy for {uv.base_python()}. "
            "Check UV_DEFAULT_INDEX, or name an interpreter with --python."
        )
    return f"The package index answers, and has wheels for {uv.base_python()}."
