"""Check that this machine can run an audit."""

import shutil
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import date
from functools import partial

from replaudit.languages.r.language import R
from replaudit.refusal import Refusal
from replaudit.sandbox.environments import indexes
from replaudit.sandbox.environments.cache import cache_folder
from replaudit.sandbox.environments.python import uv
from replaudit.sandbox.environments.r import repositories, services, versions
from replaudit.sandbox.isolation.choice import find_sandbox

_ROOM_FOR_R = 3 * 2**30
_RELEASE = repositories.bioconductor_release("{}.{}".format(*R.oldest), date.max)
_R_SERVICES: dict[str, tuple[str, Callable[[services.Service], object]]] = {
    "CRAN": (services.CRAN, repositories.cran),
    "CRAN's snapshots": (services.SNAPSHOTS, partial(repositories.snapshot, day=None)),
    "Bioconductor": (
        services.BIOCONDUCTOR,
        partial(repositories.bioconductor, release=_RELEASE),
    ),
}


@dataclass(frozen=True)
class Check:
    """If it is not `ok`, `detail` names the cause and the cure.

    Audits run without one that is not `vital`, though some studies will lack a package.
    """

    name: str
    ok: bool
    detail: str
    vital: bool = True

    @property
    def status(self) -> str:
        return "ok" if self.ok else "FAILED" if self.vital else "note"


def checks() -> list[Check]:
    """Installs bubblewrap if the machine has none, and nothing else."""
    with ThreadPoolExecutor() as threads:
        asked = threads.map(lambda name: _check(name, partial(_r_service, name)), _R_SERVICES)
    return [
        _check("Cache", _cache),
        _check("Sandbox", lambda: f"{find_sandbox(lambda _: None).name} can isolate a study."),
        _check("R packages", lambda: f"conda-forge answers, and offers R {versions.newest()}."),
        *(replace(check, vital=False) for check in asked),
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


def _r_service(name: str) -> str:
    variable, opened = _R_SERVICES[name]
    if not (service := services.chosen(variable, fresh=True)):
        return f"It is not asked. To use one, set {variable}."
    if not opened(service) or service.troubles:
        raise Refusal(
            f"Some R packages cannot be installed, as {services.trouble([service])}. "
            f"Set {variable} to a mirror, or to off."
        )
    return f"{indexes.without_secrets(service.address)} answers."


def _python_packages() -> str:
    if not uv.resolve(["numpy"], uv.Terms()):
        if answer := uv.refusal("numpy"):
            raise Refusal(f"{answer} for numpy. Check UV_DEFAULT_INDEX and its credentials.")
        raise Refusal(
            f"The package index has no wheel of numpy for {uv.base_python()}. "
            "Check UV_DEFAULT_INDEX, or name an interpreter with --python."
        )
    return f"The package index answers, and has wheels for {uv.base_python()}."
