"""Both recorders against true ids, on random chains. benchmarks/chains.py runs many more."""

import pytest
from chains.comparison import EXACT, LOST, WRONG, compare
from chains.python_loops import PYTHON_LOOPS
from chains.python_steps import PYTHON
from chains.r_loops import R_LOOPS
from chains.r_steps import R

CHAINS = 200
CHAINS_OF_LOOPS = 60


@pytest.mark.parametrize(
    ("language", "interpreter"), [(R, "rscript"), (PYTHON, "python")], ids=["R", "Python"]
)
def test_no_id_is_wrong_and_nearly_all_are_exact(request, language, interpreter):
    results = compare(language, request.getfixturevalue(interpreter), seed="test", count=CHAINS)
    assert [str(result) for result in results if result.grade == WRONG] == []
    inexact = [str(result) for result in results if result.grade != EXACT]
    assert len(inexact) <= 0.05 * CHAINS, "\n".join(inexact)


@pytest.mark.parametrize(
    ("language", "interpreter"),
    [(R_LOOPS, "rscript"), (PYTHON_LOOPS, "python")],
    ids=["R", "Python"],
)
def test_letting_go_of_loops_makes_no_id_wrong(request, language, interpreter):
    interpreter = request.getfixturevalue(interpreter)
    results = compare(language, interpreter, "test", CHAINS_OF_LOOPS, allowance=0)
    assert [str(result) for result in results if result.grade == WRONG] == []
    assert sum(result.grade == EXACT for result in results) >= CHAINS_OF_LOOPS / 2


def test_a_group_with_lost_members_is_not_known_in_r(rscript):
    mixtures = ["d[nrow(d) + 1, ] <- e1[1, ]", "d <- rbind(d, e1)"]
    groupings = [
        "d <- aggregate(cbind(y, z) ~ g, d, sum)",
        """d <- d[!duplicated(d[c('g', 'k')], fromLast = TRUE), c('g', 'k', 'y')]
        v <- rowSums(reshape(d, direction = 'wide', idvar = 'g', timevar = 'k')[-1], na.rm = TRUE)
        d <- data.frame(y = v, z = v)""",
    ]
    # The copy is made from text, so that nothing ties its values to the rows.
    lose = "d <- eval(parse(text = deparse(d4[nrow(d4):1, ])))"
    written = [f"{lose}\n{mixture}\n{grouping}" for mixture in mixtures for grouping in groupings]
    results = compare(R, rscript, "test", len(written), written)
    assert [str(result) for result in results if result.grade != LOST] == []


def test_a_group_with_lost_members_is_not_known_in_python(python):
    code = """
        turned = pd.DataFrame(np.rot90(d4[["y", "z"]].to_numpy(), 2), columns=["z", "y"])
        d = pd.concat([turned.assign(g="a"), e1.assign(g="a"), e2.assign(g="b")])
        d = d.groupby("g")[["y", "z"]].sum()
    """
    (result,) = compare(PYTHON, python, "test", 1, [code])
    assert result.grade == LOST, str(result)


def test_an_unmatched_row_of_a_lookup_takes_no_id_from_its_key(python):
    code = """
        d = d2.assign(z=d2.g.map(e2[e2.g != "a"].drop_duplicates("g").set_index("g").z))
        d = pd.concat([d.iloc[[i]] for i in range(len(d))]).groupby("g")[["y", "z"]].sum()
    """
    (result,) = compare(PYTHON, python, "test", 1, [code])
    assert result.grade == EXACT, str(result)
