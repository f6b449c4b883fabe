from itertools import combinations, pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from replaudit.report.html.graph.layout import arrange

NAMES = "abcdefghijkl"
EDGES = st.lists(st.sampled_from(list(combinations(NAMES, 2))), max_size=30)


def crossings(layout):
    steps = {step for route in layout.routes.values() for step in pairwise(route)}
    return sum(
        a.column == c.column and (a.depth - c.depth) * (b.depth - d.depth) < 0
        for (a, b), (c, d) in combinations(steps, 2)
    )


@settings(deadline=None)
@given(st.permutations(NAMES), EDGES)
def test_edges_run_rightwards_and_nothing_overlaps(nodes, edges):
    layout = arrange(nodes, edges)
    for tail, head in edges:
        route = layout.routes[tail, head]
        assert (route[0], route[-1]) == (layout.points[tail], layout.points[head])
        assert all(right.column == left.column + 1 for left, right in pairwise(route))
    for one, other in combinations(layout.points.values(), 2):
        assert one.column != other.column or abs(one.depth - other.depth) > 0.999
    lanes = {point for route in layout.routes.values() for point in route[1:-1]}
    for node in layout.points.values():
        assert 0.499 < node.depth < layout.depth - 0.499
        assert all(abs(lane.depth - node.depth) > 0.5 for lane in lanes if lane[0] == node.column)


def test_tree_given_in_a_tangled_order_has_no_crossing():
    edges = ["ra", "rb", "rc", "cx", "ay", "bz", "cu", "av", "bw"]
    assert crossings(arrange("rabcxyzuvw", map(tuple, edges))) == 0


def test_chain_is_level():
    layout = arrange("abc", [("a", "b"), ("b", "c")])
    assert list(layout.points.values()) == [(0, 0.5), (1, 0.5), (2, 0.5)]


def test_source_stands_just_before_its_first_use():
    layout = arrange("abcs", [("a", "b"), ("b", "c"), ("s", "c")])
    assert layout.points["s"].column == 1


def test_two_hundred_models_of_one_source_have_no_crossing():
    chains = [["data", f"fit {n}", f"prediction {n}", f"score {n}"] for n in range(200)]
    nodes = list(dict.fromkeys(node for chain in chains for node in chain))
    layout = arrange(nodes, [edge for chain in chains for edge in pairwise(chain)])
    assert (layout.columns, round(layout.depth), crossings(layout)) == (4, 200, 0)
