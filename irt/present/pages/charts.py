"""Geometry for a report's inline charts, which the page's own styles colour."""

from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from irt.models import Fit
from irt.models.fitted import scale_of
from irt.present.fit_figures import ability_range, difficulty_histogram, unplaced_in_words

# In the units of the charts' viewBox, in fit.html.
_LEFT, _RIGHT, _TOP, _BOTTOM = 58, 468, 14, 206


def scale_chart(fit: Fit) -> dict[str, Any]:
    edges, subjects, items, *_ = histogram = difficulty_histogram(fit)
    x, middle = np.interp(edges, edges[[0, -1]], (_LEFT, _RIGHT)), 88
    bars, levels = [], [(float(middle), "0")]
    for kind, counts, end in (("subject", subjects, _TOP), ("item", items, _BOTTOM - 8)):
        heights = (end - middle) * counts / max(counts.max(), 1)
        levels += [(float(end), f"{counts.max():,}")] * bool(counts.max())
        bars += [
            {
                "kind": kind,
                "n": n,
                "x": x[k],
                "y": middle + min(heights[k], 0),
                "height": abs(heights[k]),
            }
            for k, n in enumerate(counts)
            if n
        ]
    return {
        "bars": bars,
        "width": x[1] - x[0] - 1.5,
        "levels": levels,
        "ticks": _ticks(edges[0], edges[-1], x[0], x[-1]),
        "unplaced": unplaced_in_words(histogram, scale_of(fit)),
    }


def information_chart(fit: Fit) -> dict[str, Any]:
    points = ability_range(fit)
    information = fit.information(points).to_numpy()
    x = np.linspace(_LEFT, _RIGHT, len(points))
    y = np.interp(information, (0, information.max()), (_BOTTOM, _TOP))
    return {
        "line": " ".join(f"{a:.1f},{b:.1f}" for a, b in zip(x, y, strict=True)),
        "left": _LEFT,
        "right": _RIGHT,
        "bottom": _BOTTOM,
        "ticks": _ticks(points[0], points[-1], _LEFT, _RIGHT),
        "levels": _ticks(0, information.max(), _BOTTOM, _TOP, 4),
        "subjects": np.unique(np.interp(fit.subjects["ability"].dropna(), points, x).round()),
    }


def _ticks(
    low: float, high: float, start: float, end: float, about: int = 7
) -> list[tuple[float, str]]:
    """The position and label of each round number in the range."""
    ticks = MaxNLocator(about + 1, steps=[1, 2, 5, 10]).tick_values(low, high)
    values = [round(tick, 9) + 0.0 for tick in ticks if low <= tick <= high]
    return [
        (float(np.interp(v, (low, high), (start, end))), f"{v:g}".replace("-", "−")) for v in values
    ]
