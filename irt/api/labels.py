"""`irt.label_sheet` as users call it. The method is in `irt.subjects.labels.sampling`."""

import pandas as pd

from irt.data import ResponseMatrix
from irt.interface import public
from irt.present.subjects.label_sheet import sheet_of
from irt.subjects.labels import Labels
from irt.subjects.labels.sampling import draw_sample


@public
def label_sheet(
    matrix: ResponseMatrix,
    n: int | None = None,
    *,
    margin: float | None = None,
    labels: Labels = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Draw random responses, with a column `label` to fill in for `rank` or `compare`.

    A label is a trusted verdict on a response, which is used to correct the automatic grader. The
    sheet has `n` responses for each subject and benchmark. Given `margin` in place of `n`, it has
    enough that each subject's corrected accuracy is within `margin` of what labelling everything
    would give, with 95% confidence. It hides the grader's verdict.

    Any `labels` so far are kept, and count toward `n`. But a label on a response that the grader
    failed cannot take the place of one that it passed, or the reverse. So if you have labelled only
    failures, you are given passes, and the sheet may have more than `n`.

    Subjects get the same items where they can, which makes the differences between them more
    precise.

    >>> irt.label_sheet(irt.simulate(3, 100), 20).shape
    (60, 4)
    """
    return sheet_of(draw_sample(matrix, n, margin, labels, seed), matrix)
