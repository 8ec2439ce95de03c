"""`irt.label_sheet`."""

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
    """A random sample of responses, with a column `label` to fill in for `rank` or `compare`.

    It has `n` for each subject and benchmark, or as many as bring its figure within `margin` of
    what labelling everything would give. It hides the grader's verdict, and keeps any `labels` so
    far. Those count toward `n` among responses of their own verdict, so after labelling the
    failures you are given passes. Subjects share their items where they can, which steadies their
    differences.

    >>> irt.label_sheet(irt.simulate(3, 100), 20).shape
    (60, 4)
    """
    return sheet_of(draw_sample(matrix, n, margin, labels, seed), matrix)
