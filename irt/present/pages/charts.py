"""The geometry of a report's two charts of a fit, which the template fit.html draws as SVG.

They are not images from Matplotlib, so that the page's own styles can colour them in either theme.
Every position is in the units of the template's viewBox, in which y runs downwards.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from matplotlib.ticker import MaxNLocator

from irt.arrays import Floats, Ints
from irt.models import Fit
from irt.models.result import scale_of
from irt.present.fit_figures import ability_range, difficulty_histogram, unplaced_in_words


class Area(NamedTuple):
    """The edges of the rectangle within a chart's axes."""

    left: int
    right: int
    top: int
    bottom: int


_AREA = Area(left=58, right=468, top=14, bottom=206)
# The bars of the two histograms grow from this line, up to the top and down to nearly the bottom.
_BASELINE = 88
_END_OF_ITEM_BARS = _AREA.bottom - 8
_GAP_BETWEEN_BARS = 1.5
_MOST_X_INTERVALS = 8
_MOST_Y_INTERVALS = 5


class Tick(NamedTuple):
    """A label, and its position along its axis."""

    position: float
    label: str


class Bar(NamedTuple):
    """A rectangle that stands for `size` subjects or items, as its `kind` says."""

    kind: str
    size: int
    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True)
class ScaleChart:
    """A histogram of the subjects' abilities, over an upside-down one of the items' difficulties.

    `unplaced` is a sentence on the items that are not drawn, or "" if all are.
    """

    area: Area
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    bars: list[Bar]
    unplaced: str


@dataclass(frozen=True)
class InformationChart:
    """The curve of how much the items tell about a subject at each ability.

    `line` has its points as SVG writes them, and `subjects` each x at which there is a subject.
    """

    area: Area
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    line: str
    subjects: Floats


def scale_chart(fit: Fit) -> ScaleChart:
    """Lay out the abilities and difficulties on one axis.

    Each histogram is scaled by itself, so that its tallest bar fills its part of the chart.
    """
    histogram = difficulty_histogram(fit)
    lowest = histogram.edges[0]
    highest = histogram.edges[-1]
    bin_edges = np.interp(histogram.edges, (lowest, highest), (_AREA.left, _AREA.right))
    halves = [
        ("subject", histogram.subjects, _AREA.top),
        ("item", histogram.items, _END_OF_ITEM_BARS),
    ]
    bars = []
    y_ticks = [Tick(_BASELINE, "0")]
    for kind, counts, end_of_longest in halves:
        if counts.any():
            bars += _bars(kind, counts, bin_edges, end_of_longest)
            y_ticks.append(Tick(end_of_longest, f"{counts.max():,}"))
    return ScaleChart(
        area=_AREA,
        x_ticks=_round_ticks(lowest, highest, (_AREA.left, _AREA.right), _MOST_X_INTERVALS),
        y_ticks=y_ticks,
        bars=bars,
        unplaced=unplaced_in_words(histogram, scale_of(fit)),
    )


def information_chart(fit: Fit) -> InformationChart:
    """Lay out the test information, from 1 below the weakest ability to 1 above the strongest."""
    abilities = ability_range(fit)
    information = fit.information(abilities).to_numpy()
    across = (_AREA.left, _AREA.right)
    upwards = (_AREA.bottom, _AREA.top)
    xs = np.linspace(_AREA.left, _AREA.right, len(abilities))
    ys = np.interp(information, (0, information.max()), upwards)
    subject_xs = np.interp(fit.subjects["ability"].dropna(), abilities, xs)
    return InformationChart(
        area=_AREA,
        x_ticks=_round_ticks(abilities[0], abilities[-1], across, _MOST_X_INTERVALS),
        y_ticks=_round_ticks(0, information.max(), upwards, _MOST_Y_INTERVALS),
        line=" ".join(f"{x:.1f},{y:.1f}" for x, y in zip(xs, ys, strict=True)),
        subjects=np.unique(subject_xs.round()),
    )


def _bars(kind: str, counts: Ints, bin_edges: Floats, end_of_longest: float) -> list[Bar]:
    """Return a bar for each bin that is not empty, from the baseline towards `end_of_longest`."""
    reaches = (end_of_longest - _BASELINE) * counts / counts.max()  # Upwards is negative.
    width = bin_edges[1] - bin_edges[0] - _GAP_BETWEEN_BARS
    return [
        Bar(kind, size, x=left, y=_BASELINE + min(reach, 0), width=width, height=abs(reach))
        for size, left, reach in zip(counts, bin_edges[:-1], reaches, strict=True)
        if size > 0
    ]


def _round_ticks(
    low: float, high: float, axis_ends: tuple[int, int], most_intervals: int
) -> list[Tick]:
    """Return ticks at round numbers, on an axis whose two ends stand for `low` and `high`."""
    locator = MaxNLocator(most_intervals, steps=[1, 2, 5, 10])
    ticks = []
    for candidate in locator.tick_values(low, high):
        if low <= candidate <= high:
            value = round(candidate, 9)  # The locator may give 1e-17 for 0.
            position = float(np.interp(value, (low, high), axis_ends))
            ticks.append(Tick(position, f"{value:zg}".replace("-", "−")))
    return ticks
