"""What a whole audit costs beside the plain script, on the same interpreter.

Run as `python benchmarks/overhead.py [WORKLOAD...]` on an idle machine. Each round runs the plain
script, `replaudit audit --no-recheck` and, in Python, splitguard. Ratios are medians of the rounds.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil

from replaudit.sandbox.environments.python.installer import cached_python
from replaudit.sandbox.environments.r.library import cached_r

WORKLOADS = Path(__file__).with_name("workloads")
ROWS = {"bootstrap": 2000, "large": 1_000_000}
REPLAUDIT = (sys.executable, "-m", "replaudit")
GUARDED = "import runpy, sys, splitguard.auto; runpy.run_path(sys.argv[1], run_name='__main__')"
TRIVIAL = {".py": "print(1)\n", ".R": "print(1)\n"}


class Cost(NamedTuple):
    """`largest` is the peak memory of any one process, and `together` that of all at one time."""

    seconds: float
    largest: int
    together: int


def cost(command, folder):
    start, largest, together = time.perf_counter(), 0, 0
    process = psutil.Popen(
        command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while process.poll() is None:
        with suppress(psutil.Error):
            sizes = [each.memory_info().rss for each in (process, *process.children(True))]
            largest, together = max(largest, *sizes), max(together, sum(sizes))
            process.wait(0.05)
    if process.returncode not in (0, 1, 3):
        sys.exit(f"{command} ended with status {process.returncode}")
    return Cost(time.perf_counter() - start, largest, together)


def write_data(folder, rows):
    """Twenty columns: a region, 18 features and an outcome."""
    rng = np.random.default_rng(1)
    features = rng.normal(size=(rows, 18))
    outcome = features[:, :3].sum(axis=1) + rng.logistic(size=rows) > 0
    table = np.column_stack([rng.integers(500, size=rows), features, outcome])
    names = ",".join(["region", *(f"x{k}" for k in range(18)), "y"])
    plainly = {"delimiter": ",", "comments": ""}
    np.savetxt(folder / "people.csv", table, ["%d", *["%.5f"] * 18, "%d"], header=names, **plainly)
    regions = np.column_stack([np.arange(500), rng.normal(size=500)])
    np.savetxt(folder / "regions.csv", regions, ["%d", "%.5f"], header="region,wealth", **plainly)


def lay_out(name, folder, args):
    """The study's scripts, with the sizes in them scaled."""
    folder.mkdir()
    stem, suffix = Path(name).stem, Path(name).suffix
    source = TRIVIAL[suffix] if stem == "trivial" else (WORKLOADS / name).read_text()

    def scaled(found):
        return f"{found[1]}{round(int(found[2]) * args.passes)}"

    source = re.sub(r"^((?:PASSES|STEPS) \S+ )([\d_]+)$", scaled, source, flags=re.MULTILINE)
    scripts = [f"{number:03}_study{suffix}" for number in range(args.scripts)]
    for script in scripts:
        (folder / script).write_text(source)
    if stem in ROWS:
        write_data(folder, round(ROWS[stem] * args.rows))
    return scripts


def in_turn(commands, folder):
    costs = [cost(command, folder) for command in commands]
    return Cost(sum(c.seconds for c in costs), *map(max, list(zip(*costs, strict=True))[1:]))


def measure(name, scratch, args):
    study, out = scratch / "study", scratch / "out"
    scripts = lay_out(name, study, args)
    in_r = name.endswith(".R")
    if in_r:
        interpreter = args.rscript or cached_r((), print).executable
    else:
        packages = ("pandas", "scikit-learn", "splitguard")
        interpreter = args.python or cached_python(packages, print).executable
    chosen = ("--rscript" if in_r else "--python", interpreter)
    ways = {
        "plain": [(interpreter, script) for script in scripts],
        "replaudit": [(*REPLAUDIT, "audit", study, "--no-recheck", "--out", out, *chosen)],
    }
    if not (in_r or args.python):
        ways["splitguard"] = [(interpreter, "-c", GUARDED, script) for script in scripts]
    rounds = [{way: in_turn(ways[way], study) for way in ways} for _ in range(args.rounds)]
    audit = json.loads((out / "audit.json").read_text())
    if any(run["status"] != "ok" for run in audit["runs"]):
        sys.exit(f"{name} did not run: {audit['runs']}")
    report(name, rounds, audit, out)


def report(name, rounds, audit, out):
    def median(way, field):
        return statistics.median(getattr(each[way], field) for each in rounds)

    seconds, size = median("plain", "seconds"), median("plain", "largest")
    print(f"{name}: plain {seconds:.1f} s, {size / 1e6:.0f} MB")
    for way in list(rounds[0])[1:]:
        ratios = [each[way].seconds / each["plain"].seconds for each in rounds]
        largest, together = (median(way, field) for field in ("largest", "together"))
        print(
            f"  {way}: {median(way, 'seconds'):.1f} s, {statistics.median(ratios):.2f}x "
            f"({min(ratios):.2f} to {max(ratios):.2f}); largest process {largest / 1e6:.0f} MB, "
            f"{largest / median('plain', 'largest'):.2f}x; all together {together / 1e6:.0f} MB"
        )
    size = sum(path.stat().st_size for path in out.rglob("*") if path.is_file())
    print(
        f"  {audit['verdict']}, {len(audit['fits']):,} fits, {len(audit['scores']):,} scores; "
        f"report {(out / 'report.html').stat().st_size / 1e6:.2f} MB, folder {size / 1e6:.1f} MB",
        flush=True,
    )


def main():
    every = [
        *sorted(path.name for path in WORKLOADS.glob("*.*")),
        "trivial.py",
        "trivial.R",
        "help",
    ]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=every, help=", ".join(every))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--rows", type=float, default=1, help="a factor on the rows")
    parser.add_argument("--passes", type=float, default=1, help="a factor on passes and steps")
    parser.add_argument("--scripts", type=int, default=1, help="copies of the script")
    parser.add_argument("--rscript", help="by default, one from the cache")
    parser.add_argument("--python", help="by default, one from the cache, with splitguard")
    args = parser.parse_args()
    for name in args.workloads:
        if name == "help":
            times = [cost((*REPLAUDIT, "--help"), ".").seconds for _ in range(args.rounds)]
            print(f"--help: {statistics.median(times):.2f} s")
            continue
        with tempfile.TemporaryDirectory() as scratch:
            measure(name, Path(scratch), args)


if __name__ == "__main__":
    main()
