import os
import subprocess
from datetime import date, datetime

import pytest

from replaudit.study.folder import open_study
from replaudit.study.requirements.era import era, stated_day


def test_the_era_comes_from_the_best_evidence(tmp_path):
    (tmp_path / "a.py").write_text("print(1)")
    opened = open_study(tmp_path)
    assert era(opened) is None
    (tmp_path / "LICENSE").write_text("Copyright (c) 2015 An Author")
    assert era(opened) == date(2015, 12, 31)
    os.utime(tmp_path / "a.py", (0, datetime(2017, 3, 4, 12).timestamp()))
    assert era(opened) == date(2017, 3, 4)
    git = ["git", "-C", tmp_path, "-c", "user.name=A", "-c", "user.email=a@example.org"]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-qm.", "--allow-empty", "--date=2018-05-06T12:00"], check=True)
    assert era(opened) == date(2018, 5, 6)


@pytest.mark.parametrize(
    ("file", "text", "day"),
    [
        ("b.R", "# Date: 2019\n# checkpoint('2019-01-01')\nday <- '2020-01-01'", None),
        ("b.R", "checkpoint('2019-13-45')", None),
        ("Dockerfile", "FROM r-base:4.0.2", None),
        ("b.R", "groundhog.library('lme4', '2021-03-05')", date(2021, 3, 5)),
        (".Rprofile", "options(repos = 'https://p3m.dev/cran/2023-08-01')", date(2023, 8, 1)),
        ("Dockerfile", "\ufeffFROM rocker/verse:4.0.2\r\n", date(2020, 10, 15)),
        ("renv.lock", '{"R": {"Version": "4.3.1"}}', date(2024, 4, 20)),
    ],
)
def test_a_day_that_the_study_gives_for_its_packages(tmp_path, file, text, day):
    (tmp_path / "a.R").write_text("1")
    (tmp_path / file).write_text(text)
    assert stated_day(open_study(tmp_path)) == (day and (day, file))


def test_with_nothing_better_the_newest_pdf_dates_a_study(tmp_path):
    (tmp_path / "a.R").write_text("1")
    for name, day in {"cited": b"20090101", "figure": b"20220607"}.items():
        (tmp_path / f"{name}.pdf").write_bytes(
            b"%PDF-1.4\n\xff<< /CreationDate (D:" + day + b"1200) >>"
        )
    assert era(open_study(tmp_path)) == date(2022, 6, 7)


def made_on(day):
    return f"%PDF-1.4\n<< /CreationDate (D:{day}1200) >>"


@pytest.mark.parametrize(
    ("files", "day"),
    [
        ({"LICENSE": "Version 3\n Copyright (C) 2007 Free Software Foundation, Inc."}, None),
        ({"a.R": "# Copyright (C) 2007 Free Software Foundation\n1"}, None),
        ({"refs.bib": "@book{a,\n year = {2099}}"}, None),
        ({"LICENSE": "Copyright 2016 Ann", "a.pdf": made_on(20210304)}, date(2021, 3, 4)),
        ({"LICENSE": "Copyright 2021 Ann", "a.pdf": made_on(20210304)}, date(2021, 3, 4)),
        ({"README.md": "Updated in 2023", "a.pdf": made_on(20210304)}, date(2023, 12, 31)),
        ({"LICENSE": "© 2016", "b/a.bib": '@book{a,\r\n  Year = "2019"}'}, date(2019, 12, 31)),
        ({"runtime.txt": "r-4-2022-03-01", "a.pdf": made_on(20240304)}, date(2022, 3, 1)),
    ],
)
def test_the_latest_sign_of_the_studys_own_dates_it(tmp_path, files, day):
    for name, text in ({"a.R": "1"} | files).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    assert era(open_study(tmp_path)) == day


def test_a_paper_that_was_just_downloaded_does_not_make_old_code_new(tmp_path):
    (tmp_path / "a.R").write_text("1")
    os.utime(tmp_path / "a.R", (0, datetime(2017, 3, 4, 12).timestamp()))
    (tmp_path / "paper.pdf").write_text(made_on(f"{date.today():%Y%m%d}"))
    assert era(open_study(tmp_path)) == date(2017, 3, 4)
