"""`irt.heatmap` as users call it. The method is in `irt.present.plots.heatmap`."""

from matplotlib.axes import Axes

from irt.data import ResponseMatrix
from irt.interface import public
from irt.io.paths import PathLike
from irt.present.plots import figures
from irt.present.plots.heatmap import draw_heatmap


@public
def heatmap(
    matrix: ResponseMatrix,
    path: PathLike | None = None,
    *,
    fold: bool = False,
    ax: Axes | None = None,
    force: bool = False,
) -> Axes:
    """Draw the matrix, with the strongest subjects and easiest items at the top left.

    With `path`, save it as PNG, SVG or PDF. `fold` puts the items that all or none pass into
    narrow bands.

    >>> ax = irt.heatmap(irt.simulate(10, 40), "matrix.png")
    """
    return figures.finish(draw_heatmap(matrix, ax, path, fold), path, force)
