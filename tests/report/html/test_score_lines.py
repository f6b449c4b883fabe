import pytest
from msgspec.structs import replace

from replaudit.report.html.score_lines import score_lines


def line_of(audit, *changes):
    scores = tuple(replace(audit.scores[0], **change) for change in changes)
    (line,) = score_lines(replace(audit, scores=scores))
    return line


@pytest.mark.parametrize(
    ("value", "text"),
    [(0.0, "0.000"), (0.74449, "0.744"), (-3.5, "-3.500"), (2e-5, "2e-05"), (8218.48, "8,218")],
)
def test_values_keep_three_decimals_or_their_leading_digits(faulty, value, text):
    assert line_of(faulty, {"value": value}).values == text


def test_untraced_pass_is_not_hidden_by_traced_ones(faulty):
    line = line_of(
        faulty, {"rows_in_fit": 0, "aligned": True}, {"rows_in_fit": None, "aligned": None}
    )
    assert (line.rows_in_fit, line.labels) == ("0 (not traced in 1)", "not traced")


def test_one_faulty_pass_shows(faulty):
    line = line_of(faulty, {"rows_in_fit": 0, "aligned": True}, {"rows_in_fit": 9})
    assert (line.rows_in_fit, line.labels) == ("0 to 9", "other rows")


def test_loop_over_models_keeps_them_and_their_findings_apart(faulty):
    logit = faulty.scores[0]
    tree = replace(logit, value=0.9, rows_in_fit=0, fits=faulty.fits[1:2])
    lines = score_lines(replace(faulty, scores=(logit, tree)))
    assert [(line.values, line.rows_in_fit, line.findings) for line in lines] == [
        ("0.513", "300", (1,)),
        ("0.900", "0", ()),
    ]
