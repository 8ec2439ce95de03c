"""`irt.plot_health`. It has a file of its own, so that `irt.health` need not import Matplotlib."""

from matplotlib.axes import Axes

from irt.data import ResponseMatrix
from irt.interface import public
from irt.io.paths import PathLike
from irt.items.health import health_of
from irt.present.plots.records import draw_records
from irt.subjects.leaders import contests_in


@public
def plot_health(
    matrix: ResponseMatrix,
    path: PathLike | None = None,
    *,
    ax: Axes | None = None,
    force: bool = False,
) -> Axes:
    """Draw the best result over time, for each benchmark or block. The subjects need dates.

    Where subjects ran such different items that they are ranked by ability, that is what is drawn.

    >>> import pandas as pd
    >>> matrix = irt.simulate(10, 40)
    >>> months = pd.date_range("2025-01-01", periods=10, freq="MS").astype(str)
    >>> dates = pd.DataFrame({"date": months}, matrix.subjects.index)
    >>> ax = irt.plot_health(matrix.with_columns(subjects=dates))
    """
    return draw_records(health_of(contests_in(matrix, fit=None)), path, ax, force=force)
