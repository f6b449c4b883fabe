import itertools

import pytest
from auditing import DATA

IN_SAMPLE = """
    d <- read.csv("plots.csv")
    m <- lm(crop ~ rain, d)
    print(sqrt(mean((fitted(m) - d$crop)^2))){mark}
"""

PROSE = "# Orchards\n\n" + "We model the crop of an orchard by the rain that falls on it. " * 20


@pytest.fixture
def paper(study):
    """The sentence stands on line 5."""

    def audit(sentence, mark=""):
        files = {"study.R": IN_SAMPLE.format(mark=mark), "paper.md": f"{PROSE}\n\n{sentence}"}
        return study(files)

    return audit


@pytest.mark.parametrize(
    "sentence",
    [
        "The in-sample RMSE is 4.28; we did not cross-validate.",
        "An earlier study reports an out-of-sample RMSE of 9.87.",
        "An RMSE below 6.50 would be useful.",
        "The test covers 12.5% of the region.",
        "The mean RMSE over the three models is 5.17.",
        "The RMSE is computed on a 62.5% share of the region.",
        "The RMSE is 4.28, which is 0.37 below the other model's.",
        "The RMSE is 4.28, against 7.91 for always guessing the mean.",
        "The RMSE of 4.28 has not been checked on held-out plots.",
        "The RMSE is 4.28, and future work should test it out of sample.",
    ],
)
def test_true_and_foreign_numbers_are_left_alone(paper, sentence):
    assert paper(sentence).verdict == "clean"


@pytest.mark.parametrize(
    "sentence",
    [
        "On held-out plots the RMSE is 4.28.",
        "Ten-fold cross-validation gives a root mean squared error of 4.28.",
        "After training, the cross-validated RMSE is 4.28.",
        "We predict held-out plots. The RMSE is 4.28.",
    ],
)
def test_a_claim_makes_an_error_that_quotes_it(paper, sentence):
    [finding] = paper(sentence, " #> in-sample-score error").findings
    assert f'"{sentence}"' in finding.message
    assert (finding.rests_on_paper, finding.difference) == (True, False)
    assert (finding.related[0].file, finding.related[0].line) == ("paper.md", 5)


def test_a_found_paper_with_many_tables_and_no_source_may_be_another_studys(study):
    rows = "| | a | b |\n|---|---|---|\n" + "".join(
        f"| {name} | {k}.137 | {k + 4}.592 |\n" for k, name in enumerate(("oak", "elm", "ash"), 1)
    )
    tables = "\n".join(f"Table {number}: Estimates\n\n{rows}" for number in range(1, 6))
    files = {"study.R": IN_SAMPLE.format(mark=""), "paper.md": f"{PROSE}\n\n{tables}"}
    audit = study(files, whole=False)
    assert audit.verdict == "incomplete"
    assert "None of its 5 tables has a source" in audit.gaps[0].message


def test_a_number_from_a_written_file_has_a_path_to_its_data(study):
    script = """
        d <- read.csv("plots.csv")
        write.csv(d[1:3, c("soil", "rain", "slope", "crop")], "first.csv", row.names = FALSE)
    """
    plots = itertools.islice(DATA["plots.csv"](), 3)
    rows = "".join("| {soil} | {rain} | {slope} | {crop} |\n".format(**plot) for plot in plots)
    table = f"Table 1: Plots\n\n| soil | rain | slope | crop |\n|---|---|---|---|\n{rows}"
    audit = study({"study.R": script, "paper.md": f"{PROSE}\n\n{table}"})
    cells = (cell for row in audit.tables[0].rows for cell in row)
    (end,) = {match.node for cell in cells for match in cell.matches}
    labels = {node.id: node.label for node in audit.graph.nodes}
    assert labels[end] == "first.csv"
    assert "plots.csv" in labels.values()
