"""Long loops over plain numbers go on as they were written, and the trace loses nothing by it."""

from textwrap import dedent, indent

import pytest
from recording import record

from replaudit.provenance.events import Draw, Learn

PRELUDE = """
import cProfile, sys, weakref
from sklearn.feature_selection import f_regression
from sklearn.linear_model import LinearRegression

def hooks(work):
    "How often some work calls the hook of an operator."
    profile = cProfile.Profile()
    profile.enable()
    result = work()
    profile.disable()
    counts = [e.callcount for e in profile.getstats() if getattr(e.code, "co_name", "") == "binary"]
    return sum(counts), result

def fit(outcome):
    outcome = np.array(outcome, float)
    LinearRegression().fit(np.arange(len(outcome)).reshape(-1, 1), outcome)

def density(x):
    return math.exp(-abs(x - 2) / 3)

def truncated(rng):
    while True:
        value = 2 * rng.normal()
        if value > 0:
            return value
"""

# Each makes `made` in 2,000 passes, from an unseeded generator.
PLAIN = {
    "sampler": """
        current, made = 0.0, []
        for _ in range(2000):
            proposed = current + random.gauss(0, 1)
            if random.random() < density(proposed) / density(current):
                current = proposed
            made.append(current)
    """,
    "array": """
        made, rng = np.zeros(2000), np.random.default_rng()
        for t in range(1, len(made)):
            made[t] = 0.5 * made[t - 1] + np.tanh(rng.normal())
    """,
    "while": """
        made, rng = [], np.random.default_rng()
        while len(made) < 2000:
            made.append(1 + truncated(rng))
    """,
    "comprehension": "made = [2 * np.random.rand() for k in range(2000) if k % 7 > 0]",
    "generator": """
        total = sum(2 * random.random() for _ in range(2000))
        made = np.arange(50) * total
    """,
    "late branch": """
        made = np.zeros(2000)
        for k, weight in enumerate([0.5] * 2000):
            noise = weight * random.random()
            if k > 1500:
                made[k] = noise
    """,
    "counter": """
        hits = 0
        for _ in range(2000):
            if random.random() ** 2 < 0.5:
                hits += 1
        made = np.arange(50) * hits
    """,
    "rows": """
        rows = []
        for k in range(2000):
            rows.append([2 * random.random(), k, k, k])
        made = rows[1500]
    """,
}
COUNTED = "def work():\n{body}\n    return made\ncount, made = hooks(work)\nfit(made)\nreturn count"

STUDIES = {
    "steady": """
        steady = []
        for k in range(500):
            noise = random.random()
            steady.append(2.0 * k)
        fit(steady)
    """,
    "late draw": """
        made, rng = [], np.random.default_rng()
        for k in range(500):
            made.append(rng.normal() if k > 300 else 0.0)
        fit(made)
    """,
    "late rows": """
        spend, made = df.spend.to_numpy(), []
        for k in range(60):
            made.append(spend[k] if k >= 50 else 0.0)
        fit(made[50:])
    """,
    "late rows by a function": """
        spend, made = df.spend.to_numpy(), []
        def value(k):
            return spend[k] if k >= 50 else 0.0
        for k in range(60):
            made.append(value(k))
        fit(made[50:])
    """,
    "after an exception": """
        def doubled(values):
            return 2 * values
        try:
            [1 / (100 - k) for k in range(200)]
        except ZeroDivisionError:
            fit(doubled(df.spend))
    """,
    "interrupted": """
        calls, made = [], []
        sys.setprofile(lambda *_: calls.append(1))
        for k in range(100):
            made.append(k)
        squares = [k * k for k in range(100)]
        sys.setprofile(None)
        return [len(made), len(squares)]
    """,
    "released": """
        spare = np.array([1.0])
        for k in range(100):
            pass
        gone = weakref.ref(spare)
        del spare
        return gone() is None
    """,
    "summary": """
        centre, made = df.spend.mean(), np.zeros(200)
        for k in range(200):
            made[k] = centre + random.random()
        fit(made)
    """,
    "late choice": """
        wide = np.column_stack([np.sin(df.z * j) for j in range(1, 40)] + [df.x])
        strengths = f_regression(wide, df.spend)[0]
        LinearRegression().fit(wide[:, [j for j in range(40) if strengths[j] > 30]], df.spend)
    """,
    "control": """
        seen = []
        for outer in range(3):
            k = 0
            while k < 100:
                k += 1
                if k % 2:
                    continue
                if k == 50 + 10 * outer:
                    break
            for step in range(100):
                if step == 10 + 30 * outer:
                    break
            seen.append([k, step, any(j > 40 for j in range(100))])
            df.head()
        return seen
    """,
}


@pytest.fixture(scope="module")
def outcome(run_studies):
    counted = {
        name: COUNTED.format(body=indent(dedent(body).strip(), "    "))
        for name, body in PLAIN.items()
    }
    return run_studies({**counted, **STUDIES}, PRELUDE, allowance=0)


def seeds(study):
    (fit,) = study.fits
    draws = {draw.id: draw.seeded for draw in study.events(Draw)}
    return {draws[draw] for draw in fit.outcome.draws}


@pytest.mark.parametrize("name", PLAIN)
def test_a_plain_loop_leaves_its_hooks_and_its_values_keep_their_draws(outcome, name):
    study = outcome(name)
    assert 0 < study.value < 500
    assert seeds(study) == {False}


def test_a_value_that_no_draw_reaches_depends_on_none(outcome):
    assert seeds(outcome("steady")) == set()


def test_a_loop_is_traced_until_it_has_drawn(outcome):
    assert seeds(outcome("late draw")) == {False}


@pytest.mark.parametrize("name", ["late rows", "late rows by a function"])
def test_a_loop_that_can_reach_rows_stays_traced(outcome, name):
    study = outcome(name)
    assert study.recording.numbers(study.fits[0].outcome) == list(range(51, 61))


def test_functions_are_traced_again_after_an_exception(outcome):
    study = outcome("after an exception")
    assert study.recording.numbers(study.fits[0].outcome) == list(range(1, 61))


def test_the_studys_own_code_may_run_at_any_point_of_a_loop(outcome):
    assert outcome("interrupted").value == [100, 100]


def test_a_loop_keeps_no_variable_alive(outcome):
    assert outcome("released").value


def test_values_drawn_around_a_summary_are_new_data(outcome):
    (fit,) = outcome("summary").fits
    assert (len(fit.outcome.strands), fit.outcome.lost) == (1, None)


def test_a_column_that_a_late_pass_picks_is_a_choice(outcome):
    study = outcome("late choice")
    assert study.fits[0].features.learned == tuple(step.id for step in study.events(Learn)) != ()


def test_break_and_continue_work_as_ever(outcome):
    assert outcome("control").value == [[50, 10, True], [60, 40, True], [70, 70, True]]


def test_a_draw_is_recorded_in_a_script_without_numpy(tmp_path, python):
    script = "import random\nrandom.seed(1)\nprint([random.randint(1, 6) for _ in range(50)][-1])\n"
    (tmp_path / "study.py").write_text(script)
    draws = record(tmp_path, "study.py", python).provenance.trace.all(Draw)
    assert {(draw.function, draw.seeded) for draw in draws} == {("randint", True)}


def test_an_objective_is_not_learned_anew_at_each_start_of_its_optimiser(run_studies):
    prelude = """
        import sys
        from scipy.optimize import minimize
        [callbacks] = [m for name, m in sys.modules.items() if name.endswith(".callbacks")]
        watched, observe = [], callbacks._Callbacks._observe
        callbacks._Callbacks._observe = eval(
            "lambda *given: (seen.append(1), observe(*given))[1]",
            {"seen": watched, "observe": observe},
        )
        def loss(b, x, y):
            return float(np.abs(y - b[0] - b[1] * x).sum())
    """
    study = """
        minimize(loss, [9, 9], (df.x.values, df.spend.values), method="Nelder-Mead")
        first = len(watched)
        found = minimize(loss, [7, 7], (df.x.values, df.spend.values), method="Nelder-Mead")
        return first, len(watched) - first, round(found.x[1])
    """
    first, second, slope = run_studies({"starts": study}, prelude, allowance=0)("starts").value
    assert (first > 10, second, slope) == (True, 2, 2)
