import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_equal

from replaudit.exhibits.outputs import printed_text, smcl

GAP = np.nan
TABLES = {
    "R coefficients": (
        """
Coefficients:
            Estimate Std. Error t value Pr(>|t|)
(Intercept)  21.4410     1.2010  17.853  < 2e-16 ***
rain fall    -0.3100     0.1700  -1.824   0.0712 .
---
Signif. codes:  0 '***' 0.001 '**' 0.01
""",
        ["(Intercept)", "rain fall"],
        ["Estimate", "Std. Error", "t value", "Pr(>|t|)"],
        [[21.441, 1.201, 17.853, 2e-16], [-0.31, 0.17, -1.824, 0.0712]],
    ),
    "wrapped frame": (
        """
          rain slope
Plot 1    70.5   8.1
Low field 61.0    NA
           crop
Plot 1    33.25
Low field 29.00
""",
        ["Plot 1", "Low field"],
        ["rain", "slope", "crop"],
        [[70.5, 8.1, 33.25], [61, GAP, 29]],
    ),
    "summary of a frame": (
        """
      rain          soil         crop
 Min.   :31.50   clay:100   Min.   :-2.000
 1st Qu.:60.25   loam:200   1st Qu.: 9.125
""",
        ["Min.", "1st Qu."],
        ["rain", "crop"],
        [[31.5, -2], [60.25, 9.125]],
    ),
    "tibble": (
        """
# A tibble: 2 x 3
  term       size       p
  <chr>     <dbl>   <dbl>
1 clay soil 1234. 1.2e- 4
2 sand        -2  3  e-20
""",
        ["clay soil", "sand"],
        ["size", "p"],
        [[1234, 1.2e-4], [-2, 3e-20]],
    ),
    "pandas groups": (
        """
       rain  crop
soil
clay  70.25  31.5
loam  68.00  -2.0
""",
        ["clay", "loam"],
        ["rain", "crop"],
        [[70.25, 31.5], [68, -2]],
    ),
    "classification report": (
        """
              precision    recall   support

           0       0.81      0.75        40
           1       0.62      0.70        23

    accuracy                 0.73        63
""",
        ["0", "1", "accuracy"],
        ["precision", "recall", "support"],
        [[0.81, 0.75, 40], [0.62, 0.7, 23], [GAP, 0.73, 63]],
    ),
    "Stata": (
        """
. regress crop rain
-----------------------------------------------------
        crop | Coefficient  Std. err.      t    P>|t|
-------------+---------------------------------------
        rain |   .3012345   .0120001    25.10   0.000
       _cons |  -12.40001    1.50002    -8.27   0.000
-----------------------------------------------------
""",
        ["rain", "_cons"],
        ["Coefficient", "Std. err.", "t", "P>|t|"],
        [[0.3012345, 0.0120001, 25.1, 0], [-12.40001, 1.50002, -8.27, 0]],
    ),
    "SAS": (
        """
                   Parameter     Standard
Variable     DF     Estimate        Error    Pr > |t|

Intercept     1     21.44100      1.20100      <.0001
rain          1     -0.31000      0.17000      0.0712
""",
        ["Intercept", "rain"],
        ["DF", "Parameter Estimate", "Standard Error", "Pr > |t|"],
        [[1, 21.441, 1.201, 0.0001], [1, -0.31, 0.17, 0.0712]],
    ),
    "Matlab": (
        """
                   Estimate      SE       pValue
                   ________    ______    _________

    (Intercept)     21.441      1.201    1.031e-12
    rain             -0.31       0.17       0.0712
""",
        ["(Intercept)", "rain"],
        ["Estimate", "SE", "pValue"],
        [[21.441, 1.201, 1.031e-12], [-0.31, 0.17, 0.0712]],
    ),
    "Markdown": (
        """
|model  |  auc| brier|
|:------|----:|-----:|
|forest | 0.81|  0.12|
|logit  | 0.77|  0.15|
""",
        ["forest", "logit"],
        ["auc", "brier"],
        [[0.81, 0.12], [0.77, 0.15]],
    ),
    "LaTeX": (
        r"""
\begin{tabular}{lrr}
 & auc & brier \\ \hline
forest & 0.81 & $-$0.12 \\
logit & 0.77 & 0.15 \\
\end{tabular}
""",
        ["forest", "logit"],
        ["auc", "brier"],
        [[0.81, -0.12], [0.77, 0.15]],
    ),
}


@pytest.mark.parametrize("name", TABLES)
def test_a_printed_table_keeps_its_labels_and_shape(name):
    text, rows, columns, values = TABLES[name]
    table = printed_text.read(f"Fitting the models\n\n\n\n{text}")[0]
    assert (list(table.sheet.rows), list(table.sheet.columns)) == (rows, columns)
    assert_equal(table.sheet.values[:, :, 0], values)
    assert rows[0] in text.split("\n")[table.lines[0] - 5]


def test_errors_below_estimates_are_their_parts():
    table, _ = printed_text.read(
        """
=============================================
                    (1)             (2)
---------------------------------------------
rain             0.301***         0.288**
                  (0.012)         (0.110)

slope                             -0.970
                                  (0.850)
---------------------------------------------
Soil effects        No              Yes
Observations       1,300           1,270
Sigma         3.046 (df = 30) 2.593 (df = 29)
=============================================
"""
    )
    assert table.sheet.rows == ["rain", "slope", "Observations", "Sigma"]
    assert_equal(
        table.sheet.values[:, 1], [[0.288, 0.11], [-0.97, 0.85], [1270, GAP], [2.593, GAP]]
    )


def test_other_lines_are_labelled_with_their_words():
    (text,) = printed_text.read("Test AUC: 0.812 (n=250)\nBrier score\n[1] 0.1234\nrange 3-5\n")
    assert text.sheet.rows == ["Test AUC n", "Brier score", "range"]
    assert_equal(text.sheet.values[:, :, 0], [[0.812, 250], [0.1234, GAP], [3, 5]])
    assert (text.sheet.halves[0, 0, 0], text.lines) == (0.0005, [1, 3, 4])


def test_smcl_is_laid_out_as_stata_shows_it():
    markup = "{txt}{ralign 6:rain} {c |}{col 12}{res}{space 2}.30{...}\n{txt} kg"
    assert smcl.shown(markup) == "\n  rain |     .30 kg"


WORDS = st.sampled_from(["rain", "Model 2", "NA", "a:", "=", "|", "***", "---", "(1)", "7", " "])
DECIMALS = st.integers(-99_999, 99_999).map(lambda n: f"{n / 100:.2f}")


@given(st.lists(st.lists(WORDS | DECIMALS, max_size=5), max_size=8), st.sampled_from([0, 9]))
def test_no_printed_number_is_lost(rows, width):
    sections = printed_text.read("\n".join(" ".join(f.rjust(width) for f in row) for row in rows))
    found = {abs(value) for section in sections for value in section.sheet.values.flat}
    assert {abs(float(field)) for row in rows for field in row if "." in field} <= found
