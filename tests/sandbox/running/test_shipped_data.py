"""Data that a person would find, though they are not where the code looks."""

import io
from zipfile import ZipFile

import pytest

from replaudit.refusal import Refusal


def zipped(files):
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as made:
        for name, content in files.items():
            made.writestr(name, content)
    return buffer.getvalue()


READS = "print(open('data/votes.txt').read(), open('notes.txt').read())"


def test_zipped_data_are_unpacked_and_replace_nothing(bench):
    packed = zipped({"raw/votes.txt": "7", "notes.txt": "old", "b.py": "1"})
    runs = bench.run({"a.py": READS, "notes.txt": "new", "raw.zip": packed, "bad.zip": "x"})
    assert [run.status for run in runs] == ["ok"]
    assert (bench.printed(), bench.written()) == ("7 new\n", [])


def test_a_zip_that_the_code_names_is_left_to_it(bench):
    code = "import os\nprint('raw.zip', os.path.exists('votes.txt'))"
    bench.run({"a.py": code, "raw.zip": zipped({"votes.txt": "7"})})
    assert bench.printed() == "raw.zip False\n"


def test_zipped_data_cannot_leave_the_copy(bench):
    with pytest.raises(Refusal, match="points outside"):
        bench.run({"a.py": READS, "raw.zip": zipped({"../votes.txt": "7"})})


@pytest.mark.parametrize(
    ("script", "code"),
    [("a.R", "cat(readLines({!r}), '')"), ("a.py", "print(*open({!r}), end='')")],
)
def test_a_renamed_file_is_found_and_another_file_is_not(bench, script, code):
    asked = ["wave one (1).txt", "C:/...Seats.txt", "new_wave_one.txt", "seats.txt", "b.csv.txt"]
    files = {"Wave_one.txt": "1\n", "Data Seats.txt": "2\n", "b.csv": "3\n"}
    [run] = bench.run({script: "\n".join(map(code.format, asked)), **files})
    assert bench.printed().split() == ["1", "2", "3"]
    assert [failure.line for failure in run.failures] == [3, 4]
    assert "new_wave_one.txt" in run.failures[0].message


@pytest.mark.parametrize(
    ("script", "code"),
    [("a.R", "d <- 1\nd <- readLines('x')\nd$a"), ("a.py", "d = 1\nd = open('x')\nd[0]")],
)
def test_an_error_on_what_a_missing_file_left_is_no_cause_of_its_own(bench, script, code):
    [failure] = bench.run({script: code})[0].failures
    assert failure.followers == (f"{script}:3",)
