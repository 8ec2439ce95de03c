"""Whether items that two runs merely number alike are the same items."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from irt.data.columns import tidy_attributes
from irt.data.response_matrix import ResponseMatrix
from irt.errors import IrtError, option
from irt.io.labels import natural_key

# A subject has this mark while its run counts from 0, and nothing has confirmed its numbers.
NUMBERING = "numbering"
ASSUMED = "assumed"
SLACK = 10  # items that a run may lack at either end, and still span the same range
_NUMBERED = re.compile(r"(^|/)(test|train)/\d{4}$")  # the ids that the mark speaks of
_BLOCK = 10
_LEAST_Z = 4.0


def outcomes_agree(first: "pd.Series[float]", second: "pd.Series[float]") -> bool:
    """Whether two sets of outcomes, by item id, rise and fall together far beyond chance.

    Models find the same items hard, so outcomes correlate if equal ids are the same items. Any two
    lists may also grow harder along their length, so items are compared only within blocks of ten
    neighbours. With x and y centred in each block b of n_b items, the statistic is their
    covariance over its standard deviation under shuffles within blocks, and it must exceed 4:

        z = sum(x y) / sqrt(sum_b sum(x^2) sum(y^2) / (n_b - 1))
    """
    pairs = pd.DataFrame({"x": first, "y": second}, dtype=float).dropna()
    pairs = pairs.loc[sorted(pairs.index, key=natural_key)]
    block = np.arange(len(pairs)) // _BLOCK
    centred = pairs - pairs.groupby(block).transform("mean")
    squares = (centred**2).groupby(block).sum()
    degrees = np.maximum(np.bincount(block) - 1, 1)
    variance = (squares["x"] * squares["y"] / degrees).sum()
    covariance = (centred["x"] * centred["y"]).sum()
    return bool(variance > 0 and covariance > _LEAST_Z * np.sqrt(variance))


def assumed_subjects(matrix: ResponseMatrix) -> "pd.Index[str]":
    marks = matrix.subjects.get(NUMBERING, pd.Series())
    return marks.index[marks.isin([ASSUMED])]


def with_numbering_checked(matrix: ResponseMatrix) -> ResponseMatrix:
    """Hold each run whose numbers are assumed against the runs that go further.

    It is either the start of their range, or a subset that was counted from 0. If their outcomes
    agree it is the start, and loses its mark. Otherwise it is refused.
    """
    assumed = assumed_subjects(matrix)
    if assumed.empty:
        return matrix
    wide = matrix.wide()
    splits = matrix.items.get("split", pd.Series("", wide.columns))
    confirmed = []
    for subject, outcomes in wide.loc[assumed].iterrows():
        own = outcomes.dropna()
        if own.empty or not _NUMBERED.search(own.index[-1]):
            continue
        last = own.index[-1]
        is_beyond = (wide.columns > last) & splits.isin([splits[last]])
        longer = wide[wide.loc[:, is_beyond].count(axis=1) > SLACK]
        if longer.empty:
            continue
        # A filtered list can start like the whole one, and drift from it later.
        later_half = own.iloc[len(own) // 2 :]
        if not outcomes_agree(later_half, longer.mean()):
            raise IrtError(
                f"{subject} counts from 0 and ends at {last}, while {longer.index[0]} goes "
                "further. It may be a subset with numbers of its own, and its outcomes do not show "
                f"otherwise. {renumbering_advice()}"
            )
        confirmed.append(subject)
    marks = matrix.subjects[NUMBERING].drop(confirmed)
    subjects = tidy_attributes(matrix.subjects.assign(**{NUMBERING: marks}), "subject")
    return replace(matrix, subjects=subjects)


def renumbering_advice() -> str:
    return (
        f"Read it on its own, and give {option('true_ids')} a file of its true ids or the name of "
        f"its tier. If its numbers are right, pass {option('true_ids', 'as-given')}."
    )
