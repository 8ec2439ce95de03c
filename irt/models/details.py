"""`Fit.details`: what a fit records of its method. It is plain JSON, and is saved as it stands."""

from typing import Any, TypedDict

from irt.data.scales import PASS_OR_FAIL, Scale, to_json
from irt.models.families import Family


class Anchoring(TypedDict):
    """How a fit was put on the scale of an earlier one."""

    subjects: int  # the number of shared subjects from which the line between the scales was found
    items: int  # and of shared items
    se: float  # the standard error of that line's intercept


class PredictiveCheck(TypedDict):
    """One statistic of the matrix, beside its values on matrices simulated from the posterior."""

    statistic: str
    observed: float
    lower: float  # 95% of the simulated values lie from `lower` to `upper`
    upper: float
    p: float  # the share above the observed one, ties as half; near 0 or 1, the model misses


class Details(TypedDict, total=False):
    """Each key is there only where it applies."""

    iterations: int
    prior: list[list[float]]  # for each item parameter, the mean and log sd of its learnt prior
    reliability: float  # of an anchored fit, before the link's uncertainty joined its errors
    automatic: bool  # whether the responses chose the model, as they do by default
    asymptotes_sought: bool  # whether they were tested for a floor and a ceiling
    blank_runs: list[str]  # the subjects that gained nothing, and were left out of the scale
    trial_correlation: float  # between the trials of one subject on one item
    dispersion: float  # of scores: their variance over that of a pass or failure
    scale: dict[str, Any]  # the responses' scale, unless that is plain passes and failures
    anchor: Anchoring
    responses: str  # the fingerprint of the matrix, by which a selection of it is recognised
    whole: tuple[int, int]  # of a fit cut down to a selection: the subjects and items first fitted

    # Of a suite, which is a matrix of several benchmarks
    predictable: list[str]  # the benchmarks that at least 3 subjects ran along with some other
    unusual: list[tuple[str, str, float]]  # subject, benchmark and z of each surprising result

    # Of the Bayesian methods, nuts and svi
    dimensions: int
    draws: int
    chains: int
    seed: int

    # Of nuts
    r_hat: float  # the largest of any parameter
    effective_sample_size: float  # the smallest of any parameter
    divergences: int
    predictive_checks: list[PredictiveCheck]


def scale_details(scale: Scale, family: Family) -> Details:
    """Return the keys `scale` and `dispersion`, where they apply."""
    details: Details = {}
    if scale != PASS_OR_FAIL:
        details["scale"] = to_json(scale)
    if family.learnt_dispersion is not None:
        details["dispersion"] = family.learnt_dispersion
    return details
