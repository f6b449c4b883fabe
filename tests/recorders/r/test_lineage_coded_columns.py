"""A column that is built of constants comes from the columns that were tested."""

LOOP = "for (i in 1:200) "
# Each gives the source columns of `d$k`.
COLUMNS = {
    "d$k <- d$crop; d$k[d$sun > 2] <- 9": {"crop"},
    "d$k <- d$sun; d$k[is.na(d$rain)] <- 0": {"sun"},
    "d$k <- 0; d$k[d$sun > 0] <- 1; d$k[is.na(d$rain)] <- 0; d$k[d$crop > 8] <- NA": {"sun"},
    "d$k <- d$crop; " + LOOP + "if (d$sun[i] > 2) d$k[i] <- 9": {"crop"},
    "d$k <- 0; " + LOOP + "{ if (d$crop[i] > 5) n <- 1; if (d$sun[i] > 0) d$k[i] <- 1 }": {"sun"},
    "d$k <- NA; d$k[d$crop > 5] <- 1; d$k[d$crop <= 5] <- 0": {"crop"},
    "d$k <- 0; d$k[which(d$crop > 5)] <- 1": {"crop"},
    "d$k <- 0; d[d$crop > 5, 'k'] <- 1": {"crop"},
    "d$k <- 0; d[d$crop > 5, ]$k <- 1": {"crop"},
    "d$k <- 0; d$k[d$crop > 6] <- 1; d$k[d$sun > 1] <- 1": {"crop", "sun"},
    "d <- within(d, { k <- 0; k[crop > 5] <- 1 })": {"crop"},
    "d$k <- 0; " + LOOP + "if (d$crop[i] > 5) d$k[i] <- 1": {"crop"},
    LOOP + "{ if (d$crop[i] > 5) d$k[i] <- 1 else d$k[i] <- 0 }": {"crop"},
    LOOP + "{ if (d[i, 'crop'] > 5) d[i, 'k'] <- 1 else d[i, 'k'] <- 0 }": {"crop"},
    "d$k <- 0; " + LOOP + "if (d$crop[i] > 5 && d$sun[i] > 0) d$k[i] <- 1": {"crop", "sun"},
}


def test_constants_come_from_what_was_tested(run):
    lines = (f"d <- read.csv('plots.csv'); {code}; m <- lm(k ~ soil, d)" for code in COLUMNS)
    recording = run("\n".join(lines))
    found = (set(fit.outcome.columns) for fit in recording.provenance.fits)
    assert dict(zip(COLUMNS, found, strict=True)) == COLUMNS
    assert recording.gaps == []


def test_a_class_that_is_left_as_it_was_is_predicted_too(run):
    recording = run("""
        d <- read.csv("plots.csv"); test <- d[141:200, ]
        p <- predict(glm(good ~ sun, binomial, d[1:150, ]), test, type = "response")
        test$k <- 0; for (i in 1:60) if (p[i] > 0.5) test$k[i] <- 1; mean(test$k == test$good)
        k <- rep(0, 60); for (i in 1:60) { if (p[i] > 0.5) { k[i] <- 1 } }; mean(k == test$good)
    """)
    assert (recording.scores(), recording.gaps) == ([(60, 10, 0)] * 2, [])
