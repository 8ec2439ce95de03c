"""How subjects moved between two versions of a matrix, as a table or a sentence."""

import pandas as pd

from irt.data import ResponseMatrix
from irt.data.columns.naming import display_names
from irt.subjects.standings import before_and_after
from irt.text.phrases import count, listing


def rank_moves(before: ResponseMatrix, after: ResponseMatrix) -> str:
    """A sentence on how the ranks differ, with the largest moves."""
    both = before_and_after(before, after)
    ranks = pd.DataFrame({"old": both["rank_before"], "new": both["rank_after"]})
    ranks = ranks.dropna().rename(index=display_names(before.subjects)).sort_values("new")
    moves = (ranks["new"] - ranks["old"]).abs().sort_values(ascending=False, kind="stable")
    if not moves.any():
        return "No rank changes."
    largest = ranks.loc[moves.index[moves > 0]].itertuples()
    named = (f"{name} from {old:.0f} to {new:.0f}" for name, old, new in largest)
    subjects = count(len(ranks), before.benchmark.subject_noun)
    leader = f" {ranks.index[0]} is now first." * bool(ranks["old"].iloc[0] > 1)
    return f"The rank changes for {(moves > 0).sum():,} of {subjects}: {listing(named)}.{leader}"
