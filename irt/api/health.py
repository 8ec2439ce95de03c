"""`irt.health` as users call it. The method is in `irt.items.health`."""

import pandas as pd

from irt.data import ResponseMatrix
from irt.interface import public
from irt.items.health import health_of
from irt.models import Fit
from irt.present.items.health import health_frame
from irt.subjects.leaders import contests_in


@public
def health(
    matrix: ResponseMatrix,
    top: int | None = None,
    *,
    cost: str | None = None,
    fit: Fit | None = None,
) -> pd.DataFrame:
    """Say whether each benchmark is still worth running.

    There is a row for each benchmark, or for each block where different subjects ran different
    items. It is about the `n_subjects` that ran nearly all of its `n_items`. If those are under
    half of all who ran any, it is `ragged`, and is about them all.

    - `best` is the mean of the `leader`, on the items that it ran. On scores it is a share of the
      scale, and `score_best` is in the scale's units.
    - `solvable` is the share of the items that anyone passes or, on scores, on which anyone gets
      more than the worst. `floor` is what guessing gets, where the items have choices, or what
      doing nothing does, where tests are marked `passes_by_default`.
    - `reliability`, from 0 to 1, is how well the items tell the subjects apart. `reliability_top`
      is the same among the `n_top` leaders: the first `top`, or by default the strongest quarter
      and at least five. `tied_first` counts the subjects that may be first.
    - It is `saturated` if its `condition` is "at ceiling", where the leaders have nearly reached
      what is solvable, or "tied at top", where it tells the others apart but not them. The other
      conditions are "healthy", "no clear leader" and "too few subjects".

    For a suite, `tau_without` is Kendall's tau between the ranking with a benchmark and without it,
    and `could_go` marks the one that is best dropped, if any is. `cost` is what one subject's run
    takes, and `cost_share` its part of the whole. It is summed from the responses' column `cost`,
    by default one that is named like a price or a count of tokens. With none, it counts attempts.

    >>> irt.health(irt.simulate(10, 400))["saturated"].tolist()
    [False]
    """
    return health_frame(health_of(contests_in(matrix, fit), top, cost))
