"""A table is accused only where its own estimates tie it to a source."""

from dataclasses import replace

import numpy as np
import pytest
from matching_tables import compared, file, model, off, starred

from replaudit.exhibits.outputs import printed_text
from replaudit.exhibits.outputs.output import Output

TERMS = ("(Intercept)", "rain", "slope", "shade")
MAIN = [(2.3147, 0.4121), (0.3172, 0.1463), (-0.8716, 0.2093), (1.4418, 0.0874)]
CROP = model({t: (*each, 0.04) for t, each in zip(TERMS, MAIN, strict=True)}, 312)
PRINTED = """
    | (1)
    Constant | 2.315 (0.412)
    Rain | 0.317 (0.146)
    Slope | -0.872 (0.209)
    Shade | 1.442 (0.087)
    N | 312
"""
SIMILAR = PRINTED.replace("0.317", "0.331").replace("2.315", "2.298").replace("0.412", "0.415")


def printed(text):
    return [
        Output(section.name, "printed", section.sheet, section=section.name)
        for section in printed_text.read(text)
    ]


def test_a_similar_model_is_no_source_if_some_code_did_not_run():
    assert compared(SIMILAR, CROP, whole=False).status == "inconclusive"
    assert compared(SIMILAR, CROP).status == "differs"


def test_a_model_that_another_table_prints_explains_no_second_one():
    assert not compared(SIMILAR, CROP, paper=[PRINTED]).counts["differs"]
    slip = PRINTED.replace("0.317", "0.318")
    assert compared(slip, CROP, paper=[PRINTED], whole=False).status == "inconclusive"
    assert off(compared(slip, CROP, paper=[PRINTED])) == {"0.318": "differs"}


def test_a_slip_is_found_even_if_some_code_did_not_run():
    assert off(compared(PRINTED.replace("0.317", "0.371"), CROP, whole=False)) == {
        "0.371": "differs"
    }


def test_a_column_is_not_set_against_its_neighbours_model():
    text = """
        | (1) | (2)
        Constant | 2.315 (0.412) | 2.315 (0.398)
        Rain | 0.317 (0.146) | 0.317 (0.171)
        Slope | -0.872 (0.209) | -0.872 (0.209)
        Shade | 1.442 (0.087) | 1.442 (0.087)
    """
    assert not compared(text, CROP).counts["differs"]


@pytest.mark.parametrize("whole", [False, True])
def test_sample_sizes_and_fit_tie_nothing(whole):
    sizes, fits = [1312, 1347, 1298, 1405, 1371], [0.152, 0.274, 0.355, 0.198, 0.434]
    other = file([[3.1, 2.7, 4.4, 1.9, 3.6], sizes, fits], ["rain", "Observations", "R2"])
    text = """
        | (1) | (2) | (3) | (4) | (5)
        Rain | 0.076 | 0.215 | -0.131 | 0.091 | 0.157
        Observations | 1312 | 1347 | 1298 | 1405 | 1370
        R2 | 0.152 | 0.274 | 0.355 | 0.198 | 0.434
    """
    comparison = compared(text, other, whole=whole)
    assert comparison.counts == {"unmatched": 15}
    assert comparison.status == ("no-source" if whole else "inconclusive")


def test_numbers_that_name_the_rows_tie_nothing():
    deciles = np.arange(1, 10) / 10
    rows = (f"{q:.2f} | {7 * q**2 + 0.013:.3f}" for q in deciles)
    other = file(np.column_stack([deciles, 31 * deciles + 0.417]))
    assert not compared("\n".join(["Decile | Hours", *rows]), other).counts["differs"]


def test_a_measure_of_fit_is_not_set_against_the_next_one_of_its_model():
    fitted = model(
        {t: (*each, 0.04) for t, each in zip(TERMS, MAIN, strict=True)},
        312,
        **{"pseudo r2": 0.1834, "aic": 411.27},
    )
    for row in ("Within R2 | 0.264", "Pseudo R2 | 0.264"):
        comparison = compared(f"{PRINTED} {row}\nAIC | 411.3", fitted)
        assert (comparison.status, off(comparison)) == ("inconclusive", {"0.264": "unmatched"})
    assert off(compared(f"{PRINTED} AIC | 401.3", fitted)) == {"401.3": "differs"}


def test_counts_are_not_set_against_stray_numbers_in_a_log():
    text = "| Number\nRemarks | 5756\nSpeeches | 1443\nQuestions | 37\nReplies | 2871\nVotes | 14"
    log = "read 5756\nkept 1443\niteration 52\nleft 2871\n" + "done\n" * 3
    assert not compared(text, *printed(log)).counts["differs"]
    named = "remarks: 5756\nspeeches: 1443\nquestions: 52\nreplies: 2871\nvotes: 14\n"
    assert off(compared(text, *printed(named))) == {"37": "differs"}


def small(terms, **statistics):
    """With Student's intervals on 12 degrees of freedom."""
    made = model(terms, 15, **{"residual df": 12}, **statistics)
    values = made.sheet.values[: len(terms), :, 0]
    values[:, 4], values[:, 5] = (values[:, 0] + side * 2.1788 * values[:, 1] for side in (-1, 1))
    return made


def intervals(reach):
    cells = (f"{b:.3f} [{b - reach * se:.3f}, {b + reach * se:.3f}]" for b, se in MAIN)
    return "\n".join(["| (1)", *(f"{t} | {c}" for t, c in zip(TERMS, cells, strict=True))])


LINEAR = small({t: (*each, 0.04) for t, each in zip(TERMS, MAIN, strict=True)}, r2=0.41)


@pytest.mark.parametrize("reach", [2.1788, 1.959964, 1.644854, 1.782288, 2])
def test_intervals_of_any_usual_kind_match(reach):
    assert compared(intervals(reach), LINEAR).status == "matched"


def test_a_slip_in_a_normal_interval_is_set_against_the_normal_one():
    comparison = compared(intervals(1.959964).replace("0.604", "0.640"), LINEAR)
    assert off(comparison) == {"0.640": "differs"}
    (wrong,) = (each for each in comparison.judgements if each.status == "differs")
    assert wrong.counterpart.value == pytest.approx(0.6039, abs=1e-4)


def test_profile_intervals_are_not_held_against_walds():
    logit = replace(LINEAR, sheet=replace(LINEAR.sheet, rows=[*LINEAR.sheet.rows[:-1], "aic"]))
    assert compared(intervals(2.23), logit).status == "close"
    assert compared(intervals(2.23), LINEAR).status == "differs"


def test_stars_are_checked_only_beside_the_models_own_errors():
    text = "| B | SE\nConstant | 2.315** | {}\nRain | 0.317*** | {}\nSlope | -0.872** | {}"
    assert compared(text.format(0.998, 0.101, 0.384), CROP, whole=False).status == "inconclusive"
    assert [*starred(compared(text.format(0.412, 0.146, 0.209), CROP))] == ["0.317"]


def test_degrees_of_freedom_are_the_models():
    fitted = small({"rain": (0.3172, 0.1463, 0.04)}, **{"residual standard error": 1.0214})
    text = "| (1)\nRain | 0.3172 (0.1463)\nN | 15\nResidual Std. Error | 1.021 (df = 12)"
    assert compared(text, fitted).status == "matched"


def test_a_column_of_a_shipped_file_that_was_not_written_again_is_that_files():
    values = [*MAIN, (312, np.nan)]
    values[1] = (0.3241, 0.1463)
    text, shipped = PRINTED.replace("0.317", "0.324"), file(values, shipped=True)
    assert off(compared(text, CROP, shipped, whole=False)) == {"0.324": "shipped"}
    assert off(compared(text, CROP, shipped)) == {"0.324": "differs"}


def test_an_intercept_or_one_estimate_that_is_near_ties_no_column_to_a_model():
    fitted = model({"(Intercept)": (0.7711, 0.0312, 0), "dose": (0.3, 0.1, 0)}, 300, r2=0.0209)
    text = "| (1)\nFrost | -0.112\nConstant | 0.720\nR-squared | 0.022"
    for each in (text, text.replace("Frost | -0.112", "Dose | 0.288")):
        assert "differs" not in off(compared(each, fitted)).values()


@pytest.mark.parametrize("shipped", [False, True])
@pytest.mark.parametrize("seed", range(8))
def test_a_check_of_robustness_is_not_set_against_the_main_model_whose_errors_it_shares(
    seed, shipped
):
    random = np.random.default_rng(seed)
    main = np.column_stack([random.normal(0, 0.5, 12), random.uniform(0.07, 0.25, 12)])
    moved = main[:, 0] + random.normal(0, 0.02, 12) * (np.arange(12) > 1)
    names = [f"term {letter}" for letter in "abcdefghijkl"]
    rows = zip(names, moved, main[:, 1], strict=True)
    text = "\n".join(["| (1)", *(f"{name} | {b:.3f} ({error:.3f})" for name, b, error in rows)])
    # A figure's data hold each error beside other numbers, and only a few of the estimates.
    main[2:, 0] = np.nan
    main[3, 0] = 0.9
    saved = file(main, names, ["estimate", "std.error"], shipped=shipped)
    assert "differs" not in off(compared(text, saved, whole=False)).values()
