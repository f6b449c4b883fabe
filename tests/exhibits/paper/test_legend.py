import pytest

from replaudit.exhibits.paper.legend import legend


@pytest.mark.parametrize(
    "notes",
    [
        "*p<0.1; **p<0.05; ***p<0.01",
        "Errors in brackets. *** p < .01, ** p < .05, * p < .10",
        "* significant at 10%; ** significant at 5%; *** significant at 1%",
        "***, ** and * denote significance at the 1, 5 and 10 percent levels.",
        "p<0,1 *, p<0,05 **, p<0,01 ***",
        "Signif. codes: 0 '***' 0.01 '**' 0.05 '*' 0.1 ' ' 1",
    ],
)
def test_legends(notes: str) -> None:
    assert legend(notes) == {1: 0.1, 2: 0.05, 3: 0.01}


def test_a_starred_footnote_is_no_legend() -> None:
    assert legend("* Measured in 2004.") == {}
    assert legend("* Includes 5% of the towns.") == {}
