import json

import numpy as np
import openpyxl
import pytest
from numpy.testing import assert_equal

from replaudit.exhibits.document import Unreadable
from replaudit.exhibits.outputs import formats

CLEAN = "model,auc,n\nforêt,0.812,1200\nlogit,-0.5,950\n"
SAVED = {
    "clean.csv": CLEAN.encode(),
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "latin.csv": CLEAN.encode("latin-1"),
    "wide.csv": CLEAN.replace(",", "\t").encode("utf-16"),
    "mac.csv": CLEAN.replace("\n", "\r").encode(),
    "semicolons.csv": CLEAN.replace(",", ";").replace(".", ",").encode(),
    "title.csv": f"Scores of 2 models\n\n{CLEAN},,\n".encode(),
    "padded.csv": f"Scores,,\n,,\n{CLEAN}".encode(),
    "grouped.csv": CLEAN.replace("1200", '"1,200"').encode(),
    "tabs.txt": CLEAN.replace(",", "\t").encode(),
    "row-names.txt": '"auc" "n"\n"forêt" 0.812 1200\n"logit" -0.5 950\n'.encode(),
    "numbered.csv": ",model,auc,n\n0,forêt,0.812,1200\n1,logit,-0.5,950\n".encode(),
    "keys.json": json.dumps({"forêt": {"auc": 0.812, "n": 1200}, "logit": {"auc": -0.5, "n": 950}}),
    "page.html": "<table><tr><th>model<th>auc<th>n<tr><td>forêt<td>0.812<td>1200"
    "<tr><td>logit<td>-0.5<td>950</table>",
}


def assert_clean(sections):
    (section,) = sections
    assert (list(section.sheet.rows), list(section.sheet.columns)) == (
        ["forêt", "logit"],
        ["auc", "n"],
    )
    assert_equal(section.sheet.values[:, :, 0], [[0.812, 1200], [-0.5, 950]])


@pytest.mark.parametrize("name", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(read, name):
    assert_clean(read(name, SAVED[name]))


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in (
        ["Scores"],
        [],
        ["model", "auc", "n"],
        ["forêt", 0.812, 1200],
        ["logit", -0.5, 950],
    ):
        book.active.append(row)
    book.save(tmp_path / "scores.xlsx")
    sections = formats.read(tmp_path / "scores.xlsx")
    assert_clean(sections)
    assert (sections[0].lines, sections[0].sheet.halves) == ([4, 5], None)


def test_a_column_is_as_precise_as_its_finest_number(read):
    assert_equal(read("a.csv", CLEAN)[0].sheet.halves[:, :, 0], [[0.0005, 0.5], [0.0005, 0.5]])


def test_a_typeset_table_keeps_errors_with_their_estimates(read):
    (section,) = read("a.csv", '="",="(1)"\n="rain",="0.30***"\n="",="(0.01)"\n="N",="300"\n')
    assert (section.sheet.rows, section.lines) == (["rain", "N"], [2, 4])
    assert_equal(section.sheet.values[:, 0], [[0.3, 0.01], [300, np.nan]])


def test_a_long_file_is_read_whole(read):
    numbers = np.random.default_rng(1).random((30_000, 2)) / 1000
    text = "".join(f"plot {y},{a!r},{b!r}\n" for y, (a, b) in enumerate(numbers.tolist()))
    (section,) = read("long.csv", f"name,p,q\n{text}")
    assert_equal(section.sheet.values[:, :, 0], numbers)
    assert section.sheet.rows[-1] == "plot 29999"


def test_single_values_in_json_are_labelled_with_their_keys(read):
    (section,) = read("a.json", '{"seed": "none", "test": {"auc": 0.8, "lost": NaN}, "n": 5}')
    assert (section.sheet.rows, section.sheet.values.ravel().tolist()) == (
        ["test auc", "n"],
        [0.8, 5],
    )


def test_a_notebook_gives_its_stored_outputs_and_not_its_code(read):
    outputs = [{"name": "stdout", "text": ["AUC 0.8", "1\n"]}, {"name": "stderr", "text": "9 s"}]
    cells = [{"source": "x = 3.5"}, {"source": "print(auc)", "outputs": outputs}]
    (section,) = read("a.ipynb", json.dumps({"cells": cells}))
    assert (section.name, section.sheet.values.ravel().tolist()) == ("cell 2, text", [0.81])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.xlsx", b"model,auc", "not valid XLSX"),
        ("a.json", b'{"auc": ', "not valid JSON"),
        ("a.json", b"[" * 100_000, "not valid JSON"),
        ("a.csv", b"\x1f\x8b\x08\x00", "not text"),
        ("a.log", b"1 " * 2**21 + b"1", "too long"),
    ],
    ids=range(5),
)
def test_a_damaged_file_names_the_cause(read, name, content, cause):
    with pytest.raises(Unreadable, match=cause):
        read(name, content)


def test_a_knitted_report_gives_what_r_printed(read):
    page = "<p>Fit</p>\n<pre><code>##      size       p\n## rain  0.3 &lt; 2e-16</code></pre>"
    (section,) = read("report.html", page)
    assert (section.sheet.rows, section.sheet.values.ravel().tolist()) == (["rain"], [0.3, 2e-16])
    assert section.lines == [3]


def test_row_numbers_do_not_part_an_error_from_its_estimate(read):
    saved = {"columns": ["term", "fit"], "data": [["rain", "0.3 **"], ["", "(0.1)"]]}
    (section,) = read("a.json", json.dumps(saved))
    assert (section.sheet.rows, section.sheet.values.tolist()) == (["rain"], [[[0.3, 0.1]]])
