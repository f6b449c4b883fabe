import numpy as np
import pandas as pd
import pytest

from replaudit.evidence.related_rows import times

ORDER = np.random.default_rng(0).permutation(80)
MONTHS = pd.date_range("2011-01-13", periods=80, freq="35D")[ORDER]


def column(texts):
    return pd.Series(texts, name="taken", dtype="category")


@pytest.mark.parametrize(
    "written",
    [
        *("%Y-%m-%d", "%Y%m%d", "%Y-%m-%dT10:30:00Z", " %Y-%m-%d 10:30", "%Y/%m/%d", "%Y-%m"),
        *("%m/%d/%Y 9:05", "%d/%m/%y", "%d.%m.%Y", "%d%b%Y", "%b-%Y", "%G-W%V", "%G-W%V-%u"),
        *("%GW%V%u", "%Y%m%d_1030"),
    ],
)
def test_written_dates_keep_their_order(written):
    (line,) = times.lines(column(MONTHS.strftime(written)).to_frame(), ())
    assert line.keys.argsort().tolist() == ORDER.argsort().tolist()


@pytest.mark.parametrize("texts", [[str(1990 + k) for k in range(80)], ["", "2020-01-05"], ["a"]])
def test_numbers_and_other_texts_are_no_dates(texts):
    assert not times.is_calendar(column(texts))


def test_an_hour_that_a_change_of_clocks_repeats_keeps_its_order():
    texts = ["2021-10-31T02:40+02:00", "2021-10-31T02:10+01:00"]
    (line,) = times.lines(column(texts).to_frame(), ["taken"])
    assert line.keys[0] < line.keys[1]


def test_a_date_may_be_spread_over_columns():
    table = pd.DataFrame({"month": MONTHS.month, "year": MONTHS.year}, dtype=float)
    table.loc[0, "month"] = np.nan
    (line,) = times.lines(table, ())
    assert (line.name, np.isnan(line.keys[0])) == ("year and month", True)
    assert line.keys[1:].argsort().tolist() == ORDER[1:].argsort().tolist()
