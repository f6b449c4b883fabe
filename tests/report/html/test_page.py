"""The page as a reader meets it, in headless Chromium."""

import pytest
from msgspec.structs import replace

from replaudit.report.html.page import render
from replaudit.result import Graph, Node

MARKUP = "\"'></title></style></svg><img src=x.png><script>document.title=1</script>{{7*7}}&amp;"


def texts(locator):
    return [" ".join(text.split()) for text in locator.all_inner_texts()]


def styles(locator, name):
    return locator.evaluate_all("(all, name) => all.map(e => getComputedStyle(e)[name])", name)


def test_first_screen_says_what_was_found_and_what_was_not_checked(show, faulty):
    summary = show(replace(faulty, sandboxed=False)).locator("#summary")
    (text,) = texts(summary)
    for fact in (
        "Faults were found",
        "1 of 2 scripts ran to the end",
        "maps.py:2",
        "No module named 'shapes'",
        "without the sandbox",
        "forecast.R:1 setwd() was mapped",
        "forecast.R:8 300 predictions for rows of data/past.csv",
        "forecast.R:16 Rows were lost",
        "No paper was given.",
    ):
        assert fact in text
    box = summary.bounding_box()
    assert box["y"] + box["height"] < 800


def test_long_lists_are_cut_on_the_first_screen_and_whole_below(show, faulty):
    gaps = tuple(
        replace(faulty.gaps[0], message=f"Rows were lost in {'f' * n}().") for n in range(30)
    )
    page = show(replace(faulty, findings=faulty.findings * 10, gaps=gaps))
    assert texts(page.locator("#summary a", has_text="more")) == ["and 16 more", "and 26 more"]
    assert page.locator(".finding").count() == 20
    assert page.locator("#gaps ~ ul").first.locator("li").count() == 30


@pytest.mark.parametrize("count", [3, 30])
def test_what_is_said_of_many_places_is_said_once_and_keeps_them_all(show, faulty, count):
    lines = range(1, count + 1)
    page = show(replace(faulty, gaps=tuple(replace(faulty.gaps[0], line=n) for n in lines)))
    assert page.text_content("#limits").count("Rows were lost") == 1
    assert page.locator("#limits .place").all_text_contents() == [f"forecast.R:{n}" for n in lines]


def test_like_remarks_are_folded_and_keep_their_particulars(show, faulty):
    gaps = tuple(replace(faulty.gaps[0], message=f"Rows were lost in d{n}.csv.") for n in range(3))
    page = show(replace(faulty, gaps=gaps))
    assert page.locator("#gaps ~ ul").first.locator("> li").count() == 1
    assert all(each.message in page.text_content("#limits") for each in gaps)


def test_study_that_was_not_run_is_not_cleared(show, empty):
    page = show(empty)
    assert texts(page.locator("#verdict")) == ["The audit is incomplete"]
    assert "sandbox" not in page.inner_text("body")


def test_nothing_is_green(show, clean, with_paper, not_rerun):
    tables = (*with_paper().tables, *not_rerun.tables)
    everything = show(replace(clean, tables=tables)).locator("body *")
    for name in ("color", "backgroundColor", "borderLeftColor", "fill"):
        for colour in set(styles(everything, name)) - {"none"}:
            red, green, blue = map(int, colour.strip("rgba()").split(",")[:3])
            assert green <= max(red, blue)


def test_finding_shows_its_code_its_rows_and_its_cure(show, faulty):
    finding = show(faulty).locator("#finding-1")
    assert texts(finding.locator(".line.marked")) == ["8 auc(later$war, risk)"]
    assert texts(finding.locator(".panel")) == [
        "data/past.csv 1,200 rows fitted on 1,200 rows predicted for 300 rows labels from none",
        "data/later.csv 300 rows fitted on none predicted for none labels from 300 rows",
    ]
    assert texts(finding.locator("dd")) == [
        "forecast.R:4 The model is fitted here.",
        "Predict for the rows that the labels belong to.",
    ]


def test_strip_is_inked_where_the_rows_are(show, faulty):
    strip = show(faulty).locator(".strip path").nth(1)
    inked = "(path, y) => [...Array(8).keys()].map(i => +path.isPointInFill({x: (i + .5) / 8, y}))"
    assert strip.evaluate(inked, 0.9) == [1, 0, 0, 0, 1, 1, 1, 0]
    assert strip.evaluate(inked, 0.6) == [1, 0, 0, 0, 1, 0, 0, 0]


def test_ledgers_fold_loops_and_admit_what_was_not_traced(show, faulty):
    page = show(faulty)
    rows = page.locator("#scores tbody tr").all()
    assert [" | ".join(texts(row.locator("th, td"))) for row in rows] == [
        "auc forecast.R:8 path | 0.513 | glm forecast.R:4 | 1,200 data/past.csv | 300 data/past.csv"
        " | 300 | other rows data/later.csv | 1",
        "accuracy \N{MULTIPLICATION SIGN} 3 forecast.R:13 path | 0.700 to 0.810"
        " | rpart forecast.R:12 | 799 to 801 data/past.csv | 399 to 401 data/past.csv | 0"
        " | same rows data/past.csv | 2",
        "mse forecast.R:17 path | no single value | not traced | not traced | 40 | not traced"
        " | not traced | ",
    ]
    assert texts(page.locator("#models tbody tr")) == [
        "glm forecast.R:4 path 1 1,200",
        "rpart forecast.R:12 path 3 799 to 801",
    ]


def test_faulty_path_and_gaps_are_marked_by_more_than_colour(show, faulty):
    page = show(faulty)
    assert set(page.locator(".box.faulty .label").all_text_contents()) == {
        *("data/past.csv", "data/later.csv", "glm", "predict", "auc")
    }
    assert styles(page.locator(".arrow.faulty"), "strokeWidth") == ["2.5px"] * 4
    assert styles(page.locator(".arrow.plain"), "strokeWidth") == ["1px"] * 7
    assert page.locator(".box:has(a[href='#finding-1']) .label").text_content() == "auc"
    assert styles(page.locator(".box.gap rect"), "strokeDasharray") == ["5px, 3px"]


def test_finding_is_numbered_at_its_own_line_and_not_at_related_steps(show, faulty):
    finding = replace(faulty.findings[0], path=(*faulty.findings[0].path, "draw"))
    page = show(replace(faulty, findings=(finding,)))
    assert page.locator(".box:has(a) .label").all_text_contents() == ["auc"]


def test_predictions_kept_in_a_table_reach_their_score_by_one_route(show, faulty):
    table = Node(id="kept", kind="table", label="forecasts")
    graph = Graph(
        nodes=(*faulty.graph.nodes, table),
        edges=(("risk", "kept"), ("kept", "auc"), ("risk", "auc")),
    )
    assert show(replace(faulty, graph=graph)).locator(".arrow").count() == 2


def test_long_labels_stay_inside_their_boxes(show, suffixed):
    widths = (
        show(suffixed("W" * 200))
        .locator(".box > text")
        .evaluate_all(
            "all => all.map(t => [t.getBBox(), t.parentNode.children[1].getBBox()])"
            ".map(([text, box]) => box.width - text.x - text.width)"
        )
    )
    assert min(widths) > 0


def test_names_and_code_stay_text(show, suffixed):
    elements = "all => all.map(e => [e.tagName, ...e.getAttributeNames()])"
    plain = show(suffixed("")).locator("*").evaluate_all(elements)
    page = show(suffixed(MARKUP))
    assert page.locator("*").evaluate_all(elements) == plain
    assert page.title() == f"Replication audit: onsets{MARKUP}"
    assert page.inner_text(".line.marked code") == f"auc(later$war, risk){MARKUP}"


def test_unprintable_characters_are_spelled_out(show, suffixed):
    assert show(suffixed("\x1b\u202e\udcff")).inner_text("h1") == r"onsets\x1b\u202e\udcff"


def test_log_link_stays_beside_the_report(show, faulty, tmp_path):
    page = show(replace(faulty, runs=(replace(faulty.runs[0], log="javascript:void(0)"),)))
    assert page.locator("#rerun a").evaluate("a => a.href").startswith(tmp_path.as_uri())


def test_policy_allows_nothing_but_the_page_s_own_style_and_script(show, faulty):
    policy = show(faulty).get_attribute("meta[http-equiv=Content-Security-Policy]", "content")
    assert policy.startswith("default-src 'none'; style-src 'sha256-")
    assert "; script-src 'sha256-" in policy
    assert "unsafe" not in policy


@pytest.mark.parametrize("width", [360, 960])
@pytest.mark.parametrize("suffix", ["", "_long" * 40], ids=["short", "long"])
def test_page_never_scrolls_sideways(show, suffixed, suffix, width):
    page = show(suffixed(suffix), width)
    page.locator("details").evaluate_all("all => all.forEach(e => e.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_keyboard_reaches_a_finding_and_every_link_has_a_target(show, faulty):
    page = show(faulty)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert page.get_attribute(":target", "id") == "finding-1"
    for link in page.locator("a[href^='#']").all():
        assert page.locator(link.get_attribute("href")).count() == 1


def test_graph_fits_the_printed_page(show, faulty):
    page = show(faulty, 670)
    page.emulate_media(media="print")
    assert page.locator(".graph").evaluate("e => e.scrollWidth <= e.clientWidth")


def shown(locator):
    return texts(locator.filter(visible=True))


def test_first_screen_has_a_row_for_each_table(show, with_paper):
    page = show(with_paper())
    assert texts(page.locator(".standings tbody tr")) == [
        "Table 1 differs from the rerun 5 of 8 glm at forecast.R:4",
        "Table 2 matches the rerun 108 of 108 out/means.csv",
    ]
    box = page.locator("#summary").bounding_box()
    assert box["y"] + box["height"] < 800
    for link in page.locator("a[href^='#']").all():
        assert page.locator(link.get_attribute("href")).count() == 1


def test_page_opens_by_saying_that_nothing_was_rerun(show, not_rerun):
    page = show(not_rerun)
    assert page.inner_text("main").startswith("Nothing was rerun.")
    assert "sandbox" not in page.inner_text("body")


@pytest.mark.parametrize("status", ["shipped", "matched"])
def test_table_of_shipped_numbers_never_reads_as_the_rerun_s(show, clean, wide, status):
    page = show(replace(clean, tables=(wide(status=status, reproduced=False),)))
    assert texts(page.locator(".standing")) == ["not reproduced: matches shipped files"] * 2
    assert "rerun" not in page.text_content("#tables").lower()
    assert page.locator(".matched").count() == 0


def test_table_is_redrawn_as_the_paper_has_it(show, with_paper):
    rows = show(with_paper()).locator("#table-1 tr").all()
    assert [texts(row.locator("th, td")) for row in rows] == [
        ["", "Onset"],
        ["", "Short", "Long"],
        ["Income", "-0.412*", "0.731"],
        ["", "(0.105)", "(0.118)"],
        ["Years at peace", "15.5 (5.5)", "0.09"],
        ["Rows", "1,200", "yes"],
    ]


def test_each_status_has_its_own_sign_in_the_legend(show, with_paper, wide):
    audit = with_paper()
    page = show(replace(audit, tables=(audit.tables[0], wide(reproduced=False))))
    signs = "all => all.map(e => [e.className, getComputedStyle(e, '::after').content])"
    legend = dict(page.locator(".legend .mark").evaluate_all(signs))
    assert len(set(legend.values())) == 5
    assert dict(page.locator(".sheet .mark").evaluate_all(signs)) == legend


@pytest.mark.parametrize("width", [360, 1280])
def test_number_shows_its_source_to_mouse_and_keyboard(show, with_paper, width):
    page = show(with_paper(), width)
    assert shown(page.locator(".trace")) == []
    page.hover(".sheet .differs")
    assert shown(page.locator(".trace")) == [
        "Different from the source Rerun value 0.37120 Output summary of glm Line forecast.R:4 "
        "Model glm Data data/past.csv Note The paper's value is 0.360 higher."
    ]
    page.mouse.move(0, 0)
    page.focus("#table-1 summary")
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    (trace,) = shown(page.locator(".trace"))
    assert trace.startswith("Equal to the rerun Rerun value -0.41236")


def test_keyboard_can_skip_a_table_s_numbers(show, with_paper):
    page = show(with_paper())
    page.focus("#table-1 summary")
    for key in ("Tab", "Enter", "Tab"):
        page.keyboard.press(key)
    assert page.inner_text(":focus") == "Table 2, number by number"


@pytest.mark.parametrize("width", [360, 960])
def test_wide_table_scrolls_under_its_labels(show, clean, wide, width):
    page = show(replace(clean, tables=(wide(columns=20),)), width)
    page.locator(".sheet:not(.part) .mark").last.focus()
    for each in (".sheet:not(.part) tbody tr:last-child th", ":focus", ":focus .trace"):
        box = page.locator(each).bounding_box()
        assert 0 <= box["x"] < box["x"] + box["width"] <= width
        assert 0 <= box["y"] < box["y"] + box["height"] <= 800
    assert page.evaluate("document.documentElement.scrollWidth") <= width


@pytest.mark.parametrize("width", [360, 960])
def test_paper_s_long_words_do_not_widen_the_page(show, with_paper, width):
    page = show(with_paper("_long" * 40), width)
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_print_gives_the_source_of_numbers_that_did_not_match(show, with_paper, wide):
    audit = with_paper()
    page = show(replace(audit, tables=(audit.tables[0], wide(columns=16, reproduced=False))), 670)
    page.emulate_media(media="print")
    source, differs, close, shipped = shown(page.locator(".departures li"))
    assert source == "Output summary of glm Line forecast.R:4 Model glm Data data/past.csv"
    assert differs.startswith("0.731 Income, Onset Long Rerun value 0.37120")
    assert close == "(0.118) Income, Onset Long Rerun value 0.1204"
    assert shipped == "192 numbers found only in the shipped out/means.csv"
    assert page.evaluate("document.documentElement.scrollWidth") <= 670


def test_long_paper_unfolds_only_the_tables_to_look_into(show, with_paper, wide):
    audit = with_paper()
    audit = replace(audit, tables=(*(wide(f"Table A{n}") for n in range(19)), audit.tables[0]))
    page = show(audit)
    assert page.locator(".standings tbody tr").count() == 20
    assert texts(page.locator("#tables details[open] summary")) == ["Table 1, number by number"]
    assert len(render(audit).encode()) < 600_000


def test_paper_s_words_stay_text(show, with_paper):
    elements = "all => all.map(e => [e.tagName, ...e.getAttributeNames()])"
    plain = show(with_paper("x" * len(MARKUP))).locator("*").evaluate_all(elements)
    page = show(with_paper(MARKUP))
    assert page.locator("*").evaluate_all(elements) == plain
    assert page.inner_text("#table-1 .caption") == f"Logits of onset{MARKUP}"


def test_finding_in_a_pdf_names_its_page(show, faulty):
    finding = replace(faulty.findings[1], file="paper.pdf", line=None, page=7)
    page = show(replace(faulty, findings=(finding,)))
    assert texts(page.locator(".leading .place, .finding h3 .place")) == ["paper.pdf, page 7"] * 2
