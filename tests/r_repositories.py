"""R packages, and repositories of them in the layouts of CRAN, its snapshots and Bioconductor."""

import gzip
import io
import subprocess
import tarfile
from pathlib import Path


def description(name, version, **fields):
    fields = {"Package": name, "Version": version, **fields}
    return "".join(f"{key.replace('_', '/')}: {value}\n" for key, value in fields.items())


def package_files(name, version="1.0", code="", **fields):
    """It exports all of `code`, and `made()`, which gives its version."""
    return {
        "DESCRIPTION": description(name, version, **fields),
        "NAMESPACE": "exportPattern('^[^.]')\n",
        "R/code.R": f"made <- function() '{version}'\n{code}\n",
    }


def pack(archive: Path, files, extra=()):
    archive.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(archive, "w:gz") as tar:
        for path, text in files.items():
            member = tarfile.TarInfo(f"{archive.name.partition('_')[0]}/{path}")
            member.size, member.mode = len(text), 0o755
            tar.addfile(member, io.BytesIO(text.encode()))
        for member in extra:
            tar.addfile(member)
    return archive


def publish(repository: Path, name, version="1.0", code="", files=(), **fields):
    contrib = repository / "src/contrib"
    archive = contrib / fields.get("Path", "") / fields.get("File", f"{name}_{version}.tar.gz")
    pack(archive, package_files(name, version, code, **fields) | dict(files))
    with gzip.open(contrib / "PACKAGES.gz", "at") as index:
        index.write(description(name, version, **fields) + "\n")
    return archive


def archive(repository: Path, rscript, *releases):
    """Each release is a name, a version, its day and then, perhaps, more of its fields."""
    contrib = repository / "src/contrib"
    rows = []
    for name, version, day, *fields in releases:
        file = f"{name}/{name}_{version}.tar.gz"
        pack(contrib / "Archive" / file, package_files(name, version, **dict(*fields)))
        rows.append(
            f"data.frame(size = 1, mtime = as.POSIXct('{day} 12:00'), row.names = '{file}')"
        )
    (contrib / "Meta").mkdir()
    code = (
        f"all <- rbind({', '.join(rows)});"
        "saveRDS(split(all, dirname(rownames(all))), 'Meta/archive.rds')"
    )
    subprocess.run([rscript, "-"], input=code, text=True, cwd=contrib, check=True)
