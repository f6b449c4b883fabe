import numpy as np
from traces import TraceBuilder

from replaudit.exhibits.exhibits import Exhibits
from replaudit.exhibits.outputs.output import Origin, Output
from replaudit.exhibits.paper.reading import read_text
from replaudit.exhibits.sheet import Sheet
from replaudit.exhibits.text.listing import text_results
from replaudit.provenance.events import Place


def output(rows, **fields):
    values = np.array([*rows.values()], float)[:, :, None]
    sheet = Sheet(values, [*rows], ["a", "b", "c"])
    return Output("fits.csv", "file", sheet, path="fits.csv", **fields)


def noise(rows):
    draw = np.random.default_rng(1)
    return {f"x{k}": draw.uniform(0, 1, 3) for k in range(rows)}


def listed(text, *outputs, whole=True):
    exhibits = Exhibits(
        [read_text(text, ".md", "paper.md")], outputs, TraceBuilder().provenance.trace, whole
    )
    return [number for each in text_results(exhibits) for number in each.numbers]


def statuses(*arguments, **options):
    return {number.text: number.status for number in listed(*arguments, **options)}


def test_a_short_number_that_merely_occurs_is_not_matched():
    rows = noise(300) | {"rainfall": (0.312, 0.1, 0.9)}
    assert statuses("The share is 0.31.", output(rows)) == {"0.31": "unchecked"}


def test_made_up_numbers_are_seldom_matched():
    draw = np.random.default_rng(2)
    text = " ".join(f"It is {a:.2f} against {b:.3f}." for a, b in draw.uniform(0, 1, (300, 2)))
    for rows in (5, 50, 1000):
        found = listed(text, output(noise(rows)))
        assert len(found) == 600
        assert sum(each.status == "matched" for each in found) <= 12


def test_digits_a_label_or_neighbours_rule_chance_out():
    fits = output(noise(300) | {"rainfall": (-0.3124, 0.1047, 52.6183)})
    assert statuses("It is 52.618.", fits) == {"52.618": "matched"}
    assert statuses("Rainfall lowers it by 31.2%.", fits) == {"31.2%": "matched"}
    assert set(statuses("It is -0.312 (0.105), at 52.6.", fits).values()) == {"matched"}


def test_a_source_is_named_with_its_line_though_other_code_failed():
    fits = output({"Ames": (1, 2, 52.6183)}, origin=Origin(Place("fit.R", 7)))
    found, missing = listed("It is 52.618, and then 7.125.", fits, whole=False)
    assert (found.status, found.output, found.file, found.line) == (
        "matched",
        "fits.csv",
        "fit.R",
        7,
    )
    assert (missing.status, missing.start) == ("unchecked", 23)
    assert "Ames" not in repr(found) and "6183" not in repr(found)


def test_the_other_statuses():
    table = "Table 2: Crops\n\n| Crop | Tons |\n|---|---|\n| Pears | 14.375 |\n| Figs | 9.1 |\n\n"
    text = "It is 14.375. Then 52.618. Then 7.125. Ames (2004) found 3.25."
    assert statuses(table + text, output({"x": (1, 2, 52.6183)}, shipped=True)) == {
        "14.375": "table",
        "52.618": "shipped",
        "7.125": "unmatched",
        "3.25": "unchecked",
    }


def test_what_is_no_result():
    text = (
        "On a scale from 1 to 7, under Rule 1244, at the 5% level (alpha = .05), in 3 waves, "
        "48 respondents gave t(147) = 2.20, p < .05 (Ames, 1996, 112- 115)."
    )
    assert [*statuses(text)] == ["48", "2.20"]


def test_what_is_said_of_the_manuscript_is_no_result():
    assert [*statuses("The mean word count was 212. The claim was supported by 61%.")] == [
        "212",
        "61%",
    ]
    front = (
        "Corresponding author: A. Ames, 412 Elm Hall\n\nWord count: 7,412\n\n"
        "This research was funded by the council, under 774120.\n\n"
        "So says Ames (2004, pp. 112, 114-115)."
    )
    assert statuses(front) == {}


def test_the_level_of_an_interval_is_no_result_however_it_is_written():
    text = "The 95% Confidence Intervals and the 90% PIs held zero in 27% of the plots."
    assert [*statuses(text)] == ["27%"]
