"""Whether plain means can order subjects that ran different items."""

import numpy as np
import pandas as pd

from irt.arrays import Bools, blocks, sum_by
from irt.data import Cells, ResponseMatrix, cells_of
from irt.data.storage.trials import has_lost_trials
from irt.models.fitted import Fit, predictor_of
from irt.models.logistic import expit
from irt.subjects.headlines import full_runs

_WIDE_MARGIN = 0.05  # of the scale
BY_ABILITY = (
    "The order follows ability, since subjects ran such different items that their plain means "
    "mislead."
)


def lacks_trials(benchmark: ResponseMatrix) -> Bools:
    """By subject: whether it has lost trials that another subject has."""
    cells = cells_of(benchmark)
    is_short = has_lost_trials(benchmark.responses, cells, np.ones(len(cells), bool))
    return np.bincount(cells.subject[is_short], minlength=cells.shape[0]) > 0


def has_partial_runs(cells: Cells) -> bool:
    return bool((~full_runs(cells) & (cells.items_per_subject > 0)).any())


def means_mislead(cells: Cells, fit: Fit) -> bool:
    """Whether any subject has as high a mean as one that would beat it widely on all items.

    For that, a partial run is completed by what the fit expects of the items that it lacks.
    """
    if not has_partial_runs(cells):
        return False
    predictor, is_full, is_run = predictor_of(fit), full_runs(cells), cells.subjects_per_item > 0
    curves, ability, own = (
        predictor.marginal_curves,
        predictor.ability,
        cells.take(~is_full[cells.subject]),
    )
    total = np.interp(ability, curves.nodes.points, expit(curves.logits[:, is_run]).sum(axis=1))
    for block in blocks(len(own), 1 << 18):
        expected = expit(curves.logits_of(ability[own.subject[block]], own.item[block]))
        total += sum_by(own.subject[block], len(total), own.means[block] - expected)
    completed = pd.Series(np.where(is_full, cells.accuracy, total / is_run.sum()))
    by_mean = completed.groupby(cells.accuracy.round(12))
    return bool((by_mean.max().cummax() - by_mean.min()).max() > _WIDE_MARGIN)


def as_ordered_by(ranking: pd.DataFrame, metric: str) -> tuple[pd.DataFrame, str]:
    """What a ranking's order follows, and the ranking with that as `lower` and `upper`."""
    if "ability_lower" not in ranking:
        return ranking, metric
    return ranking.assign(lower=ranking["ability_lower"], upper=ranking["ability_upper"]), "ability"
