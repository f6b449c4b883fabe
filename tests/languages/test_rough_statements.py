from replaudit.languages.r.rough_statements import rough_statements

CODE = """\
keep <- function(name) {
  dev.copy(pdf,
           file = name)  # wide
}
# Figure 2
p <- ggplot(d) +
  geom_point(); keep("a # b.pdf")
broken(
""".splitlines()


def test_statements_have_their_lines_words_functions_and_comments():
    head, body, plot, call, _ = rough_statements(CODE)
    assert head.texts("target") == ["keep"]
    assert (body.line, body.end_line, body.function, body.comment) == (2, 3, "keep", "wide")
    assert (body.texts("call"), body.texts("keyword")) == (["dev.copy"], ["file"])
    assert (plot.line, plot.end_line, plot.heading, plot.function) == (6, 7, "Figure 2", None)
    assert (call.line, call.texts("text")) == (7, ["a # b.pdf"])
