"""The side table's view of a table's cells."""

from types import SimpleNamespace

import numpy as np

from replaudit.recorders.python.lineage import tags


def test_the_cells_of_a_table_are_found_where_pandas_1_0_kept_them(monkeypatch):
    cells = np.arange(6).reshape(2, 3)
    frame = SimpleNamespace(_data=SimpleNamespace(blocks=[SimpleNamespace(values=cells)]))
    monkeypatch.setattr(tags, "kind", lambda value: "frame")
    assert [block.tolist() for block in tags.blocks_of(frame)] == [[[0, 1, 2], [3, 4, 5]]]
