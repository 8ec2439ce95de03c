"""`irt.plot_comparison`. It has a file of its own, so that `irt.compare` needs no Matplotlib."""

from matplotlib.axes import Axes

from irt.api.comparison import Comparison
from irt.interface import public
from irt.io.paths import PathLike
from irt.present.plots.comparison import draw_comparison


@public
def plot_comparison(
    result: Comparison, path: PathLike | None = None, *, ax: Axes | None = None, force: bool = False
) -> Axes:
    """Draw the changes of `irt.compare` with their 95% intervals, overall and in each slice.

    Each is marked by its verdict. A line stands at no change, and a dashed one at a gate's limit.
    Changes are in points, or in the scale's own units for scores. If a suite's benchmarks differ in
    scale, they are in percent of each scale, with better to the right. Of over 30 slices, only the
    worst 30 are drawn.

    >>> ax = irt.plot_comparison(irt.compare(irt.simulate(10, 40), "sim-9", "sim-6"))
    """
    return draw_comparison(result.analysis, path, ax, force)
