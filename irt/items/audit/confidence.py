"""What the subjects' confidence says of each item's key, which is its official answer.

A subject that is nearly always right when it is sure, and is sure of a wrong answer, casts doubt on
the key. A weak subject is often wrong however sure it is, so its word counts for little. All of
this is learnt from the subject's own responses, and needs no other subject.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtri

from irt.arrays import Bools, Floats, Ints, ratio, sum_by
from irt.data.columns import CONFIDENCE
from irt.data.columns.confidence import stored_probabilities
from irt.io.ids import codes_of
from irt.stats.regression import logistic_mode

MOST_ERROR_WHEN_SURE = 0.05
_SHORTEST_RECORD = 100  # responses
_WRONG_KEYS = 0.02  # the share of keys that is taken to be wrong, before any evidence
# Normal priors on the intercept and the slope of a subject's curve of errors.
_PRIOR_MEANS = np.array([0.0, -0.5])
_PRIOR_SDS = np.array([2.0, 1.0])


class Doubts(NamedTuple):
    """How far confidence speaks against each key.

    Attributes:
        of_item: For each item, from 0 to 1. It is 0.02 where confidence says nothing either way.
        accusations: The positions among the responses of the sure failures on doubted items, the
            most telling first.
        n_as_sure, n_right: For each response, its subject's record at that confidence, from
            `_records`. Both are 0 if it has no confidence.
        is_sure: For each response, whether its chance of being wrong is at most 5% in three ways:
            by the subject's own word, by its curve of errors, and by its record.
    """

    of_item: Floats
    accusations: Ints
    n_as_sure: Ints
    n_right: Ints
    is_sure: Bools


def weigh_confidence(responses: pd.DataFrame, n_items: int) -> Doubts | None:
    """Pool the evidence of passes and failures that have a confidence; None if none has.

    Let e be a response's error rate, from `_error_rates`. A failure is about 1 / e times as likely
    under a wrong key as under a right one, and a pass about e times. A subject's weight is the
    square of its odds of passing. Then, over the subjects that ran an item,

        evidence = -log e for a failure, and log e for a pass, averaged over any trials
        n        = (sum of weights)^2 / sum of weights^2
        doubt    = expit(logit 0.02 + sqrt(n) x the weighted mean of the evidence)

    Independent subjects would have n in place of its root, but models make the same mistakes. An
    item is doubted if its doubt is at least what one sure failure gives by itself.
    """
    confidence = stored_probabilities(responses, CONFIDENCE)
    if confidence is None:
        return None
    has_failed = responses["response"].to_numpy() == 0
    subject = codes_of(responses["subject"])
    item = codes_of(responses["item"])
    error_rate = np.full(len(responses), np.nan)
    n_as_sure, n_right = np.zeros((2, len(responses)), int)
    weight = np.zeros(len(responses))
    known = np.flatnonzero(~np.isnan(confidence))
    for rows in np.split(known, np.flatnonzero(np.diff(subject[known])) + 1):
        error_rate[rows] = _error_rates(confidence[rows], has_failed[rows])
        n_as_sure[rows], n_right[rows] = _records(confidence[rows], has_failed[rows])
        n_failures = has_failed[rows].sum()
        weight[rows] = ((len(rows) - n_failures + 1) / (n_failures + 1)) ** 2

    evidence = np.where(has_failed, -np.log(error_rate), np.log(error_rate))
    table = pd.DataFrame({"item": item, "subject": subject, "evidence": evidence, "weight": weight})
    pooled = _pooled(table.iloc[known].groupby(["item", "subject"]).mean(), n_items)

    chances_of_error = [1 - confidence, error_rate, 1 - ratio(n_right, n_as_sure)]
    is_sure = np.max(chances_of_error, axis=0).round(9) <= MOST_ERROR_WHEN_SURE
    is_doubted = pooled >= -np.log(MOST_ERROR_WHEN_SURE)
    accusations = np.flatnonzero(is_sure & has_failed & is_doubted[item])
    return Doubts(
        of_item=expit(logit(_WRONG_KEYS) + pooled),
        accusations=accusations[np.argsort(error_rate[accusations], kind="stable")],
        n_as_sure=n_as_sure,
        n_right=n_right,
        is_sure=is_sure,
    )


def _error_rates(confidence: Floats, has_failed: Bools) -> Floats:
    """Return how often one subject is wrong at the confidence of each of its m responses.

        e = expit(a + b z),   z = the normal quantile of (rank of the confidence - 1/2) / m

    a and b are at their posterior mode. Ranks are used since models are overconfident, and many of
    their values differ only past the sixth decimal.
    """
    ranks = pd.Series(confidence).rank().to_numpy()
    design = np.column_stack([np.ones(len(ranks)), ndtri((ranks - 0.5) / len(ranks))])
    coefficients = logistic_mode(design, has_failed.astype(float), _PRIOR_MEANS, _PRIOR_SDS)
    return np.asarray(expit(design @ coefficients))


def _records(confidence: Floats, has_failed: Bools) -> tuple[Ints, Ints]:
    """For each of a subject's responses, count those at least as sure, and their passes.

    The 100 surest always count, since a few can be right by luck. The record is a check on the
    curve, which can promise too much at its very end.
    """
    surest_first = np.argsort(-confidence, kind="stable")
    negated = -confidence[surest_first]
    shortest = negated[:_SHORTEST_RECORD][-1]
    n_as_sure = np.searchsorted(negated, np.maximum(-confidence, shortest), "right")
    return n_as_sure, np.cumsum(~has_failed[surest_first])[n_as_sure - 1]


def _pooled(cells: pd.DataFrame, n_items: int) -> Floats:
    """Return sqrt(n) x the weighted mean of each item's evidence, or 0 if it has none."""
    item = cells.index.get_level_values("item").to_numpy()
    weight = cells["weight"].to_numpy()
    weighted_sum = sum_by(item, n_items, weight * cells["evidence"].to_numpy())
    return np.nan_to_num(ratio(weighted_sum, np.sqrt(sum_by(item, n_items, weight**2))))
