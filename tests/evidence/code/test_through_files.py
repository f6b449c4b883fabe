"""A setting that one script chooses, and the next reads from a file."""

PLOTS = """
import json, pandas as pd
from sklearn.neighbors import KNeighborsRegressor as Neighbours
d = pd.read_csv("plots.csv")
X, y = d[["rain", "slope"]], d.crop
"""


def test_a_setting_tuned_on_the_test_rows_is_followed_through_a_file(study):
    study(
        {
            "1_tune.py": f"""{PLOTS}
tried = {{k: Neighbours(k).fit(X[:200], y[:200]).score(X[200:], y[200:]) for k in (1, 3, 9, 27)}}
size = max(tried, key=tried.get)
with open("size.json", "w") as file:
    json.dump(size, file)
with open("usual.json", "w") as file:
    json.dump(5, file)
""",
            "2_final.py": f"""{PLOTS}
usual = json.load(open("usual.json"))
print(Neighbours(usual).fit(X[:200], y[:200]).score(X[200:], y[200:]))
with open("size.json") as file:
    k = json.load(file)
model = Neighbours(k).fit(X[:200], y[:200])
print(model.score(X[200:], y[200:])) #> tuned-on-test error
""",
        }
    )


def test_r_follows_it_too_and_leaves_a_validation_set_alone(study):
    study(
        {
            "1_tune.R": """
                d <- read.csv("plots.csv")
                a <- d[1:100, ]
                b <- d[101:200, ]
                e <- sapply(1:4, function(k) {
                  mean((predict(lm(crop ~ poly(rain, k), a), b) - b$crop)^2)
                })
                writeLines(as.character(which.min(e)), "fair.txt")
                z <- d[201:300, ]
                e <- sapply(1:4, function(k) {
                  mean(abs(predict(lm(slope ~ poly(rain, k), a), z) - z$slope))
                })
                saveRDS(which.min(e), "degree.rds")
            """,
            "2_final.R": """
                d <- read.csv("plots.csv")
                z <- d[201:300, ]
                fair <- as.integer(readLines("fair.txt"))
                m <- lm(crop ~ poly(rain, fair), d[1:200, ])
                print(mean((predict(m, z) - z$crop)^2))
                k <- readRDS("degree.rds")
                m <- lm(slope ~ poly(rain, k), d[1:200, ])
                print(mean((predict(m, z) - z$slope)^2)) #> tuned-on-test error
            """,
        }
    )
