import numpy as np
import pytest
from matching_tables import compared, file, model, off

SUMMARY = file(
    [
        (312, 41.268, 7.114, 22.85, 65.98),
        (312, 0.6347, 0.2591, 0.1702, 1.3671),
        (308, 9.072, 3.001, 1.25, 18.75),
        (312, 48213.6, 9127.4, 21408.9, 80116.2),
    ],
    ["crop", "nitrate", "rain", "cost"],
    ["n", "mean", "sd", "min", "max"],
)
TEXT = """
    | N | Mean | SD | Min | Max
    Harvest | 312 | 41.27 | 7.11 | 22.85 | 65.98
    Salts | 312 | 635 | 259 | 170 | 1367
    Showers | 308 | 9.07 | 3.00 | 1.25 | 18.75
    Outlay | 312 | 48.2 | 9.1 | 21.4 | 80.1
"""
TERMS = {"rain": (0.004121, 0.001013, 0), "slope": (-0.002183, 0.001204, 0.07)}
TERMS |= {"shade": (0.000772, 0.001631, 0.6), "wind": (0.013318, 0.002476, 0)}


def test_one_number_with_its_point_misplaced_is_a_slip():
    assert off(compared(TEXT.replace("7.11", "71.14"), SUMMARY)) == {"71.14": "differs"}


def test_invented_tables_match_under_no_factor():
    random = np.random.default_rng(1)
    outputs = [file(random.lognormal(0, 3, (6, 4))) for _ in range(60)]
    for _ in range(15):
        rows = (" | ".join(f"{v:.2f}" for v in random.lognormal(1, 2, 3)) for _ in range(5))
        comparison = compared("\n".join(["| A | B | C", *(f"Row | {r}" for r in rows)]), *outputs)
        assert set(comparison.exhibit.scales) == {1}


def test_rows_in_other_units_match():
    comparison = compared(TEXT, SUMMARY)
    assert comparison.status == "matched"
    notes = [each.note for each in comparison.judgements]
    assert notes[5:10] == [None, *["printed times 1,000"] * 4]
    assert notes[15:] == [None, *["printed in units of 1,000"] * 4]


@pytest.mark.parametrize("whole", [True, False])
def test_differences_in_a_rescaled_row_are_found(whole):
    comparison = compared(TEXT.replace("635 | 259", "631 | 264"), SUMMARY, whole=whole)
    assert off(comparison) == {"631": "differs", "264": "differs"}
    given = comparison.judgements[6].counterpart.value
    assert comparison.exhibit.as_printed(6, given) == pytest.approx(634.7)


def test_a_minimum_of_zero_does_not_speak_for_a_column_of_small_values():
    rows = [(0.412, 0.144, 0), (0.738, 0.087, 0.12), (0.675, 0.469, 0.2), (0.203, 0.245, 0.01)]
    text = "\n".join(["| Mean | SD | Min", *("Share | {} | {} | {}".format(*r) for r in rows)])
    assert off(compared(text.replace("0.245", "0.251"), file(rows))) == {"0.251": "differs"}


def test_a_column_in_another_unit_matches():
    rows = [(12.41, 0.000314), (8.77, 0.000962), (30.18, 0.000127), (5.63, 0.000745)]
    text = "| Size | Rate\nA | 12.41 | 31.4\nB | 8.77 | 96.2\nC | 30.18 | 12.7\nD | 5.63 | 71.5"
    assert off(compared(text, file(rows))) == {"71.5": "differs"}


@pytest.mark.parametrize("shipped", [False, True])
def test_a_whole_model_times_a_hundred_matches(shipped):
    text = "| (1)\nRain | 0.412 (0.101)\nSlope | -0.218 (0.120)\nShade | 0.077 (0.163)\n"
    text += "Wind | 1.332 (0.248)"
    source = file([t[:2] for t in TERMS.values()], shipped=True) if shipped else model(TERMS, 312)
    assert compared(text, source, whole=False).status == "matched"
    assert (
        off(compared(text.replace("-0.218", "-0.231"), source, whole=False))["-0.231"] == "differs"
    )


@pytest.mark.parametrize(
    ("row", "status"),
    [
        ("Wind (per s.d.) | 0.0333 (0.0062)", "matched"),
        ("Wind (per s.d.) | 0.0333 (0.0091)", "differs"),
        ("Wind (per s.d.) | 0.0146 (0.0027)", "differs"),
        ("Wind | 0.0333 (0.0062)", "differs"),
    ],
)
def test_a_row_that_names_its_step_may_have_any_one_factor(row, status):
    text = "| (1)\nRain | 0.00412 (0.00101)\nSlope | -0.00218 (0.00120)\n"
    comparison = compared(f"{text}Shade | 0.00077 (0.00163)\n{row}", model(TERMS, 312))
    assert comparison.status == status
    assert (comparison.judgements[-1].note == "printed times 2.5") == (status == "matched")
