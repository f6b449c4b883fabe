def test_subgroups_and_other_outcomes_are_left_alone(r):
    r("""
        d <- read.csv("plots.csv")
        lm(crop ~ rain, d)
        lm(crop ~ rain, d[d$soil != "clay", ])
        lm(slope ~ frost, d)
    """)


def test_a_variable_with_missing_values_changes_the_sample(r):
    audit = r("""
        d <- read.csv("plots.csv")
        short <- lm(crop ~ rain, d)
        long <- lm(crop ~ rain + frost, d) #> sample-changes note
    """)
    assert audit.findings[0].message.startswith("This lm uses 270 rows of plots.csv")
