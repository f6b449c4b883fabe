from dataclasses import replace

import pytest
from matching_tables import table

from replaudit.evidence.methods.claims import claims

GRID = "| (1) | (2)\nRain | 0.52 | 0.48\n | (0.11) | (0.12)"


def made(notes, caption="", grid=GRID):
    return claims(replace(table(grid, caption), notes=notes))


@pytest.mark.parametrize(
    "notes",
    [
        "Standard errors in parentheses.",
        "Standard errors are not clustered.",
        "We don't cluster standard errors.",
        "Non-robust standard errors in parentheses.",
        "Standard errors without clustering.",
        "Results are robust to clustering standard errors by school.",
        "The estimates are robust to using bootstrapped standard errors.",
        "Estimates and standard errors are robust to dropping outliers.",
        "Robustness check with standard errors in parentheses.",
        "Robust regression. Standard errors in parentheses.",
        "Doubly robust estimates with standard errors in parentheses.",
        "Clustered standard errors give similar results.",
        "Clustered standard errors are in Table A3.",
        "Robust standard errors (not shown) are smaller.",
        "For bootstrapped standard errors, see the appendix.",
        "We use plain rather than clustered standard errors.",
        "Standard errors are clustered where a household has several members.",
        "Stars are based on clustered standard errors.",
        "Standard errors in parentheses, bootstrapped p-values in brackets.",
        "Standard errors in parentheses. Villages are clustered into districts.",
        "Estimates and standard errors for each cluster of the k-means solution.",
        "Black and White standard of living, with standard errors.",
        "The outcome is birth weight. Standard errors in parentheses.",
        "Exposure is the population-weighted average of pollution.",
        "The index is a mean of prices, weighted by trade.",
        "The dependent variable is the mean of the estimates weighted by area.",
        "Results for value-weighted portfolios.",
        "Estimates are weighted averages of the cohorts' effects.",
        "Geographically weighted regression.",
        "Regressions are not weighted.",
        "Unweighted regressions.",
        "Weighted regressions yield the same results.",
        "Beta weights are reported.",
        "Errores estándar sin agrupar; no son errores estándar robustos.",
        "Les résultats sont similaires avec des écarts-types robustes.",
        "Standardfehler sind nicht geclustert.",
    ],
)
def test_these_claim_nothing(notes):
    assert made(notes) == []


@pytest.mark.parametrize(
    ("notes", "kinds"),
    [
        ("Robust standard errors in parentheses. *** p<0.01", "robust"),
        ("Heteroskedasticity-consistent (HC1) std. errors; controls are not shown.", "robust"),
        ("Standard errors (in parentheses) are robust to heteroscedasticity.", "robust"),
        ("Newey-West t-statistics in brackets.", "robust"),
        ("Robust s.e. clus- tered by town in brackets.", "clustered robust"),
        ("Standard errors, shown in parentheses, are clustered at the town level.", "clustered"),
        ("We cluster standard errors by town. No controls are used.", "clustered"),
        ("Standard errors clustered by city * p<0.05", "clustered"),
        ("Cluster-robust SEs.", "clustered robust"),
        ("Bootstrapped standard errors (500 replications).", "bootstrap"),
        ("Standard errors are based on 1,000 bootstrap samples.", "bootstrap"),
        ("All regressions are weighted by population.", "weighted"),
        ("Weighted least squares estimates.", "weighted"),
        ("Survey weights are applied.", "weighted"),
        ("Errores estándar robustos entre paréntesis.", "robust"),
        ("Erros-padrão agrupados por município.", "clustered"),
        ("Robuste Standardfehler in Klammern.", "robust"),
    ],
)
def test_these_claim_a_method_for_the_whole_table(notes, kinds):
    assert [(claim.kind, claim.of_all) for claim in made(notes)] == [
        (kind, True) for kind in kinds.split()
    ]


@pytest.mark.parametrize(
    ("notes", "grid"),
    [
        ("Standard errors are clustered in column 2.", GRID),
        ("Model 2 has clustered standard errors.", GRID),
        ("Clustered standard errors. The first regression has conventional ones.", GRID),
        ("Clustered standard errors for the pooled models.", GRID),
        ("Clustered standard errors in parentheses.", f"{GRID}\nClustered | No | Yes"),
    ],
)
def test_these_may_speak_of_some_columns(notes, grid):
    assert [(claim.kind, claim.of_all) for claim in made(notes, grid=grid)] == [
        ("clustered", False)
    ]


def test_a_caption_claims_too():
    (claim,) = made("", "Yields, with bootstrap confidence intervals")
    assert (claim.kind, claim.of_intervals) == ("bootstrap", True)


def test_a_claim_is_quoted_without_the_legend_before_it():
    (claim,) = made("Note: *p<0.1; **p<0.05 Robust s.e. in parentheses. N is 90.")
    assert claim.words == "Robust s.e. in parentheses"


def test_a_note_in_the_last_row_claims_too():
    (claim,) = made("", grid=f"{GRID}\nRobust SEs. | |")
    assert (claim.kind, claim.of_all) == ("robust", True)
