"""A key may equal its own number of matches, and is still no column of counts."""

import pytest

from replaudit.provenance.events import Source

TABLES = {
    "left.csv": "k,y\n1,4\n1,7\n2,4\n2,9\n3,7\n3,9\n",
    "right.csv": "k,x\n1,5\n2,3\n2,8\n3,1\n3,6\n3,2\n",
}


@pytest.mark.parametrize("join", ["merge", "dplyr::left_join"])
def test_a_join_makes_no_new_rows(run, join):
    code = f"lm(y ~ x, {join}(read.csv('left.csv'), read.csv('right.csv'), by = 'k'))"
    sources = run(code, TABLES).provenance.trace.all(Source)
    assert [source.name for source in sources] == ["left.csv", "right.csv"]
