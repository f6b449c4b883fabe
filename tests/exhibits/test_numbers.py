import pytest

from replaudit.exhibits.numbers import cell


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("\u22120.31", [-0.31]),
        ("\u20130.31", [-0.31]),
        ("--0.31", [-0.31]),
        ("- 0.31", [-0.31]),
        (".85", [0.85]),
        ("5, 652", [5652]),
        ("5\u202f652", [5652]),
        ("[159, 530]", [159, 530]),
        ("(0.1,0.2)", [0.1, 0.2]),
        ("(\u20130.92 to 0.49)", [-0.92, 0.49]),
        ("0.3\u20130.5", [0.3, 0.5]),
        ("-0.5\u2013\u22120.2", [-0.5, -0.2]),
        ("-0.2--0.5", [-0.2, 0.5]),
        ("170.5 (9.8)", [170.5, 9.8]),
        ("4.1 ± 0.3", [4.1, 0.3]),
        ("1.4 (95% CI 1.1, 1.9)", [1.4, 1.1, 1.9]),
        ("1.2e-05", [1.2e-5]),
        ("1.2 \u00d7 10⁻³", [0.0012]),
        ("1.2\u00d710^-3", [0.0012]),
        ("-$1,234.50", [-1234.5]),
        ("12 €", [12]),
        ("0.44†", [0.44]),
        ("0.44^a", [0.44]),
        ("0.44^2 (0.1)", [0.44, 0.1]),
        ("0.44²", [0.44]),
        ("12.1*** (df = 2; 97)", [12.1, 2, 97]),
    ],
)
def test_spellings(text: str, values: list[float]) -> None:
    assert [number.value for number in cell(text).numbers] == values


@pytest.mark.parametrize(
    "text",
    ["Model 2", "Iraq 2004", "x1", "2SLS", "1.2.3", "2004-05-01", "(1992-1996)", "*p<0.1", "-"],
)
def test_words_have_no_numbers(text: str) -> None:
    assert cell(text).numbers == ()


def test_a_number_keeps_its_precision_and_marks() -> None:
    estimate, error = cell("-0.000\u2217\u2217 (12.5%)").numbers
    assert (estimate.text, estimate.half, estimate.stars) == ("-0.000", 0.0005, 2)
    assert (error.value, error.bracketed, error.percent) == (12.5, True, True)
    assert cell("<0.001").numbers[0].bound == "<"
    assert cell("1.2e3").numbers[0].half == 50
