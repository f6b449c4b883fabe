import pytest
from results import audit, finding
from rich.console import Console

from replaudit.report import blind_reruns
from replaudit.report.diff.changes import compare
from replaudit.report.exports import letter
from replaudit.report.html import page
from replaudit.report.terminal import summarise
from replaudit.result import Blind, Score

CHANGED = Blind(outcome="changed", shuffled=200, compared=200, changed=187)
UNCHANGED = Blind(outcome="unchanged", shuffled=50, compared=50)
UNDECIDED = Blind(outcome="undecided", reason="Other rows were scored in the second run.")


def score(line, blind=None, metric="auc"):
    usual = {"value": 0.8, "rows": 200, "rows_in_fit": 0, "aligned": True, "evidence": "traced"}
    return Score(metric=metric, file="a.R", line=line, node=f"n{line}", blind=blind, **usual)


def terminal(result):
    console = Console(width=400)
    with console.capture() as printed:
        summarise(result, "report.html", console)
    return printed.get()


@pytest.mark.parametrize("render", [terminal, letter.render, page.render])
def test_each_held_out_score_says_whether_it_was_tested(render):
    scores = (score(3), score(3, UNCHANGED), score(5, CHANGED), score(7, UNDECIDED))
    text = render(audit(finding(blind=CHANGED), scores=scores))
    assert (
        "A blind rerun confirms this. With the 200 test outcomes shuffled, 187 predictions" in text
    )
    assert "With the 50 test outcomes shuffled, no prediction changed." in text
    assert "Not tested. Other rows were scored in the second run." in text
    assert "No blind rerun was made of the 1 held-out score." in render(audit(scores=(score(3),)))


def test_scores_that_came_out_alike_share_a_line_and_changed_ones_come_first():
    scores = (score(3, UNCHANGED), score(4, UNCHANGED, "f1"), score(5, CHANGED))
    assert [remark.message for remark in blind_reruns.remarks(audit(scores=scores))] == [
        "The auc at a.R:5: With the 200 test outcomes shuffled, 187 predictions changed.",
        "The auc at a.R:3 and f1 at a.R:4: With the 50 test outcomes shuffled, no prediction "
        "changed.",
    ]


@pytest.mark.parametrize(
    ("blind", "state"),
    [(UNCHANGED, "mended"), (UNDECIDED, "not-checked-again"), (None, "not-checked-again")],
)
def test_only_another_experiment_can_show_such_a_finding_mended(blind, state):
    shown = finding(rule="held-out-outcomes-used", blind=CHANGED, by_experiment=True)
    old, new = audit(shown, scores=(score(5, CHANGED),)), audit(scores=(score(5, blind),))
    assert [each.state for each in compare(old, new).findings] == [state]
