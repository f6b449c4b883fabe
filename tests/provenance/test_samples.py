import json

import numpy as np
import pandas as pd
import pytest

from replaudit.provenance.samples import Samples, has_values, kind_of, numbers_of

NAN = np.nan


def saved(folder, *columns):
    """Each column is a name, a kind, its values and its levels."""
    headings = [{"name": name, "kind": kind, "levels": rest} for name, kind, _, *rest in columns]
    (folder / "1.columns").write_text(json.dumps(headings))
    np.concatenate([column[2] for column in columns]).astype("<f8").tofile(folder / "1.values")
    return Samples(folder)


def test_columns_keep_their_kinds_and_their_numbers(tmp_path):
    columns = saved(
        tmp_path,
        ("x", "number", [0.5, np.inf, 2]),
        ("x", "time", [2020 + 1 / 12, NAN, 2.5e14]),
        ("soil", "text", [2, NAN, 1], "sand", "clay"),
    ).whole(1)
    assert [(each.name, kind_of(each)) for each in columns] == [
        ("x", "number"),
        ("x", "time"),
        ("soil", "text"),
    ]
    np.testing.assert_array_equal(
        list(map(numbers_of, columns)), [[0.5, NAN, 2], [2020 + 1 / 12, NAN, 2.5e14], [2, NAN, 1]]
    )


def test_equal_levels_are_one_and_a_code_without_a_level_is_missing(tmp_path):
    (soil,) = saved(tmp_path, ("soil", "text", [3, 2, 1, 4, -1], "sand", "clay", "sand")).whole(1)
    assert soil.to_numpy(object, na_value=None).tolist() == ["sand", "clay", "sand", None, None]


def test_some_rows_of_a_large_source_are_not_the_whole(tmp_path):
    samples = saved(tmp_path, ("row", "row", [1, 7]), ("x", "number", [0.5, 1.5]))
    pd.testing.assert_series_equal(
        samples.of(1)["x"], pd.Series({0: 0.5, 6: 1.5}), check_names=False
    )
    assert samples.whole(1) == []


@pytest.mark.parametrize(
    "first", [("a", "number", [1]), ("row", "row", [2, 2]), ("row", "row", [1, NAN])]
)
def test_a_sample_that_does_not_add_up_is_none(tmp_path, first):
    assert saved(tmp_path, first, ("b", "number", [1, 2])).of(1).shape == (0, 0)


def test_distinct_values_are_counted_beyond_the_first_rows():
    late = pd.Series([0.0] * 1000 + [np.nan, 1.0, 2.0])
    assert has_values(late, 3)
    assert not has_values(late, 4)
    assert has_values(late[::-1], 3)
