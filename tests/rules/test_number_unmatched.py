SCRIPT = """
    d <- read.csv("plots.csv")
    print(sqrt(mean((fitted(lm(crop ~ rain, d)) - d$crop)^2)))
"""


def paper(sentence):
    return "# Orchards\n\n" + "We explain the crop of each orchard by its rain. " * 25 + sentence


def test_a_quoted_result_that_the_rerun_gives_is_left_alone(study):
    audit = study({"study.R": SCRIPT, "paper.md": paper("\n\nThe model's RMSE is 4.28.")})
    assert (audit.verdict, audit.papers) == ("clean", ("paper.md",))


def test_a_quoted_result_that_the_rerun_does_not_give(study):
    sentence = "\n\nThe model's RMSE is 3.14. #> number-unmatched warning"
    found = study({"study.R": SCRIPT, "paper.md": paper(sentence)}).findings[0]
    assert "The nearest RMSE of the rerun is" in found.message
    assert (found.table, found.subject) == (None, '"The model\'s RMSE is 3.14."')
    assert found.rests_on_paper and found.difference and found.needs_whole_run
