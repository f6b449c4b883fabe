from replaudit.provenance.events import Write


def drawn(trace, also=()):
    """How often each node was passed, and the edges, all by their labels."""
    graph = trace.provenance.graph.drawing(also)
    labels = {node.id: node.label for node in graph.nodes}
    times = {node.label: node.times for node in graph.nodes}
    assert len(times) == len(labels)
    return times, {f"{labels[a]} > {labels[b]}" for a, b in graph.edges}


def test_a_split_a_step_a_fit_and_a_score(trace, data):
    shuffled = data.drawn(trace.draw(10, 10))
    train = trace.table("train", shuffled.rows("1-6"))
    test = trace.table("test", shuffled.rows("7-10"))
    trace.test(trace.fit(train.learned(trace.learn(train))), test)
    assert drawn(trace)[1] == {
        *("d.csv > train", "d.csv > test", "sample > train", "sample > test"),
        *("train > learned by scale", "learned by scale > lm", "train > lm"),
        *("lm > predictions", "test > predictions", "predictions > mse", "test > mse"),
    }


def test_the_passes_of_a_loop_are_one_node(trace, data):
    for rows in trace.loop(["1-4", "5-8", "9 10"]):
        trace.fit(data.rows(rows))
    assert drawn(trace) == ({"d.csv": 1, "lm": 3}, {"d.csv > lm"})


def test_two_reads_of_a_file_are_one_node(trace, data):
    trace.fit(data)
    trace.fit(trace.source(), model="glm")
    assert drawn(trace) == ({"d.csv": 2, "lm": 1, "glm": 1}, {"d.csv > lm", "d.csv > glm"})


def test_a_pass_that_feeds_the_next_closes_no_cycle(trace, data):
    features = data["x"]
    for _ in trace.loop(range(3)):
        features = trace.predict(trace.fit(data["y"], features), features)
    assert drawn(trace)[1] == {"d.csv > lm", "d.csv > predictions", "lm > predictions"}


def test_tables_that_a_long_loop_no_longer_wrote_are_counted(trace, data):
    for number in trace.loop(range(25)):
        if number < 20:
            table = trace.table("resample", data)
        trace.fit(table, line=50)
    assert drawn(trace)[0] == {"d.csv": 1, "resample": 25, "lm": 25}


def test_a_loss_is_a_node(trace, data):
    trace.fit(data["y"].lost(), data["x"])
    assert drawn(trace)[1] == {"rows lost in mix() > lm", "d.csv > lm"}


def test_what_leads_nowhere_is_left_out_unless_it_is_asked_for(trace, data):
    written = trace.add(Write, path="means.csv", data=trace.group(data, [1, 2] * 5))
    assert drawn(trace) == ({}, set())
    edges = drawn(trace, [trace.provenance.graph.node(written)])[1]
    assert edges == {"d.csv > aggregated", "aggregated > means.csv"}


def test_a_path_holds_only_what_leads_to_its_end(trace, data):
    trace.fit(data, model="glm")
    model = trace.fit(trace.table("train", data.rows("1-6")))
    trace.test(model, data)
    graph = trace.provenance.graph
    labels = {node.id: node.label for node in graph.drawing().nodes}
    assert [labels[node] for node in graph.path([model])] == ["d.csv", "train", "lm"]
