"""The letter's table of exhibits."""

import pytest
from results import audit

from replaudit.report.exports import letter
from replaudit.result.figures import Figure


def rows(*statuses):
    figures = tuple(Figure(label=f"Figure {n}", status=s) for n, s in enumerate(statuses, 1))
    lines = letter.render(audit(figures=figures)).splitlines()
    return [line.split(" | ")[0].removeprefix("| ") for line in lines if line.startswith("| Fig")]


@pytest.mark.parametrize("statuses", [["written"] * 6, ["no-code"] * 4])
def test_figures_that_were_drawn_or_are_few_have_a_row_each(statuses):
    assert len(rows(*statuses)) == len(statuses)


def test_a_run_of_figures_that_were_not_drawn_has_one_row():
    listed = rows("written", *["not-written"] * 6, "no-code")
    assert listed == ["Figure 1", "Figure 2 and the next 5", "Figure 8"]
