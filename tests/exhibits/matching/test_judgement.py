import pytest
from matching_tables import compared, file

VALUES = [[0.6134, 0.0441, 13.9093], [-0.2718, 0.1152, -2.3594], [0.4377, 0.0871, 5.0253]]
TABLE = """
    | b | SE | t
    Base | 0.61 | 0.04 | 13.90
    Rain | -0.27 | 0.12 | -2.36
    Sun | 0.44 | 0.09 | 5.03
"""


@pytest.mark.parametrize(("t", "status"), [(13.9293, "close"), (13.9693, "differs")])
def test_a_table_of_three_significant_digits_is_padded_with_zeros(t, status):
    values = [[*VALUES[0][:2], t], *VALUES[1:]]
    output = file(values, ["Base", "Rain", "Sun"], ["b", "SE", "t"])
    assert compared(TABLE, output).status == status
