"""Small R packages of a test's own."""

import subprocess
from pathlib import Path


def install_r_package(rscript, library, name, code):
    """Installs a package that exports all of `code`, and gives the library."""
    source = library / "source"
    (source / "R").mkdir(parents=True)
    (source / "R" / "all.R").write_text(code)
    (source / "DESCRIPTION").write_text(f"Package: {name}\nVersion: 1.0\n")
    (source / "NAMESPACE").write_text('exportPattern(".")\n')
    install = ["CMD", "INSTALL", "--no-byte-compile", "--no-test-load", "-l", library, source]
    subprocess.run([Path(rscript).with_name("R"), *install], check=True, capture_output=True)
    return library
