"""Times pages in Chromium."""

import shutil
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

# Each ends after the frame that shows the result has been painted.
_PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"
_FILTER = f"""async (name) => {{
  const start = performance.now(), box = document.querySelector(`[name=${{name}}]`);
  box.click();
  return await {_PAINTED} - start;
}}"""
_SEARCH = f"""async (text) => {{
  const start = performance.now(), box = document.querySelector("input[type=search][aria-controls]");
  box.value = text;
  box.dispatchEvent(new Event("input"));
  return await {_PAINTED} - start;
}}"""


def page_times(index: Path, rounds: int) -> tuple[float, float]:
    """Seconds until the table can be used, and for the slowest of some filters and searches."""
    loads, filters = [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(rounds):
            page = browser.new_page()
            page.goto(index.as_uri())
            loads.append(page.evaluate(_PAINTED))
            assert page.is_visible("table.oc-ready tbody tr")
            actions = [(_FILTER, "failing"), (_FILTER, "failing"), (_SEARCH, "conv"), (_SEARCH, "")]
            filters.append(max(page.evaluate(*action) for action in actions))
            page.close()
    return median(loads) / 1000, median(filters) / 1000


def load_times(pages: list[Path], rounds: int) -> list[float]:
    """Seconds until each page is painted, in a browser that is already running."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))

        def load(path: Path) -> float:
            with browser.new_page() as page:
                page.goto(path.as_uri())
                return page.evaluate(_PAINTED) / 1000

        load(pages[0])
        return [median(load(path) for _ in range(rounds)) for path in pages]
