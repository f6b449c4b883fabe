"""What a build from source needs of a machine. All of it comes from conda-forge."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from replaudit.sandbox.environments.r.catalogue import Package

MAKEVARS = Path(__file__).with_name("Makevars")
# R calls its compilers by their long names, but a package's `configure` often does not.
_PROGRAMS = (
    "cc",
    "c++",
    "gcc",
    "g++",
    "cpp",
    "gfortran",
    "ar",
    "as",
    "ld",
    "nm",
    "ranlib",
    "strip",
)
# How `SystemRequirements` names each of conda-forge's packages.
_LIBRARIES = {
    "cmake": "cmake",
    "fftw": "fftw3?",
    "geos": "geos",
    "glpk": "glpk",
    "gmp": "gmp",
    "gsl": "gsl|gnu scientific library",
    "jags": "jags",
    "libgdal": "gdal",
    "libxml2-devel": "xml2",
    "mpfr": "mpfr",
    "nlopt": "nlopt",
    "openssl": "openssl",
    "proj": "proj",
    "udunits2": "udunits-?2?",
    "zlib": "zlib(1g)?",
}


def tools(packages: Iterable[Package]) -> set[str]:
    text = " ".join(each.about.fields.get("SystemRequirements", "") for each in packages).lower()
    found = {name for name, words in _LIBRARIES.items() if re.search(rf"\b(lib)?({words})\b", text)}
    return found | {"pkg-config"} if found else found


def link_programs(prefix: Path, folder: Path) -> None:
    for name in _PROGRAMS:
        for program in sorted(prefix.glob(f"bin/*-conda-*-gnu-{name}"))[:1]:
            (folder / name).symlink_to(program)


def variables(prefix: Path) -> dict[str, str]:
    return {
        "MAKEFLAGS": f"-j{os.cpu_count() or 1}",
        "R_MAKEVARS_USER": str(MAKEVARS),
        "PKG_CONFIG_PATH": str(prefix / "lib" / "pkgconfig"),
        "R_INSTALL_TAR": "internal",
    }
