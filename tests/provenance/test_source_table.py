from collections import namedtuple

import numpy as np
import pandas as pd

from replaudit.provenance.samples import decoded, kind_of, numbers_of
from replaudit.provenance.source_table import SourceTable

Source = namedtuple("Source", "id rows")


def texts(*values):
    return pd.Categorical(values, pd.Index(dict.fromkeys(values), object))


def test_files_are_stacked_and_their_texts_compare():
    days = pd.array([3.0, 4.0], "Float64")
    north = pd.DataFrame({"soil": texts("sand", "clay"), "code": [1.0, 2.0], "day": days})
    south = pd.DataFrame({"soil": texts("loam", "sand"), "code": texts("a", "b")})
    table = SourceTable({Source(20, 2): [south], Source(10, 2): [north]})
    assert (table.ids.tolist(), table.shared) == ([11, 12, 21, 22], ["soil"])
    assert [kind_of(table.frame[name]) for name in table.frame] == ["text", "number", "time"]
    np.testing.assert_array_equal(
        [numbers_of(table.frame[name]) for name in table.frame],
        [[1, 2, 3, 1], [1, 2, np.nan, np.nan], [3, 4, np.nan, np.nan]],
    )


def test_the_reads_of_one_file_add_their_columns():
    reads = [pd.DataFrame(), pd.DataFrame({"a": [1.0]}), pd.DataFrame({"b": [2.0]})]
    assert SourceTable({Source(1, 1): reads}).frame.to_dict() == {"a": {2: 1}, "b": {2: 2}}


def test_rows_and_sources_that_were_not_saved_are_told():
    some, none = pd.DataFrame({"a": [1.0, 2.0]}, [0, 5]), pd.DataFrame()
    table = SourceTable({Source(1, 8): [some], Source(20, 3): [none]})
    assert (table.coverage, table.unsaved) == (0.25, [Source(20, 3)])
    assert table.at(np.array([7, 3, 21, 2])).tolist() == [1, -1, -1, 0]
    assert SourceTable({Source(20, 3): [none]}).at(np.array([21])).tolist() == [-1]


def test_a_file_may_have_no_rows_no_texts_or_one_name_twice():
    def read(levels, *codes):
        heading = f'{{"name": "soil", "kind": "text", "levels": {levels}}}'
        return [decoded(f"[{heading}, {heading}]".encode(), np.array(codes, "<f8").tobytes())]

    table = SourceTable(
        {
            Source(1, 0): read("[]"),
            Source(2, 1): read("[]", np.nan, np.nan),
            Source(4, 1): read('["sand", "clay"]', 1, 2),
        }
    )
    assert table.frame["soil"].to_numpy(object, na_value=None).tolist() == [None, "clay"]
