"""What trial numbers mean: which belong to real runs, and which cells have lost some.

A cell is one subject on one item. A real trial number names a run: trial 2 of one item and trial 2
of another happened together. Results that came as counts, such as "3 of 5 passed", have no runs.
Their passes are given the first numbers, so trial 2 of one item has nothing to do with trial 2 of
another.
"""

import numpy as np
import pandas as pd

from irt.arrays import Bools
from irt.data.cells import Cells, starts_cell
from irt.data.columns.known import FROM_COUNTS, TRIAL_FROM
from irt.io.ids import TEXT, categorical, codes_of

# In real runs, a cell with both passes and failures has all its passes first at most half of the
# time. The chance that 20 such cells all do is at most 1 in 2^20, or about one in a million.
_ENOUGH_CELLS = 20


def marked_as_counts(responses: pd.DataFrame, rows: Bools) -> pd.DataFrame:
    """Add the column `trial_from`, which says that the marked rows were made from counts."""
    codes = np.where(rows, np.int8(0), np.int8(-1))
    trial_from = categorical(codes, pd.Index([FROM_COUNTS], dtype=TEXT))
    return responses.assign(**{TRIAL_FROM: trial_from})


def made_from_counts(responses: pd.DataFrame) -> Bools:
    """Mark the rows whose trial numbers were made from counts.

    Either `trial_from` says so, or `_has_passes_first` marks the row's subject. That finds counts
    that were written out as trials before they reached irt. The rows must be ordered by subject,
    item and trial.
    """
    is_counted = _has_passes_first(responses)[codes_of(responses["subject"])]
    if TRIAL_FROM in responses:
        is_counted |= (responses[TRIAL_FROM] == FROM_COUNTS).to_numpy()
    return is_counted


def has_lost_trials(responses: pd.DataFrame, cells: Cells, is_reference: Bools) -> Bools:
    """Mark the cells that lack trials which the reference cells show they could have had.

    The reference cells, which `is_reference` marks, are those that the others are compared with. A
    cell is complete if it has every trial number that its subject has on any item. It is marked if
    it is not complete, and some reference cell on its item is complete or has more trials. If no
    cell has more than one trial, none is marked.

    Uneven trials can bias a mean: those that are missing on some items may have been the failures,
    and extra ones may be retries of failures. A trial that is missing on every item loses passes
    and failures alike, so it does not count. Nor does a short cell count if the reference cells on
    its item are incomplete and as short, since the item then seems to have fewer trials by design.
    """
    if not cells.repeated:
        return np.zeros(len(cells), bool)
    n_subjects, n_items = cells.shape
    trial = responses["trial"].to_numpy()
    was_run = np.zeros((n_subjects, int(trial.max()) + 1), bool)
    was_run[codes_of(responses["subject"]), trial] = True
    is_complete = cells.trials == was_run.sum(axis=1)[cells.subject]
    # A complete cell outranks any other, however few trials its subject ran.
    fullness = np.where(is_complete, np.inf, cells.trials)
    fullest_reference = np.zeros(n_items)
    np.maximum.at(fullest_reference, cells.item[is_reference], fullness[is_reference])
    return np.asarray(fullness < fullest_reference[cells.item])


def _has_passes_first(responses: pd.DataFrame) -> Bools:
    """Mark the subjects whose trials look like counts that were written out, passes first.

    A rise is a pass straight after a failure in its cell, and a fall is the opposite. Such a
    subject has no rise and at least `_ENOUGH_CELLS` falls. It also has a pass, not the first row of
    its cell, whose trial number is at least the lowest at which it has a fall.
    """
    subject = codes_of(responses["subject"])
    n_subjects = len(responses["subject"].cat.categories)
    trial = responses["trial"].to_numpy()
    passed = responses["response"].to_numpy() == 1

    later_rows = np.flatnonzero(~starts_cell(subject, codes_of(responses["item"])))
    rises = later_rows[passed[later_rows] & ~passed[later_rows - 1]]
    falls = later_rows[~passed[later_rows] & passed[later_rows - 1]]
    never_rises = np.bincount(subject[rises], minlength=n_subjects) == 0
    falls_often = np.bincount(subject[falls], minlength=n_subjects) >= _ENOUGH_CELLS

    # Real runs look the same if the last ones crashed, but then those pass nothing at all.
    first_fall = np.full(n_subjects, trial.max())
    np.minimum.at(first_fall, subject[falls], trial[falls])
    is_late = trial[later_rows] >= first_fall[subject[later_rows]]
    late_passes = later_rows[passed[later_rows] & is_late]
    passes_late = np.bincount(subject[late_passes], minlength=n_subjects) > 0
    return np.asarray(never_rises & falls_often & passes_late)
