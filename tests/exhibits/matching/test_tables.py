from dataclasses import replace

import numpy as np
import pytest
from matching_tables import compared, file, model, off

from replaudit.exhibits.matching import table_listing
from replaudit.exhibits.outputs.output import Output
from replaudit.exhibits.sheet import Sheet

SCORES = [[0.7312, 0.6487, 0.2214], [0.8159, 0.7726, 0.1743], [0.6871, 0.5938, 0.2569]]


SHORT = model({"(Intercept)": (2.3147, 0.4121, 0.0001), "rain": (0.3172, 0.1463, 0.031)}, 300)
LONG = model(
    {
        "(Intercept)": (1.9836, 0.4478, 0.0002),
        "rain": (0.2941, 0.1512, 0.07),
        "slope": (-0.8716, 0.2093, 0.0004),
    },
    270,
)
REGRESSIONS = """
    | (1) | (2)
    Rainfall | 0.317** | 0.294*
    | (0.146) | (0.151)
    Gradient | | -0.872***
    | | (0.209)
    Constant | 2.315*** | 1.984***
    | (0.412) | (0.448)
    N | 300 | 270
"""
RESULTS = """
    | AUC | Hits | Brier
    Logit | 0.731 | 0.649 | 0.221
    Forest | 0.816 | 0.773 | 0.174
    Tree | 0.687 | 0.594 | 0.257
"""


@pytest.mark.parametrize(
    "values",
    [SCORES, SCORES[::-1], np.transpose(SCORES), np.hstack([np.eye(3), SCORES])],
    ids=["as printed", "reordered", "transposed", "among other columns"],
)
def test_a_table_matches_its_source_however_that_is_laid_out(values):
    assert compared(RESULTS, file(values)).status == "matched"


def test_each_model_gives_a_column():
    comparison = compared(REGRESSIONS, SHORT, LONG)
    assert comparison.status == "matched"
    assert table_listing.sources(comparison) == [SHORT, LONG]


def test_each_model_gives_a_row():
    text = """
        | Constant | Rainfall | Gradient
        Short | 2.315 (0.412) | 0.317 (0.146) |
        Long | 1.984 (0.448) | 0.294 (0.151) | -0.872 (0.209)
    """
    assert compared(text, SHORT, LONG).status == "matched"


def test_percentages_and_odds_ratios():
    percentages = "| a | b | c\nx | 73.1 | 64.9 | 22.1\ny | 81.6% | 77.3% | 17.4%"
    assert compared(percentages, file(SCORES)).status == "matched"
    odds = "| Odds ratio\nConstant | 7.269\nRainfall | 1.342\nGradient | 0.418"
    comparison = compared(odds, LONG)
    assert comparison.status == "matched"
    assert comparison.judgements[0].note == "printed as its exponent"


@pytest.mark.parametrize(
    ("old", "new", "note"),
    [
        ("0.294*", "0.295*", None),
        ("(0.209)", "(0.109)", None),
        ("270", "300", None),
        ("0.294*", "0.317*", None),
        ("-0.872", "0.872", "the sign differs"),
    ],
)
def test_one_changed_number_is_found(old, new, note):
    comparison = compared(REGRESSIONS.replace(old, new), SHORT, LONG)
    assert [(j.status, j.note) for j in comparison.judgements if j.status != "matched"] == [
        ("differs", note)
    ]


def test_results_under_each_others_labels_differ():
    comparison = compared(RESULTS, file(SCORES, rows=["forest", "logit", "tree"]))
    assert comparison.counts == {"differs": 6, "matched": 3}


def test_robust_errors_that_were_printed_beat_the_models_own():
    text = REGRESSIONS.replace("(0.151)", "(0.188)").replace("0.294*", "0.294")
    robust = file([[1.9836, 0.4479], [0.2941, 0.1877], [-0.8716, 0.2091]])
    assert compared(text, SHORT, LONG, robust).status == "matched"


def test_rounding_twice_and_cutting_off_are_close():
    twice = compared(
        RESULTS.replace("0.731", "0.732"), file([[0.73147, *SCORES[0][1:]], *SCORES[1:]])
    )
    assert (twice.status, off(twice)) == ("close", {"0.732": "close"})
    cut = RESULTS.replace("0.649", "0.648").replace("0.816", "0.815").replace("0.773", "0.772")
    cut = cut.replace("0.594", "0.593").replace("0.257", "0.256")
    assert compared(cut, file(SCORES)).status == "close"


def test_another_draw_is_close_only_without_a_seed():
    moved = file(np.array(SCORES) * 1.013, rows=["logit", "forest", "tree"])
    assert compared(RESULTS, moved, unseeded=True).status == "close"
    assert compared(RESULTS, moved).status == "differs"


def test_small_probabilities_are_not_matched_to_a_long_file_that_has_them_all():
    rng = np.random.default_rng(0)
    long = file(rng.beta(0.5, 20, (900, 4)))
    rows = [
        f"Place {k}a | " + " | ".join(f"{p:.2f}" for p in rng.beta(0.5, 20, 4)) for k in range(20)
    ]
    comparison = compared("\n".join(["| a | b | c | d", *rows]), long)
    assert (comparison.status, comparison.counts) == ("no-source", {"unmatched": 80})
    assert "900 rows against 20, and no identifying column" in " ".join(
        table_listing.reasons(comparison)
    )


def test_labelled_rows_of_a_long_file_are_a_source():
    values = np.random.default_rng(0).beta(0.5, 5, (3000, 3))
    names = [f"place {k}" for k in range(3000)]
    rows = [" | ".join([names[k], *(f"{p:.2f}" for p in values[k])]) for k in range(2900, 0, -300)]
    assert compared("\n".join(["| a | b | c", *rows]), file(values, names)).status == "matched"


def test_what_cannot_be_told_is_inconclusive():
    settings = "| Value\nTrees | 500\nFolds | 10\nRate | 0.1"
    assert compared(settings, file(SCORES)).status == "inconclusive"
    assert compared(RESULTS, SHORT, whole=False).status == "inconclusive"
    extra = compared(REGRESSIONS + "Villages | 41 | 39", SHORT, LONG)
    assert (extra.status, off(extra)) == ("inconclusive", {"41": "unmatched", "39": "unmatched"})


def test_a_shipped_file_is_no_source_for_a_whole_rerun():
    shipped = file(SCORES, shipped=True)
    assert compared(RESULTS, shipped).status == "no-source"
    assert compared(RESULTS, shipped, whole=False).counts == {"shipped": 9}


def scores(metric, *values):
    sheet = Sheet(np.reshape(values, (-1, 1, 1)), [""] * len(values), [metric])
    return Output(f"the {metric} scores", "scores", sheet)


AUCS, ACCURACIES = scores("auc", 0.7312, 0.8159, 0.6871, 0.9), scores("accuracy", 0.6487, 0.7726)
COMPARISON = "| AUC | Accuracy\nLogit | 0.73 | 64.9\nForest | 0.82 | 77.3"


def test_scores_are_found_by_the_name_of_their_metric():
    assert compared(COMPARISON, AUCS, ACCURACIES).status == "matched"
    edited = COMPARISON.replace("77.3", "79.3")
    assert off(compared(edited, AUCS, ACCURACIES)) == {"79.3": "differs"}


def test_a_name_does_not_accuse_a_number_that_was_printed():
    edited = COMPARISON.replace("77.3", "79.3")
    assert compared(edited, AUCS, ACCURACIES, file([[0.7931]])).status != "differs"


def test_a_model_that_was_never_scored_has_no_source_unless_it_is_cited():
    assert compared(COMPARISON + "\nNet | 0.96 | 88.1", AUCS, ACCURACIES).status == "differs"
    cited = compared(COMPARISON + "\nOrr (2011) | 0.96 | 88.1", AUCS, ACCURACIES)
    assert cited.status == "inconclusive"


def test_models_that_tie_each_account_for_one_score():
    tied = scores("accuracy", 0.6487, 0.6487)
    assert off(compared(COMPARISON, AUCS, tied)) == {"77.3": "differs"}


def test_a_baseline_is_not_set_against_a_row_that_is_left_over():
    text = RESULTS + "Majority class | 0.500 | 0.610 | 0.240"
    assert compared(text, file([*SCORES, [0.9, 0.8, 0.1]])).status == "inconclusive"


def test_a_slip_in_a_small_table_of_counts():
    counts = file([[212, 47], [63, 118]])
    assert off(compared("| No | Yes\nNo | 212 | 47\nYes | 36 | 118", counts)) == {"36": "differs"}


def test_numbers_printed_a_line_each_under_both_labels():
    lines = file([[41.27], [9.83], [3.52], [1.18]], ["mean age", "sd age", "mean size", "sd size"])
    text = "| Mean | SD\nAge | 41.3 | 9.8\nSize | 3.5 | 1.2"
    assert compared(text, lines).status == "matched"
    assert off(compared(text.replace("9.8", "8.9"), lines)) == {"8.9": "differs"}


def test_totals_and_shares_follow_from_matched_counts():
    counts = file([[212, 47], [63, 118], [154, 96]])
    text = """
        | Dry, n (%) | Wet, n (%) | Total
        Hill | 212 (81.9) | 47 (18.1) | 259
        Vale | 63 (34.8) | 118 (65.2) | 181
        Coast | 154 (61.6) | 96 (38.4) | 250
        Total | 429 | 261 | 690
    """
    assert compared(text, counts).status == "matched"
    assert "691" in off(compared(text.replace("690", "691"), counts))


def test_the_corner_of_a_correlation_triangle():
    lower = np.array([[0, 0, 0, 0], [313, 0, 0, 0], [-469, 249, 0, 0], [140, 847, 18, 0]]) / 1000
    text = "| a | b | c\nx | 0.31 | |\ny | -0.47 | 0.25 |\nz | 0.14 | 0.85 | 0.02"
    assert compared(text, file(lower + lower.T + np.eye(4))).status == "matched"


@pytest.mark.parametrize(
    ("caption", "status"),
    [
        ("Hyperparameters", "inconclusive"),
        ("Results of earlier studies", "inconclusive"),
        ("Results under three settings", "no-source"),
        ("Our results and earlier studies", "no-source"),
    ],
)
def test_settings_and_the_results_of_others_need_no_source(caption, status):
    assert compared(RESULTS, SHORT, caption=caption).status == status


def test_unseeded_draws_excuse_only_what_they_could_give():
    assert compared(RESULTS, file([[41.5, 17.2]]), unseeded=True).status == "no-source"
    near = file(np.reshape(SCORES, (-1, 1)) * 1.04)
    assert compared(RESULTS, near, unseeded=True).status == "inconclusive"


def test_a_models_own_errors_are_not_held_against_robust_ones():
    text = REGRESSIONS.replace("(0.151)", "(0.158)").replace("(0.209)", "(0.221)")
    assert compared(text, SHORT, LONG).status == "differs"
    assert compared(text, SHORT, LONG, caption="With clustered errors").status == "inconclusive"


def test_a_source_printed_with_columns_left_out():
    text = RESULTS + "Net | 0.912 | 0.855 | 0.134\nBayes | 0.644 | 0.571 | 0.298"
    assert compared(text, file(SCORES)).status == "differs"
    assert compared(text, file(SCORES, abridged=True)).status == "inconclusive"


def test_a_shipped_file_that_gives_only_some_of_a_table_contradicts_nothing():
    values = np.random.default_rng(0).uniform(1, 9, (8, 3))
    rows = [" | ".join([f"row {k}a", *(f"{v:.3f}" for v in values[k])]) for k in range(8)]
    values[range(6), [0, 1, 2] * 2] += 1
    comparison = compared(
        "\n".join(["| a | b | c", *rows]), file(values, shipped=True), whole=False
    )
    assert comparison.status == "inconclusive"


LISTED = "| Low | High\nPears | 431.75 | 388.29\nPlums | 276.43 | 514.68\nFigs | 655.12 | 702.96"


def test_a_table_of_definitions_needs_no_source():
    assert compared(LISTED, SHORT, caption="Prices").status == "no-source"
    assert compared(LISTED, SHORT, caption="Variable definitions").status == "inconclusive"
    rows = (f"Item | How much do you like it? | {mean}" for mean in (31.75, 76.43, 55.12, 88.29))
    assert compared("\n".join(["| Asked | Points", *rows]), SHORT).status == "inconclusive"


def test_magnitudes_are_no_wrong_signs():
    sizes = [(0.587, 0.492), (0.609, -0.655), (0.245, -0.185), (0.738, -0.286), (0.898, 0.662)]
    text = "\n".join(["| Mean | d", *(f"Task | {mean} | {abs(d)}" for mean, d in sizes)])
    output = file(sizes)
    assert set(off(compared(text, output)).values()) == {"close"}
    assert off(compared(text.replace("0.185", "-0.185").replace("0.286", "-0.286"), output)) == {
        "0.655": "differs"
    }


def test_an_outcome_that_is_a_number_of_things_is_no_sample_size():
    text = "| Number of pods\nRain | 0.412 (0.101)\nNo. of weeds | 2.000 (0.163)\nN | 312"
    assert compared(text).exhibit.sizes.tolist() == [False] * 4 + [True]


def test_an_estimate_with_its_error_is_one_slip_even_if_other_code_failed():
    terms = {
        "rain": (0.4121, 0.1013, 0),
        "slope": (-0.2183, 0.1204, 0),
        "wind": (1.3318, 0.2476, 0),
    }
    text = "| (1)\nRain | 0.412 (0.101)\nSlope | -0.251 (0.134)\nWind | 1.332 (0.248)"
    assert off(compared(text, model(terms, 312), whole=False)) == {
        "-0.251": "differs",
        "0.134": "differs",
    }


def test_an_error_that_was_not_computed_is_not_set_against_its_estimate():
    fit = model(
        {
            "(Intercept)": (1.9836, 0.4478, 0.0002),
            "x1": (0.2941, 0.1512, 0.07),
            "x2": (-0.8716, 0.2093, 0.0004),
            "slope": (0.0041, 0.0093, 0.6),
        },
        270,
    )
    text = """
        | (1)
        Constant | 1.984 (0.913)
        Rainfall | 0.294 (0.377)
        Frost | -0.872 (0.655)
        Slope | 0.004 (0.004)
    """
    assert compared(text, fit).counts["differs"] == 0


def test_a_table_that_was_printed_a_number_at_a_time():
    def printed(values):
        sheet = file(np.reshape([412, 0.05, *values, 412], (-1, 1))).sheet
        return Output("the printed text", "printed", sheet)

    draw = np.random.default_rng(0)
    values = draw.integers(10, 40, 42) / 100
    rows = (" | ".join(["Fit", *(f"{v:.2f}" for v in row)]) for row in values.reshape(7, 6))
    text = "\n".join(["| a | b | c | d | e | f", *rows])
    assert compared(text, printed(draw.permutation(values))).status != "matched"
    assert compared(text, printed(values)).status == "matched"
    shown, values[4] = f"{values[4]:.2f}", 0.77
    assert off(compared(text, printed(values), whole=False)) == {shown: "unmatched"}


def test_a_step_in_the_fourth_digit_is_close_only_to_a_shipped_file_that_is_rounded_too():
    prices = [[431.75, 388.29], [276.43, 514.68], [655.12, 702.96]]
    exact = file(prices)
    rounded = replace(exact, sheet=replace(exact.sheet, halves=np.full((3, 2, 1), 0.005)))
    one_step, two_steps = (LISTED.replace("431.75", each) for each in ("431.74", "431.73"))
    assert off(compared(one_step, exact)) == {"431.74": "differs"}
    assert off(compared(two_steps, rounded)) == {"431.73": "differs"}
    assert off(compared(one_step, rounded)) == {"431.74": "differs"}
    shipped = replace(rounded, shipped=True)
    assert off(compared(one_step, shipped, whole=False))["431.74"] == "close"
    assert off(compared(two_steps, shipped, whole=False))["431.73"] == "differs"
