"""Times an output folder's pages in Chromium: python benchmarks/pages.py OUT"""

import shutil
import statistics
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

OPENINGS, ANSWERS = 5, 30
# Resolves once the browser has laid out and painted what the last script changed.
PAINTED = "await new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
OPENED = f"async () => {{ {PAINTED}; return performance.now(); }}"
PRESSED = f"""async key => {{
    const start = performance.now();
    document.body.dispatchEvent(new KeyboardEvent("keydown", {{ key, bubbles: true }}));
    {PAINTED};
    return performance.now() - start;
}}"""


def time_pages(out):
    """Return the median milliseconds to open each page, and for a key to show its effect."""
    program = shutil.which("google-chrome") or shutil.which("chromium")
    times = {}
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program).new_page()
        for name in ("report.html", "marking.html"):
            for _ in range(OPENINGS):
                page.goto("about:blank")
                page.goto((Path(out).resolve() / name).as_uri())
                times.setdefault(f"open {name}", []).append(page.evaluate(OPENED))
        before = page.inner_text("#tabs")
        times["key press"] = [page.evaluate(PRESSED, key) for key in ["1", "Enter"] * ANSWERS]
        assert page.inner_text("#tabs") != before, "the keys marked nothing"
    return {name: statistics.median(values) for name, values in times.items()}


if __name__ == "__main__":
    for name, milliseconds in time_pages(sys.argv[1]).items():
        print(f"{name}: {milliseconds:.0f} ms")
