"""Pictures as addresses (`data:` URLs) that hold a whole PNG, so a page needs no other file."""

import base64
import io
from collections.abc import Callable
from typing import NamedTuple

from matplotlib.axes import Axes

from irt.data import cells_of
from irt.present import pixels
from irt.present.study import Study

# By default a PNG names Matplotlib's version, so that the same page would differ between machines.
_METADATA = {"Software": "irt"}


class Plot(NamedTuple):
    """The addresses of two drawings of one plot: for a wide screen, and for a phone."""

    wide: str
    narrow: str


def matrix_address(study: Study, height: int, width: int) -> str:
    """Return the address of the sorted matrix, as an image of at most this many pixels."""
    from matplotlib.image import imsave

    matrix = study.matrix
    arrangement = pixels.arranged(matrix, study.ranking.frame)
    image = pixels.image(
        cells_of(matrix),
        matrix.benchmark.scale,
        arrangement.subject_order,
        arrangement.item_order,
        height,
        width,
    )
    png = io.BytesIO()
    imsave(png, image, format="png", metadata=_METADATA)
    return _data_address(png)


def plot_of(draw: Callable[..., Axes]) -> Plot:
    """Draw a plot twice, by a function that takes `is_narrow` and returns the plot's axes."""
    return Plot(_figure_address(draw(is_narrow=False)), _figure_address(draw(is_narrow=True)))


def _figure_address(ax: Axes) -> str:
    """Return the address of a plot's whole figure, with no background, so it suits both themes."""
    png = io.BytesIO()
    ax.figure.figure.savefig(png, format="png", metadata=_METADATA, transparent=True)
    return _data_address(png)


def _data_address(png: io.BytesIO) -> str:
    return "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
