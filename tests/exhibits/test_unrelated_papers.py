import pytest
from traces import TraceBuilder

from replaudit.exhibits.exhibits import Exhibits
from replaudit.exhibits.paper.reading import read_text
from replaudit.exhibits.unrelated_papers import is_unrelated

TABLE = """
Table 1: Linear regression

| Term | Estimate | Std. error |
|---|---|---|
| Constant | -72.415 | 9.338 |
| {term} | 0.583 | 0.129 |
| Season | 2.961 | 1.274 |
"""


@pytest.mark.parametrize(
    ("file", "term", "sentences", "tied", "unrelated"),
    [
        ("paper.md", "Rainfall", 0, False, False),
        ("Ames 2004.md", "Distance", 30, True, False),
        ("Ames 2004.md", "Rainfall", 0, False, True),
        ("paper.md", "Distance", 0, False, True),
        ("paper.md", "Rainfall", 30, False, True),
    ],
)
def test_a_paper_with_one_table_and_no_source(file, term, sentences, tied, unrelated):
    trace = TraceBuilder()
    trace.source(columns="rain crop")
    text = "The mills ground 14.2 tons. " * sentences + "\n" + TABLE.format(term=term)
    exhibits = Exhibits([read_text(text, ".md", file)], [], trace.provenance.trace, whole=True)
    assert [table.status for table in exhibits.tables] == ["no-source"]
    assert is_unrelated(exhibits, tied) == unrelated
