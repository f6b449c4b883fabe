"""Columns that are chosen, and means that are taken, in one language and used in the other."""

PYTHON = """
import pandas as pd
from sklearn.linear_model import LinearRegression
d, xs = pd.read_csv("plots.csv"), ["rain", "slope", "plot"]
train, test = d[:200], d[200:]
"""
R = """
d <- read.csv("plots.csv"); xs <- c("rain", "slope", "plot")
train <- d[1:200, ]; test <- d[201:300, ]
"""


def test_python_writes_and_r_reads(study):
    write = """
for name, part in {"train": train, "all": d}.items():
    best = part[xs].corrwith(part.crop).abs().nlargest(2).index.tolist()
    with open(f"{name}.txt", "w") as file:
        file.write("\\n".join(best) + "\\n")
    part[xs].mean().to_frame("middle").to_csv(f"{name}.csv")
"""
    use = """
kept <- readLines("{0}.txt")
m <- lm(reformulate(kept, "crop"), train)
print(mean((predict(m, test) - test$crop)^2)) {1}
middle <- read.csv("{0}.csv")$middle[1]
d$centred <- d$rain - middle
n <- lm(crop ~ centred, d[1:200, ])
print(mean((predict(n, d[201:300, ]) - test$crop)^2)) {2}
"""
    marks = "#> leaky-preprocessing error", "#> leaky-preprocessing warning"
    study(
        {
            "1_choose.py": PYTHON + write,
            "2_sound.R": R + use.format("train", "", ""),
            "3_leaky.R": R + use.format("all", *marks),
        }
    )


def test_r_writes_and_python_reads(study):
    write = """
r <- abs(cor({0}[xs], {0}$crop))[, 1]
best <- names(sort(r, decreasing = TRUE))[1:2]
writeLines(best, "{1}.txt")
write.csv(data.frame(middle = colMeans({0}[xs])), "{1}.csv")
"""
    use = """
kept = open("{0}.txt").read().split()
print(LinearRegression().fit(train[kept], train.crop).score(test[kept], test.crop)) {1}
X = d[["rain"]] - pd.read_csv("{0}.csv").middle[0]
print(LinearRegression().fit(X[:200], train.crop).score(X[200:], test.crop)) {2}
"""
    marks = "#> leaky-preprocessing error", "#> leaky-preprocessing warning"
    study(
        {
            "1_choose.R": R + write.format("train", "train") + write.format("d", "all"),
            "2_use.py": PYTHON + use.format("train", "", "") + use.format("all", *marks),
        }
    )
