import json

import pytest
from checklists import checklist_of
from traces import TraceBuilder

from replaudit.provenance import events

CODE = {"a.R": "library(lme4)\ndata.table::fread(f)", "b.py": "import sklearn, os"}


def stated(folder, files):
    versions = checklist_of(folder, CODE | files).versions
    return {each.package or each.language: each.stated for each in versions if each.stated}


def test_other_numbers_are_no_versions(tmp_path):
    text = "The R 0.45 in Table 3.1, Stata 17.0, and fit.R 2.5 hours. lme4 needs 4 GB."
    assert stated(tmp_path, {"README.md": text}) == {}


@pytest.mark.parametrize(
    ("text", "versions"),
    [
        ("We used R (version 4.0.2) and Python 3.9.", {"R": "4.0.2", "Python": "3.9"}),
        ("R >= 3.6, or python3 3.8 or later", {"R": ">=3.6", "Python": ">=3.8"}),
        ("- `lme4` (1.1-27)\n- scikit-learn==1.2.0", {"lme4": "1.1-27", "scikit-learn": "1.2.0"}),
        ("| data.table | v1.14.0 |", {"data.table": "1.14.0"}),
        (
            "R version 3.6.1 (2019-07-05)\n[1] lme4_1.1-21 Rcpp_1.0.3 data.table_1.12.8",
            {"R": "3.6.1", "lme4": "1.1-21", "data.table": "1.12.8"},
        ),
    ],
)
def test_versions_in_prose(tmp_path, text, versions):
    assert stated(tmp_path, {"README.md": text}) == versions


def test_a_lock_file_outranks_prose_and_prose_a_range(tmp_path):
    lock = {"R": {"Version": "4.2.1"}, "Packages": {"cli": {"Version": "3.0.0"}}}
    files = {
        "renv.lock": json.dumps(lock),
        "requirements.txt": "scikit-learn>=1",
        "README.md": "R 4.1.0, scikit-learn 1.3.2",
        "out/sessionInfo.txt": "lme4_1.1-30",
    }
    assert stated(tmp_path, files) == {"R": "4.2.1", "scikit-learn": "1.3.2", "lme4": "1.1-30"}


def test_stated_against_used(tmp_path):
    trace = TraceBuilder()
    trace.add(events.Start, language="R", version="4.3.2")
    trace.add(events.End, packages={"lme4": "1.1-35", "data.table": "1.15.0", "Rcpp": "1.0.0"})
    files = {"a.R": CODE["a.R"], "README.md": "R 4.3 with lme4 1.1.27"}
    versions = checklist_of(tmp_path, files, trace).versions
    assert [(each.package, each.stated, each.used, each.agrees) for each in versions] == [
        (None, "4.3", "4.3.2", True),
        ("data.table", None, "1.15.0", None),
        ("lme4", "1.1.27", "1.1-35", False),
    ]


@pytest.mark.parametrize(
    ("files", "versions"),
    [
        ({"Dockerfile": "FROM rocker/verse:latest\n# FROM rocker/verse:4.0.2"}, {}),
        ({"Dockerfile": "FROM r-base:4.0.2"}, {"R": "4.0.2"}),
        ({"Dockerfile": "FROM python:3.9-slim"}, {"Python": "3.9"}),
        (
            {"env/Dockerfile": "FROM docker.io/rocker/verse:4.0.2", "README": "lme4 1.1-23"},
            {"R": "4.0.2", "lme4": "1.1-23", "data.table": "as of rocker/verse:4.0.2"},
        ),
        (
            {".binder/runtime.txt": "r-4.1-2022-03-01\r\n"},
            {"R": "4.1", "lme4": "as of 2022-03-01", "data.table": "as of 2022-03-01"},
        ),
        (
            {"c.R": 'checkpoint("2019-05-01")'},
            {"lme4": "as of 2019-05-01", "data.table": "as of 2019-05-01"},
        ),
    ],
)
def test_versions_that_an_image_or_a_day_fixes(tmp_path, files, versions):
    trace = TraceBuilder()
    trace.add(events.Start, language="R", version="4.3.2")
    trace.add(events.End, packages={"lme4": "1.1-35", "data.table": "1.15.0"})
    found = checklist_of(tmp_path, CODE | files, trace).versions
    assert {each.package or each.language: each.stated for each in found if each.stated} == versions
    assert all(each.agrees is None for each in found if "as of" in (each.stated or ""))


def test_a_saved_session_may_have_more_words_in_its_name(tmp_path):
    assert stated(tmp_path, {"final_session_info.txt": "lme4_1.1-30"}) == {"lme4": "1.1-30"}


def test_a_list_beside_the_code_that_a_shell_script_starts_is_read(tmp_path):
    files = {
        "bin/run_all.sh": "python code/fit.py",
        "code/fit.py": "import sklearn\nprint(1)",
        "code/requirements.txt": "scikit-learn==1.3.2",
    }
    versions = checklist_of(tmp_path, files).versions
    assert [each.stated for each in versions if each.package] == ["1.3.2"]
