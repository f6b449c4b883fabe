"""The layout of a page that has every section, with names as long as real packages have."""

import pytest
from msgspec.structs import replace
from PIL import Image
from printing import assert_legible, printed

from replaudit.report.html.page import render
from replaudit.result import checklist as lists
from replaudit.result.figures import CodeLine, Figure, FigurePart, Picture
from replaudit.result.models import RowChange
from replaudit.result.runs import Failure
from replaudit.result.text_results import TextNumber, TextResult, TextTest

LONG = "analysis/" + "long_name_" * 9
SECTIONS = (
    "summary findings tables text figures checklist scores models rows provenance limits rerun"
)


def checklist():
    place = lists.Mention(file=LONG, line=3)
    return lists.Checklist(
        readme=lists.Readme(
            files=(LONG,), parts=(lists.ReadmePart(topic="run-time", found=place),)
        ),
        absent=tuple(
            lists.AbsentFile(name=LONG, status=status, named=(place,), explained=place)
            for status in ("lacking", "restricted")
        ),
        data=(lists.DataFile(file=LONG, size=2**34, rows=10**7, read=(place,), written=(place,)),),
        versions=(
            lists.Version(language="R", package=LONG, stated="4.0", used="4.3", agrees=False),
        ),
        seeds=(lists.Seeding(script=LONG, draw=place, seed=place, seeded=False),),
    )


def figure():
    picture = Picture(file=LONG, path="wide.png")
    part = FigurePart(
        status="written",
        file=LONG,
        output=LONG,
        writer=CodeLine(file=LONG, line=9),
        shipped=picture,
        new=picture,
    )
    return Figure(label="Figure 1", caption=LONG, file=LONG, status="written", parts=(part, part))


def sentence():
    return TextResult(
        text=f"0.412 of {LONG}, t(28) = 2.20, p = .01",
        file=LONG,
        line=40,
        numbers=(TextNumber(text="0.412", start=0, status="matched", output=LONG, file=LONG),),
        tests=(TextTest(text="t(28) = 2.20, p = .01", status="inconsistent", p=0.036),),
    )


@pytest.fixture
def page(browser, tmp_path, suffixed, with_paper, wide):
    audit = suffixed(LONG)
    change = RowChange(origins=(LONG,), before=1300, after=1200, by="filter", dropped=100)
    failure = Failure(message=LONG, file=LONG, line=2, owner="authors", followers=(LONG,))
    mismatch = replace(audit.findings[1], rule="table-mismatch", table=f"Table 1{LONG}")
    nodes = (replace(n, kind="table", change=change) for n in audit.graph.nodes[:1])
    audit = replace(
        audit,
        findings=(*audit.findings, mismatch),
        runs=(audit.runs[0], replace(audit.runs[1], failures=(failure,))),
        fits=tuple(replace(f, outcome=(LONG,), callers=(LONG,), change=change) for f in audit.fits),
        graph=replace(audit.graph, nodes=(*nodes, *audit.graph.nodes[1:])),
        tables=(with_paper(LONG).tables[0], wide(rows=3, columns=21)),
        text_results=(sentence(),),
        figures=(figure(),),
        checklist=checklist(),
    )
    Image.new("L", (2000, 600), 200).save(tmp_path / "wide.png")
    (tmp_path / "report.html").write_text(render(audit), encoding="utf-8")
    with browser.new_page(offline=True) as opened:
        opened.goto((tmp_path / "report.html").as_uri())
        opened.locator("details").evaluate_all("all => all.forEach(e => e.open = true)")
        yield opened


def test_no_section_widens_a_screen_or_has_a_dead_link(page):
    ids = page.locator("[id]").evaluate_all("all => all.map(e => e.id)")
    inward = page.locator("a[href^='#']")
    links = inward.evaluate_all("all => all.map(e => e.getAttribute('href').slice(1))")
    assert [each for each in ids if each in SECTIONS.split()] == SECTIONS.split()
    assert (set(links) - set(ids), len(set(ids))) == (set(), len(ids))
    assert page.locator("img").first.evaluate("e => e.naturalWidth") == 2000
    for width in (320, 390, 900, 1280):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_no_section_overprints_or_leaves_the_paper(page):
    assert_legible(printed(page))
    page.set_viewport_size({"width": 672, "height": 800})
    page.emulate_media(media="print")
    assert page.evaluate("document.documentElement.scrollWidth") <= 672
