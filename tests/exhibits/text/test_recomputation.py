import numpy as np
import pytest
from papers import Pages
from scipy import stats

from replaudit.exhibits.paper.reading import read_document, read_text
from replaudit.exhibits.text.recomputation import recomputed


def judged(text, suffix=".md"):
    found = recomputed([read_text(text, suffix, "paper")])
    return ["grave" if each.grave else each.status for each in found]


@pytest.mark.parametrize(
    "text",
    [
        "t(28) = 2.20, p = .04",
        "t(28) = 2.0, p < .05",
        "t(28) = 1.20, ns",
        "t(28) = −2.20, d = 0.41, 95% CI [0.03, 0.79], P = 0.036",  # noqa: RUF001
        "t(23.79) = 3.94, p < .001",
        "t(1,234) = 9.10, p = .000",
        "t(28) = 12.00, p < 2.2e-11",
        "t = 2.20, df = 28, p-value = 0.036",
        "t(28) = 2,20, p = 0,036",
        "F(1, 147) = 1, 556.14, MSE = 0.15, p < .001",
        "F(2,147) = 3.48, η^2 p = .45, p = .033",
        "all Fs(1, 30) < 1.2, ps > .28",
        "χ²(1, N = 90) = 1.91, p = .167",
        "Qw(5) = 11.2, p = .048",
        "r(28) = .52, p = .003",
        "r = .52, n = 30, p = .003",
        "t(97) = 1.37, p < .17",
        "F2(1, 38) = 3.23, MSe = 6,955, p < .09",
        "\U0001d461(28) = 2.20, \U0001d45d = .04",
        "z = 1.96, p = .05",
        "equal variances, F(19, 19) = 2.30, p = .077",
        "unequal variances, F(19, 19) = 0.35, p = .027",
        "t(28) = 1.80, p = .04, one-tailed",
        "z = 7.61, p > .999. All tests are one-sided",
        "not statistically equivalent (z = 0.51, p = .306), though a two-sided test fails too",
    ],
)
def test_a_sound_test_is_consistent(text):
    assert judged(f"We found {text}.") == ["consistent"]


@pytest.mark.parametrize(
    "text",
    [
        "t(28) = 2.20, p = .108. We use the Bonferroni method throughout",
        "t(28) = 2.20, padj = .11",
        "F(3, 57) = 3.10, p = .062. The Greenhouse-Geisser method was applied",
        "F(1, 44) = 1.2, p = .001, by permutation",
        "a close fit, χ²(24) = 60.1, RMSEA = .04, p = .81",
        "a peak, t(19) = 4.5, p = .02, SVC",
        "a multilevel correlation, r = .12, n = 80, p < .001",
        "a smooth term, F(3.2, 4.0) = 5.1, p < .001",
        "t(28) = 2.20, ns. We set α = .01",  # noqa: RUF001
        "that they are statistically equivalent, r(229) = -0.04, p = .015",
    ],
)
def test_a_named_correction_is_allowed_for(text):
    assert judged(f"We found {text}.") == ["adjusted"]


@pytest.mark.parametrize(
    "text",
    [
        "a peak at x = 4, y = -20, z = 1.5, p < .001",
        "at t = 3, p = 0.5",
        "a link (Fisher's z = 0.25, p < .001)",
        "short children (height-for-age z = -1.20, p < .001)",
        "that it converges if we set z = 0.5, p = 0.1",
        "rs(28) = .10, p = .01",
        "r = .10, p = .01",
        "t(28) = 0.4 and 3.2, p = .003",
        "t(1,28) = 4.4, p = .9",
    ],
)
def test_what_cannot_be_recomputed_is_no_test(text):
    assert judged(f"We found {text}.") == []


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("t(28) = 2.20, p = .02", "inconsistent"),
        ("t(28) = 1.80, p = .04", "inconsistent"),
        ("t(28) = 3.10, p < .001", "inconsistent"),
        ("F(1, 22) = 2.34, p = .01. So it is. Tests use 999 permutations", "inconsistent"),
        ("t(28) = 1.80, p = .04, two-tailed", "grave"),
        ("t(28) = 1.20, p = .04", "grave"),
        ("t(28) = 1.20, p < .05. We use the Bonferroni method", "grave"),
        ("t(28) = 3.20, ns", "grave"),
        ("F(2, 28) = 22.20, p > .05", "grave"),
        ("F(3, 57) = 9.10, p = .30. We apply Greenhouse-Geisser", "grave"),
        ("χ²(2) = 1.00, p = .20", "grave"),
        ("r(28) = .10, p = .01", "grave"),
        ("a higher mean score, z = 1.20, p = .01", "grave"),
        ("by an analysis of variance, F(19, 19) = 2.30, p = .077", "grave"),
    ],
)
def test_a_p_value_that_does_not_follow(text, status):
    assert judged(f"We found {text}.") == [status]


def test_a_p_value_belongs_to_the_statistic_before_it():
    assert judged("We found r(28) = .10, t(28) = 2.20, p = .04.") == ["consistent"]


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        (".tex", r"$F_{1,28} = 1.2$, \textit{p} \textless{} .01"),
        (".tex", r"$\chi^2_{1} = 1.2,\ p \leq 2 \times 10^{-3}$"),
        (".md", r"*F*~1,28~ = 1.2, *p* \< .01"),
        (".html", "<i>t</i><sub>28</sub>&nbsp;=&nbsp;1.2, <i>p</i> &lt; .01"),
    ],
)
def test_the_spellings_of_each_format(suffix, text):
    assert judged(f"We found that {text}.", suffix) == ["grave"]


def test_a_test_that_a_pdf_breaks_over_two_lines(tmp_path):
    pages = Pages()
    pages.lines(
        80,
        "The clerks of the larger towns kept longer lists than others, t(28) =",
        "1.20, p = .04.",
    )
    (tmp_path / "paper.pdf").write_bytes(pages.content())
    (found,) = recomputed([read_document(tmp_path / "paper.pdf", tmp_path)])
    assert (found.test.text, found.p) == ("t(28) = 1.20, p = .04", pytest.approx(0.2402, abs=1e-4))


def test_no_rounding_of_a_true_test_is_inconsistent():
    draw = np.random.default_rng(1)
    sentences = []
    for _ in range(100):
        a, b, x = draw.integers(1, 6), draw.integers(3, 300), draw.uniform(0.1, 5)
        d, e = draw.integers(1, 4), draw.integers(2, 5)
        tests = {
            f"t({b})": 2 * stats.t.sf(x, b),
            f"F({a}, {b})": stats.f.sf(x, a, b),
            f"chi-square({a})": stats.chi2.sf(x, a),
            "z": 2 * stats.norm.sf(x),
        }
        sentences += [f"We found {name} = {x:.{d}f}, p = {p:.{e}f}." for name, p in tests.items()]
    assert judged(" ".join(sentences)) == ["consistent"] * 400
