"""From a finding to its number, and from any link to a path that stays, in headless Chromium."""

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from replaudit.result import Graph, Node
from replaudit.result.models import RowChange

WIDTHS = pytest.mark.parametrize("width", [390, 1280])


def about(audit, label, rule="table-mismatch", **place):
    return replace(audit.findings[1], rule=rule, table=label, path=(), **place)


def differing(table, *columns):
    """The numbers in some columns of the last row differ."""
    last = tuple(
        replace(cell, matches=(replace(cell.matches[0], status="differs"),))
        if column in columns
        else cell
        for column, cell in enumerate(table.rows[-1])
    )
    return replace(table, status="differs", rows=(*table.rows[:-1], last))


@WIDTHS
def test_finding_leads_to_each_differing_number(show, faulty, wide, width):
    table = differing(wide(rows=40, columns=21), 1, 21)
    page = show(replace(faulty, tables=(table,), findings=(about(faulty, "Table 2"),)), width)
    links = page.locator("#finding-1 .differences a")
    assert [row.split("\t") for row in page.locator(".differences tbody tr").all_inner_texts()] == [
        ["Decade 40, Region 1", "39.00", "39.00"],
        ["Decade 40, Region 21", "41.86", "41.8571"],
    ]
    for link, text in reversed(list(zip(links.all(), ("39.00", "41.86"), strict=True))):
        link.click()
        expect(page.locator(":target")).to_be_in_viewport(ratio=0.95)
        assert page.text_content(":target").startswith(text)
        page.locator(":target").click(trial=True, timeout=2000)  # No row label lies over it.
    page.click("#table-1 a[href='#finding-1']")
    expect(page.locator("#finding-1")).to_be_in_viewport()


def test_finding_about_a_note_leads_to_its_own_table_and_to_no_number(show, faulty, wide):
    tables = (differing(wide(), 1), replace(differing(wide(), 1), file="supplement.pdf"))
    finding = about(faulty, "Table 2", "method-differs", file="supplement.pdf", line=None, page=7)
    page = show(replace(faulty, tables=tables, findings=(finding, about(faulty, "Table 9"))))
    page.click("#findings .in-paper a")
    assert page.get_attribute(":target", "id") == "table-2"
    assert page.locator(".in-paper a").count() == 1


@pytest.fixture
def tall(with_paper):
    """The logit lies in the middle of a graph of many parts, far from the screen that holds it."""
    audit, kinds = with_paper(), ("source", "table", "file", "draw", "gap", "prediction")
    nodes = [Node(id=f"x{n}", kind=kinds[n % 6], label=f"step {n}") for n in range(60)]
    edges, first = [], 0
    for length in range(2, 11):
        edges += [(f"x{n}", f"x{n + 1}") for n in range(first, first + length - 1)]
        first += length
    graph = Graph(nodes=(*nodes[:first], *audit.graph.nodes), edges=(*edges, *audit.graph.edges))
    return replace(audit, graph=graph)


def expect_path(page, *labels):
    expect(page.locator(".box.chosen .label")).to_have_text(list(labels))
    if labels:
        expect(page.locator(".box.chosen rect").last).to_be_in_viewport(ratio=0.95)


@WIDTHS
@pytest.mark.parametrize("link", ["#models .path", "#table-1 .sheet a.differs"])
def test_path_comes_into_view_and_survives_reload_and_back(show, tall, width, link):
    page = show(tall, width)
    page.click(link)
    expect_path(page, "data/past.csv", "glm")
    title = page.inner_text("#route-title")
    page.reload()
    expect_path(page, "data/past.csv", "glm")
    page.click("nav a[href='#limits']")
    page.reload()
    page.go_back()
    expect_path(page, "data/past.csv", "glm")
    assert page.inner_text("#route-title") == title
    page.go_back()
    expect_path(page)
    expect(page.locator(link).first).to_be_in_viewport()
    page.go_forward()
    expect_path(page, "data/past.csv", "glm")


def test_path_of_a_box_or_of_the_list_is_kept_until_it_is_cleared(show, tall):
    page = show(tall)
    page.select_option("#trail", label="mse at forecast.R:17")
    expect_path(page, "reshape()", "mse")
    page.locator(".box.fit", has_text="glm").click()
    page.reload()
    expect_path(page, "data/past.csv", "glm")
    page.click("#clear")
    page.reload()
    expect_path(page)


def test_address_of_a_path_that_is_not_there_shows_everything(show, faulty):
    page = show(faulty)
    for key in ("box-99", "number-1", "score-0"):
        page.goto(f"{page.url.partition('#')[0]}#path-{key}")
        assert page.locator(".tracing").count() == 0
        assert page.input_value("#trail") == ""


def test_twelve_models_of_one_function_are_told_apart(show, clean):
    fits = tuple(
        replace(
            clean.fits[0], node=f"f{n}", outcome=(f"y{n % 2}",), callers=(f"run.R:{n}", "all.R:1")
        )
        for n in range(1, 13)
    )
    nodes = tuple(Node(id=f.node, kind="fit", label="glm", file=f.file, line=4) for f in fits)
    page = show(replace(clean, fits=fits, scores=(), graph=Graph(nodes=nodes)))
    lines = [" ".join(each.split()) for each in page.locator("#models tbody tr").all_inner_texts()]
    assert lines[11] == "glm y0 forecast.R:4 path called from run.R:12 1 1,200"
    boxes = page.locator(".box").evaluate_all(
        "all => all.map(box => [...box.querySelectorAll('text')].map(t => t.textContent).join('|'))"
    )
    assert boxes[11] == "fit|glm|forecast.R:4|of y0|from run.R:12"
    assert len(set(lines)) == len(set(boxes)) == 12
    assert page.text_content("option[value=model-12]") == (
        "glm of y0 at forecast.R:4 (called from run.R:12)"
    )


def test_counts_are_explained_from_the_fit_back_to_the_file(show, clean):
    cut = RowChange(origins=("people.csv",), before=1000, after=940, by="filter", dropped=60)
    gaps = RowChange(
        origins=("adults",), before=940, after=912, by="fit", dropped=28, missing=28, columns=("x",)
    )
    nodes = (
        Node(id="file", kind="source", label="people.csv", rows=1000),
        Node(id="kept", kind="table", label="adults", rows=940, change=cut),
        Node(id="logit", kind="fit", label="glm", rows=912, change=gaps),
    )
    graph = Graph(nodes=nodes, edges=(("file", "kept"), ("kept", "logit")))
    fit = replace(clean.fits[0], rows=912, change=gaps)
    page = show(replace(clean, fits=(fit,), scores=(), graph=graph))
    sentences = [
        "912 rows, from the 940 of adults: 28 are left out with missing values in x.",
        "940 rows, from the 1,000 of people.csv: 60 are left out by a filter.",
    ]
    assert page.inner_text("#models .counts").startswith(sentences[0])
    page.click("#models .counts a")
    assert page.inner_text(":target").endswith(sentences[1])
    page.click("#models .path")
    assert page.locator("#route .change").all_inner_texts() == sentences
