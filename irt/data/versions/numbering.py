"""Whether items that two runs merely number alike are the same items.

A run on APPS, a benchmark of numbered programming problems, may list its results without ids. If it
is short, it is either the start of the benchmark, or a subset that was counted from 0. The reader
assumes the first, and marks the subject in the column `numbering`. Once the run is joined with a
longer one, their outcomes can tell which it was.
"""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from irt.data.columns.attributes import tidy_attributes
from irt.data.response_matrix import ResponseMatrix
from irt.errors import IrtError, option
from irt.io.ids import natural_key

NUMBERING = "numbering"
ASSUMED = "assumed"  # The mark of a subject whose item numbers nothing has confirmed yet.
SLACK = 10  # A run may lack so many items at either end, and still span the same range.

_NUMBERED_ID = re.compile(r"(^|/)(test|train)/\d{4}$")  # An APPS id, such as test/0042.
_NEIGHBOURS = 10
_LEAST_Z = 4.0


def outcomes_agree(first: "pd.Series[float]", second: "pd.Series[float]") -> bool:
    """Whether two sets of outcomes, by item id, rise and fall together far beyond chance.

    Models find the same items hard, so outcomes correlate if equal ids are the same items. Any two
    lists may also grow harder along their length, so items are compared only within blocks of ten
    neighbours, among the items that both have, in the natural order of their ids.

    Let x and y be the two outcomes less their means in the item's block, and n_b the number of
    items in block b. The statistic is sum(x y) over its standard deviation under shuffles within
    blocks. That deviation must be above 0, and the statistic must exceed 4:

        z = sum(x y) / sqrt(sum_b [X_b Y_b / (n_b - 1)])

    where X_b and Y_b are the sums of x^2 and of y^2 over the items of block b.
    """
    pairs = pd.DataFrame({"x": first, "y": second}, dtype=float).dropna()
    pairs = pairs.loc[sorted(pairs.index, key=natural_key)]
    block = np.arange(len(pairs)) // _NEIGHBOURS
    centred = pairs - pairs.groupby(block).transform("mean")
    squares = (centred**2).groupby(block).sum()
    degrees_of_freedom = np.maximum(np.bincount(block) - 1, 1)  # A block of one adds 0 anyway.
    variance = (squares["x"] * squares["y"] / degrees_of_freedom).sum()
    products = (centred["x"] * centred["y"]).sum()
    return bool(variance > 0 and products > _LEAST_Z * np.sqrt(variance))


def assumed_subjects(matrix: ResponseMatrix) -> "pd.Index[str]":
    """Return the subjects whose item numbers are only assumed."""
    marks = matrix.subjects.get(NUMBERING, pd.Series())
    return marks.index[marks.isin([ASSUMED])]


def with_numbering_checked(matrix: ResponseMatrix) -> ResponseMatrix:
    """Compare each run whose numbers are assumed with the runs that go further, if there are any.

    To go further is to have more than `SLACK` later items of the same split. If the later half of
    the run's outcomes agrees with their mean on the same items, its numbers are right, and it loses
    its mark. Otherwise it is refused. A run whose last id is not like test/0042 is left as it is.
    """
    assumed = assumed_subjects(matrix)
    if assumed.empty:
        return matrix
    wide = matrix.wide()
    confirmed = []
    for subject, row in wide.loc[assumed].iterrows():
        outcomes = row.dropna()
        if outcomes.empty or not _NUMBERED_ID.search(outcomes.index[-1]):
            continue
        last_item = outcomes.index[-1]
        longer_runs = _runs_beyond(last_item, wide, matrix.items)
        if longer_runs.empty:
            continue
        # A filtered list can start like the whole one, and drift from it later.
        later_half = outcomes.iloc[len(outcomes) // 2 :]
        if not outcomes_agree(later_half, longer_runs.mean()):
            raise IrtError(
                f"{subject} counts from 0 and ends at {last_item}, while {longer_runs.index[0]} "
                "goes further. It may be a subset with numbers of its own, and its outcomes do not "
                f"show otherwise. {renumbering_advice()}"
            )
        confirmed.append(subject)
    marks = matrix.subjects[NUMBERING].drop(confirmed)
    subjects = tidy_attributes(matrix.subjects.assign(**{NUMBERING: marks}), "subject")
    return replace(matrix, subjects=subjects)


def renumbering_advice() -> str:
    """Return the end of an error about a run whose item numbers are in doubt."""
    return (
        f"Read it on its own, and give {option('true_ids')} a file of its true ids or the name of "
        f"its tier. If its numbers are right, pass {option('true_ids', 'as-given')}."
    )


def _runs_beyond(item: str, wide: pd.DataFrame, items: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `wide` that ran more than `SLACK` later items of this item's split."""
    splits = items.get("split", pd.Series("", wide.columns))
    is_later = (wide.columns > item) & splits.isin([splits[item]])
    return wide[wide.loc[:, is_later].count(axis=1) > SLACK]
