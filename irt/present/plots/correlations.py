"""A picture of subjects x subjects, coloured by how far two agree beyond their abilities.

A colour is the correlation of two subjects' residuals, which are their responses less what the fit
predicts. Near copies are subjects for which it is so high that they count as one.
"""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes

from irt.arrays import Ints
from irt.io.paths import PathLike
from irt.items.similarity import ResidualCorrelations
from irt.present import pixels
from irt.present.plots import figures

_MOST_PIXELS = 1000  # along a side. More subjects than that are averaged into bins.
_MOST_NAMED = 90
_MOST_NAMED_IN_PRINT = 18
_MOST_COPIES_NAMED = 50
_SMALLER_TYPE_FROM = 40  # names


def draw_correlations(
    residuals: ResidualCorrelations,
    names: Mapping[str, str],
    path: PathLike | None,
    ax: Axes | None = None,
    force: bool = False,
) -> Axes:
    """Draw the correlations with like subjects side by side. `names` maps ids to labels."""
    picture, order = pixels.clustered(residuals.correlations, _MOST_PIXELS)
    n_subjects = len(order)
    side = _side_in_inches(n_subjects)
    ax = figures.axes(ax, side + 1, side, path, height_in_print=4.3)
    extent = (0, n_subjects, n_subjects, 0)
    image = ax.imshow(
        picture, pixels.CORRELATION_COLOURS, vmin=-1, vmax=1, extent=extent, interpolation="none"
    )

    most_named = _MOST_NAMED_IN_PRINT if figures.is_for_print(ax) else _MOST_NAMED
    if n_subjects <= most_named:
        places: Ints = np.arange(n_subjects)
    else:
        places = _places_of_copies(residuals.original, order, min(most_named, _MOST_COPIES_NAMED))
        ax.set_xlabel(
            f"{n_subjects:,} subjects, in one order both ways; only some near copies are named"
        )
    _label_both_axes(ax, places, [names[subject] for subject in residuals.ids[order[places]]])

    ax.figure.colorbar(image, ax=ax, shrink=0.5, label="correlation of residuals")
    figures.title(ax, "Agreement beyond what ability explains")
    return figures.finish(ax, path, force)


def _side_in_inches(n_subjects: int) -> float:
    """Grow the picture to make room for names, unless there are too many to show."""
    if n_subjects > _MOST_NAMED:
        return 8
    return float(np.clip(4.5 + 0.11 * n_subjects, 7, 14))


def _places_of_copies(original: Ints, order: Ints, most: int) -> Ints:
    """Return the rows of the subjects that have a near copy, where there is room for a name.

    `original` gives for each subject the one that it copies, or else itself, and `order` each row's
    subject. There is room if the previous such row, named or not, is more than 1 / `most` of the
    picture away.
    """
    has_copy = np.bincount(original)[original] > 1
    places = np.flatnonzero(has_copy[order])
    gaps = np.diff(places, prepend=-len(order))
    return places[gaps > len(order) / most]


def _label_both_axes(ax: Axes, places: Ints, names: list[str]) -> None:
    longest = 22 if figures.is_for_print(ax) else 36
    labels = [figures.label(name, longest) for name in names]
    font_size = 8 if len(labels) < _SMALLER_TYPE_FROM else 6.5
    centres = places + 0.5
    ax.set_yticks(centres, labels, fontsize=font_size)
    ax.set_xticks(centres, labels, fontsize=font_size, rotation=90)
