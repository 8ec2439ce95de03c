"""The corner of a wide export: the heading over its column of subjects.

A wide export is a table of subjects x items, and has no other room for facts about the benchmark.
The corner holds the two facts without which it would be read back wrongly: whether it is a suite of
several benchmarks, and whether lower scores are better. `irt.export` writes it, and the reader of
tables looks for it.
"""

from typing import NamedTuple

from irt.data.benchmark import Benchmark


class WideFacts(NamedTuple):
    """What a corner says: whether item ids begin with a benchmark, and whether lower is better."""

    is_suite: bool
    lower_is_better: bool


CORNERS = {
    "subject (suite)": WideFacts(is_suite=True, lower_is_better=False),
    "subject (lower is better)": WideFacts(is_suite=False, lower_is_better=True),
    "subject (suite; lower is better)": WideFacts(is_suite=True, lower_is_better=True),
}


def wide_corner(benchmark: Benchmark) -> str:
    """Return the corner for a benchmark, which is plain `subject` if there is nothing to say."""
    facts = WideFacts(benchmark.is_suite, benchmark.scale.lower_is_better)
    return next((heading for heading, stated in CORNERS.items() if stated == facts), "subject")
