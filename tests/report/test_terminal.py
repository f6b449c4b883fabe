from io import StringIO
from pathlib import Path

from msgspec.structs import replace
from rich.console import Console

from replaudit.report.html.page import render
from replaudit.report.terminal import summarise
from replaudit.result import Failure, Loop


def summary(audit, report="out/report.html", **settings):
    console = Console(file=StringIO(), **{"width": 80, "force_terminal": False} | settings)
    summarise(audit, Path(report), console)
    return "".join(f"{line.rstrip()}\n" for line in console.file.getvalue().splitlines())


FAULTY = """\
onsets: 1 of 2 scripts ran to the end and 1 failed. 4 fits and 5 scores were
recorded.

Failures
- maps.py:2: No module named 'shapes'.

Interventions
- forecast.R:1: setwd() was mapped to the folder.

error  forecast.R:8  misaligned-score
  300 predictions for rows of data/past.csv were scored against labels from
  data/later.csv.

note  forecast.R:11  unseeded-result
  The folds are drawn with no seed.

Blind reruns
- No blind rerun was made of the 1 held-out score.

Gaps in the trace
- forecast.R:16: Rows were lost in reshape().

Not checked
- No paper was given.

Faults were found. The audit reports 1 error and 1 note. There may be more,
because 1 script failed and the trace has 1 gap.
Report: out/report.html
"""

CLEAN = """\
onsets: forecast.R ran to the end. 4 fits and 3 scores were recorded.

Blind reruns
- No blind rerun was made of the 1 held-out score.

Not checked
- No paper was given.

No faults were found in what was checked. The rows of every recorded fit and
score were traced.
Report: out/report.html
"""

EMPTY = """\
onsets: Nothing was rerun. No result was reproduced.

The audit is incomplete. No fault was found, but that does not clear the study:
no script was run.
Report: out/report.html
"""


def test_faulty_study(faulty):
    assert summary(faulty) == FAULTY


def test_clean_study(clean):
    assert summary(clean) == CLEAN


def test_study_that_was_not_run(empty):
    assert summary(empty) == EMPTY


def test_clean_study_with_no_model_says_that_there_was_nothing_to_check(clean):
    assert "there were no rows to check" in summary(replace(clean, fits=(), scores=()), width=200)


def test_clean_verdict_does_not_vouch_for_an_untraced_score(clean, faulty):
    text = summary(replace(clean, scores=faulty.scores[1:]), width=200)
    assert "1 score could not be tied to a fit's rows." in text


def test_unsandboxed_run_says_so(clean):
    assert "without the sandbox" in summary(replace(clean, sandboxed=False))


def test_long_lists_are_cut_and_counted(faulty):
    text = summary(replace(faulty, findings=faulty.findings[:1] * 50, gaps=faulty.gaps * 1000))
    assert "and 42 more in the report" in text
    assert "and 996 more in the report" in text
    assert len(text.splitlines()) < 60


def test_path_of_the_report_is_never_broken(clean):
    path = "long folder/" * 20 + "report.html"
    assert summary(clean, path).endswith(f"\nReport: {path}\n")


def test_markup_stays_text(suffixed):
    markup = "[/bold][link=x]:smile:"
    text = summary(suffixed(markup), f"{markup}.html", width=300)
    assert f"forecast.R{markup}:8" in text
    assert f"Rows were lost in reshape().{markup}" in text
    assert f"Report: {markup}.html" in text


def test_control_codes_are_spelled_out(suffixed):
    codes = "\x1b[2J\x9b\r\x07\u202e\udcff"
    text = summary(suffixed(codes), codes, width=300)
    assert r"forecast.R\x1b[2J\x9b\r\x07\u202e\udcff:8" in text
    assert text.replace("\n", "").isprintable()


def test_study_cannot_add_a_line(suffixed):
    text = summary(suffixed("\nNo faults"), width=400)
    assert len(text.splitlines()) == len(summary(suffixed(""), width=400).splitlines())


NOT_RERUN = """\
onsets: Nothing was rerun. The paper was compared only with files that came with the
study, so no result was reproduced.

Not run
- main.do: Stata is not run.

Tables of the paper
  Table 2  not reproduced: matches shipped files  108 of 108 numbers  out/means.csv

The audit is incomplete. No fault was found, but that does not clear the study: no
script was run.
Report: out/report.html
"""


def test_paper_that_matches_shipped_files_is_not_reproduced(not_rerun):
    assert summary(replace(not_rerun, sandboxed=False), width=85) == NOT_RERUN


def test_each_table_has_a_row(with_paper):
    assert (
        "Tables of the paper\n"
        "  Table 1  differs from the rerun      5 of 8 numbers  glm at forecast.R:4\n"
        "  Table 2  matches the rerun       108 of 108 numbers  out/means.csv\n"
    ) in summary(with_paper())


def test_verdict_on_tables_without_models(clean, wide):
    tables = (wide(), wide(), wide(reproduced=False), replace(wide(), status="inconclusive"))
    text = summary(replace(clean, fits=(), scores=(), tables=tables), width=300)
    assert text.startswith("onsets: forecast.R ran to the end.\n")
    assert (
        "Of the paper's 4 tables, 2 matched the rerun, 1 agreed only with shipped files and "
        "1 could not be judged. No fit or score was recorded.\n"
    ) in text


def test_place_in_a_paper_without_lines(faulty):
    pdf = replace(faulty.findings[0], file="paper.pdf", line=None, page=7)
    docx = replace(pdf, file="paper.docx", page=None)
    text = summary(replace(faulty, findings=(pdf, docx)))
    assert "error  paper.pdf, page 7  misaligned-score" in text
    assert "error  paper.docx  misaligned-score" in text


def test_paper_s_words_stay_text(with_paper):
    assert r"Table 1[/b]\x1b  differs" in summary(with_paper("[/b]\x1b"), width=200)


def test_an_accepted_finding_is_shown_with_its_reason_and_cell(faulty):
    accepted = replace(faulty.findings[0], accepted="Shown on purpose.", cell=4)
    audit = replace(faulty, findings=(accepted,), verdict="clean")
    text = summary(audit, width=200)
    assert f"forecast.R:8, cell 4: error {accepted.rule}" in text
    assert "Reason given: Shown on purpose." in text
    assert "No faults were found but those that the study accepts." in text
    first_screen = render(audit).partition('id="summary"')[2].partition("</section>")[0]
    assert "Shown on purpose." in first_screen


def test_many_failures_are_folded(faulty):
    failures = tuple(Failure(message=f"Cause {n}.", file="maps.py", line=n) for n in range(2, 12))
    audit = replace(faulty, runs=(replace(faulty.runs[-1], failures=failures),))
    assert "maps.py:3: Cause 3." in summary(audit)
    assert "Cause 11." not in summary(audit)
    assert "Cause 11." in render(audit).partition('id="failures"')[2]


def test_recheck_follows_its_finding(rechecked):
    assert (
        "  data/later.csv.\n"
        "  Reported AUC 1.00, corrected 0.74 (95% interval 0.66 to 0.82).\n"
        "  The reported value lies outside the interval. Method: Five folds.\n"
    ) in summary(rechecked((1, 0.74, 0.66, 0.82)))


def test_several_estimates_make_a_short_table(rechecked):
    text = summary(rechecked(*[(1, 0.74, 0.66, 0.82)] * 30, name="[/b]", ranking="Same order."))
    assert (
        "    AUC     reported  corrected  95% interval\n"
        "    [/b] 1      1.00       0.74  0.66 to 0.82\n"
    ) in text
    assert "and 25 more in the report" in text
    assert "Same order." in text


def test_recheck_with_a_reason_prints_no_number(rechecked):
    text = summary(rechecked((1, 0.74, 0.66, 0.82), reason="It ran out of time."))
    assert "No corrected number. It ran out of time." in text
    assert "0.74" not in text


def test_the_summary_and_the_page_say_how_many_passes_were_traced(clean):
    loop = Loop(file="forecast.R", line=4, runs=2, passes=5000, traced=212)
    audit = replace(clean, loops=(loop,))
    said = "212 of 5,000 passes in 2 runs of this loop were traced, and they were alike."
    assert f"Long loops\n- forecast.R:4: {said}\n" in summary(audit, width=200)
    assert said in render(audit)
    assert "Long loops" not in summary(clean) + render(clean)


def test_a_clean_verdict_says_that_some_passes_were_not_traced(clean):
    audit = replace(clean, loops=(Loop(file="loo.R", line=5, runs=1, passes=400, traced=104),))
    for text in (summary(audit, width=400), render(audit)):
        assert "Of 1 long loop, only 104 of 400 passes were traced, and a fault" in text
        assert "The rows of every" not in text
