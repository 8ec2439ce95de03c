"""`irt.dif` as users call it. The method is in `irt.items.dif`."""

import pandas as pd

from irt.data import ResponseMatrix
from irt.interface import public
from irt.items.dif.advantages import find_advantages
from irt.models import Fit
from irt.present.items.dif import advantage_findings


@public
def dif(
    matrix: ResponseMatrix,
    by: str,
    focal: object = None,
    *,
    across: str | None = None,
    fit: Fit | None = None,
) -> pd.DataFrame:
    """Find items that are easier for one group of subjects: differential item functioning.

    The group in question is called the focal group. Its `advantage` on an item is how much better
    it does than the other subjects at equal ability, in logits. Rows go from the smallest `p` up.
    Of the `flagged` items at most 5% are expected to be chance. An advantage may come from training
    data, a grader that prefers a style, or a real skill; these data cannot say which.

    Args:
        by: A column of the subjects (not of the items), or "subject" for their ids.
        focal: The focal group's value, or a condition such as ">=2025-01-01".
        across: Give a row for each value of this item column instead, with the advantage on those
            items over the rest. A condition, such as "date>=2024-06-01", makes two sets.
        fit: The fit whose abilities are held equal. It may be of a whole that `matrix` is a
            selection of.

    >>> matrix = irt.simulate(40, 60)
    >>> int(irt.dif(matrix, "true_ability", ">0")["flagged"].sum())
    0
    """
    advantages = find_advantages(matrix, by, focal, across, fit)
    frame = advantages.table
    frame.attrs["findings"] = tuple(advantage_findings(advantages, matrix.benchmark.subject_noun))
    frame.attrs["focal"] = advantages.focal_name
    return frame
