"""`irt.plot_effects` and `irt.plot_similarity`.

They have a file of their own, so that `irt.explain` and `irt.similar` need not import Matplotlib.
"""

import pandas as pd
from matplotlib.axes import Axes

from irt.api.explaining import Explanation
from irt.data import ResponseMatrix
from irt.data.columns.naming import display_names
from irt.errors import IrtError
from irt.interface import public
from irt.io.paths import PathLike
from irt.items.similarity import residual_correlations
from irt.models import Fit
from irt.present.plots import figures
from irt.present.plots.correlations import draw_correlations
from irt.present.plots.effects import draw_advantages, draw_effects


@public
def plot_effects(
    result: Explanation | pd.DataFrame,
    path: PathLike | None = None,
    *,
    ax: Axes | None = None,
    force: bool = False,
) -> Axes:
    """Draw the surest effects of `irt.explain`, or advantages of `irt.dif`, with their intervals.

    >>> ax = irt.plot_effects(irt.explain(irt.simulate(20, 100)))
    """
    figures.check_format(path)
    if isinstance(result, Explanation):
        return draw_effects(result, path, ax, force)
    if "advantage" not in result:
        raise IrtError("This is not the result of irt.explain or irt.dif. Give one of those.")
    return draw_advantages(result, "the focal group", path, ax, force)


@public
def plot_similarity(
    matrix: ResponseMatrix,
    path: PathLike | None = None,
    *,
    fit: Fit | None = None,
    ax: Axes | None = None,
    force: bool = False,
) -> Axes:
    """Draw the correlations of `irt.similar`, with like subjects side by side.

    >>> ax = irt.plot_similarity(irt.simulate(10, 40))
    """
    figures.check_format(path)
    residuals = residual_correlations(matrix, fit)
    return draw_correlations(residuals, display_names(matrix.subjects), path, ax, force)
