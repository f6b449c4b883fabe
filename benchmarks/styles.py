"""The same steps of a study, as people of different habits write them.

A step is a template. `{m}` is a model, `{d}` a table, `{x}` its features and `{k}` a setting.
"""

R = {
    "suffix": ".R",
    "head": "set.seed(1)",
    "read": '{d} <- read.csv("{file}")',
    "ordered split": "train <- d[1:280, ]\ntest <- d[281:400, ]",
    "split by subject": (
        "ids <- sample(unique(d$patient), 35)\n"
        "train <- d[d$patient %in% ids, ]\ntest <- d[!d$patient %in% ids, ]"
    ),
    "unique": "d <- d[!duplicated(d), ]",
    "three parts": "check <- train[1:80, ]\ntrain <- train[-(1:80), ]",
    "print": 'cat("{label}", {value}, "\\n")',
    "loop": "errors <- c()\nfor (k in {values}) {{\n{body}\n  errors <- c(errors, error)\n}}",
    "settings": "c(3, 6, 12, 24, 48, 96)",
    "passes": "1:6",
    "best": "best <- c(3, 6, 12, 24, 48, 96)[which.min(errors)]",
    "resample": "again <- d[sample(nrow(d), replace = TRUE), ]",
    "reorder": "test <- test[order(test$b), ]",
    "product": "d$e <- d$a * d${column}",
    "impute": "fill <- mean({d}$c, na.rm = TRUE)",
    "fill": "{d}$e <- ifelse(is.na({d}$c), fill, {d}$c)",
    "screen": 'r <- abs(cor({d}[c("a", "b", "f", "g")], {d}$y))[, 1]\nkept <- names(sort(-r))[1:2]',
    "kept": "kept",
    "features": 'c("a", "b")',
    "more features": 'c("a", "b", "e")',
    "p-values": (
        "first <- lm(y ~ a + b + f + g, {d})\n"
        "p <- coef(summary(first))[-1, 4]\nkept <- names(p)[p < 0.01]"
    ),
    "inference": 'print(summary(lm(reformulate(kept, "y"), {d})))',
}
PYTHON = {
    "suffix": ".py",
    "head": "import numpy as np\nimport pandas as pd\nimport statsmodels.formula.api as smf",
    "read": '{d} = pd.read_csv("{file}")',
    "ordered split": "train, test = d.iloc[:280].copy(), d.iloc[280:].copy()",
    "split by subject": (
        "ids = d.patient.drop_duplicates().sample(35, random_state=1)\n"
        "train, test = d[d.patient.isin(ids)], d[~d.patient.isin(ids)]"
    ),
    "unique": "d = d.drop_duplicates()",
    "three parts": "check, train = train[:80], train[80:]",
    "print": 'print("{label}", {value})',
    "loop": "errors = []\nfor k in {values}:\n{body}\n  errors.append(error)",
    "settings": "(3, 6, 12, 24, 48, 96)",
    "passes": "range(6)",
    "best": "best = (3, 6, 12, 24, 48, 96)[np.argmin(errors)]",
    "resample": "again = d.sample(frac=1, replace=True, random_state=k)",
    "reorder": 'test = test.sort_values("b").reset_index(drop=True)',
    "product": 'd["e"] = d.a * d.{column}',
    "impute": "fill = {d}.c.mean()",
    "fill": "{d} = {d}.assign(e={d}.c.fillna(fill))",
    "screen": 'kept = list({d}[["a", "b", "f", "g"]].corrwith({d}.y).abs().nlargest(2).index)',
    "kept": "kept",
    "features": '["a", "b"]',
    "more features": '["a", "b", "e"]',
    "p-values": (
        'p = smf.ols("y ~ a + b + f + g", {d}).fit().pvalues.drop("Intercept")\n'
        "kept = p.index[p < 0.01]"
    ),
    "inference": 'print(smf.ols("y ~ " + "+".join(kept), {d}).fit().summary())',
}

STYLES = {
    ("R", "base"): R | {
        "split": "i <- sample(nrow(d), 0.7 * nrow(d))\ntrain <- d[i, ]\ntest <- d[-i, ]",
        "fit": '{m} <- rpart::rpart(reformulate({x}, "y"), {d}, minsplit = {k})',
        "predict": "guess <- predict({m}, {d})",
        "score": "error <- mean((guess - {d}$y)^2)",
    },
    ("R", "dplyr"): R | {
        "head": "library(dplyr)\nset.seed(1)",
        "read": '{d} <- readr::read_csv("{file}", show_col_types = FALSE)',
        "split": (
            "d <- d %>% mutate(row = row_number())\ntrain <- d %>% slice_sample(prop = 0.7)\n"
            'test <- anti_join(d, train, by = "row")'
        ),
        "unique": "d <- distinct(d)",
        "resample": "again <- slice_sample(d, prop = 1, replace = TRUE)",
        "reorder": "test <- arrange(test, b)",
        "product": "d <- d %>% mutate(e = a * {column})",
        "impute": "fill <- {d} %>% pull(c) %>% median(na.rm = TRUE)",
        "fill": "{d} <- {d} %>% mutate(e = coalesce(c, fill))",
        "fit": '{m} <- rpart::rpart(y ~ ., select({d}, y, all_of({x})), minbucket = {k})',
        "predict": "guess <- {m} %>% predict({d})",
        "score": "error <- {d} %>% mutate(miss = abs(y - guess)) %>% pull(miss) %>% mean()",
    },
    ("R", "matrices"): R | {
        "split": (
            "side <- runif(nrow(d)) < 0.7\ntrain <- subset(d, side)\ntest <- subset(d, !side)"
        ),
        "fit": (
            "{m} <- randomForest::randomForest(as.matrix({d}[{x}]), {d}$y, ntree = 20,"
            " nodesize = {k})"
        ),
        "predict": "guess <- predict({m}, as.matrix({d}[rownames({m}$importance)]))",
        "score": 'error <- sqrt(sum(({d}[["y"]] - guess)^2) / nrow({d}))',
    },
    ("Python", "scikit-learn"): PYTHON | {
        "head": PYTHON["head"] + "\nfrom sklearn import metrics, model_selection, tree",
        "split": "train, test = model_selection.train_test_split(d, random_state=1)",
        "fit": (
            "{m} = tree.DecisionTreeRegressor(min_samples_leaf={k}, random_state=1)\n"
            "{m}.fit({d}[{x}], {d}.y)"
        ),
        "predict": "guess = {m}.predict({d}[{m}.feature_names_in_])",
        "score": 'error = metrics.mean_squared_error({d}["y"], guess)',
    },
    ("Python", "arrays"): PYTHON | {
        "head": PYTHON["head"] + "\nfrom sklearn.neighbors import KNeighborsRegressor",
        "split": (
            "order = np.random.default_rng(1).permutation(len(d))\ncut = len(d) * 7 // 10\n"
            "train, test = d.iloc[order[:cut]], d.iloc[order[cut:]]"
        ),
        "impute": "fill = np.nanmedian({d}.c.to_numpy())",
        "fill": "{d} = {d}.assign(e=np.where(np.isnan({d}.c), fill, {d}.c))",
        "fit": (
            "used = {x}\n{m} = KNeighborsRegressor({k}).fit({d}[used].values, {d}.y.values)"
        ),
        "predict": "guess = {m}.predict({d}[used].values)",
        "score": "error = np.sqrt(np.mean((guess - {d}.y.values) ** 2))",
    },
    ("Python", "statsmodels"): PYTHON | {
        "split": "train = d.sample(frac=0.7, random_state=1)\ntest = d.drop(train.index)",
        "fit": (
            '{m} = smf.ols("y ~ " + "+".join({x}) + f" + np.tanh(a / {{{k}}})", {d}).fit()'
        ),
        "predict": "guess = {m}.predict({d}).to_numpy()",
        "score": "error = ({d}.y - guess).abs().mean()",
    },
}  # fmt: skip
