import json
from dataclasses import replace

from msgspec.structs import replace as changed

from replaudit.sandbox.running.retries import retries
from replaudit.study.folder import open_study


def test_a_removed_function_asks_for_versions_that_had_it(bench):
    done = bench.rerun({"a.py": "import pandas\npandas.DataFrame().append({})", "b.R": "1"})
    study = open_study(bench.root)
    (options,) = retries(study, done, differs=False)
    assert (options.era.year, options.dated) == (2022, {"Python"})
    assert not list(retries(study, replace(done, options=options), differs=False))
    stopped = replace(done, runs=tuple(changed(run, status="timeout") for run in done.runs))
    assert list(retries(study, stopped, differs=False)) == [options]
    too_late = replace(options, era=options.era.replace(year=2024))
    assert list(retries(study, replace(done, options=too_late), differs=False)) == [options]


def test_a_change_that_pandas_now_ignores_asks_for_versions_that_made_it(bench):
    code = "import pandas\nd = pandas.DataFrame({'a': [1, None]})\nd['a'].fillna(0, inplace=True)"
    done = bench.rerun({"a.py": code})
    (options,) = retries(open_study(bench.root), done, differs=False)
    assert (options.era.year, options.dated) == (2025, {"Python"})


def test_arguments_that_no_longer_go_together_ask_for_versions_that_took_them(bench):
    done = bench.rerun(
        {"a.py": "import pandas\npandas.DataFrame({'a': [1]}).drop(columns='a', axis=1)"}
    )
    (options,) = retries(open_study(bench.root), done, differs=False)
    assert (options.era.year, options.dated) == (2025, {"Python"})


def test_a_missing_file_asks_for_no_retry(bench):
    done = bench.rerun({"a.R": "set.seed(1)\nsample(3)\nread.csv('gone.csv')"})
    assert not list(retries(open_study(bench.root), done, differs=False))


def test_an_old_study_that_differs_gets_the_old_sampler(bench, tmp_path):
    done = bench.rerun({"a.R": "# Date: May 2016\nset.seed(1)\ncat(sample(10, 3))"})
    assert not list(retries(open_study(bench.root), done, differs=False))
    (options,) = retries(open_study(bench.root), done, differs=True)
    bench.out = tmp_path / "again"
    again = bench.rerun({}, **vars(options))
    assert bench.printed() == "3 4 5"
    assert "old sampler" in again.interventions[0].message

    bench.write({"renv.lock": json.dumps({"R": {"Version": "4.3.1"}})})
    assert not list(retries(open_study(bench.root), done, differs=True))


def test_any_unexplained_error_of_an_old_study_asks_for_its_versions(bench):
    done = bench.rerun({"a.py": "[][1]"})
    assert not list(retries(open_study(bench.root), done, differs=False))
    bench.write({"README.md": "Created in 2021"})
    (options,) = retries(open_study(bench.root), done, differs=False)
    assert options.era.year == 2021
