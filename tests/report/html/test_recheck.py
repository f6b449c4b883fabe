"""A recheck's figures, words and plot."""

from itertools import pairwise
from math import inf, nan

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from replaudit.report import wording
from replaudit.report.html.recheck_plot import plots
from replaudit.result import Estimate, Recheck

FALLS = (1, 0.74, 0.66, 0.82)
STAYS = (0.7, 0.7, 0.6, 0.8)
SIZES = st.just(0.0) | st.floats(1e-200, 1e200) | st.floats(-1e200, -1e-200)


@pytest.mark.parametrize(
    ("figures", "words"),
    [
        (FALLS, "1.00, corrected 0.74 (95% interval 0.66 to 0.82)"),
        ((0.8751, 0.8712, 0.86, 0.882), "0.875, corrected 0.871 (95% interval 0.860 to 0.882)"),
        ((0.9, -12.5, -30, -2), "0.90, corrected -12.50 (95% interval -30.00 to -2.00)"),
        (
            (1.2e12, 3.4e12, 2e12, 4.4e12),
            "1.2e12, corrected 3.4e12 (95% interval 2.0e12 to 4.4e12)",
        ),
        ((0, 3e-9, 2e-9, 4.1e-9), "0, corrected 3.0e-9 (95% interval 2.0e-9 to 4.1e-9)"),
        ((1200, 5400.4, 4000, 7000), "1,200, corrected 5,400 (95% interval 4,000 to 7,000)"),
        ((-1e-17, 0.2, 0.1, 0.3), "0.00, corrected 0.20 (95% interval 0.10 to 0.30)"),
        ((1, 0.74, nan, nan), "1.000, corrected 0.740"),
    ],
)
def test_figures_are_as_precise_as_their_interval(rechecked, figures, words):
    sentence = wording.correction(rechecked(figures).findings[0].recheck)
    assert sentence == f"Reported AUC {words}.".replace("-", "\N{MINUS SIGN}")


def test_recheck_with_only_its_two_figures_is_shown():
    recheck = Recheck(reported=1.0, corrected=0.74)
    assert wording.correction(recheck) == "Reported value 1.000, corrected 0.740."
    assert wording.agreement(recheck) == ""


@pytest.mark.parametrize(
    ("figures", "words"),
    [
        ([STAYS], "The reported value lies within the interval."),
        ([FALLS, FALLS], "Both reported values lie outside their intervals."),
        ([STAYS] * 3, "All 3 reported values lie within their intervals."),
        ([FALLS, STAYS], "1 of the 2 reported values lies outside its interval."),
    ],
)
def test_reported_values_are_set_against_their_intervals(rechecked, figures, words):
    assert wording.agreement(rechecked(*figures).findings[0].recheck) == words


@settings(deadline=None)
@given(SIZES, SIZES, SIZES, SIZES)
def test_any_figures_lie_on_an_axis_with_distinct_labels(reported, corrected, low, high):
    (chart,) = plots(
        [Estimate(name="", reported=reported, corrected=corrected, low=low, high=high)]
    )
    (row,) = chart.rows
    assert all(0 <= at <= 100 for at in (row.reported, row.corrected, row.low, row.high))
    assert 2 <= len({tick.label for tick in chart.ticks}) == len(chart.ticks) <= 5


def test_small_estimate_gets_an_axis_on_which_its_change_shows(rechecked):
    audit = rechecked((0, 2, 1.8, 2.2), (0, 0.003, 0.002, 0.004), (0, 1, 0.9, 1.1))
    large, small = plots(audit.findings[0].recheck.estimates)
    assert [row.name for row in large.rows] == ["model 1", "model 3"]
    assert [(row.reported, row.corrected) for row in small.rows] == [(0, 75)]


def test_first_screen_says_whether_the_result_survives(show, rechecked):
    page = show(rechecked(FALLS, STAYS, ranking="The order changes.", ranking_changes=True))
    outcome = page.locator("#summary .outcome")
    assert outcome.inner_text() == (
        "Reported AUC 1.00, corrected 0.74 (95% interval 0.66 to 0.82), for model 1.\n"
        "1 of the 2 reported values lies outside its interval. The order changes."
    )
    assert outcome.bounding_box()["y"] < 500
    assert page.locator(".estimates tbody tr").first.locator("th, .figure").all_inner_texts() == [
        *("model 1", "1.00", "0.74", "0.66 to 0.82")
    ]
    assert page.inner_text(".method") == "Method. Five folds."


def test_reason_is_shown_with_no_number(show, rechecked):
    page = show(rechecked(FALLS, reason="The fit could not be replayed."))
    assert page.inner_text(".outcome") == "No corrected number. The fit could not be replayed."
    assert "could not be replayed" in page.inner_text(".recheck")
    assert "0.74" not in page.inner_text("body")


def spans(page, selector):
    return page.locator(selector).evaluate_all(
        "all => all.map(e => e.getBoundingClientRect()).map(box => [box.left, box.right])"
    )


@pytest.mark.parametrize("width", [360, 1280])
def test_points_stand_over_their_place_on_the_axis(show, rechecked, width):
    page = show(rechecked((1, 0.7, 0.6, 0.9)), width)
    middles = (sum(span) / 2 for span in spans(page, ".axis text"))
    ticks = dict(zip(page.locator(".axis text").all_text_contents(), middles, strict=True))
    for selector, ends in {
        ".reported": ("1.0", "1.0"),
        ".corrected": ("0.7", "0.7"),
        ".interval": ("0.6", "0.9"),
    }.items():
        (span,) = spans(page, f"tbody {selector}")
        assert sum(span) == pytest.approx(ticks[ends[0]] + ticks[ends[1]], abs=2)


@pytest.mark.parametrize("width", [360, 720, 1280])
def test_awkward_figures_stay_apart_and_on_the_page(show, rechecked, width):
    for figures in (
        [FALLS] * 30,
        [(0.5, 0.5, 0.5, 0.5)],
        [(-12345678, -22345678, -25345678, -20345678)],
        [(-1.5e-120, -3e-120, -4e-120, -2e-120)],
        [(0.1, inf, nan, inf)],
    ):
        page = show(rechecked(*figures, name="coefficient_" * 9), width)
        assert all(a[1] < b[0] for a, b in pairwise(spans(page, ".axis text")))
        ((left, right),) = spans(page, ".recheck")
        inside = spans(page, ".estimates :is(td, text, circle):visible")
        assert all(left <= start <= end <= right <= width for start, end in inside)


def test_recheck_s_words_stay_text(show, rechecked):
    words = '"></svg><img src=x.png>'
    page = show(rechecked(FALLS, name=words, measure=words, method=words, ranking=words))
    assert page.locator("img").count() == 0
    assert page.inner_text(".ranking") == words
