"""Values from later rows. Each study gives the rows after 150 that reached a fit to the others."""

import numpy as np

from replaudit.provenance import learned_steps
from replaudit.provenance.gaps import gaps

# `rain` is missing in every tenth row, and so in row 150.
COLUMNS = {
    "tidyr::fill(d, rain)$rain": set(),
    "tidyr::fill(d, rain, .direction = 'downup')$rain": set(),
    "zoo::na.locf(d$rain)": set(),
    "zoo::rollmeanr(d$sun, 3, fill = 0)": set(),
    "zoo::rollapply(d$sun, list(-2:-1), mean, fill = 0)": set(),
    "as.numeric(stats::filter(d$sun, c(1, 1, 1), sides = 1))": set(),
    "as.numeric(stats::filter(d$sun, c(0, 1, 1)))": set(),
    "data.table::frollmean(d$sun, 3)": set(),
    "slider::slide_dbl(d$sun, mean, .before = 3, .after = -1)": set(),
    "data.table::as.data.table(d)[, x := data.table::shift(zoo::rollsumr(sun, 3, NA))]$x": set(),
    "slider::slide_mean(d$sun, after = 1)": {151},
    "approx(d$id, d$rain, d$id, method = 'constant')$y": set(),
    "tidyr::fill(d, rain, .direction = 'up')$rain": {151},
    "tidyr::fill(dplyr::group_by(d, site), rain, .direction = 'updown')$rain": {154},
    "zoo::na.locf(d$rain, FALSE, fromLast = TRUE)": {151},
    "zoo::na.approx(d$rain, rule = 2)": {151},
    "data.table::nafill(d$rain, 'nocb')": {151},
    "approx(d$id, d$rain, d$id, rule = 2)$y": {151},
    "approx(d$id[!is.na(d$rain)], na.omit(d$rain), d$id)$y": {151},
    "zoo::rollmean(d$sun, 5, fill = NA)": {151, 152},
    "zoo::rollapply(d$sun, 3, mean, partial = TRUE, align = 'left')": {151, 152},
    "as.numeric(stats::filter(d$sun, rep(1, 3)))": {151},
    "data.table::frollmean(d$sun, 3, align = 'center')": {151},
}


def test_which_later_rows_reach_a_fit(run):
    fits = (f"e <- d; e$x <- {code}; m <- lm(crop ~ x, e[1:150, ])" for code in COLUMNS)
    provenance = run("\n".join(['d <- read.csv("plots.csv")', *fits]), compare=True).provenance
    index, found = provenance.index, {}
    for code, fit in zip(COLUMNS, provenance.fits, strict=True):
        found[code] = set()
        for step in learned_steps.steps(provenance, fit):
            givers, takers = (
                index.numbers(index.units(index.main(side).rows)) for side in (step.data, step.into)
            )
            found[code] |= set(givers[np.logical_and(takers <= 150, givers > 150)].tolist())
    assert found == COLUMNS
    assert [fit.line for fit in provenance.fits if fit.features.lost] == []
    assert not list(gaps(provenance))
