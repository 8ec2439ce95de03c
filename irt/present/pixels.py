"""The matrix as an image: sorted, and averaged into bins where it has more cells than pixels."""

import numpy as np
import pandas as pd

from irt.arrays import Array, Floats, Ints, blocks, ratio, sum_by, sum_rows
from irt.data import Cells, ResponseMatrix, cells_of
from irt.data.scales import Scale
from irt.data.suite import benchmark_codes
from irt.subjects.standings import standings

UNOBSERVED = np.ones(3)
CORRELATION_COLOURS = "PuOr"  # purple for agreement, and orange for its opposite


def arranged(
    matrix: ResponseMatrix, ranking: pd.DataFrame | None = None
) -> tuple[Floats, Ints, Ints]:
    """Each subject's figure, the subjects as they are ranked, and the items by benchmark."""
    cells, ranking = cells_of(matrix), standings(matrix) if ranking is None else ranking
    ranking = ranking.reindex(matrix.subjects.index)
    subjects, items = sorted_order(cells, ranking["rank"].to_numpy(float, na_value=np.nan))
    codes = benchmark_codes(matrix.items, matrix.benchmark)
    return ranking["accuracy"].to_numpy(), subjects, items[np.argsort(codes[items], kind="stable")]


def sorted_order(cells: Cells, rank: Floats) -> tuple[Ints, Ints]:
    """Subjects from the first, and items from the most solved.

    Items of one solve rate go by the strength of their solvers, which gathers like patterns.
    """
    subjects = np.lexsort((-cells.accuracy.round(12), rank))
    place, weight = np.argsort(subjects), np.zeros(cells.shape[1])
    for block in blocks(len(cells), 1 << 20):
        lateness = (place[cells.subject[block]] + 1) ** 2 * (
            cells.successes[block] / cells.trials[block]
        )
        weight += sum_by(cells.item[block], cells.shape[1], lateness)
    return subjects, np.lexsort((-weight, -cells.subjects_per_item, -cells.solve_rate.round(12)))


def is_worth_folding(cells: Cells) -> bool:
    """Whether items that all or none pass would take up much of a picture of many."""
    is_constant = np.isin(cells.solve_rate, (0, 1))
    return bool(cells.shape[0] > 2 and is_constant.sum() > 100 and 1 / 3 < is_constant.mean() < 1)


def bins_of(order: Ints, n_bins: int) -> Ints:
    """Each subject's or item's bin, given their order."""
    return np.argsort(order) * n_bins // len(order)


def image(
    cells: Cells, scale: Scale, subjects: Ints, items: Ints, height: int, width: int
) -> Array:
    """RGB bytes, at most `height` x `width`."""
    height, width = min(height, len(subjects)), min(width, len(items))
    rows, columns = bins_of(subjects, height), bins_of(items, width)
    passed, observed = np.zeros((2, height * width))
    for block in blocks(len(cells), 1 << 22):
        pixel = rows[cells.subject[block]] * width + columns[cells.item[block]]
        passed += np.bincount(pixel, cells.successes[block] / cells.trials[block], len(passed))
        observed += np.bincount(pixel, minlength=len(passed))
    area = np.outer(np.bincount(rows), np.bincount(columns)).reshape(-1, 1)
    seen = observed[:, None] / area
    colour = seen * shade(np.nan_to_num(ratio(passed, observed)), scale) + (1 - seen) * UNOBSERVED
    return np.round(255 * colour).astype(np.uint8).reshape(height, width, 3)


def shade(share: Floats | float, scale: Scale) -> Floats:
    stops = np.array([list(bytes.fromhex(colour[1:])) for colour in scale.colours]) / 255
    places = np.linspace(0, 1, len(stops))
    return np.stack([np.interp(share, places, channel) for channel in stops.T], axis=-1)


def clustered(correlations: Floats, most: int) -> tuple[Floats, Ints]:
    """The correlations in the order of average linkage, in at most so many bins; and that order."""
    from scipy.cluster.hierarchy import leaves_list, linkage
    from scipy.spatial.distance import squareform

    order = leaves_list(linkage(squareform(1 - correlations, checks=False), "average"))
    bins = bins_of(order, min(most, len(order)))
    sizes = np.bincount(bins)
    return sum_rows(sum_rows(correlations, bins).T, bins) / np.outer(sizes, sizes), order
