import numpy as np
import pytest
from matching_tables import compared, file, model, starred
from scipy import stats

ERRORS = "Standard errors in parentheses."
YIELDS = """
    | (1) | (2)
    Rain | 0.412*** | 0.377**
    | (0.101) | (0.163)
    Slope | -0.052 | -0.218*
    | (0.094) | (0.120)
    Shade | 0.731*** | 0.084
    | (0.142) | (0.155)
    Constant | 2.315*** | 1.984***
    | (0.412) | (0.398)
    Observations | 312 | 312
"""
TERMS = {"rain": (0.4121, 0.1013), "slope": (-0.2183, 0.1204), "shade": (0.3772, 0.1631)}
PRINTED = "| Crop\nRain | 0.412*** (0.101)\nSlope | -0.218* (0.120)\nShade | 0.377** (0.163)"


def saved(p_values, name="Pr(>|t|)", **fields):
    rows = [(*term, p) for term, p in zip(TERMS.values(), p_values, strict=True)]
    return file(rows, list(TERMS), ["Estimate", "Std. Error", name], **fields)


def alone(text, notes=ERRORS, caption=""):
    return starred(compared(text, notes=notes, caption=caption, whole=False))


@pytest.mark.parametrize("seed", range(20))
def test_right_stars_pass_at_any_rounding_and_with_few_clusters(seed):
    random = np.random.default_rng(seed)
    errors, ratios = random.lognormal(-2, 1.5, 12), random.normal(0, 2.5, 12)
    digits, freedom = random.integers(1, 4), random.choice([5, 12, 1000])
    counts = (2 * stats.t.sf(abs(ratios), freedom)[:, None] < [0.1, 0.05, 0.01]).sum(axis=1)
    rows = [
        f"Term | {error * ratio:.{digits}f}{'*' * count} ({error:.{digits}f})"
        for error, ratio, count in zip(errors, ratios, counts, strict=True)
    ]
    assert alone("\n".join(["| OLS", *rows]), "Clustered standard errors in parentheses.") == {}


@pytest.mark.parametrize(
    ("old", "new", "notes"),
    [
        ("", "", ERRORS),
        ("2.315***", "2.315", ERRORS),
        ("Observations", "Wald test | 5.20** | 1.30\n| [0.023] | [0.254]\nObservations", ERRORS),
        ("0.731***", "0.731*", f"{ERRORS} For shade, the null is that it equals one."),
        ("0.084", "0.084**", "Bootstrap standard errors in parentheses."),
        ("0.731***", "0.731", f"{ERRORS} Stars are adjusted for multiple comparisons."),
        ("0.731***", "0.731", f"{ERRORS} One-tailed tests."),
        ("0.731***", "0.731", f"Standardized coefficients. {ERRORS}"),
        ("-0.218*", "-0.218**", ERRORS),
    ],
)
def test_stars_that_another_test_may_earn_pass(old, new, notes):
    assert alone(YIELDS.replace(old, new), notes) == {}


@pytest.mark.parametrize(
    "rows",
    [
        "Rain | 0.412*** (4.08)\nSlope | -0.052 (-0.55)\nShade | 0.731** (2.21)\nWind | 3.1 (1.2)",
        "Rain | 0.412*** (0.003)\nSlope | -0.52 (0.11)\nShade | 0.031** (0.04)\nWind | 3.1 (0.62)",
        "Rain | 1.51*** (0.15)\nSlope | 0.95 (0.09)\nShade | 0.61*** (0.08)\nWind | 1.08 (0.12)",
        "Rain | 0.41*** (0.21, 0.61)\nSlope | 0.5 (-0.1, 1.1)\nShade | 0.3** (0.29, 0.31)",
    ],
    ids=["t", "p", "odds ratios", "intervals"],
)
def test_brackets_may_hold_something_else_than_the_notes_say(rows):
    assert alone(f"| Logit\n{rows}") == {}


def test_stars_on_means_may_mark_a_difference_between_groups():
    rows = [
        "| Dry | Wet",
        "Height | 41.2 (1.3) | 47.9*** (1.4)",
        "Leaves | 12.1 (0.6) | 12.4 (0.7)",
        "Roots | 8.3 (0.4) | 9.6** (0.4)",
        "Pods | 21.7 (1.1) | 22.0 (1.2)",
    ]
    assert alone("\n".join(rows)) == alone("\n".join(rows), caption="Effect of water") == {}


def test_the_p_value_of_a_difference_is_not_that_of_the_means():
    rows = [
        (41.21, 1.31, 47.93, 1.42, 6.72, 1.93, 0.0005),
        (12.14, 0.63, 12.42, 0.71, 0.28, 0.95, 0.77),
    ]
    output = file(rows, columns=["dry", "se", "wet", "se", "gap", "se", "p"])
    text = "| Dry | Wet | Gap\nHeight | 41.21 (1.31) | 47.93 (1.42) | 6.72*** (1.93)\n"
    text += "Leaves | 12.14 (0.63) | 12.42 (0.71) | 0.28 (0.95)"
    assert compared(text, output).status == "matched"
    assert [*starred(compared(text.replace("***", "*"), output))] == ["6.72"]


def test_adjusted_p_values_beside_the_errors_need_not_give_the_stars():
    text = "| b | SE | FWER p\nRain | 0.927*** | 0.344 | 0.013\nWind | 6.041*** | 0.950 | 0.000"
    assert alone(text) == {}


def test_the_stars_of_a_coefficient_may_stand_on_its_odds_ratio():
    rows = "Rain | 0.41 | 0.10 | 1.51***\nSlope | -0.05 | 0.09 | 0.95\nWind | 0.02 | 0.11 | 1.02"
    assert alone(f"| b | SE | OR\n{rows}", caption="Logit") == {}


def test_stars_are_held_against_the_tables_own_errors_without_any_output():
    wrong = YIELDS.replace("0.084", "0.084**").replace("0.731***", "0.731")
    assert alone(wrong) == {
        "0.731": "has no star, but its own standard error of 0.142 earns *** by the table's legend",
        "0.084": "has **, but its own standard error of 0.155 earns no star by the table's legend",
    }


def test_a_long_table_shows_by_itself_that_its_brackets_hold_errors():
    entries = ["0.91***", "-0.82***", "0.25**", "0.64***", "-0.55***", "0.12", "0.05", "-0.02"]
    rows = (f"Term | {entry} (0.11)" for entry in (*entries, "0.08", "0.03**"))
    assert [*alone("\n".join(["| Crop", *rows]), "")] == ["0.03"]


def test_two_sided_tests_excuse_no_star_that_only_one_side_earns():
    assert [*alone(YIELDS.replace("-0.218*", "-0.218**"), f"{ERRORS} Two-tailed.")] == ["-0.218"]


@pytest.mark.parametrize(
    ("heading", "given"), [("t", ("4.08", "-0.55", "2.21")), ("p", ("<0.001", "0.58", "0.03"))]
)
def test_stars_are_held_against_a_column_of_tests(heading, given):
    text = (
        f"| Coefficient | {heading}\nRain | 0.4*** | {{}}\nSlope | -0.1** | {{}}\nWind | 2** | {{}}"
    )
    assert [*alone(text.format(*given), "")] == ["-0.1"]


def test_stars_that_follow_other_levels_throughout_contradict_the_legend():
    entries = ["0.91*", "0.82*", "0.75*", "0.64*", "0.21", "0.12", "-0.05"]
    text = "\n".join(["| Crop", *(f"Term | {entry} (0.11)" for entry in entries)])
    assert [*alone(text)] == ["0.91", "0.82", "0.75", "0.64"]


def test_a_p_value_of_any_output_with_the_same_errors_clears_the_stars():
    fitted = model(
        {n: (*t, p) for (n, t), p in zip(TERMS.items(), (0.2, 0.07, 0.02), strict=True)}, 9
    )
    assert [
        *starred(compared(PRINTED.replace("0.412***", "0.412"), saved([1e-4, 0.07, 0.02])))
    ] == ["0.412"]
    text = PRINTED.replace("0.412***", "0.412")
    assert starred(compared(text, saved([1e-4, 0.07, 0.02]), fitted, notes=ERRORS)) == {}


@pytest.mark.parametrize("name", ["Pr(>|t|)", "P>|z|", "p.value", "pval"])
@pytest.mark.parametrize("whole", [True, False])
def test_stars_are_held_against_a_saved_p_value(name, whole):
    output, text = saved([1e-4, 0.07, 0.021], name), PRINTED.replace("-0.218*", "-0.218**")
    assert starred(compared(PRINTED, output, whole=whole)) == {}
    comparison = compared(text, output, whole=whole)
    assert starred(comparison) == {"-0.218": "has **, but p = 0.07 earns * by the table's legend"}
    assert (comparison.status, comparison.status_of_numbers) == ("differs", "matched")


def test_plain_errors_that_only_round_to_the_robust_ones_give_no_p_value():
    terms = {"rain": (0.0412, 0.0104, 1e-4), "slope": (-0.0218, 0.0121, 0.072)}
    terms |= {"shade": (1.3772, 0.5631, 0.015), "wind": (2.4418, 0.7312, 0.001)}
    text = "| Crop\nRain | 0.04*** (0.01)\nSlope | -0.02** (0.01)\nShade | 1.38** (0.56)\n"
    text += "Wind | 2.44*** (0.73)"
    assert starred(compared(text, model(terms, 312), notes="Robust errors.")) == {}
    assert [*starred(compared(text, model(terms, 312)))] == ["-0.02"]


def test_errors_in_another_unit_than_their_estimates_pass():
    rows = (
        "| (1)\nRain | 41.2*** (0.101)\nSlope | -5.2 (0.094)\nShade | 73.1*** (0.142)\n"
        "Wind | 37.7** (0.163)\nFrost | 8.4 (0.155)\nObservations | 312"
    )
    assert alone(rows) == {}
    assert len(alone(YIELDS.replace("0.084", "0.084**"))) == 1


@pytest.mark.parametrize(
    ("said", "is_checked"),
    [
        ("Effects are relative to the dry plots.", True),
        ("Stars mark differences from zero.", True),
        ("The significance of comparisons with the dry plots is marked.", False),
        ("Asterisks show differences between the plots.", False),
    ],
)
def test_notes_may_say_that_the_stars_are_those_of_a_comparison(said, is_checked):
    rows = "| Yield\nRain | 0.90 (0.10)\nSun | 0.80*** (0.10)\nConstant | 2.00*** (0.10)"
    notes = f"Standard errors in parentheses. {said}"
    assert bool(alone(rows, notes=notes)) == is_checked


@pytest.mark.parametrize("group", ["LaP", "Soil P"])
def test_a_group_whose_name_ends_in_p_holds_no_p_values(group):
    table = f"""
        | North | SE | {group} | SE
        Rain | -0.214* | (0.117) | -0.733*** | (0.071)
        Slope | -0.019 | (0.131) | -0.512*** | (0.093)
        Shade | 0.482*** | (0.104) | -0.655*** | (0.081)
    """
    rows = [[-0.214, 0.117, -0.733, 0.071], [-0.019, 0.131, -0.512, 0.093]]
    rows.append([0.482, 0.104, -0.655, 0.081])
    output = file(rows, ["Rain", "Slope", "Shade"], ["North", "North SE", group, f"{group} SE"])
    assert starred(compared(table, output, notes=ERRORS)) == {}
