from bs4 import BeautifulSoup
from msgspec.structs import replace

from replaudit.report.html.page import render
from replaudit.result.text_results import TextNumber, TextResult, TextTest

SENTENCE = "With <b>rain</b> it is 0.312, t(28) = 1.20, p = .04."
RESULT = TextResult(
    text=SENTENCE,
    file="paper.md",
    line=9,
    numbers=(
        TextNumber(text="0.312", start=23, status="matched", output="<i>.csv", file="a.R", line=7),
        TextNumber(text="1.20", start=38, status="unchecked", note="Some code did not run."),
    ),
    tests=(TextTest(text="t(28) = 1.20, p = .04", status="inconsistent", p=0.2402),),
)


def test_a_sentence_stays_text_and_has_its_sources_beside_it(faulty):
    page = BeautifulSoup(render(replace(faulty, text_results=(RESULT,))), "html.parser")
    (entry,) = page.select("#text details[open] > ol > li")
    assert entry.p.text == SENTENCE
    assert [" ".join(each.text.split()) for each in entry.select("li")] == [
        "t(28) = 1.20, p = .04 does not follow from its statistic; "
        "the statistic alone gives p = 0.24.",
        "0.312 <i>.csv, a.R:7",
        "1.20 Some code did not run.",
    ]
