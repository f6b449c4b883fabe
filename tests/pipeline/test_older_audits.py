import json
from pathlib import Path

import msgspec
import pytest
from results import audit, finding, table

from replaudit.pipeline import saved_audit
from replaudit.report.identity import fingerprints
from replaudit.result import Match, Remark, TableCell

SAVED = Path(__file__).parents[1] / "saved"
FLAGS = ("rests_on_paper", "difference", "needs_whole_run")


@pytest.fixture
def reopened(tmp_path):
    """Save an audit without the fields that older ones lack, and load it."""

    def reopen(result):
        saved = json.loads(msgspec.json.encode(result))
        for each in (*saved["findings"], *saved["not_checked"]):
            for name in ("table", "subject", "unread", *FLAGS):
                each.pop(name, None)
        (tmp_path / "audit.json").write_text(json.dumps(saved))
        return saved_audit.load(tmp_path)

    return reopen


@pytest.mark.parametrize(
    ("rule", "message", "label", "subject", "flags"),
    [
        ("table-mismatch", 'Table 10 differs. For "as in Table 1"', "Table 10", None, FLAGS),
        ("table-unmatched", "Part of Table 1.2 has no source.", "Table 1.2", None, FLAGS),
        (
            "number-unmatched",
            'The AUC is in none of its tables: "Unlike Table 1, it is 0.8." The nearest AUC is 1.',
            None,
            '"Unlike Table 1, it is 0.8."',
            FLAGS,
        ),
        (
            "output-differs",
            "The shipped out/a b.csv is not what the rerun writes.",
            None,
            "out/a b.csv",
            ("difference",),
        ),
        (
            "in-sample-score",
            'The paper presents the score as held out: "Table 1: Test AUC"',
            None,
            None,
            ("rests_on_paper",),
        ),
        ("in-sample-score", "The score describes the fit.", None, None, ()),
        ("unused-holdout", "No score comes from them.", None, None, ("needs_whole_run",)),
    ],
)
def test_an_older_finding_gets_its_facts(reopened, rule, message, label, subject, flags):
    tables = tuple(table(label=label) for label in ("Table 1", "Table 1.2", "Table 10"))
    [found] = reopened(audit(finding(rule=rule, message=message), tables=tables)).findings
    assert (found.table, found.subject) == (label, subject)
    assert tuple(name for name in FLAGS if getattr(found, name)) == flags


def test_an_older_remark_says_whether_something_was_not_read(reopened):
    limits = Remark(message="a.csv was not read.", file="a.csv"), Remark(message="Figures.")
    found = reopened(audit(not_checked=limits)).not_checked
    assert [each.unread for each in found] == [True, False]


@pytest.mark.parametrize(
    ("output", "file", "inside"),
    [("a.xlsx (Means)", "a.xlsx", True), ("a.csv", "a.csv", True), ("a.csv", "a.R", False)],
)
def test_an_older_match_says_whether_it_lies_in_the_output(reopened, output, file, inside):
    cell = TableCell(matches=(Match(text="1", status="matched", output=output, file=file),))
    [found] = reopened(audit(tables=(msgspec.structs.replace(table(), rows=((cell,),)),))).tables
    assert found.rows[0][0].matches[0].in_output == inside


def test_the_messages_of_a_new_audit_are_not_read(tmp_path):
    new = audit(
        finding(rule="table-mismatch", message="Table 1 differs."),
        tables=(table(),),
        not_checked=(Remark(message="It was not read."),),
    )
    saved_audit.save(new, tmp_path)
    assert saved_audit.load(tmp_path) == new


def test_a_saved_table_finding_keeps_its_fingerprint():
    assert fingerprints(saved_audit.load(SAVED / "table-mismatch")) == [
        "2601548387fbd09359c5b4aa07142f7f:1"
    ]
