"""Retake the README's picture of a report: `python docs/screenshot.py AUDIT_DIR`."""

import os
import shutil
import sys
from io import BytesIO
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

WIDTH = 1120


def main(audit: Path) -> None:
    """From the top of the page to the end of the first finding's recheck, or else its message."""
    with sync_playwright() as playwright:
        path = os.environ.get("CHROMIUM") or shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-lcd-text"])
        page = browser.new_page(viewport={"width": WIDTH, "height": 800})
        page.goto((audit / "report.html").resolve().as_uri())
        last = page.locator("#summary, #finding-1 :is(.message, .recheck)").last
        height = last.evaluate("element => element.getBoundingClientRect().bottom") + 16
        shot = page.screenshot(
            full_page=True, clip={"x": 0, "y": 0, "width": WIDTH, "height": height}
        )
    # A palette keeps the file small.
    picture = Image.open(BytesIO(shot)).quantize(method=Image.Quantize.MAXCOVERAGE)
    picture.save(Path(__file__).with_name("report.png"), optimize=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
