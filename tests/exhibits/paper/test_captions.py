import pytest

from replaudit.exhibits.paper.captions import caption


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("Table A.1: Towns", "Table A.1"),
        ("TABLE IV", "Table IV"),
        ("Tab. 3 Towns", "Table 3"),
        ("Tabelle 2. Orte", "Table 2"),
        ("Tableau S1 - Villes", "Table S1"),
        ("Table 2 reports the towns.", None),
        ("Table 2.1 reports the towns.", None),
        ("Table of contents", None),
    ],
)
def test_captions(text: str, label: str | None) -> None:
    found = caption(text)
    assert (found and found.label) == label
