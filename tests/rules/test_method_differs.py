from dataclasses import replace
from types import SimpleNamespace

import pytest
from matching_tables import table
from traces import TraceBuilder

from replaudit.exhibits.document import Document
from replaudit.exhibits.exhibits import Exhibits
from replaudit.exhibits.outputs.models import models
from replaudit.provenance.events import Errors, Value
from replaudit.rules.method_differs import check

TERMS = ("(Intercept)", "rain", "sun", "slope")
FIRST = (12.3456, 1.5432, -2.8765, 0.7712)
SECOND = (31.0981, 4.2214, -6.1342, 2.9473)
PLAIN = (2.1234, 0.6412, 0.9871, 0.3345)
ROBUST = (2.3178, 0.6733, 1.0512, 0.3119)
CLUSTERED = (3.4821, 1.1259, 1.4433, 0.5287)
BY_FARM = "Standard errors clustered by farm."


class Study:
    def __init__(self):
        self.trace = TraceBuilder()
        self.data = self.trace.source(rows=400, columns="x y w year")

    def fit(self, estimates=FIRST, errors=PLAIN, kind="plain", weighted=False, sides=(), **fields):
        fit = self.trace.fit(*sides or [self.data])
        self.add(Value, fit, estimates, errors, kind=kind, weighted=weighted, **fields)
        return fit

    def add(self, event, fit, estimates, errors, terms=TERMS, **fields):
        pairs = list(zip(estimates, errors, strict=True))
        columns = {
            "estimate": estimates,
            "standard error": errors,
            "statistic": tuple(b / se for b, se in pairs),
            "lower": tuple(b - 1.96 * se for b, se in pairs),
            "upper": tuple(b + 1.96 * se for b, se in pairs),
        }
        self.trace.add(event, fit=fit.id, terms=terms, columns=columns, **fields)

    def faults(self, text, notes):
        provenance = self.trace.provenance
        paper = Document("p.md", ("p.md",), (replace(table(text), notes=notes),))
        exhibits = Exhibits([paper], list(models(provenance.trace)), provenance.trace, whole=True)
        assert exhibits.tables[0].counts["matched"] >= 3
        return list(check(SimpleNamespace(exhibits=exhibits, provenance=provenance)))

    def severities(self, text, notes=BY_FARM):
        return [fault.severity for fault in self.faults(text, notes)]


def stacked(*columns, digits=3):
    """Each column is its estimates, and then one or more rows of errors."""
    lines = [" | ".join(["", *(f"Fit {'ABC'[k]}" for k in range(len(columns)))])]
    for row, term in enumerate(("Constant", "Rain", "Sun", "Slope")):
        lines.append(" | ".join([term, *(f"{each[0][row]:.3f}" for each in columns)]))
        for part, form in zip(range(1, len(columns[0])), ("({})", "[{}]"), strict=False):
            cells = (form.format(f"{each[part][row]:.{digits}f}") for each in columns)
            lines.append(" | ".join(["", *cells]))
    return "\n".join(lines).lstrip()


def wide(heading, form):
    rows = (f"{t} | {b:.3f} | {form(b, se)}" for t, b, se in zip(TERMS, FIRST, PLAIN, strict=True))
    return "\n".join([f"Term | Estimate | {heading}", *rows])


@pytest.fixture
def study():
    return Study()


@pytest.mark.parametrize(
    ("kind", "notes"),
    [
        ("clustered", BY_FARM),
        ("design", BY_FARM),
        ("bootstrap", BY_FARM),
        ("clustered", "Robust standard errors."),
        ("hac", "Robust standard errors."),
        (None, BY_FARM),
        ("plain", "Standard errors in parentheses."),
    ],
)
def test_errors_of_the_claimed_or_an_unknown_kind_are_left_alone(study, kind, notes):
    study.fit(kind=kind)
    assert study.severities(stacked((FIRST, PLAIN)), notes) == []


def test_errors_that_were_worked_out_later_are_left_alone(study):
    study.add(Errors, study.fit(), FIRST, CLUSTERED, kind="clustered")
    assert study.severities(stacked((FIRST, CLUSTERED))) == []


def test_errors_that_no_model_has_are_left_alone(study):
    study.fit()
    assert study.severities(stacked((FIRST, CLUSTERED))) == []


def test_plain_errors_that_are_also_the_clustered_ones_of_another_fit_are_left_alone(study):
    study.fit()
    study.fit(errors=tuple(error + 1e-5 for error in PLAIN), kind="clustered")
    assert study.severities(stacked((FIRST, PLAIN))) == []


def test_a_second_row_of_errors_may_be_the_claimed_one(study):
    study.fit()
    assert study.severities(stacked((FIRST, PLAIN, CLUSTERED))) == []


def test_errors_of_one_digit_show_nothing(study):
    study.fit(errors=(0.31, 0.12, 0.23, 0.09))
    assert study.severities(stacked((FIRST, (0.3, 0.1, 0.2, 0.1)), digits=1)) == []


def test_balanced_groups_have_the_same_robust_errors(study):
    errors = (0.8123, 1.1488, 1.1488, 1.1488)
    study.fit(errors=errors)
    assert study.severities(stacked((FIRST, errors)), "Robust standard errors.") == []


@pytest.mark.parametrize("traced", [True, False])
def test_a_note_about_some_columns_is_met_by_any(study, traced):
    study.fit()
    if traced:
        study.fit(SECOND, CLUSTERED, "clustered")
    text = stacked((FIRST, PLAIN), (SECOND, CLUSTERED))
    assert study.severities(text, "Column 2 has clustered standard errors.") == []


def test_a_claim_about_intervals_says_nothing_of_errors(study):
    study.fit()
    assert study.severities(stacked((FIRST, PLAIN)), "Bootstrap confidence intervals.") == []


@pytest.mark.parametrize("way", ["weights", "unknown", "scaled", "no constant", "repeats", "means"])
def test_a_fit_that_may_be_weighted_is_left_alone(study, way):
    data = study.data
    study.fit(
        **{
            "weights": {"weighted": True},
            "unknown": {"weighted": None},
            "scaled": {"sides": (data["y w"], data["x w"])},
            "no constant": {"terms": ("root", *TERMS[1:])},
            "repeats": {"sides": [data.rows([1, *range(1, 400)])]},
            "means": {"sides": [study.trace.group(data, [1 + k // 4 for k in range(400)])]},
        }[way]
    )
    assert study.severities(stacked((FIRST, PLAIN)), "Regressions are weighted by area.") == []


def test_plain_errors_under_a_note_of_clusters(study):
    study.fit()
    (fault,) = study.faults(stacked((FIRST, PLAIN)), "Robust standard errors clustered by farm.")
    assert (fault.severity, fault.table, fault.rests_on_paper) == ("warning", "Table 1", True)
    assert fault.message == (
        'Table 1 says "Robust standard errors clustered by farm", but its numbers are from the '
        "plain standard errors of the lm at study.R:2."
    )


@pytest.mark.parametrize(
    ("kind", "notes"),
    [
        ("robust", BY_FARM),
        ("plain", "Robust standard errors."),
        ("clustered", "Bootstrapped standard errors."),
        ("plain", "Column 1 has clustered standard errors."),
        ("plain", "Regressions are weighted by area."),
    ],
)
def test_another_method_than_the_claimed_one_is_a_warning(study, kind, notes):
    study.fit(kind=kind)
    assert study.severities(stacked((FIRST, PLAIN)), notes) == ["warning"]


@pytest.mark.parametrize(
    ("heading", "form"),
    [
        ("Std. error", lambda b, se: f"{se:.3f}"),
        ("t", lambda b, se: f"{abs(b / se):.2f}"),
        ("95% CI", lambda b, se: f"[{b - 1.96 * se:.3f}, {b + 1.96 * se:.3f}]"),
    ],
)
def test_errors_show_in_any_form_beside_their_estimates(study, heading, form):
    study.fit()
    assert study.severities(wide(heading, form)) == ["warning"]


def test_the_one_plain_column_is_named_with_the_errors_that_it_should_have(study):
    study.add(Errors, study.fit(), FIRST, ROBUST, kind="clustered")
    study.fit(SECOND, CLUSTERED, "clustered")
    (fault,) = study.faults(stacked((FIRST, PLAIN), (SECOND, CLUSTERED)), BY_FARM)
    assert 'its numbers under "Fit A" are from the plain' in fault.message
    assert "the lm at study.R:2 with the clustered errors of study.R:4" in fault.message


def test_few_digits_give_only_a_note(study):
    study.fit()
    assert study.severities(stacked((FIRST, PLAIN), digits=1)) == []
    errors = (0.3112, 0.1641, 0.2187, 0.2534)
    study.fit(SECOND, errors)
    assert study.severities(stacked((SECOND, errors), digits=2)) == ["note"]


@pytest.mark.parametrize(("features", "severity"), [("x", "note"), ("x year", "warning")])
def test_clusters_may_be_single_rows_outside_a_panel(study, features, severity):
    study.fit(kind="robust", sides=(study.data["y"], study.data[features]))
    notes = "Standard errors clustered by respondent."
    assert study.severities(stacked((FIRST, PLAIN)), notes) == [severity]
