"""Suspicion, moved by judges' opinions and by what the verdicts so far have shown."""

import numpy as np
import pandas as pd

from irt.arrays import Floats
from irt.stats.regression import logistic_mode

# The priors, in logits. With no verdicts they leave the first order as it is.
_PER_SUSPICION = 4.0  # from 5% flawed at a suspicion of 0 to about 70% at 1
_INTERCEPT = -3.0, 2.0
_SOLVE_RATE_SD = 1.0
_KIND_SD = 0.8  # of a topic's, or another covariate's, own effect
_OPINION = 1.0, 1.0  # A judge that is sure counts as a quarter of the scale of suspicion.


def learnt_suspicion(
    first: "pd.Series[float]",
    solve_rate: Floats,
    kinds: pd.DataFrame,
    opinions: pd.DataFrame,
    is_flawed: "pd.Series[bool]",
) -> "pd.Series[float]":
    """From a logistic model of the verdicts, at its posterior mode, on the scale of `first`:

        logit P(flawed) = a + 4 first + b solve rate + sum of the item's kinds' effects
                          + sum over judges of trust x flawed / the number of the item's judges

    The slope on `first` is fixed, since reviewed items have too narrow a range of it to show it.
    """
    said = opinions.pivot(columns="judge", values="flawed").reindex(first.index)
    said = said.div(said.count(axis=1).clip(lower=1), axis=0).fillna(0)
    seen = first.index.get_indexer(is_flawed.index)
    # Only a kind that has verdicts can move, so the others need no column.
    members = [
        codes[:, None] == np.unique(codes[seen][codes[seen] >= 0])
        for codes in (pd.factorize(column)[0] for _, column in kinds.items())
    ]
    moving = np.column_stack([np.nan_to_num(solve_rate), *members, said.to_numpy()])
    n_kinds, n_judges = sum(block.shape[1] for block in members), said.shape[1]
    priors = [
        _INTERCEPT,
        (_PER_SUSPICION, 1e-3),
        (0, _SOLVE_RATE_SD),
        *[(0, _KIND_SD)] * n_kinds,
        *[_OPINION] * n_judges,
    ]
    design = np.column_stack([np.ones(len(seen)), first.to_numpy()[seen], moving[seen]])
    centre, prior_sd = np.array(priors, float).T
    effects = logistic_mode(design, np.asarray(is_flawed, float), centre, prior_sd)[2:]
    # A judge that does worse than chance is ignored, and not reversed.
    effects[len(effects) - n_judges :] = effects[len(effects) - n_judges :].clip(min=0)
    return first + moving @ effects / _PER_SUSPICION
