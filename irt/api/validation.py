"""`irt.validate` as users call it. The method is in `irt.models.validation`."""

from collections.abc import Sequence

import pandas as pd

from irt.data import ResponseMatrix
from irt.interface import public
from irt.models.validation import MODELS, cross_validate


@public
def validate(
    matrix: ResponseMatrix,
    models: Sequence[str] = MODELS,
    *,
    folds: int = 5,
    seed: int = 0,
) -> pd.DataFrame:
    """Cross-validate each model on held-out cells, beside a baseline. Best first.

    A cell is all the trials of one subject on one item, and the baseline predicts it by the item's
    mean. Of a large matrix, only as many folds are held out as make up 150,000 cells.

    A model is one of `fit`'s, or `2pl-2d`, `2pl-3d` and so on for several dimensions. `behind` is a
    model's log-loss less the best one's, and `behind_se` its standard error. `calibration_error` is
    the mean gap between predicted and observed success, over ten bins of predictions, each weighted
    by its number of cells.

    Where responses are scores, the measure is `rmse`, as a share of the scale, and the baseline
    adds a subject's effect to the item's mean. The models are by default `auto`, `rasch`, `2pl`
    and, where there are few grades, `graded`.

    >>> irt.validate(irt.simulate(20, 100), ["2pl"]).index[0]
    '2pl'
    """
    if isinstance(models, str):
        models = [models]
    chosen = None if models is MODELS else models  # Without a choice, the responses decide.
    return cross_validate(matrix, chosen, folds, seed).scores
