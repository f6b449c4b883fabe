"""Code that was passed over is a gap, and ordinary ways of leaving or catching are none.

A line that ends in `#gap` must get a gap, and no other line may. At line 1 it stands for the file.
"""

import textwrap

import pytest
from auditing import write_study

from replaudit.pipeline.steps import run_audit
from replaudit.sandbox.options import Options

R_ORDINARY = """
    d <- read.csv("plots.csv")
    source("helpers.R")
    if (!requireNamespace("stats")) source("install.R")
    optional <- tryCatch(loadNamespace("absent"), error = function(e) NULL)
    if (!file.exists("cache.rds")) {
      saveRDS(lm(crop ~ rain, d), "cache.rds")
    } else {
      m <- readRDS("cache.rds")
    }
    method <- "simple"
    if (method == "simple") {
      m <- lm(crop ~ rain, d)
    } else {
      m <- lm(crop ~ rain * slope, d)
    }
    if (FALSE) {
      m <- lm(crop ~ slope, d)
    }
    p <- summary(m)$coefficients[2, 4]
    if (p > 0.5) m <- lm(crop ~ 1, d)
    slopes <- sapply(1:20, function(k) {
      tryCatch({
        if (k == 7) stop("singular")
        coef(lm(crop ~ rain, d[-k, ]))[2]
      }, error = function(e) NA)
    })
    big <- tryCatch(glm(soil ~ rain, gaussian, d), error = function(e) lm(crop ~ rain, d))
    again <- try(lm(crop ~ absent, d), silent = TRUE)
    if (inherits(again, "try-error")) again <- lm(crop ~ slope, d)
    if (inherits(again, "try-error")) again <- lm(crop ~ 1, d)
    if (is.null(big)) big <- lm(crop ~ 1, d)
    if (!exists("m")) m <- lm(crop ~ 1, d)
    done <- parallel::mccollect(parallel::mcparallel(1))
    for (name in c("absent.csv", "plots.csv")) {
      if (!file.exists(name)) next
      m <- lm(crop ~ rain, read.csv(name))
    }
    library(foreach)
    kept <- foreach(k = 1:10, .errorhandling = "remove") %do% {
      if (k == 4) stop("singular")
      lm(crop ~ rain, d[-k, ])
    }
    both <- foreach(k = 1:2) %do% lm(crop ~ rain, d[-k, ])
    kind <- "additive"
    if (kind == "crossed") m <- lm(crop ~ rain * slope, d)
    if (kind == "additive") m <- lm(crop ~ rain + slope, d)
    fits <- lapply(c(3, 50), fit_part)
    refit <- function(wanted = FALSE) {
      if (!wanted) return(NULL)
      lm(crop ~ slope, d)
    }
    refit()
    convert <- function(text) stop(text)
    try(convert("a"), silent = TRUE)
    sys.source("shared.R", globalenv())
    quit(status = 0)
    cat("Done")
"""
R_STUDY = {
    "master.R": """
        slow <- FALSE
        if (slow) source("slow.R")
        for (name in c("exits.R", "returns.R", "ordinary.R")) system2("Rscript", name)
        d <- read.csv("plots.csv")
        try(source("fails.R"), silent = TRUE)
        source("swallows.R")
        source("uncalled.R")
        # estimate(d)
    """,
    "ordinary.R": R_ORDINARY,
    "helpers.R": """
        fit_part <- function(n) {
          if (n < 10) return(NULL)
          lm(crop ~ rain, d[1:n, ])
        }
        unused <- function() glm(blight ~ rain, binomial, d)
    """,
    "install.R": 'install.packages("absent")',
    "shared.R": "m <- lm(crop ~ frost, d)",
    "slow.R": "m <- lm(crop ~ slope, d) #gap",
    "uncalled.R": "estimate <- function(d) lm(crop ~ slope, d) #gap",
    "exits.R": """
        d <- read.csv("plots.csv")
        if (!file.exists("restricted.csv")) quit("no") #gap
        m <- lm(crop ~ rain, d)
    """,
    "returns.R": """
        main <- function() {
          if (!file.exists("restricted.csv")) {
            return(invisible()) #gap
          }
          lm(crop ~ rain, read.csv("plots.csv"))
        }
        main()
    """,
    "fails.R": """
        total <- 1
        d$extra <- readRDS("restricted.rds") #gap
    """,
    "swallows.R": """
        e <- read.csv("plots.csv")
        robust <- FALSE
        if (robust) { #gap
          m <- lm(crop ~ rain + slope, e)
        }
        tryCatch({
          weights <- absent(e) #gap
          m <- lm(crop ~ rain, e, weights = weights)
        }, error = function(e) message("skipped"))
        other <- try(readRDS("restricted.rds"), silent = TRUE)
        if (!inherits(other, "try-error")) m <- lm(crop ~ rain, other) #gap
        for (name in c("rain", "slope", "absent")) {
          try(lm(reformulate(name, "crop"), e), silent = TRUE) #gap
        }
        for (name in c("north.csv", "south.csv")) {
          if (!file.exists(name)) next #gap
          m <- lm(crop ~ rain, read.csv(name))
        }
        library(foreach)
        foreach(f = c(crop ~ rain, crop ~ absent), .errorhandling = "pass") %do% lm(f, e) #gap
        results <- parallel::mclapply(1:2, mc.cores = 2, function(k) { #gap
          absent(k)
        })
        job <- parallel::mcparallel(Sys.sleep(30)) #gap
    """,
}
LOAD = 'import numpy as np; d = np.genfromtxt("plots.csv", delimiter=",", names=True)'
FIT = 'np.polyfit(d["rain"], d["crop"], 1)'
PYTHON_STUDY = {
    "run_all.py": """
        import os, subprocess, sys
        import uncalled
        for name in ["ordinary.py", "exits.py", "returns.py", "sudden.py", "swallows.py"]:
            subprocess.run([sys.executable, name])
        subprocess.run([sys.executable, "killed.py"])
        try:
            import fails
        except Exception:
            print("skipped")
        if os.environ.get("SLOW"):
            subprocess.run([sys.executable, "slow.py"])
        subprocess.Popen([sys.executable, "waits.py"]) #gap
    """,
    "ordinary.py": f"""
        {LOAD}
        import contextlib, os, sys
        import helpers
        try:
            import optional
        except ImportError:
            optional = None
        with contextlib.suppress(OSError):
            os.remove("absent.txt")
        def main():
            if not os.path.exists("cache.npy"):
                np.save("cache.npy", {FIT})
            slope = helpers.slope(d)
            if slope is None:
                {FIT}
            if slope > 100:
                {FIT}
            for k in range(20):
                try:
                    assert k != 7
                    {FIT}
                except AssertionError:
                    continue
            try:
                np.polyfit(d["rain"], d["crop"], -1)
            except ValueError:
                {FIT}
            return 0
        if __name__ == "__main__":
            try:
                sys.exit(main())
            except Exception:
                np.save("crash.npy", d)
    """,
    "helpers.py": f"""
        import numpy as np
        def slope(d):
            return d["crop"].mean()
        def main():
            {FIT}
        if __name__ == "__main__":
            main()
    """,
    "optional.py": "import os\nimport_error = __import__('abs' + 'ent')\nlevel = os.getcwd()",
    "uncalled.py": f"""
        {LOAD} #gap
        def main():
            {FIT}
        if __name__ == "__main__":
            main()
    """,
    "exits.py": f"""
        {LOAD}
        def need(name):
            raise SystemExit #gap
        need("restricted.csv")
        {FIT}
    """,
    "returns.py": f"""
        {LOAD}
        import os
        def main():
            if not os.path.exists("restricted.csv"):
                return #gap
            {FIT}
        main()
    """,
    "sudden.py": f"{LOAD}\nimport os\nos._exit(0) #gap\n{FIT}",
    "killed.py": f"import os #gap\nos.kill(os.getpid(), 9)\n{LOAD}\n{FIT}",
    "fails.py": f"{LOAD}\nopen('restricted.csv') #gap\n{FIT}",
    "slow.py": f"{LOAD} #gap\n{FIT}",
    "waits.py": "import time\ntime.sleep(60)",
    "swallows.py": f"""
        {LOAD}
        import argparse, concurrent.futures, contextlib, os
        parser = argparse.ArgumentParser()
        parser.add_argument("--train", action="store_true")
        args = parser.parse_args()
        if args.train: #gap
            {FIT}
        def estimate():
            weights = d["absent"] #gap
            return {FIT}
        try:
            estimate()
        except ValueError:
            pass
        with contextlib.suppress(ValueError):
            np.polyfit(d["absent"], d["crop"], 1) #gap
        for name in ["rain", "absent"]:
            try:
                x = d[name] #gap
            except ValueError:
                continue
            np.polyfit(x, d["crop"], 1)
        for name in ["north.csv", "south.csv"]:
            if not os.path.exists(name):
                continue #gap
            {FIT}
        def task():
            return np.polyfit(d["absent"], d["crop"], 1) #gap
        with concurrent.futures.ThreadPoolExecutor() as pool:
            pool.submit(task)
        import multiprocessing, time
        with multiprocessing.Pool(1) as pool:
            pool.apply_async(abs, (1,)).get()
            pool.apply_async(time.sleep, (60,)) #gap
    """,
}


@pytest.fixture
def options(python, rscript):
    return Options(python=python, rscript=rscript, recheck=0)


def audited(folder, files, options):
    write_study(folder / "study", files)
    return run_audit(folder / "study", folder / "out", options)


@pytest.mark.parametrize("files", [R_STUDY, PYTHON_STUDY], ids=["R", "Python"])
def test_the_gaps_are_where_code_was_passed_over(tmp_path, options, files):
    audit = audited(tmp_path, files, options)
    marked = {
        (name, number)
        for name, source in files.items()
        for number, line in enumerate(textwrap.dedent(source).lstrip("\n").splitlines(), 1)
        if line.endswith("#gap")
    }
    # Whether the child had begun by the end is a race.
    found = {(gap.file, gap.line or 1) for gap in audit.gaps if gap.file != "waits.py"}
    (failure,) = (each for run in audit.runs for each in run.failures)
    assert (failure.file.partition(".")[0], failure.line, failure.kind) == ("fails", 2, "file")
    assert found == marked, audit.gaps
    assert audit.verdict == "incomplete"


def test_a_script_that_is_rewritten_is_a_gap(tmp_path, options):
    files = {
        "run_all.py": """
            import runpy, pathlib
            for name, edit in [("same.py", "1)"), ("edited.py", "2)")]:
                path = pathlib.Path(name)
                path.write_text(path.read_text().replace("1)", edit))
                runpy.run_path(name)
        """,
        "same.py": f"{LOAD}\n{FIT}",
        "edited.py": f"{LOAD}\n{FIT}",
    }
    assert [gap.file for gap in audited(tmp_path, files, options).gaps] == ["edited.py"]
