"""What a wide export says of itself. It has no room for facts but its first heading."""

from typing import NamedTuple

from irt.data.benchmark import Benchmark


class WideFacts(NamedTuple):
    is_suite: bool
    lower_is_better: bool


CORNERS = {
    "subject (suite)": WideFacts(is_suite=True, lower_is_better=False),
    "subject (lower is better)": WideFacts(is_suite=False, lower_is_better=True),
    "subject (suite; lower is better)": WideFacts(is_suite=True, lower_is_better=True),
}


def wide_corner(benchmark: Benchmark) -> str:
    """The heading of the column of subjects."""
    facts = WideFacts(benchmark.is_suite, benchmark.scale.lower_is_better)
    return next((heading for heading, stated in CORNERS.items() if stated == facts), "subject")
