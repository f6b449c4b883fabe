import numpy as np
import pytest
from matching_tables import compared, file

from replaudit.exhibits.matching.listed_data import excusing

ROWS = np.random.default_rng(4).uniform(10, 99, (30, 3)).round(2)


@pytest.mark.parametrize(
    ("printed", "status"),
    [
        (ROWS[5:11], "inconclusive"),
        (ROWS[5:11] + 0.07, "no-source"),
        (np.column_stack([ROWS[:6, 0], ROWS[6:12, 1], ROWS[12:18, 2]]), "no-source"),
    ],
    ids=["rows of the data", "other numbers", "values of several rows"],
)
def test_a_table_of_the_data_themselves_needs_no_source(printed, status):
    lines = (f"Plot | {' | '.join(f'{value:.2f}' for value in row)}" for row in printed)
    comparison = compared("\n".join(["| Rain | Sun | Crop", *lines]), file([[0.5]]))
    assert excusing(comparison, lambda: [file(ROWS, path="plots.csv")]).status == status
