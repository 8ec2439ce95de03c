"""The floor under a subject's score: what doing nothing gets on the items that it ran."""

from dataclasses import replace

import numpy as np

from irt.arrays import Floats
from irt.data.default_passes import default_scores
from irt.subjects.estimator import Estimator


def floors_of(estimator: Estimator, metric: str, weights: Floats) -> Floats | None:
    """Return each subject's figure had it done nothing, as the same mean over the same items.

    There is none unless the metric gives partial credit, and some test is marked as passing by
    default. A benchmark with no such mark counts as 0.
    """
    scores = {}
    for name, benchmark in estimator.benchmarks.items():
        is_on_scores = metric == "accuracy" and benchmark.benchmark.scale.has_scores
        scores[name] = default_scores(benchmark) if metric == "score" or is_on_scores else None
    if all(by_item is None for by_item in scores.values()):
        return None

    idle = {}
    for name, values in estimator.values.items():
        by_item = scores[name]
        value = np.zeros(len(values.item)) if by_item is None else by_item[values.item]
        idle[name] = replace(values, value=value)
    return replace(estimator, values=idle, label_errors=None).figures().overall(weights).mean
