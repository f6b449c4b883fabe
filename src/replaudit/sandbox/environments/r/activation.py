"""The variables that conda's activation scripts would set. The scripts themselves never run."""

from pathlib import Path

_PATHS = {
    "CC": "bin/*-conda-linux-gnu-cc",
    "CMDSTAN": "bin/cmdstan",
    "CXX": "bin/*-conda-linux-gnu-c++",
    "GDAL_DATA": "share/gdal",
    "GDAL_DRIVER_PATH": "lib/gdalplugins",
    "JAVA_HOME": "lib/jvm",
    "JAVA_LD_LIBRARY_PATH": "lib/jvm/lib/server",
    "PROJ_DATA": "share/proj",
    "UDUNITS2_XML_PATH": "share/udunits/udunits2.xml",
}


def activation(prefix: Path) -> dict[str, str]:
    found = {name: path for name, pattern in _PATHS.items() for path in prefix.glob(pattern)}
    # RcppParallel would look where it was built, and then no model of rstan's compiles.
    if (prefix / "include" / "tbb").exists():
        found |= {"TBB_INC": prefix / "include", "TBB_LIB": prefix / "lib"}
    return {name: str(path) for name, path in found.items()}
