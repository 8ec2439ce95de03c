"""Lists of item ids: one on each line, or the audit's output."""

import re
from pathlib import Path

from irt.sources import files
from irt.sources.tables.containers import read_grid
from irt.sources.tables.grid import EMPTY


def read_item_list(path: Path) -> list[str]:
    """From a table with `findings`, only the items that have some."""
    text = files.read_text(path)
    if text.strip() == "[]":
        return []
    if not re.match(r"\s*(\[\s*\{|\{|item[,;\t])", text):
        lines = [line.strip() for line in text.splitlines() if line.strip()]
        return lines[1:] if lines[:1] == ["item"] else lines
    if len(text.strip().splitlines()) == 1 and text.startswith("item"):
        return []
    grid, _ = read_grid(path)
    if "findings" in grid.header:
        findings = grid.cells[:, grid.header.index("findings")]
        grid = grid.rows((findings != EMPTY) & (grid.labels[findings] != "[]"))
    return grid.texts(grid.cells[:, grid.header.index("item") if "item" in grid.header else 0])
