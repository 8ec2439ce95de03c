"""How often a better judgment overturns the grader, on each item.

That judgment is a trusted label of a response or, where there is none, the result of a benchmark's
extended tests, in the responses' column `false_pass`.
"""

import numpy as np
import pandas as pd

from irt.arrays import Floats
from irt.data import ResponseMatrix
from irt.data.columns import FALSE_PASS
from irt.data.columns.confidence import stored_probabilities
from irt.io.ids import codes_of

_HALF = 0.5  # of the scale


def count_overturns(matrix: ResponseMatrix, labels: Floats | None) -> pd.DataFrame | None:
    """Return a row of counts for each item, or None if no response was judged again.

    `labels` has a label or NaN for each response. The columns are `n_passes` and `n_failures`, of
    those that were judged again, `n_false_passes` and `n_false_failures`, and `n_labels`. A score
    counts as a pass from half of its scale, and is overturned by a label half the scale away.
    """
    responses = matrix.responses
    false_pass = stored_probabilities(responses, FALSE_PASS)
    if labels is None and false_pass is None:
        return None
    unknown = np.full(len(responses), np.nan)
    labels = unknown if labels is None else labels
    false_pass = unknown if false_pass is None else false_pass

    has_label = ~np.isnan(labels)
    # Without a label, the grade in question is the base tests' pass, whatever the response is.
    graded = np.where(has_label, responses["response"].to_numpy(float), 1)
    trusted = np.where(has_label, labels, 1 - false_pass)
    is_pass = (graded >= _HALF) & ~np.isnan(trusted)
    is_failure = graded < _HALF
    marks = {
        "n_passes": is_pass,
        "n_false_passes": is_pass & (graded - trusted >= _HALF),
        "n_failures": is_failure,
        "n_false_failures": is_failure & (trusted - graded >= _HALF),
        "n_labels": has_label,
    }
    item = codes_of(responses["item"])
    n_items = len(matrix.items)
    counts = {name: np.bincount(item[mark], minlength=n_items) for name, mark in marks.items()}
    return pd.DataFrame(counts, matrix.items.index)
