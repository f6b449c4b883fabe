"""Features that another model predicted."""

from auditing import audit_marked

from replaudit.sandbox.options import Options


def test_a_model_behind_the_features_must_not_have_seen_the_scored_rows(tmp_path, rscript):
    study = """
        d <- read.csv("plots.csv")
        i <- 1:200
        filled <- function(m) ifelse(is.na(d$frost), predict(m, d), d$frost)
        d$fair <- filled(lm(frost ~ rain, d[i, ]))
        mean((predict(lm(crop ~ fair, d[i, ]), d[-i, ]) - d$crop[-i])^2)
        d$stacked <- NA
        for (k in 0:2) {
          out <- d$plot %% 3 == k
          d$stacked[out] <- predict(lm(crop ~ rain, d[!out, ]), d[out, ])
        }
        mean((predict(lm(crop ~ stacked, d[i, ]), d[-i, ]) - d$crop[-i])^2)

        d$wide <- filled(lm(frost ~ rain, d))
        m <- lm(crop ~ wide, d[i, ])
        mean((predict(m, d[-i, ]) - d$crop[-i])^2) #> leaky-preprocessing warning
        d$index <- fitted(lm(crop ~ rain + slope, d))
        m <- lm(crop ~ index, d[i, ])
        mean((predict(m, d[-i, ]) - d$crop[-i])^2) #> leaky-preprocessing error
    """
    audit_marked(tmp_path, {"study.R": study}, Options(rscript=rscript))
