"""The matrix as an image: the order of its rows and columns, and the colours of its pixels.

The heatmap, the report and the gallery all take these from here, so that they show one picture. A
row is a subject and a column an item. A cell's share is the mean of its trials, on the range from
0, the worst of the scale, to 1, the best. Where there are more cells than pixels, neighbouring rows
or columns are put into one bin and averaged.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.colors import to_rgb

from irt.arrays import Array, Floats, Ints, blocks, ratio, sum_by, sum_rows
from irt.data import Cells, ResponseMatrix, cells_of
from irt.data.scales import Scale
from irt.data.suite import benchmark_codes
from irt.subjects.standings import standings

UNOBSERVED = np.ones(3)  # White, as red, green and blue.
CORRELATION_COLOURS = "PuOr"  # Purple is agreement, and orange its opposite.
MOST_COLOURED_TIERS = 10  # More could not be told apart as shades of one colour.

# Means that agree to this many decimals are tied, whatever order their sums were taken in.
_DECIMALS_COMPARED = 12
# Cells are taken so many at a time, to keep the memory small.
_CELLS_PER_SORTING_BLOCK = 1 << 20
_CELLS_PER_IMAGE_BLOCK = 1 << 22

_FEWEST_SUBJECTS_TO_FOLD = 3
_MOST_CONSTANT_ITEMS_UNFOLDED = 100
_LARGEST_CONSTANT_SHARE_UNFOLDED = 1 / 3


class Arrangement(NamedTuple):
    """How a picture orders a matrix.

    Attributes:
        accuracy: Each subject's overall result, as a share, in the matrix's own order.
        subject_order: The subjects' places in the matrix, from the top row down.
        item_order: The items' places in the matrix, from the left column on.
    """

    accuracy: Floats
    subject_order: Ints
    item_order: Ints


def arranged(matrix: ResponseMatrix, ranking: pd.DataFrame | None = None) -> Arrangement:
    """Order the subjects as they are ranked, and each benchmark's items from the easiest.

    `ranking` has the subjects' `rank` and `accuracy`, if those are already at hand. Subjects of one
    rank go by the plain means of their cells. The easiest item has the highest mean share. Of equal
    ones, that which more subjects ran comes first, and then that which weaker subjects solved.
    """
    if ranking is None:
        ranking = standings(matrix)
    ranking = ranking.reindex(matrix.subjects.index)
    cells = cells_of(matrix)
    ranks = ranking["rank"].to_numpy(float, na_value=np.nan)
    subject_order = _order_by(ranks, -cells.accuracy.round(_DECIMALS_COMPARED))
    item_order = _order_by(
        benchmark_codes(matrix.items, matrix.benchmark),
        -cells.solve_rate.round(_DECIMALS_COMPARED),
        -cells.subjects_per_item,
        -_weakness_of_solvers(cells, subject_order),
    )
    return Arrangement(ranking["accuracy"].to_numpy(), subject_order, item_order)


def is_constant(cells: Cells) -> Array:
    """Say of each item whether every attempt at it has the best result, or every one the worst."""
    return np.isin(cells.solve_rate, (0, 1))


def is_worth_folding(cells: Cells) -> bool:
    """Say whether a picture should put its constant items into two narrow bands.

    It should if they number over 100, and are over a third of the items but not all. With one or
    two subjects most items are constant as a matter of course, so nothing is folded.
    """
    n_subjects, _ = cells.shape
    constant = is_constant(cells)
    return bool(
        n_subjects >= _FEWEST_SUBJECTS_TO_FOLD
        and constant.sum() > _MOST_CONSTANT_ITEMS_UNFOLDED
        and _LARGEST_CONSTANT_SHARE_UNFOLDED < constant.mean() < 1
    )


def image(
    cells: Cells, scale: Scale, subject_order: Ints, item_order: Ints, height: int, width: int
) -> Array:
    """Return the image, as bytes of rows x columns x RGB, and at most `height` x `width`.

        colour = f * shade(m) + (1 - f) * UNOBSERVED

    `f` is the fraction of a pixel's cells that are observed, and `m` the mean share of those. The
    two orders must list every subject and every item of `cells`.
    """
    height = min(height, len(subject_order))
    width = min(width, len(item_order))
    row_of_subject = bins_of(subject_order, height)
    column_of_item = bins_of(item_order, width)

    n_pixels = height * width
    share_sums = np.zeros(n_pixels)
    n_observed = np.zeros(n_pixels)
    for block in blocks(len(cells), _CELLS_PER_IMAGE_BLOCK):
        pixel = row_of_subject[cells.subject[block]] * width + column_of_item[cells.item[block]]
        shares = cells.successes[block] / cells.trials[block]
        share_sums += np.bincount(pixel, shares, n_pixels)
        n_observed += np.bincount(pixel, minlength=n_pixels)

    n_cells = np.outer(np.bincount(row_of_subject), np.bincount(column_of_item)).ravel()
    fraction_observed = (n_observed / n_cells)[:, None]
    shades = shade(np.nan_to_num(ratio(share_sums, n_observed)), scale)
    colours = fraction_observed * shades + (1 - fraction_observed) * UNOBSERVED
    return np.round(255 * colours).astype(np.uint8).reshape(height, width, 3)


def shade(share: Floats | float, scale: Scale) -> Floats:
    """Return the colour of each share, as red, green and blue from 0 to 1 on a new last axis.

    The scale's own colours are evenly spaced from the share 0 to 1, with straight ramps between.
    """
    stops = np.array([to_rgb(colour) for colour in scale.colours])
    share_of_stop = np.linspace(0, 1, len(stops))
    channels = [np.interp(share, share_of_stop, channel) for channel in stops.T]
    return np.stack(channels, axis=-1)


def bins_of(order: Ints, n_bins: int) -> Ints:
    """Cut an order of subjects or items into bins of nearly equal size, and give each one's bin."""
    place_in_order = np.argsort(order)
    return place_in_order * n_bins // len(order)


def clustered(correlations: Floats, most: int) -> tuple[Floats, Ints]:
    """Reorder a matrix of correlations so that like subjects are neighbours.

    The order is that of clustering by average linkage, with 1 - r as the distance. Return the
    reordered matrix, averaged into at most `most` x `most` bins, and the order.
    """
    from scipy.cluster.hierarchy import leaves_list, linkage
    from scipy.spatial.distance import squareform

    distances = squareform(1 - correlations, checks=False)
    order = leaves_list(linkage(distances, "average"))
    bin_of_subject = bins_of(order, min(most, len(order)))
    sums_by_row = sum_rows(correlations, bin_of_subject)
    sums = sum_rows(sums_by_row.T, bin_of_subject)
    bin_sizes = np.bincount(bin_of_subject)
    return sums / np.outer(bin_sizes, bin_sizes), order


def _order_by(*keys: Array) -> Ints:
    """Return the order that sorts by the first key, with ties broken by the second, and so on."""
    return np.lexsort(keys[::-1])


def _weakness_of_solvers(cells: Cells, subject_order: Ints) -> Floats:
    """Return, for each item, the sum over its cells of share * row^2, with the top row as 1.

    Items of one solve rate are sorted by this, which gathers like patterns in the picture.
    """
    _, n_items = cells.shape
    row_of_subject = np.argsort(subject_order) + 1
    weakness = np.zeros(n_items)
    for block in blocks(len(cells), _CELLS_PER_SORTING_BLOCK):
        shares = cells.successes[block] / cells.trials[block]
        rows = row_of_subject[cells.subject[block]]
        weakness += sum_by(cells.item[block], n_items, rows**2 * shares)
    return weakness
