SCRIPT = """
    import pandas as pd
    means = {"height": [12.37, 18.52, 9.81], "girth": [1.46, 2.73, 0.94]}
    pd.DataFrame(means, index=["oak", "elm", "ash"]).to_csv("trees.csv")
    unprinted = pd.DataFrame(means).describe()
"""
TABLES = """
Table 1: Trees

| | height | girth |
|---|---|---|
| oak | 12.37 | 1.46 |
| elm | 18.52 | 2.73 |
| ash | 9.81 | 0.94 |

Table 2: Prices #> table-unmatched warning

| | spring | autumn |
|---|---|---|
| pears | 431.75 | 388.29 |
| plums | 276.43 | 514.68 |
| figs | 655.12 | 702.96 |

Table 3: Descriptive statistics #> table-unmatched note

| | mean | spread |
|---|---|---|
| pears | 531.75 | 188.29 |
| plums | 376.43 | 114.68 |
| figs | 755.12 | 102.96 |
"""


def test_only_the_table_that_no_output_holds_is_named(study):
    prose = "# Trees\n\n" + "We measured the trees of the valley, and priced their fruit. " * 20
    audit = study({"study.py": SCRIPT, "paper.md": f"{prose}\n{TABLES}"})
    assert [table.status for table in audit.tables] == ["matched", "no-source", "no-source"]
    found, _ = audit.findings
    assert (found.table, found.rests_on_paper, found.difference) == ("Table 2", True, True)
