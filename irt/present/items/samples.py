"""Example items, as a frame for programs and a table for people."""

import pandas as pd

from irt.data import ResponseMatrix
from irt.data.columns import TIER
from irt.io.ids import TEXT
from irt.items.samples import sample_items
from irt.models import Fit
from irt.present.tables import Column, Row, Table, columns
from irt.present.tables.columns import ITEM, item_shares
from irt.present.tables.units import items_in_own_units
from irt.text.phrases import shortened

# The columns that list the subjects that did well, middling and badly on an item, in that order.
OUTCOMES = ("solved_by", "partly_solved_by", "failed_by")
TEXT_SHOWN = 400  # characters


def sample_frame(
    matrix: ResponseMatrix, n: int, seed: int = 0, fit: Fit | None = None
) -> pd.DataFrame:
    """Sample `n` items, and return the fields that programs get, with a row for each item.

    Those are `solve_rate`, any `tier`, `text`, the `OUTCOMES` and, on scores, `mean_score`.
    """
    samples = sample_items(matrix, n, seed, fit)
    items = matrix.items.loc[[sample.item for sample in samples]]
    described = [TIER, "text"] if TIER in items else ["text"]
    frame = items.reindex(columns=described).astype({"text": TEXT})
    frame.insert(0, "solve_rate", [sample.solve_rate for sample in samples])
    for outcome in OUTCOMES:
        subjects = [getattr(sample, outcome) for sample in samples]
        frame[outcome] = pd.Series(subjects, frame.index, object)
    return items_in_own_units(frame, "solve_rate", matrix)


def sample_table(sampled: pd.DataFrame, matrix: ResponseMatrix) -> Table:
    """Describe a `sample_frame` for people, with each text cut to `TEXT_SHOWN` characters."""
    facts = matrix.benchmark
    shown = [
        ITEM,
        columns.figure("solve_rate", facts.scale.words.item_mean, item_shares(matrix.items, facts)),
        Column("text", "text", _start_of_text, "words"),
    ]
    return Table("Sample items", sampled, shown)


def _start_of_text(row: Row) -> str:
    text = row["text"]
    return shortened(text, TEXT_SHOWN) if isinstance(text, str) else ""
