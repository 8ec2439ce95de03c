"""Stochastic variational inference: the posterior as independent normals.

With q(vector) = N(mean, diag(sd^2)), it maximises the evidence lower bound

    E_q[log joint(vector)] + sum log sd

by Adam's steps, each on one draw from q and, if there are many responses, a random batch of them.
The vector has an entry for each parameter. An entry of 0 stands for the estimate of the default fit
(by variational EM), and 1 for about a standard error more, so q starts as N(0, 1).

The steps are those of Pyro's `SVI` with `Trace_ELBO` and `Adam`, and a test holds them to that.
They are written out because Pyro's tracing of a step takes longer than the step, and the imports of
PyTorch's first optimiser take longer than a whole small fit.
"""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from irt import progress
from irt.models.bayes.density import Density

MAX_ROUNDS = 200
_STEPS_PER_ROUND = 40
_LEARNING_RATES = (0.1, 0.04, 0.015)
_LEAST_GAIN = 2e-4  # in the bound, for each row of responses
_DRAWS_FOR_BOUND = 3

SMALLEST_BATCH = 1 << 15  # rows of responses
_MOST_BATCHES = 20

# Adam's usual constants.
_GRADIENT_DECAY = 0.9
_SQUARE_DECAY = 0.999
_EPSILON = 1e-8


class Approximation(NamedTuple):
    """The fitted normals, the number of steps taken, and whether the last round gained little."""

    mean: Tensor
    sd: Tensor
    n_steps: int
    has_settled: bool

    def draws(self, n_draws: int) -> Iterator[Tensor]:
        """Draw vectors in mirrored pairs, so that their mean is exactly the approximation's.

        An odd `n_draws` is rounded down.
        """
        for _ in range(n_draws // 2):
            offset = self.sd * torch.randn_like(self.sd)
            yield self.mean + offset
            yield self.mean - offset


def approximate(density: Density) -> Approximation:
    """Maximise the bound. Each learning rate is kept until a round of steps gains little.

    A round is 40 steps, and little is at most 0.0002 for each row of responses. The search stops
    unsettled if it reaches `MAX_ROUNDS` rounds in all.
    """
    normals = torch.stack([density.zeros(), density.zeros()])
    mean, log_sd = normals  # These are views, so they follow the steps.
    # Every check of the bound uses the same noise, so that a change in it is not chance.
    noise = torch.randn(_DRAWS_FOR_BOUND, len(mean), device=mean.device)

    n_rounds = 0
    bound = -torch.inf
    with progress.step("Fitting", len(_LEARNING_RATES)) as advance:
        for rate in _LEARNING_RATES:
            adam = Adam(normals, rate)
            gain = torch.inf
            while gain > _LEAST_GAIN and n_rounds < MAX_ROUNDS:
                for _ in range(_STEPS_PER_ROUND):
                    adam.climb(gradient_of_bound(density, mean, log_sd))
                n_rounds += 1
                previous_bound = bound
                bound = _bound_per_row(density, mean, log_sd, noise)
                gain = bound - previous_bound
            advance(1)
    return Approximation(mean, log_sd.exp(), n_rounds * _STEPS_PER_ROUND, gain <= _LEAST_GAIN)


def gradient_of_bound(density: Density, mean: Tensor, log_sd: Tensor) -> Tensor:
    """Estimate the bound's derivatives by `mean` and by `log_sd` (2 x the vector's size).

    At a draw mean + offset, where the log joint has the gradient g, they are g and g x offset + 1.
    """
    rows = _random_batch(density.n_rows, mean.device)
    offset = log_sd.exp() * torch.randn_like(mean)
    gradient = density.gradient(mean + offset, rows)
    return torch.stack([gradient, gradient * offset + 1])


class Adam:
    """Adam's steps uphill, which change `position` in place.

        step = rate x m / (sqrt(v) + epsilon)

    m and v are exponentially weighted means of the gradients so far, and of their squares.
    """

    def __init__(self, position: Tensor, rate: float) -> None:
        self._position = position
        self._rate = rate
        self._n_steps = 0
        self._mean_gradient = torch.zeros_like(position)
        self._mean_square = torch.zeros_like(position)

    def climb(self, gradient: Tensor) -> None:
        """Take one step, given the gradient at the position."""
        self._n_steps += 1
        self._mean_gradient.lerp_(gradient, self._weight_of_latest(_GRADIENT_DECAY))
        self._mean_square.lerp_(gradient * gradient, self._weight_of_latest(_SQUARE_DECAY))
        spread = self._mean_square.sqrt().add_(_EPSILON)
        self._position.addcdiv_(self._mean_gradient, spread, value=self._rate)

    def _weight_of_latest(self, decay: float) -> float:
        """Return the latest step's share of the weights 1, decay, decay^2... of all the steps."""
        return (1 - decay) / (1 - decay**self._n_steps)


def _random_batch(n_rows: int, device: torch.device) -> Tensor | None:
    """Draw the positions of some rows, with replacement, or give None for all of them.

    A batch is a twentieth of the rows, and at least `SMALLEST_BATCH`.
    """
    size = max(SMALLEST_BATCH, n_rows // _MOST_BATCHES)
    if size >= n_rows:
        return None
    return torch.randint(n_rows, (size,), device=device).sort().values


def _bound_per_row(density: Density, mean: Tensor, log_sd: Tensor, noise: Tensor) -> float:
    vectors = mean + log_sd.exp() * noise
    mean_log_joint = sum(density.value(vector) for vector in vectors) / len(vectors)
    return (mean_log_joint + float(log_sd.sum())) / density.n_rows
