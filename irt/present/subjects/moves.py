"""How subjects' results and ranks moved between two versions of a matrix, as a table or sentence.

A version is made by a selection of the items, or by a revision that corrects or drops some. The
matrix's history has a step for each, which records the subjects' figures before and after.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from irt.data import ResponseMatrix, cells_of
from irt.data.blocks import full_runs
from irt.data.columns.naming import display_names
from irt.data.history import subjects_that_chose
from irt.present.tables import Table, columns
from irt.present.tables.columns import WHOLE, share_of
from irt.subjects.standings import before_and_after
from irt.text.phrases import count, listing

_SAME_FIGURE = 5e-4  # A smaller difference, as a share of the scale, hardly shows in a table.


def last_version_table(
    matrix: ResponseMatrix, figures: "pd.Series[float] | None" = None
) -> Table | None:
    """Show how the last selection or revision moved the subjects that are still in the matrix.

    They are ranked among themselves. With no such step or no such subject, there is no table.

    `figures` are the subjects' figures as shown elsewhere on the same page. If one differs from
    what the step recorded by over 0.05% of the scale, there is no table either, so that a page
    never gives a subject two figures.
    """
    steps = [step for step in matrix.benchmark.history if step.moves]
    if not steps:
        return None
    moves = pd.DataFrame(steps[-1].moves).set_index("subject").astype(float)
    moves = moves[moves.index.isin(matrix.subjects.index)]
    if moves.empty or (figures is not None and not _are_current(moves, figures)):
        return None

    for ranks in ("rank_before", "rank_after"):
        moves[ranks] = moves[ranks].rank(method="min").astype("Int64")
    moves = moves.sort_values("rank_after", kind="stable")
    n_moved = (moves["rank_before"] != moves["rank_after"]).sum()

    facts = matrix.benchmark
    unit = share_of(facts.scale)
    shown = [
        columns.subject(display_names(matrix.subjects)),
        columns.figure("accuracy_before", f"{facts.scale.words.subject_mean} before", unit),
        columns.figure("accuracy_after", "after", unit),
        columns.figure("rank_before", "rank before", WHOLE),
        columns.figure("rank_after", "rank after", WHOLE),
    ]
    subjects = count(len(moves), facts.subject_noun)
    version = "selection" if steps[-1].action == "choose" else "revision"
    whose = f"the rank of {n_moved:,} of {subjects}" if n_moved else "no rank"
    notes = []
    has_gaps = moves.index.isin(matrix.subjects.index[~full_runs(cells_of(matrix))])
    if has_gaps.any():
        names = moves.index[has_gaps].map(display_names(matrix.subjects))
        notes.append(
            f"{listing(names)} did not run every item, so those figures cover fewer or are partly "
            "predicted."
        )
    if moves.index.isin(subjects_that_chose(facts.history)).any():
        notes.append(
            "These results were used to choose the items, so the later figures are biased."
        )
    lead = [f"The last {version} changed {whose}."] if len(moves) > 1 else []
    return Table("Before and after", moves, shown, lead, notes)


def with_moved_if_long(table: Table, most_rows: int) -> Table:
    """List only the subjects whose rank changed, if there are some and the table is too long."""
    moves = table.frame
    moved = moves[moves["rank_before"].ne(moves["rank_after"]).fillna(True)]
    return replace(table, listed=moved) if len(moves) > most_rows and len(moved) else table


def _are_current(moves: pd.DataFrame, figures: "pd.Series[float]") -> bool:
    current = figures.reindex(moves.index)
    return np.allclose(moves["accuracy_after"], current, rtol=0, atol=_SAME_FIGURE, equal_nan=True)


def rank_moves(old: ResponseMatrix, new: ResponseMatrix) -> str:
    """Say how the ranks differ between two versions, naming the largest moves first.

    It covers the subjects that are ranked in both versions, at their ranks among all in each.
    """
    ranks = before_and_after(old, new)[["rank_before", "rank_after"]].dropna()
    ranks = ranks.rename(index=display_names(old.subjects)).sort_values("rank_after")
    distances = (ranks["rank_after"] - ranks["rank_before"]).abs()
    moved = distances[distances > 0].sort_values(ascending=False, kind="stable").index
    if moved.empty:
        return "No rank changes."

    named = [
        f"{name} from {before:.0f} to {after:.0f}"
        for name, before, after in ranks.loc[moved].itertuples()
    ]
    subjects = count(len(ranks), old.benchmark.subject_noun)
    sentence = f"The rank changes for {len(moved):,} of {subjects}: {listing(named)}."
    best = ranks.iloc[0]
    if best["rank_after"] == 1 and best["rank_before"] > 1:
        sentence += f" {ranks.index[0]} is now first."
    return sentence
