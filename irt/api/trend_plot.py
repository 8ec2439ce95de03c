"""`irt.plot_trend`. It is apart from `irt.trend`, so that a gate never imports Matplotlib."""

from matplotlib.axes import Axes

from irt.api.trend import Trend
from irt.interface import public
from irt.io.paths import PathLike
from irt.present.plots.trends import draw_trend


@public
def plot_trend(result: Trend, path: PathLike | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw the runs of `irt.trend`, with the level between the changes, and where those may lie.

    Up to three series share the axes. Of more, each has a panel inside them.

    >>> ax = irt.plot_trend(irt.trend(irt.simulate(10, 40), over="true_ability"))
    """
    return draw_trend(result.analysis, path, ax)
