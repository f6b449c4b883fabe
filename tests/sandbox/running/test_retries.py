import json
from dataclasses import replace
from datetime import date, timedelta

import pytest
from msgspec.structs import replace as changed

from replaudit.provenance.events import Draw
from replaudit.provenance.trace import read_trace
from replaudit.sandbox.environments.r import installer, library
from replaudit.sandbox.running.retries import retries
from replaudit.study.folder import open_study


def offers(study, done, differs):
    """With `differs`, a number that came out otherwise rests on every draw."""
    trace = read_trace(done.trace)
    draws = {draw.id for draw in trace.all(Draw) if differs}
    return [retry.options for retry in retries(study, done, trace, draws)]


def test_a_removed_function_asks_for_versions_that_had_it(bench):
    done = bench.rerun({"a.py": "import pandas\npandas.DataFrame().append({})", "b.R": "1"})
    study = open_study(bench.root)
    (options,) = offers(study, done, differs=False)
    assert (options.era.year, options.dated) == (2022, {"Python"})
    assert not offers(study, replace(done, options=options), differs=False)
    stopped = replace(done, runs=tuple(changed(run, status="timeout") for run in done.runs))
    assert offers(study, stopped, differs=False) == [options]
    too_late = replace(options, era=options.era.replace(year=2024))
    assert offers(study, replace(done, options=too_late), differs=False) == [options]


def test_a_change_that_pandas_now_ignores_asks_for_versions_that_made_it(bench):
    code = "import pandas\nd = pandas.DataFrame({'a': [1, None]})\nd['a'].fillna(0, inplace=True)"
    done = bench.rerun({"a.py": code})
    (options,) = offers(open_study(bench.root), done, differs=False)
    assert (options.era.year, options.dated) == (2025, {"Python"})


def test_arguments_that_no_longer_go_together_ask_for_versions_that_took_them(bench):
    done = bench.rerun(
        {"a.py": "import pandas\npandas.DataFrame({'a': [1]}).drop(columns='a', axis=1)"}
    )
    (options,) = offers(open_study(bench.root), done, differs=False)
    assert (options.era.year, options.dated) == (2025, {"Python"})


def test_a_missing_file_asks_for_no_retry(bench):
    done = bench.rerun({"a.R": "set.seed(1)\nsample(3)\nread.csv('gone.csv')"})
    assert not offers(open_study(bench.root), done, differs=False)


def test_an_old_study_that_differs_gets_the_old_sampler(bench, tmp_path):
    done = bench.rerun({"a.R": "# Date: May 2016\nset.seed(1)\ncat(sample(10, 3))"})
    assert not offers(open_study(bench.root), done, differs=False)
    (options,) = offers(open_study(bench.root), done, differs=True)
    bench.out = tmp_path / "again"
    again = bench.rerun({}, **vars(options))
    assert bench.printed() == "3 4 5"
    assert "old sampler" in again.interventions[0].message

    bench.write({"renv.lock": json.dumps({"R": {"Version": "4.3.1"}})})
    assert not offers(open_study(bench.root), done, differs=True)


def test_any_unexplained_error_of_an_old_study_asks_for_its_versions(bench):
    done = bench.rerun({"a.py": "[][1]"})
    assert not offers(open_study(bench.root), done, differs=False)
    bench.write({"README.md": "Created in 2021"})
    (options,) = offers(open_study(bench.root), done, differs=False)
    assert options.era.year == 2021


def test_a_retry_starts_at_the_first_script_that_it_can_change(bench):
    done = bench.rerun(
        {
            "1.R": "set.seed(1)\nx <- rnorm(5)\ny <- read.csv('gone.csv')",
            "2.R": "set.seed(1)\ncat(sample(10, 3))",
            "3.py": "print(1)",
            "4.py": "import pandas\npandas.DataFrame().append({})",
        }
    )
    study, trace = open_study(bench.root), read_trace(done.trace)
    normal, picked = trace.all(Draw)

    def starts(done, draw):
        return [(r.options.old_sampler, r.kept) for r in retries(study, done, trace, {draw.id})]

    assert starts(done, normal) == [(False, 3)]
    assert starts(done, picked) == [(False, 3), (True, 1)]
    assert starts(replace(done, writers={"model.pkl": 3, "d.rds": 1}), normal) == [(False, 2)]


def test_numbers_that_drift_in_an_old_study_ask_for_the_versions_of_its_time(bench):
    done = bench.rerun({"a.py": "import pandas"})

    def offered(drifted):
        found = retries(open_study(bench.root), done, read_trace(done.trace), (), drifted)
        return [(each.options.era.year, each.options.dated, each.kept) for each in found]

    assert offered(drifted=True) == []
    (bench.root / "README.md").write_text("Created in May 2021.")
    assert offered(drifted=False) == []
    assert offered(drifted=True) == [(2021, {"Python"}, 0)]


def test_a_stated_day_holds_from_the_first_run_and_gives_way_if_the_code_is_newer(
    bench, monkeypatch
):
    asked = []

    def install(request, *rest):
        asked.append(request.era)
        return library.complete_r(replace(request, era=None), *rest)

    monkeypatch.setattr(installer, "install", install)
    code = "options(repos = 'https://p3m.dev/cran/2023-08-01')\nstats::newer(1)"
    done = bench.rerun({"a.R": code})
    (options,) = offers(open_study(bench.root), done, differs=False)
    bench.out = bench.out.with_name("again")
    again = bench.rerun({}, **vars(options))
    assert (asked[1], asked[-1]) == (date(2023, 8, 1), None)
    assert "are those of August 2023" in done.interventions[0].message
    assert "ran with today's" in again.interventions[0].message


def test_a_missing_package_and_a_removed_function_share_one_retry(bench):
    code = "import pandas\npandas.DataFrame().append({})"
    done = bench.rerun({"a.py": code, "b.py": "__import__('un' + 'seen')"})
    found = offers(open_study(bench.root), done, differs=False)
    assert [(bool(each.extras), bool(each.era)) for each in found] == [
        (True, True),
        (True, False),
        (False, True),
    ]


def test_an_error_that_ends_a_script_under_a_masters_try_has_its_cause_and_a_retry(bench):
    master = """import runpy
try: import optional
except ImportError: pass
try: runpy.run_path("step.py")
except Exception: pass
"""
    done = bench.rerun(
        {
            "all.py": master,
            "optional.py": "__import__('un' + 'needed')",
            "step.py": "x = 1\n__import__('un' + 'seen')",
            "all.R": "tryCatch(source('step.R'), error = function(e) NULL)",
            "step.R": "x <- 1\nloadNamespace(paste0('un', 'seen'))",
        }
    )
    assert sorted((each.file, each.line, each.package) for each in done.causes) == [
        ("step.R", 2, "unseen"),
        ("step.py", 2, "unseen"),
    ]
    (options,) = offers(open_study(bench.root), done, differs=False)
    assert options.extras == {("R", "unseen"), ("Python", "unseen")}


@pytest.mark.parametrize(
    ("file", "code", "is_tried"),
    [
        ("a.py", "import numpy as np\n[][1]", False),
        ("a.py", "import numpy as np\nnp.mean(absent)", False),
        ("a.py", "import numpy as np\nopen('gone.csv')\nnp.linalg.inv([[0]])", False),
        ("a.R", "library(MASS)\nlist()[[1]]", False),
        ("a.py", "import numpy as np\nnp.linalg.inv([[0]])", True),
        ("a.py", "import numpy as np\nfound = np.zeros(3)\na, b = found", True),
        ("a.R", "MASS::ginv('a')", True),
        ("a.R", "fit <- MASS::rlm(dist ~ speed, cars)\nif (fit$gone > 1) 1", True),
    ],
)
def test_an_error_of_a_library_asks_for_older_versions_in_any_study(bench, file, code, is_tried):
    done, today = bench.rerun({file: code}), date.today()

    def days():
        return [each.era for each in offers(open_study(bench.root), done, differs=False)]

    assert days() == [date(today.year - 1, today.month, 1)] * is_tried
    written = today - timedelta(days=200)
    (bench.root / "a.pdf").write_text(f"/CreationDate (D:{written:%Y%m%d})")
    assert days() == [written, written - timedelta(days=545)] * is_tried


def test_a_changed_function_is_sought_in_each_language_and_before_the_last_edit(bench):
    done = bench.rerun({"README.md": "Updated in 2024", "a.R": "nchar('a', at = 1)"})
    done = replace(done, options=replace(done.options, era=date(2024, 12, 31), dated={"Python"}))
    found = offers(open_study(bench.root), done, differs=False)
    assert [(each.era, each.dated) for each in found] == [
        (date(2024, 12, 31), {"Python", "R"}),
        (date(2023, 7, 5), {"Python", "R"}),
    ]
