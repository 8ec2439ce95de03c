"""The item response function, P = floor + (ceiling - floor) logistic(z), and its derivatives.

The asymptotes are held as logits: floor = logistic(guess), ceiling = 1 - (1 - floor)
logistic(slip), which keeps the ceiling above the floor. `asymptotes` holds none of them (2PL),
the guess (3PL), or both (4PL).
"""

from collections.abc import Sequence

import numpy as np

from irt.arrays import Floats

Asymptotes = Sequence[Floats] | Floats
Extras = Asymptotes  # an item's further parameters: its asymptotes, or the gaps between its grades

# The rows of an array of item parameters, and those of an array by outcome.
LOG_SLOPE, DIFFICULTY, EXTRAS = 0, 1, slice(2, None)
SLOPE_AND_DIFFICULTY = slice(2)
PASS, FAIL = 0, 1
# Averaged over a normal of variance v, logistic(z) is near logistic(z / sqrt(1 + v pi / 8)).
FLATTENING = np.float32(np.pi / 8)  # MacKay, 1992
_FAR = 30.0  # Past this, float32 products fall among the subnormal numbers, which are slow.


def expit(z: Floats) -> Floats:
    """As SciPy's, but several times faster on float32."""
    result: Floats = 1 / (1 + np.exp(np.clip(-z, -_FAR, _FAR)))
    return result


def logit(p: Floats) -> Floats:
    result: Floats = np.log(p) - np.log1p(-p)
    return result


def linear_predictor(points: Floats, parameters: Floats) -> Floats:
    """z = discrimination x (ability - difficulty), as points x items."""
    z: Floats = np.exp(parameters[LOG_SLOPE]) * (points[:, None] - parameters[DIFFICULTY])
    return z


def normalised_exp(logs: Floats, axis: int) -> Floats:
    """exp(logs - their maximum along the axis), in place."""
    logs -= logs.max(axis=axis, keepdims=True)
    logs.clip(-_FAR, 0, out=logs)  # With two bounds it is several times faster than maximum.
    return np.exp(logs, out=logs)


def probabilities(z: Floats, asymptotes: Asymptotes) -> tuple[Floats, Floats]:
    """The probabilities of a pass and of a failure, each exact also when it is tiny."""
    odds = np.exp(np.clip(z, -_FAR, _FAR))
    fails = 1 / (1 + odds)
    passes = odds * fails
    if len(asymptotes) > 1:
        slip = expit(asymptotes[1])
        passes, fails = (1 - slip) * passes, fails + slip * passes
    if len(asymptotes) > 0:
        guess = expit(asymptotes[0])
        passes, fails = guess + (1 - guess) * passes, (1 - guess) * fails
    return passes, fails


def log_probabilities(z: Floats, asymptotes: Asymptotes) -> Floats:
    """log P(pass) and log P(fail), stacked on a new first axis."""
    if len(asymptotes):
        return np.log(probabilities(z, asymptotes))
    logs = np.empty((2, *z.shape), z.dtype)
    np.subtract(z.clip(-np.inf, 0), np.log(1 + np.exp(-np.abs(z).clip(0, _FAR))), out=logs[PASS])
    np.subtract(logs[PASS], z, out=logs[FAIL])
    return logs


def logit_derivatives(z: Floats, asymptotes: Asymptotes) -> list[Floats]:
    """The derivatives of logit P(pass) by z, and by each asymptote's logit."""
    if not len(asymptotes):
        return [np.ones_like(z, shape=(1,) * z.ndim)]
    passes, fails = probabilities(z, asymptotes)
    rise, rest = probabilities(z, ())
    guess = expit(asymptotes[0])
    slip = expit(asymptotes[1]) if len(asymptotes) > 1 else np.zeros_like(guess)
    scaled = (1 - guess) * (1 - slip) * rise / (passes * fails)
    derivatives: list[Floats] = [scaled * rest, guess / passes, -scaled * slip]
    return derivatives[: 1 + len(asymptotes)]


def floor_and_ceiling(asymptotes: Asymptotes) -> dict[str, Floats]:
    columns = {}
    if len(asymptotes) > 0:
        columns["floor"] = expit(asymptotes[0])
    if len(asymptotes) > 1:
        columns["ceiling"] = 1 - (1 - columns["floor"]) * expit(asymptotes[1])
    return columns
