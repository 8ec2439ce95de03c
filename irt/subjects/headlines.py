"""The few sentences for someone who reads nothing else. None rests on a partial run."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from irt.arrays import Bools
from irt.data import Cells, ResponseMatrix, cells_of
from irt.text.phrases import count, listing

FULL_RUN = 0.95  # of the items; a few failed calls do not make a run partial


class Leaders(NamedTuple):
    """The best of the full runs, and those that the data cannot separate from the first of them."""

    names: list[str]
    accuracy: float
    lower: float
    upper: float
    n_rivals: int
    n_full_runs: int


def full_runs(cells: Cells) -> Bools:
    return np.asarray(
        cells.items_per_subject >= FULL_RUN * np.count_nonzero(cells.subjects_per_item)
    )


def leaders_in(ranking: pd.DataFrame) -> Leaders:
    """From a ranking of full runs."""
    names, best = list(ranking.index[ranking["rank"] == 1]), ranking.iloc[0]
    n_rivals = max(int(best["rank_worst"]) - len(names), 0)
    return Leaders(names, best["accuracy"], best["lower"], best["upper"], n_rivals, len(ranking))


def who_leads(matrix: ResponseMatrix, leaders: Leaders | None) -> str:
    cells, noun = cells_of(matrix), matrix.benchmark.subject_noun
    if leaders is None:
        where = " of every benchmark" * matrix.benchmark.is_suite
        return f"No {noun} ran nearly all items{where}, so none is named best."
    scale = matrix.benchmark.scale
    names, figure = listing(leaders.names, 2), scale.shown(leaders.accuracy)
    interval = f"(95% interval {scale.shown_span(leaders.lower, leaders.upper)})"
    if leaders.n_full_runs == 1:
        sentence = f"{names} {scale.words.verb} {figure} {interval}."
    elif len(leaders.names) > 1:
        sentence = f"{names} tie for first at {figure}."
    elif leaders.n_rivals:
        rivals = count(leaders.n_rivals, f"other {noun}")
        sentence = (
            f"{names} leads at {figure} {interval}, but the data cannot separate it from {rivals}."
        )
    else:
        sentence = f"{names} leads at {figure} {interval}, clear of every other {noun}."
    if n_partial := int(np.count_nonzero(cells.items_per_subject)) - leaders.n_full_runs:
        sentence += f" That leaves out {count(n_partial, 'partial run')}."
    if any(step.action == "choose" for step in matrix.benchmark.history):
        sentence += (
            f" The items were chosen on earlier results, which biases the {noun}s that gave those "
            "and inflates the gaps between them."
        )
    return sentence


def doubted_items(audited: pd.DataFrame, noun: str) -> str:
    flags = audited["findings"].explode()
    signs = {
        "faulty_test": "near misses all fail one test",
        "several_outputs": "several outputs may be right",
        "disputed_key": f"{noun}s agree on another answer",
        "inverted": f"weaker {noun}s do better",
    }
    if not len(doubts := flags[flags.isin(list(signs))]):
        return ""
    seen = ", or ".join(sign for flag, sign in signs.items() if flag in set(doubts))
    items = count(doubts.index.nunique(), "item")
    return f"Worth a look for a wrong key or grader: {items}, on which {seen}."
