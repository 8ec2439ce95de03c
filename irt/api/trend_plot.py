"""`irt.plot_trend`. It has a file of its own, so that `irt.trend` need not import Matplotlib."""

from matplotlib.axes import Axes

from irt.api.trend import Trend
from irt.interface import public
from irt.io.paths import PathLike
from irt.present.plots.trends import draw_trend


@public
def plot_trend(
    result: Trend, path: PathLike | None = None, *, ax: Axes | None = None, force: bool = False
) -> Axes:
    """Draw the runs of `irt.trend`, the steady level between changes, and where each may lie.

    A series is the runs of one model. Up to three series share the axes. If there are more, each
    has a panel inside the axes, and only the 12 with the most runs are drawn.

    >>> ax = irt.plot_trend(irt.trend(irt.simulate(10, 40), over="true_ability"))
    """
    return draw_trend(result.analysis, path, ax, force=force)
