"""The reading options of a folder that recorded only the command that built it."""

import shlex
from itertools import pairwise
from typing import Any

_SINGLE = (
    *("rows", "blank", "counts", "sheet", "records", "path_pattern", "date_order"),
    *("response_column", "trial_column", "test_column"),
)
_REPEATABLE = (
    *("subject_column", "item_column", "columns"),
    *("pass_word", "fail_word", "missing", "metric"),
)


def reading_in(command: str) -> dict[str, Any]:
    """As `Benchmark.reading`. It is empty unless the command built from tables or logs."""
    try:
        words = shlex.split(command)
    except ValueError:
        return {}
    if words[1:3] not in (["build", "table"], ["build", "logs"]):
        return {}
    reading: dict[str, Any] = {"reader": words[2]}
    for flag, value in pairwise(words):
        name = flag[2:].replace("-", "_") if flag.startswith("--") else ""
        if name in _SINGLE:
            reading[name] = value
        elif name in _REPEATABLE:
            reading.setdefault(name, []).append(value)
    return reading
