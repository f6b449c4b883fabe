"""Choices that are made in a module, or in a script that another sources."""

NEIGHBOURS = """
import numpy as np, pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.neighbors import KNeighborsClassifier as Neighbours
d = pd.read_csv("plots.csv")
A, B, a, b = train_test_split(d[["rain", "slope"]], d.blight, random_state=0)
"""


def test_a_module_picks_among_few_candidates(study):
    study(
        {
            "picking.py": """
                def top(scores):
                    return max(scores, key=scores.get)
            """,
            "study.py": f"""{NEIGHBOURS}
from picking import top
size = top({{k: Neighbours(k).fit(A, a).score(B, b) for k in (1, 25)}})
print(Neighbours(size).fit(A, a).score(B, b)) #> tuned-on-test error
line, near = LogisticRegression().fit(A, a), Neighbours(3).fit(A, a)
one = roc_auc_score(b, line.predict(B))
other = roc_auc_score(b, near.predict(B))
winner = line if one > other else near
print(winner.score(B, b)) #> tuned-on-test warning
""",
        }
    )


def test_choices_in_scripts_that_another_sources(study):
    study(
        {
            "all.R": 'source("tools.R")\nsource("models.R")',
            "tools.R": """
                top <- function(errors) which.min(errors)
                lowest <- function(values, count) {
                  names(sort(values))[seq_len(count)]
                }
            """,
            "models.R": """
                d <- read.csv("plots.csv")
                a <- d[1:200, ]
                b <- d[201:300, ]
                pool <- c("rain", "slope", "fire", "plot")
                aic <- sapply(pool, function(v) AIC(lm(reformulate(v, "crop"), d)))
                saveRDS(aic, "aic.rds")
                ratings <- readRDS("aic.rds")
                kept <- lowest(ratings, 2)
                m <- lm(reformulate(kept, "crop"), d) #> post-selection-inference warning
                print(summary(m))
                m <- lm(reformulate(kept, "crop"), a)
                print(mean((predict(m, b) - b$crop)^2)) #> leaky-preprocessing error
                e <- sapply(1:3, function(k) {
                  mean((predict(lm(slope ~ poly(rain, k), a), b) - b$slope)^2)
                })
                degree <- top(e)
                m <- lm(slope ~ poly(rain, degree), a)
                print(mean(abs(predict(m, b) - b$slope))) #> tuned-on-test error
            """,
        }
    )
