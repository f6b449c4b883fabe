"""How often the recorders trace random chains of row operations exactly, and how often wrongly.

Run as `python benchmarks/chains.py --chains 10000`. Everything is seeded. The exit status is 1 if
any id is wrong.
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

# Ahead of this folder, where this file would hide the package of the same name.
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from chains.comparison import EXACT, GRADES, WRONG, compare
from chains.python_loops import PYTHON_LOOPS
from chains.python_steps import PYTHON
from chains.r_loops import R_LOOPS
from chains.r_steps import R
from conftest import PYTHON_PACKAGES, R_PACKAGES

from replaudit.sandbox.environments.python.installer import cached_python
from replaudit.sandbox.environments.r.library import cached_r

LANGUAGES = {"R": R, "Python": PYTHON}
LOOPS = {"R": R_LOOPS, "Python": PYTHON_LOOPS}
CHAINS_A_SCRIPT = 500


def interpreter_for(name, args):
    if name == "R":
        return args.rscript or cached_r(R_PACKAGES, print).executable
    return args.python or cached_python(PYTHON_PACKAGES, print).executable


def summary(name, counts):
    shares = (f"{counts[g]:,} {g} ({counts[g] / counts.total():.2%})" for g in GRADES)
    return f"{name}: {counts.total():,} chains: {', '.join(shares)}"


def measure(name, args):
    interpreter, counts = interpreter_for(name, args), Counter()
    language = (LOOPS if args.loops else LANGUAGES)[name]
    for done in range(0, args.chains, CHAINS_A_SCRIPT):
        count = min(CHAINS_A_SCRIPT, args.chains - done)
        seed = f"{args.seed}-{done}"
        for result in compare(language, interpreter, seed, count, allowance=args.allowance):
            counts[result.grade] += 1
            if result.grade == WRONG or (args.verbose and result.grade != EXACT):
                print(result, flush=True)
        if counts.total() < args.chains:
            print("so far,", summary(name, counts), file=sys.stderr)
    print(summary(name, counts), flush=True)
    return counts[WRONG]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chains", type=int, default=1000, help="for each language")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--language", choices=LANGUAGES, help="by default, both")
    parser.add_argument("--loops", action="store_true", help="chains of loops over rows and groups")
    parser.add_argument("--allowance", default="0", help="seconds of tracing in loops, or inf")
    parser.add_argument("--rscript", help="by default, that of the tests")
    parser.add_argument("--python", help="by default, that of the tests")
    parser.add_argument("--verbose", action="store_true", help="show each chain that is not exact")
    args = parser.parse_args()
    wrong = [measure(name, args) for name in LANGUAGES if args.language in (None, name)]
    sys.exit(1 if any(wrong) else 0)


if __name__ == "__main__":
    main()
