"""One score of predictions that were made fold by fold. Each fold answers for its own rows."""


def test_python_steps_learned_in_each_fold_are_left_alone(py):
    py("""
        import numpy as np, pandas as pd
        from imblearn.over_sampling import RandomOverSampler
        from sklearn.feature_selection import SelectKBest
        from sklearn.linear_model import LogisticRegression
        from sklearn.metrics import roc_auc_score
        from sklearn.model_selection import KFold
        from sklearn.preprocessing import StandardScaler
        d = pd.read_csv("plots.csv")
        X, y = d[["rain", "slope", "plot"]].values, d.blight.values
        inside, outside = np.zeros(len(d)), np.zeros(len(d))
        for a, b in KFold(5).split(X):
            Z = StandardScaler().fit(X[a]).transform(X)
            Z = SelectKBest(k=2).fit(Z[a], y[a]).transform(Z)
            model = LogisticRegression().fit(*RandomOverSampler().fit_resample(Z[a], y[a]))
            inside[b] = model.predict_proba(Z[b])[:, 1]
        print(roc_auc_score(y, inside))
        Z = SelectKBest(k=2).fit_transform(X, y)
        for a, b in KFold(5).split(X):
            outside[b] = LogisticRegression().fit(Z[a], y[a]).predict_proba(Z[b])[:, 1]
        print(roc_auc_score(y, outside)) #> leaky-preprocessing error
    """)


def test_r_steps_learned_in_each_fold_are_left_alone(r):
    r("""
        d <- read.csv("plots.csv")
        folds <- rep(1:5, 60)
        inside <- outside <- numeric(300)
        for (k in 1:5) {
          e <- d
          e$frost[is.na(e$frost)] <- mean(e$frost[folds != k], na.rm = TRUE)
          inside[folds == k] <- predict(lm(crop ~ frost, e[folds != k, ]), e[folds == k, ])
        }
        print(mean((inside - d$crop)^2))
        d$frost[is.na(d$frost)] <- mean(d$frost, na.rm = TRUE)
        for (k in 1:5) {
          outside[folds == k] <- predict(lm(crop ~ frost, d[folds != k, ]), d[folds == k, ])
        }
        print(mean((outside - d$crop)^2)) #> leaky-preprocessing warning
    """)
