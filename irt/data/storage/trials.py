"""Which trials belong to real runs, and which were only made from a count.

A real trial number names a run: trial 2 of one item and trial 2 of another happened together.
A count has no runs. Its successes get the first numbers, which pair with nothing.
"""

import numpy as np
import pandas as pd

from irt.arrays import Bools
from irt.data.columns import FROM_COUNTS, TRIAL_FROM
from irt.data.storage.cells import Cells, starts_cell
from irt.io.labels import TEXT, categorical, codes_of

# Where order means nothing, a cell has its passes first at most half of the time. So many such
# cells in a row come about by chance once in a million times.
_ENOUGH_CELLS = 20


def marked_as_counts(responses: pd.DataFrame, rows: Bools) -> pd.DataFrame:
    codes = np.where(rows, np.int8(0), np.int8(-1))
    return responses.assign(**{TRIAL_FROM: categorical(codes, pd.Index([FROM_COUNTS], dtype=TEXT))})


def made_from_counts(responses: pd.DataFrame) -> Bools:
    """The rows that are marked so, and those of subjects whose passes always come first.

    The second kind are counts that were written out as trials before they reached us.
    """
    is_counted = _has_passes_first(responses)[codes_of(responses["subject"])]
    if TRIAL_FROM in responses:
        is_counted |= (responses[TRIAL_FROM] == FROM_COUNTS).to_numpy()
    return is_counted


def has_lost_trials(responses: pd.DataFrame, cells: Cells, is_reference: Bools) -> Bools:
    """By cell: whether it lacks some of its subject's trials, where a reference cell lacks fewer.

    Trials that are missing on some items may have been the failures, and extra ones may be retries
    of failures. A trial that is missing on every item loses passes and failures alike, so it does
    not count. Nor does an item that is as short in every reference cell, since that is by design.
    """
    if not cells.repeated:
        return np.zeros(len(cells), bool)
    trial = responses["trial"].to_numpy()
    was_run = np.zeros((cells.shape[0], int(trial.max()) + 1), bool)
    was_run[codes_of(responses["subject"]), trial] = True
    is_complete = cells.trials == was_run.sum(axis=1)[cells.subject]
    # A complete cell outranks any other, however few trials its subject ran.
    fullness = np.where(is_complete, np.inf, cells.trials)
    fullest_reference = np.zeros(cells.shape[1])
    np.maximum.at(fullest_reference, cells.item[is_reference], fullness[is_reference])
    return np.asarray(fullness < fullest_reference[cells.item])


def _has_passes_first(responses: pd.DataFrame) -> Bools:
    """By subject: whether no pass ever follows a failure on the same item."""
    subject = codes_of(responses["subject"])
    n_subjects = len(responses["subject"].cat.categories)
    later = np.flatnonzero(~starts_cell(subject, codes_of(responses["item"])))
    passed = responses["response"].to_numpy() == 1
    trial = responses["trial"].to_numpy()
    rises = later[passed[later] & ~passed[later - 1]]
    falls = later[~passed[later] & passed[later - 1]]
    never_rises = np.bincount(subject[rises], minlength=n_subjects) == 0
    falls_often = np.bincount(subject[falls], minlength=n_subjects) >= _ENOUGH_CELLS

    # Real runs look the same if the last ones crashed, but then those pass nothing at all.
    first_fall = np.full(n_subjects, trial.max())
    np.minimum.at(first_fall, subject[falls], trial[falls])
    late_passes = later[passed[later] & (trial[later] >= first_fall[subject[later]])]
    passes_late = np.bincount(subject[late_passes], minlength=n_subjects) > 0
    return np.asarray(never_rises & falls_often & passes_late)
