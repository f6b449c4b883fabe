"""The manual's links lead somewhere, and its worked example is true."""

import re
from collections import Counter
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

import replaudit
from replaudit.provenance.events import Fit, Score
from replaudit.provenance.trace import read_trace

ROOT = Path(__file__).parents[1]
PATTERNS = ("*.md", "docs/**/*.md", "audits/**/README.md", "fixtures/README.md")
PAGES = sorted(page for pattern in PATTERNS for page in ROOT.glob(pattern))


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def links(page):
    """The file and the anchor of each relative link and picture."""
    for child in (child for token in tokens(page) for child in token.children or ()):
        if child.type in ("link_open", "image"):
            url = urlsplit(child.attrGet("href") or child.attrGet("src"))
            if not url.scheme:
                file = page.parent / unquote(url.path) if url.path else page
                yield file.resolve(), unquote(url.fragment)


def anchors(page):
    """As GitHub names headings, with a number after one that is repeated."""
    seen = Counter()
    for opening, inline in zip(tokens(page), tokens(page)[1:], strict=False):
        if opening.type == "heading_open":
            text = "".join(child.content for child in inline.children)
            name = re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")
            yield f"{name}-{seen[name]}" if seen[name] else name
            seen[name] += 1


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_relative_link_resolves(page):
    broken = [
        f"{file}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_every_page_of_the_manual_is_linked_from_another():
    linked = {file for page in PAGES for file, _ in links(page) if file != page.resolve()}
    assert {page.resolve() for page in ROOT.glob("docs/**/*.md")} - linked == set()


def test_the_worked_example_gives_what_the_page_shows(tmp_path, rscript):
    page = ROOT / "docs/how-it-works.md"
    text = " ".join(page.read_text(encoding="utf-8").split())
    study, out = tmp_path / "cars", tmp_path / "out"
    study.mkdir()
    (study / "study.R").write_text(next(t.content for t in tokens(page) if t.info == "r"))

    (finding,) = replaudit.audit(study, out, rscript=rscript).findings

    assert f"{finding.severity} {finding.file}:{finding.line} {finding.rule}" in text
    assert finding.message in text
    found = finding.recheck
    assert (
        f"Reported MSE {found.reported:.1f}, corrected {found.corrected:.1f} "
        f"(95% interval {found.low:.1f} to {found.high:.1f})."
    ) in text
    trace = read_trace(out / "trace")
    fitted = trace.all(Fit)[0].outcome.strands[0].rows.values
    scored = trace.all(Score)[-1].labels.strands[0].rows.values
    assert f"fitted on {' '.join(map(str, fitted))} scored {' '.join(map(str, scored))} " in text
