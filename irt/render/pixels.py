"""The matrix as an image: sorted, and averaged into bins where it has more cells than pixels."""

import numpy as np

from irt.analysis.ranking import ranking_table
from irt.arrays import Array, Floats, Ints, blocks, ratio, sum_by, sum_rows
from irt.errors import without_notices
from irt.matrix import Cells, ResponseMatrix, cells_of
from irt.matrix.suites import benchmark_codes

# Dark, middling and white: three steps of lightness, so that hue is never needed.
CORRECT = np.array([0x17, 0x45, 0x8F]) / 255
INCORRECT = np.array([0xF2, 0xB2, 0x70]) / 255
UNOBSERVED = np.ones(3)
# For scores, from worst to best. It darkens all the way, and its hue tells near shades apart.
SCORE_STOPS = np.array([[0xFB, 0xE5, 0x8C], [0x45, 0xB5, 0xA8], [0x12, 0x2B, 0x6B]]) / 255
CORRELATION_COLOURS = "PuOr"  # purple for agreement, and orange for its opposite


def arranged(matrix: ResponseMatrix) -> tuple[Floats, Ints, Ints]:
    """Each subject's accuracy, and the orders of subjects and items. A suite goes by benchmark."""
    cells = cells_of(matrix)
    if not matrix.benchmark.is_suite:
        return cells.accuracy, *sorted_order(cells, cells.accuracy)
    with without_notices():
        accuracy = ranking_table(matrix, "accuracy")["accuracy"].sort_index().to_numpy()
    subjects, items = sorted_order(
        cells, np.where(np.isnan(accuracy), cells.accuracy - 2, accuracy)
    )
    return accuracy, subjects, items[np.argsort(benchmark_codes(matrix)[items], kind="stable")]


def sorted_order(cells: Cells, accuracy: Floats) -> tuple[Ints, Ints]:
    """Subjects from the most accurate, and items from the most solved.

    Items of one solve rate go by the strength of their solvers, which gathers like patterns.
    """
    subjects = np.argsort(-accuracy.round(12), kind="stable")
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


def image(cells: Cells, subjects: Ints, items: Ints, height: int, width: int) -> Array:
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
    colour = (
        seen * shade(np.nan_to_num(ratio(passed, observed)), cells.has_scores)
        + (1 - seen) * UNOBSERVED
    )
    return np.round(255 * colour).astype(np.uint8).reshape(height, width, 3)


def shade(share: Floats, has_scores: bool = False) -> Floats:
    if has_scores:
        return np.stack([np.interp(share, (0, 0.5, 1), stops) for stops in SCORE_STOPS.T], axis=-1)
    return np.asarray(INCORRECT + share[..., None] * (CORRECT - INCORRECT))


def clustered(correlations: Floats, most: int) -> tuple[Floats, Ints]:
    """The correlations in the order of average linkage, in at most so many bins; and that order."""
    from scipy.cluster.hierarchy import leaves_list, linkage
    from scipy.spatial.distance import squareform

    order = leaves_list(linkage(squareform(1 - correlations, checks=False), "average"))
    bins = bins_of(order, min(most, len(order)))
    sizes = np.bincount(bins)
    return sum_rows(sum_rows(correlations, bins).T, bins) / np.outer(sizes, sizes), order
