"""What a whole audit costs beside the plain script, on the same interpreter.

Run as `python benchmarks/overhead.py [WORKLOAD...]` on an idle machine. Each round runs the plain
script, `replaudit audit --no-recheck` and, in Python, splitguard. Ratios are medians of the rounds.
"""

import argparse
import json
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import psutil

from replaudit.sandbox.environments.python.installer import cached_python
from replaudit.sandbox.environments.r.library import cached_r

WORKLOADS = Path(__file__).with_name("workloads")
REPLAUDIT = (sys.executable, "-m", "replaudit")
GUARDED = "import runpy, sys, splitguard.auto; runpy.run_path(sys.argv[1], run_name='__main__')"
THROUGH_API = """import replaudit, sys
study, out, option, interpreter = sys.argv[1:]
replaudit.audit(study, out, recheck=False, **{option.strip("-"): interpreter})"""


class Table(NamedTuple):
    """The size of the data. A region is a group of rows."""

    rows: int
    columns: int = 4
    regions: int = 500


TABLES = {
    "apply.R": Table(250_000),
    "apply.py": Table(500_000),
    "bootstrap.R": Table(2000, 18),
    "bootstrap.py": Table(2000, 18),
    "forecasts.R": Table(20_000),
    "forecasts.py": Table(7000),
    "groups.R": Table(500_000, regions=100_000),
    "groups.py": Table(200_000, regions=40_000),
    "inner.R": Table(6000, 18),
    "inner.py": Table(4000, 18),
    "large.R": Table(1_000_000, 18),
    "large.py": Table(1_000_000, 18),
    "likelihood.R": Table(2000),
    "likelihood.py": Table(2000),
    "rows.R": Table(100_000),
    "rows.py": Table(100_000),
    "wide.R": Table(500, 20_000),
    "wide.py": Table(500, 10_000),
}


class Cost(NamedTuple):
    """`memory` is the peak of all processes together."""

    seconds: float
    memory: int


def cost(command, folder):
    start, memory = time.perf_counter(), 0
    process = psutil.Popen(
        command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while process.poll() is None:
        with suppress(psutil.Error):
            sizes = [each.memory_info().rss for each in (process, *process.children(True))]
            memory = max(memory, sum(sizes))
            process.wait(0.05)
    if process.returncode not in (0, 1, 3):
        sys.exit(f"{command} ended with status {process.returncode}")
    return Cost(time.perf_counter() - start, memory)


def write_data(folder, table):
    """People with a region, some features and an outcome, and the wealth of each region."""
    rng = np.random.default_rng(1)
    features = rng.normal(size=(table.rows, table.columns))
    people = pd.DataFrame(features).add_prefix("x").round(5)
    people.insert(0, "region", np.sort(rng.integers(table.regions, size=table.rows)))
    people["y"] = (features[:, :3].sum(axis=1) + rng.logistic(size=table.rows) > 0).astype(int)
    people.to_csv(folder / "people.csv", index=False)
    wealth = pd.Series(rng.normal(size=table.regions), name="wealth").round(5)
    wealth.to_csv(folder / "regions.csv", index_label="region")


def lay_out(name, folder, args):
    """The study's scripts, with the sizes in them scaled."""
    folder.mkdir(parents=True)
    source = "print(1)\n" if name.startswith("trivial") else (WORKLOADS / name).read_text()

    def scaled(found):
        return f"{found[1]}{round(int(found[2]) * args.passes)}"

    source = re.sub(r"^((?:PASSES|STEPS) \S+ )([\d_]+)$", scaled, source, flags=re.MULTILINE)
    scripts = [f"{number:03}_study{Path(name).suffix}" for number in range(args.scripts)]
    for script in scripts:
        (folder / script).write_text(source)
    if name in TABLES:
        factors = (args.rows, args.columns, args.groups)
        write_data(folder, Table(*map(round, np.multiply(TABLES[name], factors))))
    return scripts


def in_turn(commands, folder):
    costs = [cost(command, folder) for command in commands]
    return Cost(sum(each.seconds for each in costs), max(each.memory for each in costs))


def auditing(through, study, out, chosen):
    options = ("--no-recheck", "--out", out, *chosen)
    return {
        "command": (*REPLAUDIT, "audit", study, *options),
        "api": (sys.executable, "-c", THROUGH_API, study, out, *chosen),
        "batch": (*REPLAUDIT, "batch", study.parent, *options),
    }[through]


def measure(name, scratch, args):
    study, out = scratch / "archive" / "study", scratch / "out"
    scripts = lay_out(name, study, args)
    in_r = name.endswith(".R")
    if in_r:
        interpreter = args.rscript or cached_r(("dplyr", "randomForest"), print).executable
    else:
        packages = ("pandas", "scikit-learn", "splitguard")
        interpreter = args.python or cached_python(packages, print).executable
    chosen = ("--rscript" if in_r else "--python", interpreter)
    ways = {
        "plain": [(interpreter, script) for script in scripts],
        "replaudit": [auditing(args.through, study, out, chosen)],
    }
    if not (in_r or args.python):
        ways["splitguard"] = [(interpreter, "-c", GUARDED, script) for script in scripts]
    rounds = []
    for _ in range(args.rounds):
        shutil.rmtree(out, ignore_errors=True)
        rounds.append({way: in_turn(ways[way], study) for way in ways})
    (saved,) = out.rglob("audit.json")
    audit = json.loads(saved.read_text())
    if any(run["status"] != "ok" for run in audit["runs"]):
        sys.exit(f"{name} did not run: {audit['runs']}")
    report(name, rounds, audit, saved.parent)


def report(name, rounds, audit, out):
    def median(way, field):
        return statistics.median(getattr(each[way], field) for each in rounds)

    seconds, memory = median("plain", "seconds"), median("plain", "memory")
    print(f"{name}: plain {seconds:.1f} s, {memory / 1e6:.0f} MB")
    for way in list(rounds[0])[1:]:
        ratios = [each[way].seconds / each["plain"].seconds for each in rounds]
        print(
            f"  {way}: {median(way, 'seconds'):.1f} s, {statistics.median(ratios):.2f}x "
            f"({min(ratios):.2f} to {max(ratios):.2f}), {median(way, 'memory') / 1e6:.0f} MB"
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
    for size in ("rows", "columns", "groups", "passes"):
        parser.add_argument(f"--{size}", type=float, default=1, help=f"a factor on the {size}")
    parser.add_argument("--through", choices=("command", "api", "batch"), default="command")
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
