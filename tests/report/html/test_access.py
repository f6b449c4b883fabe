"""Contrast, focus and print, for a page that has every part."""

import pypdfium2
import pytest
from msgspec.structs import replace

# Each text with its colour and that of what lies behind it, which in the graph is a shape's fill.
COLOURS = """() => [...document.querySelectorAll("body *")]
  .filter(e => e.checkVisibility() && [...e.childNodes].some(n => n.data?.trim()))
  .map(e => {
    const shape = e.matches("text") && e.parentNode.querySelector("rect:last-of-type, circle");
    let behind = e;
    while (getComputedStyle(behind).backgroundColor.startsWith("rgba")) behind = behind.parentNode;
    return [
      e.textContent,
      getComputedStyle(e)[e.matches("text") ? "fill" : "color"],
      shape ? getComputedStyle(shape).fill : getComputedStyle(behind).backgroundColor,
    ];
  })"""


@pytest.fixture
def full(rechecked, with_paper, not_rerun):
    audit = rechecked((1, 0.74, 0.66, 0.82), (0.7, 0.7, 0.6, 0.8), ranking="The order changes.")
    return replace(audit, tables=(with_paper().tables[0], *not_rerun.tables))


def luminance(colour):
    parts = [int(part) / 255 for part in colour.strip("rgb()").split(",")]
    linear = [p / 12.92 if p <= 0.04045 else ((p + 0.055) / 1.055) ** 2.4 for p in parts]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("trail", ["", "model-2"])
def test_all_text_has_the_contrast_of_wcag_aa(show, full, trail):
    page = show(full)
    page.locator("details").evaluate_all("all => all.forEach(e => e.open = true)")
    page.select_option("#trail", trail)
    found = page.evaluate(COLOURS)
    assert len(found) > 300
    for text, *colours in found:
        dark, light = sorted(map(luminance, colours))
        assert (light + 0.05) / (dark + 0.05) >= 4.5, text


def test_tab_passes_through_the_page_with_a_visible_focus(show, full):
    page = show(replace(full, tables=full.tables[:1]))
    focus = """() => {
      const e = document.activeElement, box = e.getBoundingClientRect();
      const seen = box.width > 4 && box.bottom > 0 && box.top < innerHeight;
      return [e.textContent, seen && getComputedStyle(e).outlineStyle === "solid"];
    }"""
    stops = []
    while "logs/1.log" not in stops and len(stops) < 100:
        page.keyboard.press("Tab")
        text, visible = page.evaluate(focus)
        assert visible, text
        stops.append(text)
    assert stops[-1] == "logs/1.log"


def test_chosen_path_does_not_widen_a_narrow_page(show, suffixed):
    page = show(suffixed("_long" * 40), 360)
    page.click("#findings .path")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    end = page.locator(".box.score.chosen").bounding_box()
    assert 0 <= end["x"] < end["x"] + end["width"] <= 360


def test_pdf_holds_what_is_folded_on_the_screen_and_nothing_leaves_the_page(show, full, wide):
    page = show(replace(full, tables=(*full.tables, wide("Table 3", columns=16), wide("Table 4"))))
    folded = page.locator("details:not([open])").count()
    sheets = [sheet.get_textpage() for sheet in pypdfium2.PdfDocument(page.pdf(format="A4"))]
    text = " ".join(" ".join(sheet.get_text_range() for sheet in sheets).split())
    for words in ("0.66 to 0.82", "1-150, 601", "reshape() (gap)", f"Page 1 of {len(sheets)}"):
        assert words in text
    assert text.count("Decade 12") == 4
    assert "Show the path of" not in text
    assert max(s.get_rect(n)[2] for s in sheets for n in range(s.count_rects())) < 555
    assert page.locator("details:not([open])").count() == folded > 0


def test_exports_are_linked(show, faulty):
    links = show(faulty).locator(".exports a").evaluate_all("all => all.map(a => a.pathname)")
    assert [link.rpartition("/")[2] for link in links] == [
        *("letter.md", "todo.md", "exhibits.csv", "audit.sarif", "provenance.json", "audit.json")
    ]
