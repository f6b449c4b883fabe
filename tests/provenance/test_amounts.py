import msgspec
import pytest

from replaudit.provenance.events import Measure
from replaudit.provenance.measures import score_of


@pytest.mark.parametrize(
    ("total", "tentative"), [(52_000.5, "meeting"), (-3.0, "meeting"), (12.0, None)]
)
def test_a_total_over_picked_rows_is_a_sure_score_only_if_it_can_be_a_count(total, tentative):
    recorded = {"id": 1, "file": "a.py", "line": 3, "function": "", "reduction": "sum"}
    recorded |= {"operations": ["prediction", "data", "pick"], "value": total, "rows": 40}
    measure = msgspec.convert(recorded | {"values": {}, "against": {}}, Measure)
    assert score_of(measure).tentative == tentative
