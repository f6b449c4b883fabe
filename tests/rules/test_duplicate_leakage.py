import numpy as np


def test_matched_and_counted_rows_are_no_copies(r):
    r("""
    set.seed(1)
    hits <- function(formula, d) {
      i <- sample(nrow(d), 0.7 * nrow(d)); train <- d[i, ]; test <- d[-i, ]
      m <- glm(formula, binomial, train)
      print(table(predict(m, test) > 0, test[[all.vars(formula)[1]]]))
    }
    hits(case ~ spontaneous + induced + age + parity, infert)
    cells <- as.data.frame(Titanic)
    hits(Survived ~ Sex + Class, cells[rep(seq_len(nrow(cells)), cells$Freq), 1:4])
    hits(Admit ~ Dept, tidyr::uncount(as.data.frame(UCBAdmissions), Freq))
    """)


READ = """
    set.seed(1)
    d <- read.csv("plots.csv")
"""


def test_a_row_is_not_out_of_bag_while_its_copy_is_in(r):
    r(f"""{READ}
    library(randomForest)
    d$fire <- factor(d$fire); d$blight <- factor(d$blight)
    m <- randomForest(fire ~ rain + slope, d, ntree = 30)
    print(mean(predict(m) == d$fire))
    more <- rbind(d, d[sample(which(d$blight == 1), 100, TRUE), ])
    m <- randomForest(blight ~ rain + slope, more, ntree = 30)
    print(mean(predict(m) == more$blight)) #> leaky-preprocessing error
    twice <- rbind(d, d[d$blight == 1, ])[-1]
    m <- randomForest(blight ~ rain + slope, twice, ntree = 30)
    print(mean(predict(m) == twice$blight)) #> duplicate-leakage warning
    """)


def test_rounded_measurements_together_tell_copies_from_chance(study):
    rng = np.random.default_rng(0)
    once = np.column_stack([rng.integers(0, 90, (2000, 4)), rng.integers(0, 2, 2000)])
    tables = {"once.csv": once, "again.csv": np.vstack([once, once[:500]])}
    files = {
        name: "a,b,c,d,y\n" + "".join(",".join(map(str, row)) + "\n" for row in table)
        for name, table in tables.items()
    }
    code = """\
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.model_selection import ShuffleSplit, cross_val_score
folds = ShuffleSplit(1, test_size=0.2, random_state=0)
d = pd.read_csv("once.csv")
print(cross_val_score(Ridge(), d.drop(columns="y"), d.y, cv=folds))
d = pd.read_csv("again.csv")
print(cross_val_score(Ridge(), d.drop(columns="y"), d.y, cv=folds)) #> duplicate-leakage warning
"""
    study({"study.py": code, **files})
