"""Following a path through the graph, in headless Chromium."""

from itertools import combinations

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from replaudit.report.html.graph.like_steps import MOST_ABREAST, groups
from replaudit.report.html.page import render
from replaudit.result import Graph, Node


def chosen(page):
    return sorted(page.locator(".box.chosen .label").all_text_contents())


def route(page):
    return page.locator("#route li").all_inner_texts()


def test_score_s_path_is_marked_and_listed(show, faulty):
    page = show(faulty)
    page.click("#scores .path")
    assert chosen(page) == ["auc", "data/later.csv", "data/past.csv", "glm", "predict"]
    assert page.locator(".arrow.chosen").count() == 4
    assert route(page) == [
        "auc (score, 300 rows) forecast.R:8 [finding 1], from steps 2, 4",
        "predict (prediction, 1,200 rows) forecast.R:7, from step 3",
        "glm (fit, 1,200 rows) forecast.R:4, from step 5",
        "data/later.csv (source, 300 rows) forecast.R:3",
        "data/past.csv (source, 1,200 rows) forecast.R:2",
    ]


def test_untraced_score_leads_back_to_its_gap(show, faulty):
    page = show(faulty)
    page.select_option("#trail", label="mse at forecast.R:17")
    assert chosen(page) == ["mse", "reshape()"]


def test_keyboard_goes_from_a_table_cell_to_its_path_and_back(show, with_paper):
    page = show(with_paper())
    page.focus(".sheet .differs")
    page.keyboard.press("Enter")
    assert page.inner_text("#route-title").startswith("Table 1, Income, Onset Long: 0.731. 2 steps")
    assert "Rerun value 0.37120" in page.inner_text("#route-facts")
    assert chosen(page) == ["data/past.csv", "glm"]
    for key in ("Escape", "Tab", "Enter"):
        page.keyboard.press(key)
    assert chosen(page) == route(page) == []
    assert page.get_attribute(":focus", "class") == "mark differs"


def test_arrow_keys_move_among_the_boxes(show, faulty):
    page = show(faulty)
    page.focus("#trail")
    for key in ("Tab", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    assert chosen(page) == ["data/past.csv", "glm"]
    assert page.locator(":focus").evaluate("e => getComputedStyle(e).outlineStyle") == "solid"
    assert page.locator(".box [tabindex='0']").count() == 1


def test_score_in_a_loop_over_models_leads_to_its_own_model_only(show, faulty):
    auc, tree = faulty.scores[0], faulty.fits[1]
    audit = replace(
        faulty,
        scores=(auc, replace(auc, fits=(tree,))),
        graph=replace(faulty.graph, edges=(*faulty.graph.edges, ("votes", "auc"))),
    )
    page = show(audit)
    page.select_option("#trail", "score-1")
    assert chosen(page) == ["auc", "data/later.csv", "data/past.csv", "glm", "predict"]
    page.select_option("#trail", "score-2")
    assert "rpart" in chosen(page)
    assert "glm" not in chosen(page)


def test_models_of_one_line_are_told_apart(show, faulty):
    fits = (faulty.fits[0], replace(faulty.fits[0], node="tree"))
    options = show(replace(faulty, fits=fits)).locator("optgroup[label=Models] option")
    assert options.all_text_contents() == [f"glm at forecast.R:4 ({n} of 2)" for n in (1, 2)]


def test_two_hundred_models_fit_a_screen_and_the_faulty_one_stands_alone(show, crowded):
    page = show(crowded())
    assert page.locator(".graph").bounding_box()["height"] < 700
    assert page.locator(".graph").evaluate("e => e.scrollWidth <= e.clientWidth")
    assert sorted(page.locator(".box.fit .facts").all_text_contents()) == [
        *("66 fits · 800 rows", "66 fits · 800 rows", "67 fits · 800 rows", "fit · 800 rows")
    ]
    assert page.locator(".box.fit.faulty .where").all_text_contents() == ["models.R:31"]
    assert page.locator("#scores tbody tr:visible").count() == 1


def test_stack_shows_the_one_model_that_was_chosen(show, crowded):
    page = show(crowded())
    before = page.locator(".box text").all_text_contents()
    page.select_option("#trail", "score-101")
    assert chosen(page) == ["auc", "data/wave2.csv", "glm", "predictions", "test2", "train2"]
    assert page.text_content(".box.fit.chosen .where") == "models.R:310"
    page.click("#clear")
    assert page.locator(".box text").all_text_contents() == before


@settings(deadline=None, max_examples=30)
@given(
    st.lists(st.sampled_from(list(combinations(map(str, range(60)), 2))), max_size=80),
    st.sets(st.integers(0, 59).map(str)),
)
def test_groups_are_few_and_unmixed_and_make_no_cycle(edges, faulty):
    kinds = ("table", "fit", "gap")
    nodes = {str(n): Node(id=str(n), kind=kinds[n % 3], label=str(n % 7)) for n in range(60)}
    graph = nx.DiGraph(edges)
    graph.add_nodes_from(nodes)
    members = groups(graph, nodes, faulty)
    box = {node: leader for leader, group in members.items() for node in group}
    assert nx.is_directed_acyclic_graph(nx.DiGraph([(box[a], box[b]) for a, b in edges]))
    for group in members.values():
        assert len({(nodes[node].kind, node in faulty) for node in group}) == 1
    for generation in nx.topological_generations(graph):
        assert len({box[node] for node in generation}) <= MOST_ABREAST


def test_long_bootstrap_makes_a_small_page(crowded):
    audit = crowded(models=1, passes=10_000)
    assert len(render(replace(audit, scores=audit.scores * 2)).encode()) < 100_000


def test_path_can_be_followed_without_scripts(browser, faulty, tmp_path):
    (tmp_path / "report.html").write_text(render(faulty), encoding="utf-8")
    with browser.new_page(java_script_enabled=False, offline=True) as page:
        page.goto((tmp_path / "report.html").as_uri())
        assert not page.is_visible("#chooser")
        page.click("#scores .path")
        assert page.inner_text(":target").startswith("auc (score, 300 rows)")
        page.click(":target > a")
        assert page.inner_text(":target").startswith("data/later.csv")


def test_script_is_the_same_for_every_study(show, faulty, suffixed):
    script = show(faulty).text_content("script")
    page = show(suffixed('"><img src=x.png>'))
    page.click("#findings .path")
    assert page.text_content("script") == script
    assert page.locator("img").count() == 0
    assert route(page)[0].startswith('auc"><img src=x.png>')


@pytest.mark.parametrize("length", [4, 30])
def test_long_graph_is_printed_in_parts_that_can_be_read(show, clean, length):
    nodes = tuple(Node(id=str(n), kind="table", label=f"cleaned_{n}") for n in range(length))
    edges = tuple((str(n), str(n + 1)) for n in range(length - 1))
    page = show(replace(clean, graph=Graph(nodes=nodes, edges=edges)), 670)
    page.emulate_media(media="print")
    parts = page.locator(".graph.fits > svg, .graph-part > svg").evaluate_all(
        "all => all.map(e => [e.viewBox.baseVal.width, e.getBoundingClientRect().width])"
    )
    assert sum(drawn for drawn, _ in parts) >= int(page.get_attribute(".graph > svg", "width"))
    assert all(drawn / 2 < printed <= 670 for drawn, printed in parts)
