"""Measures a report: how long it takes to write, its size, and its speed in a browser."""

import shutil
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

import irt
from benchmarks.common import Row, matrix_of, real_appworld, simulate, timed

# Moves a pointer across the picture, and returns the milliseconds that one move takes.
_TIME_ONE_HOVER = """() => {
  const nMoves = 200;
  const canvas = document.getElementById("picture");
  const box = canvas.getBoundingClientRect();
  const start = performance.now();
  for (let move = 0; move < nMoves; move++) {
    const position = { clientX: box.right - 5 - 3 * move, clientY: box.top + 30 + move };
    canvas.dispatchEvent(new PointerEvent("pointermove", position));
  }
  return (performance.now() - start) / nMoves;
}"""


def reports() -> Iterator[Row]:
    """Yield the measurements for a real matrix, and for a large simulated one."""
    simulated_passes, _, _ = simulate(400, 14_000)
    matrices = {
        "AppWorld, with text": real_appworld(),
        "400 x 14,000, simulated": matrix_of(simulated_passes),
    }
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, matrix in matrices.items():
            yield {"Report": name} | _measure(browser, matrix, Path(scratch, "report.html"))


def _measure(browser: Browser, matrix: irt.ResponseMatrix, path: Path) -> Row:
    seconds_to_write, _ = timed(partial(irt.report, matrix, path, force=True))
    page = browser.new_page()
    seconds_to_load, _ = timed(partial(_load, page, path))
    return {
        "Written in": f"{seconds_to_write:.1f} s",
        "Size": f"{path.stat().st_size / 1e6:.2f} MB",
        "Ready in": f"{seconds_to_load:.1f} s",
        "One hover": f"{page.evaluate(_TIME_ONE_HOVER):.1f} ms",
    }


def _load(page: Page, path: Path) -> None:
    page.goto(path.as_uri())
    page.wait_for_selector("body[data-ready]")
