"""The item response function and its derivatives, on plain arrays.

    P(pass) = floor + (ceiling - floor) logistic(z),   z = slope x (ability - difficulty)

The slope is what users see as `discrimination`. The floor and the ceiling are held as two logits,
`guess` and `slip`, in a way that keeps the ceiling above the floor:

    floor = logistic(guess),   ceiling = 1 - (1 - floor) logistic(slip)

An argument named `asymptotes` holds neither of them (the 2PL), the guess (3PL) or both (4PL).
"""

from collections.abc import Sequence

import numpy as np

from irt.arrays import Floats

Asymptotes = Sequence[Floats] | Floats
# An item's parameters past slope and difficulty: its asymptotes, or the log gaps between grades.
Extras = Asymptotes

# The rows of an array of item parameters (parameters x items).
LOG_SLOPE = 0
DIFFICULTY = 1
SLOPE_AND_DIFFICULTY = slice(2)
EXTRAS = slice(2, None)

# The rows of `asymptotes`.
GUESS = 0
SLIP = 1

# The rows of an array that is by outcome.
PASS = 0
FAIL = 1

# Averaged over a normal of variance v, logistic(z) is near logistic(z / sqrt(1 + FLATTENING v)).
FLATTENING = np.float32(np.pi / 8)

# Exponents are clipped to this. Past it, float32 products are subnormal numbers, which are slow.
_LARGEST_EXPONENT = 30.0


def expit(z: Floats) -> Floats:
    """Return 1 / (1 + exp(-z)), with z clipped to within 30 of 0.

    On float32 this is several times faster than SciPy's.
    """
    probability: Floats = 1 / (1 + np.exp(np.clip(-z, -_LARGEST_EXPONENT, _LARGEST_EXPONENT)))
    return probability


def logit(p: Floats) -> Floats:
    """Return log(p / (1 - p))."""
    log_odds: Floats = np.log(p) - np.log1p(-p)
    return log_odds


def linear_predictor(points: Floats, parameters: Floats) -> Floats:
    """Return z (points x items), at the abilities `points`."""
    z: Floats = np.exp(parameters[LOG_SLOPE]) * (points[:, None] - parameters[DIFFICULTY])
    return z


def normalised_exp(logs: Floats, axis: int) -> Floats:
    """Return exp(logs - their maximum along the axis), at least exp(-30). It overwrites `logs`."""
    logs -= logs.max(axis=axis, keepdims=True)
    logs.clip(-_LARGEST_EXPONENT, 0, out=logs)  # This is several times faster than np.maximum.
    return np.exp(logs, out=logs)


def probabilities(z: Floats, asymptotes: Asymptotes) -> tuple[Floats, Floats]:
    """Return P(pass) and P(fail), with z clipped to within 30 of 0.

    Neither is found by subtracting the other from 1, so a tiny one keeps its digits.
    """
    odds = np.exp(np.clip(z, -_LARGEST_EXPONENT, _LARGEST_EXPONENT))
    fails = 1 / (1 + odds)
    passes = odds * fails
    if len(asymptotes) > SLIP:  # This share of passes become failures.
        slip = expit(asymptotes[SLIP])
        fails = fails + slip * passes
        passes = (1 - slip) * passes
    if len(asymptotes) > GUESS:  # Then this share of failures become passes.
        guess = expit(asymptotes[GUESS])
        passes = guess + (1 - guess) * passes
        fails = (1 - guess) * fails
    return passes, fails


def log_probabilities(z: Floats, asymptotes: Asymptotes) -> Floats:
    """Return log P(pass) and log P(fail), stacked on a new first axis."""
    if len(asymptotes):
        return np.log(probabilities(z, asymptotes))
    # log logistic(z) = min(z, 0) - log(1 + exp(-|z|)), and log logistic(-z) is that less z.
    logs = np.empty((2, *z.shape), z.dtype)
    tail = np.log(1 + np.exp(-np.abs(z).clip(0, _LARGEST_EXPONENT)))
    np.subtract(z.clip(-np.inf, 0), tail, out=logs[PASS])
    np.subtract(logs[PASS], z, out=logs[FAIL])
    return logs


def logit_derivatives(z: Floats, asymptotes: Asymptotes) -> list[Floats]:
    """Return the derivatives of logit P by z, and then by each asymptote's logit.

    With P = P(pass), L = logistic(z), g = logistic(guess) and s = logistic(slip):

        by z       (1 - g) (1 - s) L (1 - L) / (P (1 - P))
        by guess   g / P
        by slip    -(1 - g) (1 - s) L s / (P (1 - P))

    Without asymptotes the first is 1, and is given as one number that broadcasts.
    """
    if not len(asymptotes):
        return [np.ones_like(z, shape=(1,) * z.ndim)]
    passes, fails = probabilities(z, asymptotes)
    risen, not_risen = probabilities(z, ())
    guess = expit(asymptotes[GUESS])
    slip = expit(asymptotes[SLIP]) if len(asymptotes) > SLIP else np.zeros_like(guess)
    common_factor = (1 - guess) * (1 - slip) * risen / (passes * fails)
    derivatives: list[Floats] = [common_factor * not_risen, guess / passes, -common_factor * slip]
    return derivatives[: 1 + len(asymptotes)]


def floor_and_ceiling(asymptotes: Asymptotes) -> dict[str, Floats]:
    """Return the columns `floor` and `ceiling`, as far as the model has them."""
    columns = {}
    if len(asymptotes) > GUESS:
        columns["floor"] = expit(asymptotes[GUESS])
    if len(asymptotes) > SLIP:
        columns["ceiling"] = 1 - (1 - columns["floor"]) * expit(asymptotes[SLIP])
    return columns
