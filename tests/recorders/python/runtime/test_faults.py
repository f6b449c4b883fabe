"""A fault in the recorder is a gap, and the study goes on as it would have."""

import pytest

from replaudit.provenance.events import Gap

PRELUDE = """
    import sys
    def break_function(module, name):
        home = next(m for known, m in sys.modules.items() if known.endswith(module))
        whole = getattr(home, name)
        setattr(home, name, eval(f"lambda *args: no_{name}", {}))
        return eval("lambda: setattr(home, name, whole)", locals())
"""
STUDY = """
    score = np.mean((np.polyval(np.polyfit(df.x, df.spend, 1), df.x) - df.spend) ** 2)
    mend = break_function({!r}, {!r})
    {}
    mend()
    return value
"""
# The recorder's module and function, some code that needs it, and the value of that code.
FAULTS = [
    ("choices.ratings", "narrowed", "kept = score; value = int(kept > 0)", 1),
    ("hooks.expression_bases", "Operand", "value = bool(score < 0)", False),
    ("hooks.expression_bases", "united", "value = len([score for _ in range(3)])", 3),
    ("lineage.tags", "pieces", "value = len([df.x for _ in range(2)])", 2),
]


@pytest.fixture(scope="module")
def outcomes(run_studies):
    return run_studies({fault[1]: STUDY.format(*fault[:3]) for fault in FAULTS}, PRELUDE)


@pytest.mark.parametrize(("name", "value"), [(fault[1], fault[3]) for fault in FAULTS])
def test_the_study_gets_its_value_and_the_fault_is_a_gap(outcomes, name, value):
    outcome = outcomes(name)
    assert outcome.value == value
    assert any(f"no_{name}" in gap.message for gap in outcome.events(Gap))
