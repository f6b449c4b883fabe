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


def test_only_a_number_that_is_plainly_a_recorded_quantity_gives_a_warning(study):
    sentences = """

Recall was good (0.871), and the slope is steep (t = 7.413, p = .0213), F(1, 47) = 31.26.

In the survey of pickers, the coefficient on wages is 7.314. #> number-unmatched note

The coefficient on rain is 9.876. #> number-unmatched warning
"""
    study({"study.R": SCRIPT, "paper.md": paper(sentences)})


def test_many_missing_numbers_point_to_a_source_that_was_not_recorded(study):
    lines = (f"\n\nThe RMSE of model {k} is {k}1.14. #> number-unmatched note" for k in range(1, 5))
    assert study({"study.R": SCRIPT, "paper.md": paper("".join(lines))}).verdict == "clean"
