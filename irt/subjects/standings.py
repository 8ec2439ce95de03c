"""Each subject's figure and rank, for all that needs them without intervals."""

from dataclasses import replace

import pandas as pd

from irt.data import ResponseMatrix
from irt.data.history import Move
from irt.subjects.ranking import standings

__all__ = ["before_and_after", "standings", "with_moves_recorded"]


def before_and_after(old: ResponseMatrix, new: ResponseMatrix) -> pd.DataFrame:
    """Give the standings in two versions of a matrix, of the subjects that are in both."""
    before = standings(old).add_suffix("_before")
    after = standings(new).add_suffix("_after")
    both = before.join(after, how="inner")
    return both[["accuracy_before", "accuracy_after", "rank_before", "rank_after"]]


def with_moves_recorded(old: ResponseMatrix, new: ResponseMatrix) -> ResponseMatrix:
    """Record in the last step of `new`, which made it from `old`, how each subject moved."""
    figures = before_and_after(old, new).round(9)
    rows = figures.astype(object).where(figures.notna(), None).itertuples(name=None)
    *earlier, last = new.benchmark.history
    last = last._replace(moves=tuple(Move(*row) for row in rows))
    return replace(new, benchmark=replace(new.benchmark, history=(*earlier, last)))
