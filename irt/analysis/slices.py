"""Parts of a matrix, by the values of an item column."""

from collections.abc import Iterator

from irt.errors import IrtError
from irt.matrix import ResponseMatrix, cells_of, subset
from irt.matrix.columns import as_text, natural_key
from irt.phrases import listing, quoted

UNLABELLED = "(none)"


def labels_in_order(matrix: ResponseMatrix, column: str) -> list[str]:
    """Tiers from easiest to hardest, and other values in natural order; none without the column."""
    if column not in matrix.items:
        return []
    labels = sorted(as_text(matrix.items[column]).dropna().unique(), key=natural_key)
    order = matrix.benchmark.tier_order if column == "tier" else ()
    return sorted(labels, key=lambda label: order.index(label) if label in order else len(order))


def check_column(matrix: ResponseMatrix, column: str) -> None:
    if column not in matrix.items:
        raise IrtError(
            f"Items have no column {quoted(column)}. Their columns: "
            f"{listing(matrix.items.columns, 12)}."
        )


def slices(matrix: ResponseMatrix, column: str) -> Iterator[tuple[str, ResponseMatrix]]:
    check_column(matrix, column)
    values = as_text(matrix.items[column]).fillna(UNLABELLED).to_numpy()
    for label in dict.fromkeys([*labels_in_order(matrix, column), UNLABELLED]):
        if cells_of(matrix).subjects_per_item[values == label].any():
            yield label, subset(matrix, values == label)
