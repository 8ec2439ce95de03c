"""Each subject's figure and rank, as the default ranking has them, without its intervals.

Other results take their order of subjects from here, so that they agree with the ranking.
"""

from dataclasses import replace

import pandas as pd

from irt.arrays import Floats
from irt.data import ResponseMatrix
from irt.data.history import Move
from irt.data.suite import checked_weights
from irt.errors import without_notices
from irt.models import Fit
from irt.models.fitting import fit_if_possible
from irt.subjects.estimator import Estimator
from irt.subjects.overall import overall_of
from irt.subjects.uneven import means_mislead, needs_fit_to_rank


def standings(matrix: ResponseMatrix, fit: Fit | None = None) -> pd.DataFrame:
    """Return each subject's overall `accuracy` and its `rank`, in the order of `matrix.subjects`.

    The rank follows ability if subjects ran such different items that `means_mislead`. Without a
    `fit`, one is made only if gaps call for it. No notice is given, since this serves other
    results.
    """
    with without_notices():
        if fit is None and needs_fit_to_rank(matrix):
            fit = fit_if_possible(matrix, None, consequence="")
        estimator = Estimator.of(matrix, "accuracy", checked_weights(matrix.benchmark, None))
        accuracy = overall_of(matrix, estimator, fit).intervals.mean
    if fit and means_mislead(matrix, fit):
        ranks = ranks_of(fit.subjects["ability"].to_numpy())
    else:
        ranks = ranks_of(accuracy)
    return pd.DataFrame({"accuracy": accuracy, "rank": ranks}, matrix.subjects.index)


def ranks_of(figures: Floats) -> Floats:
    """Rank figures from the highest, which is 1. Ties share the best rank, and NaN has none."""
    # Rounding keeps equal means equal, whatever the order in which they were summed.
    return pd.Series(figures).round(12).rank(method="min", ascending=False).to_numpy()


def before_and_after(old: ResponseMatrix, new: ResponseMatrix) -> pd.DataFrame:
    """Return the standings in two versions of a matrix, of the subjects that are in both."""
    before = standings(old).add_suffix("_before")
    after = standings(new).add_suffix("_after")
    moves = before.join(after, how="inner")
    return moves[["accuracy_before", "accuracy_after", "rank_before", "rank_after"]]


def with_moves_recorded(old: ResponseMatrix, new: ResponseMatrix) -> ResponseMatrix:
    """Record how each subject moved, in the step of `new`'s history that made it from `old`."""
    moves = before_and_after(old, new).round(9)
    rows = moves.astype(object).where(moves.notna(), None).itertuples(name=None)
    *earlier, last = new.benchmark.history
    last = last._replace(moves=tuple(Move(*row) for row in rows))
    return replace(new, benchmark=replace(new.benchmark, history=(*earlier, last)))
