import pytest

ROWS = r"""Rain \& snow & 0.31\sym{**} & -1.20 \\
 & (0.14) & (0.45) \\
Constant & 12.07 & 9.83 \\
 & (2.61) & (1.90)"""
VALUES = [[[0.31, 0.14], [-1.2, 0.45]], [[12.07, 2.61], [9.83, 1.9]]]


@pytest.mark.parametrize(
    "text", ["if (a & b > 2.5) x <- 3\nR & D rose by 4.5\n", "a &amp; 2.5 \\\\"]
)
def test_code_and_prose_are_no_rows(read, text):
    assert [section.name for section in read("run.log", text)] == ["text"]


@pytest.mark.parametrize("name", ["rows.tex", "rows.txt"])
@pytest.mark.parametrize(
    "text",
    [
        ROWS,
        ROWS + " \\\\\n\\hline \\\\[-1.8ex]\n",
        ROWS.replace("Constant", "\\addlinespace\nConstant").replace("\n", "\r\n"),
        "\\midrule\n" + ROWS + " \\\\\n\\bottomrule\n\\end{tabular}\n",
    ],
    ids=["bare", "ruled", "spaced", "closed"],
)
def test_rows_alone_are_a_table(read, name, text):
    (section,) = read(name, text)
    assert section.sheet.values.tolist() == VALUES
    assert section.sheet.rows == ["Rain & snow", "Constant"]


def test_a_fragment_may_open_its_tabular_and_keeps_its_lines(read):
    (section,) = read(
        "top.tex", "% 2 models\n\\begin{tabular}{l*{2}{c}}\n & (1) & (2) \\\\\n" + ROWS
    )
    assert (section.sheet.values.tolist(), list(section.lines)) == (VALUES, [4, 6])


def test_what_tex_leaves_behind_is_no_output(read):
    assert read("old.out", "\\BOOKMARK [1][-]{section.1}{Introduction}{}% 15\n") == []
    assert read("old.log", "This is pdfTeX, Version 3.14\n 14 pages, 2871 bytes\n") == []


def test_single_results_are_kept_beside_a_formula(read):
    (section,) = read(
        "results.tex", "\\newcommand{\\gain}{0.317}\n\\begin{align}y &= x\\end{align}"
    )
    assert section.sheet.values.tolist() == [[[0.317]]]
