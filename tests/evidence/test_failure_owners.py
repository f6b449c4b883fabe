import pytest
from auditing import write_study

from replaudit.pipeline.steps import run_audit
from replaudit.report import wording
from replaudit.report.exports import letter
from replaudit.sandbox.options import Options


@pytest.fixture
def audited(tmp_path, python, rscript):
    def audit(files, entries=(), **settings):
        write_study(tmp_path / "study", files)
        quick = Options(python=python, rscript=rscript, recheck=0, blind=0, retry=False, **settings)
        return run_audit(tmp_path / "study", tmp_path / "out", quick, entries=entries)

    return audit


def owners(audit):
    return [(f"{f.file}:{f.line}", f.kind, f.owner) for run in audit.runs for f in run.failures]


def test_each_failure_has_its_owner_and_its_own_followers(audited):
    audit = audited({
        "a.R": """
            raw <- read.csv("not_shipped.csv")
            total <- 1 + "one"
            (function() stop("cannot open URL 'https://example.invalid/map.csv'"))()
            map <- read.csv("map.csv")
            fit <- lm(y ~ x, raw)
            print(total * 2)
            print("done")
        """
    })  # fmt: skip
    assert owners(audit) == [
        ("a.R:1", "file", "authors"),
        ("a.R:2", "error", "authors"),
        ("a.R:3", "network", "auditor"),
        ("a.R:4", "file", "earlier"),
    ]
    raw, total, *_ = audit.runs[0].failures
    assert (raw.followers, total.followers) == (("a.R:5",), ("a.R:6",))
    assert wording.scripts(audit) == "a.R had 4 failures, and went on."


def test_an_error_after_a_missing_package_is_not_held_against_the_authors(audited):
    audit = audited({"a.py": "import no_such_package_here\nprint([].tidy())\n{}['k']"})
    assert owners(audit) == [
        ("a.py:1", "package", "auditor"),
        ("a.py:2", "version", "earlier"),
        ("a.py:3", "error", "earlier"),
    ]
    assert [f.went_on for f in audit.runs[0].failures] == [True, True, False]


def test_a_file_that_other_code_would_have_written_is_not_asked_of_the_authors(audited):
    files = {
        "clean.py": "rows = 1 / 0\nif rows:\n    open('tidy.csv', 'w').close()",
        "fit.py": "open('tidy.csv').read()\nopen('final.csv').read()",
        "last.py": "open('final.csv', 'w').close()",
    }
    audit = audited(files, entries=list(files))
    assert owners(audit) == [
        ("clean.py:1", "error", "authors"),
        ("fit.py:1", "file", "earlier"),
        ("fit.py:2", "file", "auditor"),
    ]
    assert audit.runs[1].failures[0].follows == "clean.py:1"


def test_what_comes_from_outside_the_package_is_not_the_authors_failure(audited):
    audit = audited({
        "a.R": """
            given <- commandArgs(trailingOnly = TRUE)
            wave <- as.integer(given[1])
            if (wave > 2) print(wave)
            tasks <- 1:as.integer(Sys.getenv("ARRAY_TASK"))
            workers <- numeric(parallel::detectCores() - 5000)
            wave <- 1
            print(wave + "one")
        """,
        "b.py": """
            import os, subprocess, sys
            wave = sys.argv[1]
            task = os.environ["ARRAY_TASK"]
            subprocess.run(["no-such-solver", "-b"])
            open("solution.csv").read()
        """,
        "c.py": 'print "old"',
    })  # fmt: skip
    assert owners(audit) == [
        ("a.R:3", "arguments", "auditor"),
        ("a.R:4", "machine", "auditor"),
        ("a.R:5", "machine", "auditor"),
        ("a.R:7", "error", "authors"),
        ("b.py:2", "arguments", "auditor"),
        ("b.py:3", "machine", "auditor"),
        ("b.py:4", "program", "auditor"),
        ("b.py:5", "file", "earlier"),
        ("c.py:1", "version", "auditor"),
    ]


def test_a_file_that_stata_makes_or_the_readme_may_explain_is_not_asked_for(audited):
    audit = audited({
        "README.md": "Some of the data are confidential, and are not included.",
        "clean.do": 'export delimited using "tidy.csv", replace',
        "fit.py": "open('tidy.csv').read()\nopen('wages.csv').read()",
    })  # fmt: skip
    assert owners(audit) == [("fit.py:1", "file", "auditor"), ("fit.py:2", "file", "auditor")]
    made, withheld = (each.message for run in audit.runs for each in run.failures)
    assert made.startswith("clean.do writes this file")
    assert withheld.endswith("The README or the code may say why.")


def test_an_old_study_answers_only_for_errors_that_any_versions_would_give(audited):
    audit = audited({
        "a.R": """
            # Created 2019
            solve(matrix(0, 2, 2))
            cars[, "sped"]
            print(never_made)
            stop("Too few rows")
        """,
        "b.py": "int('x')\n{}['k']\nassert 1 > 2",
    })  # fmt: skip
    aged = [(place, kind) for place, kind, owner in owners(audit) if owner != "authors"]
    assert aged == [("a.R:2", "version"), ("b.py:1", "version")]
    assert audit.runs[0].failures[0].message.startswith("The study is of 2019, so newer")
    assert owners(audit)[-1] == ("b.py:3", "error", "authors")


def test_a_name_of_another_script_points_to_a_shared_session(audited):
    audit = audited({"a.py": "shared = 1\nprint(1)", "b.py": "print(shared)"})
    assert owners(audit) == [("b.py:1", "session", "auditor")]


def test_a_time_out_is_its_own_cause_and_keeps_the_versions(audited):
    code = "import no_such_package_here\nimport numpy, time\ntime.sleep(60)"
    audit = audited({"a.py": code}, timeout=4)
    (run,) = audit.runs
    assert (run.status, run.line) == ("timeout", 3)
    assert run.cause.startswith("It was stopped at the time limit")
    assert run.peak_memory > 2**24
    assert audit.environments[0].packages["numpy"][0].isdigit()


def test_scripts_that_a_master_starts_are_counted(audited):
    audit = audited({
        "main.R": "source('tools.R')\nsource('a.R')\nsource('b.R')\nquit()\nsource('c.R')",
        "tools.R": "twice <- function(x) 2 * x",
        "a.R": "print(twice(1))",
        "b.R": "print(twice('a'))",
        "c.R": "print(lm(dist ~ speed, cars))",
    })  # fmt: skip
    assert wording.scripts(audit) == "1 of 4 scripts ran to the end, 2 failed and 1 did not run."


def test_what_this_machine_refuses_does_not_follow_from_a_missing_package(audited):
    files = {
        "a.R": """
            library(noSuchPackageHere)
            system("no-such-program-here", intern = TRUE)
            stop("namespace 'b' 1.2 is already loaded, but >= 2.0 is required")
            print("done")
        """,
        "b.R": "print(1 + 'one')",
    }
    audit = audited(files, entries=list(files))
    assert {each.owner for each in audit.runs[0].failures} == {"auditor"}
    assert wording.scripts(audit) == (
        "0 of 2 scripts ran to the end without a failure, 1 went on after a failure and 1 failed."
    )


def test_an_address_and_a_package_s_internals_are_not_the_authors_but_bad_syntax_is(audited):
    audit = audited({
        "a.R": """
            page <- Map(function(at) stop("cannot open the connection"), "https://example.invalid")
            share <- stats:::Pillai()
            library(no.such.package.here)
            print(1))
        """
    })  # fmt: skip
    assert [each[1:] for each in owners(audit)] == [
        ("network", "auditor"),
        ("version", "auditor"),
        ("package", "auditor"),
        ("error", "authors"),
    ]
    assert audit.runs[0].failures[-1].message.endswith("a.R:4:9: unexpected ')'")


def test_a_file_whose_only_writer_is_idle_is_asked_of_the_authors(audited):
    files = {
        "make.py": """
            def save_wet():
                open("wet.csv", "w").close()
            def wet():
                save_wet()
            def dry():
                open("dry.csv", "w").close()
            import no_such_package_here
            if no_such_package_here.ready:
                dry()
            # wet()
            # mean.to_csv("mean.csv")
        """,
        "use.py": 'open("wet.csv").read()\nopen("dry.csv").read()\nopen("mean.csv").read()',
        "use.R": 'keep <- function(d) {\nsaveRDS(d, "kept.rds")\n}\nd <- readRDS("kept.rds")',
    }
    audit = audited(files, entries=list(files))
    wet, dry, mean, kept = (each for run in audit.runs[1:] for each in run.failures)
    assert [each.owner for each in (wet, mean, kept, dry)] == [*["authors"] * 3, "earlier"]
    assert wet.message.endswith("save_wet() would write it at make.py:2, but is never called.")
    assert mean.message.endswith("make.py:11, is commented out.")
    assert kept.message.endswith("keep() would write it at use.R:2, but is never called.")


def test_what_the_paper_does_not_need_or_versions_may_explain_is_excused(audited):
    audit = audited({
        "fit.py": "import numpy\nnumpy.ones(2).reshape(3)\n{}['k']\nopen('raw.csv').read()",
        "poster.py": "open('logo.csv').read()",
    })  # fmt: skip
    found = [(each.owner, each.excuse) for run in audit.runs for each in run.failures]
    assert found == [("authors", excuse) for excuse in ("versions", None, None, "aside")]


def test_bad_python_follows_from_nothing_unless_a_newer_python_takes_it(audited):
    audit = audited({
        "a.py": "import no_such_package_here\ntotal = 1 +* 2",
        "b.py": "raise SyntaxError('f-string expression part cannot include a backslash')",
    })  # fmt: skip
    assert owners(audit)[1:] == [("a.py:2", "error", "authors"), ("b.py:1", "version", "auditor")]


def test_a_script_that_only_a_built_path_starts_did_run(audited):
    files = {
        "main.R": "source(rawToChar(rev(charToRaw('R.tif'))))\nprint(2)",
        "fit.R": "print(lm(dist ~ speed, cars))",
    }
    audit = audited(files, entries=["main.R"])
    assert [(e.script, e.status) for e in audit.scripts] == [("main.R", "ok"), ("fit.R", "ok")]
    assert wording.unfinished(audit) == []


def test_one_error_has_one_owner_though_its_file_ran_twice(audited):
    files = {"a.R": "library(noSuchPackageHere)\nsource('b.R')", "b.R": "print(1 + 'one')"}
    found = owners(audited(files, entries=["b.R", "a.R"]))
    assert {owner for place, _, owner in found if place == "b.R:1"} == {"earlier"}


def test_a_file_that_a_failure_left_unwritten_follows_though_it_has_a_namesake(audited):
    script = "d <- 1 + 'one'\nwrite.csv(d, 'out/tidy.csv')\nread.csv('out/tidy.csv')"
    audit = audited({"a.R": script, "kept/tidy.csv": "x\n1"})
    assert "auditor" not in {owner for _, _, owner in owners(audit)}


def test_a_file_that_the_studys_own_function_reads_is_named(audited):
    audit = audited({"a.py": "def text(name):\n    return open(name).read()\ntext('Key.txt')"})
    [failure] = audit.runs[0].failures
    assert (failure.owner, failure.subject) == ("authors", "Key.txt")
    assert failure.message == "It reads Key.txt, which is not in the package."


@pytest.mark.parametrize(
    ("printed", "kind", "owner"),
    [("Fetching", "error", "authors"), ("Could not resolve host: a.invalid", "network", "auditor")],
)
def test_an_error_after_a_download_that_only_printed_its_failure(audited, printed, kind, owner):
    audit = audited({"a.py": f"print({printed!r})\nraise RuntimeError('Nothing came')"})
    assert owners(audit) == [("a.py:2", kind, owner)]


@pytest.mark.parametrize(
    ("printed", "rules"), [("Done", ["output-differs"]), ("Could not resolve host: a.invalid", [])]
)
def test_what_is_made_of_a_failed_download_is_held_against_nobody(audited, printed, rules):
    files = {
        "1_get.py": f"print({printed!r})\nopen('raw.json', 'w').write('[]')",
        "2_sum.py": "n = len(open('raw.json').read())\nopen('n.csv', 'w').write(f'n\\n{n}\\n')",
        "n.csv": "n\n417",
    }
    audit = audited(files)
    assert [each.rule for each in audit.findings] == rules
    assert ("1_get.py" in [gap.file for gap in audit.gaps]) == (not rules)


def test_a_script_that_gives_up_after_a_download_failed_for_the_network(audited):
    audit = audited({"a.py": "print('Could not resolve host: a.invalid')\nraise SystemExit(1)"})
    assert [each[1:] for each in owners(audit)] == [("network", "auditor")]


def test_a_file_that_an_earlier_script_failed_to_download_is_not_asked_for(audited):
    files = {
        "1_get.py": "for site in ['upland']:\n    print(site, 'Could not resolve host: a.invalid')",
        "2_fit.py": "open('raw/upland_2019.csv')\nopen('raw/prices.csv')",
    }
    assert owners(audited(files)) == [
        ("2_fit.py:1", "network", "auditor"),
        ("2_fit.py:2", "file", "authors"),
    ]


def test_a_module_that_the_study_s_own_package_lacks_is_asked_of_the_authors(audited):
    files = {
        "a.py": "import json.gone",
        "b.py": "import kit.gone\nprint(1 + 'one')",
        "kit/__init__.py": "",
    }
    audit = audited(files, entries=["a.py", "b.py"])
    assert [owner for *_, owner in owners(audit)] == ["auditor", "authors", "earlier"]
    required = letter.render(audit).split("##")[1]
    assert "kit/gone.py" in required


@pytest.mark.parametrize(("name", "owner"), [("unused", "authors"), ("MASS", "auditor")])
def test_a_function_may_lie_in_the_authors_own_package_of_a_known_name(audited, name, owner):
    audit = audited({"a.R": f"# install_github('ames/{name}@v1')\nlibrary(MASS)\ntidy_up(1)"})
    assert [each[2] for each in owners(audit)] == [owner]
