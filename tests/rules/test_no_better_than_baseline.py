def test_a_deliberate_baseline_and_a_search_are_left_alone(py):
    audit = py("""
        import pandas as pd
        from sklearn.dummy import DummyClassifier
        from sklearn.model_selection import GridSearchCV
        from sklearn.tree import DecisionTreeClassifier
        old, new = pd.read_csv("plots.csv"), pd.read_csv("later.csv")
        print(DummyClassifier().fit(old[["rain"]], old.fire).score(new[["rain"]], new.fire))
        grid = {"min_samples_leaf": [20, 300]}
        search = GridSearchCV(DecisionTreeClassifier(random_state=0), grid)
        search.fit(old[["rain", "slope"]], old.blight)
    """)
    assert len(audit.scores) == 11


def test_one_extreme_threshold_in_a_sweep_is_left_alone(r):
    r("""
        m <- glm(blight ~ rain + slope, binomial, read.csv("plots.csv"))
        new <- read.csv("later.csv")
        p <- predict(m, new, type = "response")
        for (cut in c(0.4, 0.5, 1)) print(mean((p > cut) == new$blight))
    """)


def test_one_predicted_class_is_a_warning(r):
    audit = r("""
        m <- glm(fire ~ rain, binomial, read.csv("plots.csv"))
        new <- read.csv("abroad.csv")
        p <- predict(m, new, type = "response") > 0.5
        print(mean(p == new$fire)) #> no-better-than-baseline warning
        print(table(p, new$fire))
    """)
    assert "predicts one class for all 300 rows" in audit.findings[0].message


def test_a_poor_accuracy_with_both_classes_is_a_note(r):
    r("""
        m <- glm(fire ~ rain, binomial, read.csv("plots.csv"))
        new <- read.csv("abroad.csv")
        p <- predict(m, new)
        print(mean((p > median(p)) == new$fire)) #> no-better-than-baseline note
    """)
