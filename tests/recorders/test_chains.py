"""Both recorders against true ids, on random chains. benchmarks/chains.py runs many more."""

import pytest
from chains.comparison import EXACT, WRONG, compare
from chains.python_steps import PYTHON
from chains.r_steps import R

CHAINS = 200


@pytest.mark.parametrize(
    ("language", "interpreter"), [(R, "rscript"), (PYTHON, "python")], ids=["R", "Python"]
)
def test_no_id_is_wrong_and_nearly_all_are_exact(request, language, interpreter):
    results = compare(language, request.getfixturevalue(interpreter), seed="test", count=CHAINS)
    assert [str(result) for result in results if result.grade == WRONG] == []
    inexact = [str(result) for result in results if result.grade != EXACT]
    assert len(inexact) <= 0.05 * CHAINS, "\n".join(inexact)
