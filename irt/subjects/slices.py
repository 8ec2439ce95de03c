"""Parts of a matrix, by the values of an item column."""

from collections.abc import Collection, Iterator, Sequence

import pandas as pd

from irt.data import ResponseMatrix, cells_of, subset
from irt.data.columns import BENCHMARK, TIER
from irt.errors import IrtError
from irt.io.labels import as_text, natural_key, texts_of
from irt.text.phrases import listing, quoted

UNLABELLED = "(none)"


def labels_in_order(matrix: ResponseMatrix, column: str) -> list[str]:
    """Tiers from easiest to hardest, and other values in natural order; none without the column."""
    if column not in matrix.items:
        return []
    labels = sorted(as_text(matrix.items[column]).dropna().unique(), key=natural_key)
    order = matrix.benchmark.tier_order if column == TIER else ()
    return sorted(labels, key=lambda label: order.index(label) if label in order else len(order))


def check_column(matrix: ResponseMatrix, column: str) -> None:
    if column not in matrix.items:
        raise IrtError(
            f"Items have no column {quoted(column)}. Their columns: "
            f"{listing(matrix.items.columns, 12)}."
        )


def slices(
    matrix: ResponseMatrix, column: str, reserved: Collection[str] = ()
) -> Iterator[tuple[str, ResponseMatrix]]:
    """Each label with its items. No two share a label, and none has a `reserved` one."""
    check_column(matrix, column)
    values, labels = as_text(matrix.items[column]), labels_in_order(matrix, column)

    def unused(wanted: str) -> str:
        return unused(f"{wanted} ({column})") if wanted in labels or wanted in reserved else wanted

    parts = {unused(v) if v in reserved else v: values == v for v in labels}
    for label, is_member in (parts | {unused(UNLABELLED): values.isna()}).items():
        if cells_of(matrix).subjects_per_item[is_member].any():
            yield label, subset(matrix, is_member.to_numpy())


def slices_by(
    matrix: ResponseMatrix, by: Sequence[str], reserved: Collection[str] = ()
) -> dict[str, ResponseMatrix]:
    """The slices of each of several columns."""
    found: dict[str, ResponseMatrix] = {}
    for column in by:
        found |= slices(matrix, column, [*reserved, *found])
    return found


def heading_for(by: Sequence[str]) -> str:
    """Of the column that holds their labels."""
    return by[0] if len(by) == 1 else "slice"


def gated_slices(
    matrix: ResponseMatrix, by: str | Sequence[str] | None, weights: "pd.Series[float]", whole: str
) -> tuple[dict[str, ResponseMatrix], list[str]]:
    """The `whole`, each benchmark with a weight, and the slices `by`; and the columns used."""
    names = list(
        dict.fromkeys([BENCHMARK] * matrix.benchmark.is_suite + texts_of(() if by is None else by))
    )
    found = slices_by(matrix, names, [whole])
    counted = {
        label: part
        for label, part in found.items()
        if weights[list(part.benchmark.benchmarks)].any()
    }
    return {whole: matrix} | counted, names
