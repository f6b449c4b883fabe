"""A file that came with the study stands, unless the run changed it or updates it in place."""

import os

import pytest
from auditing import audit_marked
from recording import record

from replaudit.provenance import listing
from replaudit.sandbox.options import Options

ROWS = "x,y\n" + "".join(f"{n},{n * n % 17}\n" for n in range(40))
STANDING = {"untouched", "overwritten", "emptied", "built", "illegible", "caught"}
STALE = {"updated", "unreached", "changed", "untold"}
STUDIES = {
    "R": """\
d <- read.csv("base.csv"); inside <- function(name) file.path(".", name)
write.csv(absent, "untouched.csv")
write.csv(absent, inside("built.csv"))
part <- d; part <- absent(part); write.csv(part[1:30, ], "overwritten.csv")
writeLines(absent(), "emptied.csv")
u <- read.csv("updated.csv"); write.csv(absent(u), "updated.csv")
{ absent(); write.csv(read.csv("unreached.csv"), "unreached.csv") }
write.csv(d[1:20, ], "changed.csv"); write.csv(absent, "changed.csv")
write.csv(d[1:22, ], "untold.csv"); write.csv(absent, tolower("UNTOLD.CSV" |> trimws()))
source("old.R")
try(writeLines(absent(), "caught.csv"))
write.csv(d[1:25, ], "rebuilt.csv")
""",
    "py": """\
import numpy as np, pandas as pd
d = pd.read_csv("base.csv"); inside = lambda name: "./" + name
absent.to_csv("untouched.csv")
absent.to_csv(inside("built.csv"))
part = d; part = absent(part); part[:30].to_csv("overwritten.csv")
with open("emptied.csv", "w") as file: file.write(absent)
u = pd.read_csv("updated.csv"); absent(u).to_csv("updated.csv")
if d is not None: absent(); pd.read_csv("unreached.csv").to_csv("unreached.csv")
d[:20].to_csv("changed.csv"); absent.to_csv("changed.csv")
d[:22].to_csv("untold.csv"); absent.to_csv("UNTOLD.CSV".lower())
import subprocess, sys; subprocess.run([sys.executable, "old.py"])
try: open("caught.csv", "w").write(absent)
except NameError: pass
d[:25].to_csv("rebuilt.csv")
""",
}
FITS = {
    "R": 'm <- lm(y ~ x, read.csv("{}.csv"))\n',
    "py": 'e = pd.read_csv("{}.csv"); np.polyfit(e.x, e.y, 1)\n',
}


@pytest.mark.parametrize("ending", STUDIES)
def test_which_files_stand(tmp_path, request, ending):
    names = sorted({*STANDING, *STALE, "rebuilt"})
    for number, name in enumerate(["base", *names]):
        (tmp_path / f"{name}.csv").write_text(f"{ROWS}{number},0\n")
        os.utime(tmp_path / f"{name}.csv", (1e9, 1e9))
    script = tmp_path / f"study.{ending}"
    script.write_text(STUDIES[ending] + "".join(map(FITS[ending].format, names)))
    (tmp_path / "old.R").write_text('x <- )\nwrite.csv(x, "illegible.csv")\n')
    (tmp_path / "old.py").write_text('print "old"\nx.to_csv("illegible.csv")\n')
    interpreter = request.getfixturevalue("rscript" if ending == "R" else "python")
    provenance = record(tmp_path, script.name, interpreter).provenance

    first = STUDIES[ending].count("\n") + 1
    fits = {names[fit.line - first]: fit for fit in provenance.fits}
    known = {name: fit.rows for name, fit in fits.items() if not fit.outcome.lost}
    assert known == dict.fromkeys(STANDING, 41) | {"rebuilt": 25}
    said = {path.removesuffix(".csv") for path in listing.shipped_files(provenance)}
    assert said == STANDING
    assert {(tmp_path / f"{name}.csv").stat().st_mtime for name in STANDING} == {1e9}


def test_a_workspace_is_not_saved_over_after_a_failure(tmp_path, rscript):
    (tmp_path / "make.R").write_text(
        'd <- data.frame(x = 1:40, y = sin(1:40)); save.image("a.rda")'
    )
    (tmp_path / "study.R").write_text(
        'd <- read.csv("raw.csv")\nsave.image("a.rda")\nload("a.rda")\nm <- lm(y ~ x, d)\n'
    )
    record(tmp_path, "make.R", rscript)
    os.utime(tmp_path / "a.rda", (1e9, 1e9))
    recording = record(tmp_path, "study.R", rscript)
    assert ([fit.rows for fit in recording.provenance.fits], recording.gaps) == ([40], [])


def test_a_file_stands_when_its_script_runs_out_of_time(tmp_path, python):
    files = {
        "1_clean.py": "import time\ntime.sleep(60)\nopen('plots.csv', 'w').write('')",
        "2_read.py": "import csv, numpy\nrows = list(csv.reader(open('plots.csv')))",
    }
    audit = audit_marked(tmp_path, files, Options(python=python, timeout=4), whole=False)
    assert audit.interventions[0].message.startswith("plots.csv could not be rebuilt")


CLEAN_R = """
    load(file.path(folder, "raw.RData"))
    if (!exists("raw")) stop("Ask us for the raw data")
    write.csv(raw, file.path(folder, "plots.csv"))
"""
FIT_R = """
    d <- read.csv(file.path(folder, "plots.csv"))
    m <- lm(crop ~ rain, d)
"""
CLEAN_PY = """
    import os, sys
    if not os.path.exists("raw.csv"):
        sys.exit("Ask us for the raw data")
    raw.to_csv("plots.csv")
"""
FIT_PY = """
    import numpy as np
    d = np.genfromtxt("plots.csv", delimiter=",", names=True)
    np.polyfit(d["rain"], d["crop"], 1)
"""
EACH = 'import runpy, subprocess, sys\nfor name in ["clean.py", "fit.py"]:\n    '
MASTERS = {
    "source": ("master.R", 'folder <- "."\nfor (name in c("clean.R", "fit.R")) source(name)'),
    "shell": ("run_all.sh", "set -e\nRscript quits.R\npython fit.py"),
    "subprocess": ("run_all.py", EACH + "subprocess.run([sys.executable, name], check=True)"),
    "runpy": ("run_all.py", EACH + "runpy.run_path(name)"),
}


@pytest.mark.parametrize("kind", MASTERS)
def test_a_master_goes_on_to_the_script_that_reads_the_file(tmp_path, python, rscript, kind):
    name, master = MASTERS[kind]
    scripts = {"clean.R": CLEAN_R, "fit.R": FIT_R, "clean.py": CLEAN_PY, "fit.py": FIT_PY}
    scripts["quits.R"] = 'quit(status = 3)\nwrite.csv(raw, "plots.csv")'
    files = {name: master, **{file: code for file, code in scripts.items() if file in master}}
    audit = audit_marked(tmp_path, files, Options(python=python, rscript=rscript), whole=False)
    assert (audit.runs[0].status, audit.gaps) == ("failed", ())
    assert [fit.rows for fit in audit.fits] == [300]
    assert audit.interventions[0].message.startswith("plots.csv could not be rebuilt")


IN_VAIN = {
    "R": """\
raw <- do.call(rbind, lapply(list.files("raw", full.names = TRUE), read.csv))
write.csv(raw, "table.csv")
cat("x,y\\n", file = "grown.csv")
for (k in 1:30) cat(k, ",1\\n", sep = "", file = "grown.csv", append = TRUE)
""",
    "py": """\
import glob
rows = [open(name).read() for name in glob.glob("raw/*")]
with open("table.csv", "w") as file: file.write("x,y\\n" + "".join(rows[1:]))
with open("grown.csv", "w") as file: file.write("x,y\\n")
with open("grown.csv", "a") as file: file.write("1,1\\n" * 30)
""",
}


@pytest.mark.parametrize("has_raw", [False, True])
@pytest.mark.parametrize("ending", IN_VAIN)
def test_a_table_of_no_files_does_not_replace_the_shipped_one(tmp_path, request, ending, has_raw):
    (tmp_path / "raw").mkdir()
    for name in ["table.csv", "grown.csv", *["raw/a.csv"] * has_raw]:
        (tmp_path / name).write_text("x,y\n" if "raw" in name else ROWS)
        os.utime(tmp_path / name, (1e9, 1e9))
    (tmp_path / f"clean.{ending}").write_text(IN_VAIN[ending])
    interpreter = request.getfixturevalue("rscript" if ending == "R" else "python")
    assert record(tmp_path, f"clean.{ending}", interpreter).gaps == []
    assert ((tmp_path / "table.csv").read_text() == ROWS) != has_raw
    assert (tmp_path / "grown.csv").read_text().count("\n") == 31
