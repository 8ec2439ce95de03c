"""The report's size, and its speed in a browser."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

import irt
from benchmarks.common import Row, matrix_of, real_appworld, simulate, timed

_HOVERS = """() => {
  const canvas = document.getElementById("picture"), box = canvas.getBoundingClientRect();
  const start = performance.now();
  for (let k = 0; k < 200; k++) {
    const at = {clientX: box.right - 5 - 3 * k, clientY: box.top + 30 + k};
    canvas.dispatchEvent(new PointerEvent("pointermove", at));
  }
  return (performance.now() - start) / 200;
}"""


def reports() -> Iterator[Row]:
    matrices = {
        "AppWorld, with text": real_appworld(),
        "400 x 14,000, simulated": matrix_of(simulate(400, 14_000)[0]),
    }
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, matrix in matrices.items():
            yield {"Report": name} | _measured(browser, matrix, Path(scratch, "report.html"))


def _measured(browser: Browser, matrix: irt.ResponseMatrix, path: Path) -> Row:
    writing, page = timed(lambda: irt.report(matrix, path))[0], browser.new_page()
    loading = timed(lambda: (page.goto(path.as_uri()), page.wait_for_selector("body[data-ready]")))[
        0
    ]
    return {
        "Written in": f"{writing:.1f} s",
        "Size": f"{path.stat().st_size / 1e6:.2f} MB",
        "Ready in": f"{loading:.1f} s",
        "One hover": f"{page.evaluate(_HOVERS):.1f} ms",
    }
