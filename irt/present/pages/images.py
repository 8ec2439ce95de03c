"""Pictures as addresses (`data:` URLs) that hold a whole PNG, so a page needs no other file."""

import base64
import io
from typing import Any

from matplotlib.axes import Axes

from irt.arrays import Array
from irt.data import cells_of
from irt.present import pixels
from irt.present.study import Study

# By default a PNG names Matplotlib's version, so that the same page would differ between machines.
_METADATA = {"Software": "irt"}


def matrix_address(study: Study, height: int, width: int) -> str:
    """Return the address of the sorted matrix, as an image of at most this many pixels."""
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
    return image_address(image)


def image_address(image: Array, **colouring: Any) -> str:
    """Return the address of an array's image.

    The array holds colours, or else numbers that Matplotlib's `imsave` colours by the options in
    `colouring`: `cmap`, `vmin` and `vmax`.
    """
    from matplotlib.image import imsave

    png = io.BytesIO()
    imsave(png, image, format="png", metadata=_METADATA, **colouring)
    return _data_address(png)


def figure_address(ax: Axes) -> str:
    """Return the address of the whole figure that a plot is in."""
    png = io.BytesIO()
    ax.figure.figure.savefig(png, format="png", metadata=_METADATA)
    return _data_address(png)


def _data_address(png: io.BytesIO) -> str:
    return "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
