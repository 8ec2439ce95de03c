"""What a fit records of its method. Each key is there only where it applies."""

from typing import Any, TypedDict

import numpy as np

from irt.data.scales import PASS_OR_FAIL, Scale, to_json
from irt.models.families import Continuous, Family


class Anchoring(TypedDict):
    """How many the link rests on, and its standard error."""

    subjects: int
    items: int
    se: float


class PredictiveCheck(TypedDict):
    statistic: str
    observed: float
    lower: float
    upper: float
    p: float


class Details(TypedDict, total=False):
    iterations: int
    prior: list[list[float]]
    better_model: str | None
    trial_correlation: float
    dispersion: float
    scale: dict[str, Any]
    anchor: Anchoring
    # Of a suite: the benchmarks that enough subjects link, and each subject, benchmark and z.
    predictable: list[str]
    unusual: list[tuple[str, str, float]]
    # Of nuts and svi
    dimensions: int
    draws: int
    chains: int
    seed: int
    r_hat: float
    effective_sample_size: float
    divergences: int
    predictive_checks: list[PredictiveCheck]


def of_scale(scale: Scale, family: Family) -> Details:
    """Nothing for passes and failures, so that the first release can open their fit."""
    details: Details = {} if scale == PASS_OR_FAIL else {"scale": to_json(scale)}
    if isinstance(family, Continuous):
        details["dispersion"] = float(np.mean(family.dispersion))
    return details
