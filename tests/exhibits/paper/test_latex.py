from pathlib import Path

import pytest
from papers import MODELS, assert_is_the_models, starred, texts

from replaudit.exhibits.document import Table, Unreadable
from replaudit.exhibits.paper.reading import read_document, read_text

ROWS = "\n".join(" & ".join(row) + r" \\" for row in MODELS)
SMALL = r"\begin{tabular}{lc} & Mean \\ Age & 4.5 \end{tabular}"


def floated(body: str = SMALL) -> str:
    return f"\\begin{{table}}[h]\\caption{{Towns}}\n{body}\n\\end{{table}}\n"


def only(source: str) -> Table:
    (table,) = read_text(source, ".tex", "out.tex").tables
    return table


@pytest.mark.parametrize(
    "source",
    [
        r"""\begin{tabular}{@{\extracolsep{5pt}}lD{.}{.}{-3}c} \\[-1.8ex]\hline ROWS \hline
        \textit{Note:} & \multicolumn{2}{r}{$^{*}$p$<$0.1; $^{**}$p$<$0.05; $^{***}$p$<$0.01} \\
        \end{tabular}""",
        r"""{\def\sym#1{\ifmmode^{#1}\else\(^{#1}\)\fi}\begin{tabular}{l*{2}{c}} ROWS
        \multicolumn{3}{l}{\sym{*} \(p<0.10\), \sym{**} \(p<0.05\), \sym{***} \(p<0.01\)}\\
        \end{tabular}}""",
        r"""\begin{table}\begin{threeparttable}\begin{tabularx}{\linewidth}{lSS}\toprule ROWS
        \end{tabularx}\begin{tablenotes}[para]\item *p<.1; **p<.05; ***p<.01\end{tablenotes}
        \end{threeparttable}\end{table}""",
        r"""\begin{talltblr}[ %% outer
        caption={Turnout}, note{}={* p \num{< 0.1}, ** p \num{< 0.05}, *** p \num{< 0.01}},
        ]{colspec={Q[]Q[]Q[]}} \toprule ROWS \end{talltblr}""",
    ],
)
def test_tables_as_packages_write_them(source: str) -> None:
    assert_is_the_models(only(source.replace("ROWS", ROWS)))


@pytest.mark.parametrize(
    ("source", "numbers"),
    [
        (r"\phantom{-}0.31", [(0.31, 0)]),
        (r"$-$0.31$^{\ast\ast}$", [(-0.31, 2)]),
        (r"--0.31\sym{***}", [(-0.31, 3)]),
        (r"0.31\tnote{1}", [(0.31, 0)]),
        (r"\textcolor{red}{\textbf{1{,}204}}", [(1204, 0)]),
        (r"\cellcolor[gray]{0.9}\num{-2.5}", [(-2.5, 0)]),
        (r"$3 \times 10^{-4}$", [(0.0003, 0)]),
        (r"\makecell[c]{0.5 \\ (0.1)}", [(0.5, 0), (0.1, 0)]),
        (
            r"\begin{tabular}[c]{@{}c@{}}0.5\\ [0.1, 0.9)\end{tabular}",
            [(0.5, 0), (0.1, 0), (0.9, 0)],
        ),
        (r"\multirow{2}{*}{12\%}", [(12, 0)]),
        ("0.5 % 0.7\n", [(0.5, 0)]),
        (r"\iffalse 0.7 \else 0.5 \fi", [(0.5, 0)]),
    ],
)
def test_cells(source: str, numbers: list[tuple[float, int]]) -> None:
    assert starred(only(SMALL.replace("4.5", source))) == [numbers]


def test_an_interval_after_a_rule_is_no_argument() -> None:
    table = only(r"\begin{tabular}{lc} Band & N \\[2pt] \midrule [159, 530] & 7 \end{tabular}")
    assert texts(table)[1] == ["[159, 530]", "7"]


def test_a_number_set_in_two_columns() -> None:
    table = only(r"\begin{tabular}{lr@{.}l} & \multicolumn{2}{c}{b} \\ Age & -4&25 \end{tabular}")
    assert starred(table) == [[(-4.25, 0)]]


def test_a_long_table_has_one_header() -> None:
    table = only(
        r"""\begin{longtable}{lc}\caption{Towns}\\ Town & Mean \\ \endfirsthead
        \caption[]{Towns, continued}\\ Town & Mean \\ \endhead Over & \\ \endfoot \endlastfoot
        Ayr & 1.5 \\ Ely & 2.5 \\ \end{longtable}"""
    )
    assert (table.label, table.caption) == ("Table 1", "Towns")
    assert texts(table) == [["Town", "Mean"], ["Ayr", "1.5"], ["Ely", "2.5"]]


def test_inputs_and_macros_keep_their_places(read, tmp_path: Path) -> None:
    (tmp_path / "fit.tex").write_text("% made by a script\n" + SMALL.replace("4.5", r"\neg{4.5}"))
    preamble = "\\newcommand{\\neg}[1]{$-#1$}\\def\\auc{0.81}\n\\begin{document}\n"
    prose = "See \\cite{a2004}. % 12\nThe AUC is \\auc{} in Table~\\ref{t1}.\n"
    document = read("text/paper.tex", preamble + prose + floated(r"\input{../fit}"))
    (table,), (sentence,) = document.tables, document.sentences
    assert (table.file, table.line) == ("text/paper.tex", 5)
    assert table.grid.rows[1][1].file == "fit.tex"
    assert (table.grid.rows[1][1].numbers[0].value, table.grid.rows[1][1].line) == (-4.5, 2)
    assert (sentence.text, sentence.line) == ("The AUC is 0.81 in Table [ref].", 4)
    assert document.files == ("text/paper.tex", "fit.tex")


def test_nothing_outside_the_study_is_read(tmp_path: Path) -> None:
    study = tmp_path / "study"
    study.mkdir()
    (tmp_path / "private.tex").write_text(SMALL)
    (study / "link.tex").symlink_to(tmp_path / "private.tex")
    (study / "paper.tex").write_text(r"\input{../private} \input link \input{paper} \input{gone}")
    document = read_document(study / "paper.tex", study)
    assert document.tables == ()
    for trouble, cause in zip(
        document.troubles, ["outside", "outside", "itself", "missing"], strict=True
    ):
        assert cause in trouble


def test_missing_files_are_told_of_once(tmp_path: Path) -> None:
    (tmp_path / "paper.tex").write_text(r"Text. \input{./a.tex} \input{b} \input{paper.bbl}")
    (trouble,) = read_document(tmp_path / "paper.tex", tmp_path).troubles
    assert trouble.startswith("It brings in a.tex and b, which are missing from the package.")


def test_tables_are_numbered_as_latex_would() -> None:
    source = floated() + floated().replace("caption", "caption*") + floated(r"\includegraphics{a}")
    source += floated() + r"\appendix\numberwithin{table}{section}\section{More}" + floated()
    source += r"\renewcommand{\thetable}{S\Roman{table}}\setcounter{table}{3}" + floated()
    labels = [table.label for table in read_text(source, ".tex", "paper.tex").tables]
    assert labels == ["Table 1", "", "Table 3", "Table A.1", "Table SIV"]


def test_panels_in_separate_tabulars_are_one_table() -> None:
    table = only(floated(f"{SMALL} Panel B: South {SMALL.replace('4.5', '5.5')}"))
    assert texts(table) == [["", "Mean"], ["Age", "4.5"], ["Panel B: South", ""], ["Age", "5.5"]]


def test_one_broken_table_loses_no_other(read) -> None:
    document = read("paper.tex", floated(SMALL.replace("4.5", r"\textbf{4.5")) + floated())
    assert [table.label for table in document.tables] == ["Table 2"]
    assert document.troubles[0].startswith("Table 1 (paper.tex, line 1) does not parse")


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (r"\begin{tabular}{lc} a & 1", "has no"),
        (r"\def\a{\b\b}\def\b{\a\a}\a", "expands past the limit"),
        (r"\section" + "{" * 5000, "nested deeper"),
    ],
)
def test_refusals_name_their_cause(read, source: str, cause: str) -> None:
    with pytest.raises(Unreadable, match=cause):
        read("paper.tex", source)


def test_a_patch_to_a_command_is_not_carried_out() -> None:
    patch = r"\apptocmd{\endlongtable}{\addtocounter{table}{-1}}{}{}"
    assert only(patch + floated()).label == "Table 1"


def test_a_caption_that_is_set_above_its_table() -> None:
    table = only(floated().replace(r"\caption", r"\topcaption"))
    assert (table.label, table.caption) == ("Table 1", "Towns")
