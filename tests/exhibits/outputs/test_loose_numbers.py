from replaudit.exhibits.outputs.loose_numbers import figures


def test_dates_and_times_of_day_are_no_values():
    line = "Date: Sun, Jun 07 2026  Time: 23:06:44  2026-06-07  Log-likelihood -60.203"
    assert [figure.value for figure in figures(line)] == [-60.203]
