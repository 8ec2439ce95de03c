"""The No-U-Turn sampler, for a density that gives its own gradient.

It is the multinomial form (Betancourt, 2017), with the step size found by dual averaging (Hoffman
and Gelman, 2014). Pyro's takes several times as long over each step as a small model's gradient.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from irt.arrays import Floats

LogDensity = Callable[[Floats], tuple[float, Floats]]
_ACCEPTANCE, _DEEPEST, _DIVERGENT = 0.7, 8, 1000.0
_PRIOR_DRAWS = 100  # The first guess, that every scale is 1, counts as so many.


class _Point(NamedTuple):
    position: Floats
    momentum: Floats
    log_density: float
    gradient: Floats


class _Tree(NamedTuple):
    """`near` and `far` are its ends, in the order of building."""

    near: _Point
    far: _Point
    chosen: _Point
    log_weight: float
    momentum: Floats  # the sum over its points
    has_ended: bool


def draws(
    density: LogDensity, start: Floats, n_warm_up: int, random: np.random.Generator
) -> Iterator[tuple[Floats, bool]]:
    """Without end, and with the warm-up first: a position, and whether its trajectory diverged."""
    point, scale = _Point(start, start, *density(start)), np.ones(len(start))
    step, early = _StepSize(0.2), []
    for k in range(n_warm_up):
        trajectory = _Trajectory(density, scale, step.now, random)
        point = trajectory.next_after(point)
        step.learn(trajectory.acceptance)
        if n_warm_up // 8 <= k < (settled := 3 * n_warm_up // 4):
            early.append(point.position)
            if k == settled - 1:
                variance = np.var(early, axis=0) * len(early) + _PRIOR_DRAWS
                scale, step = np.sqrt(variance / (len(early) + _PRIOR_DRAWS)), _StepSize(step.best)
        yield point.position, trajectory.has_diverged
    while True:
        trajectory = _Trajectory(density, scale, step.best, random)
        point = trajectory.next_after(point)
        yield point.position, trajectory.has_diverged


class _StepSize:
    def __init__(self, first: float) -> None:
        self.now = self.best = first
        self._centre, self._n, self._shortfall = math.log(2 * first), 0, 0.0

    def learn(self, acceptance: float) -> None:
        self._n += 1
        self._shortfall += (_ACCEPTANCE - acceptance - self._shortfall) / (self._n + 10)
        self.now = math.exp(self._centre - math.sqrt(self._n) * self._shortfall / 0.1)
        self.best *= (self.now / self.best) ** (self._n**-0.75)


class _Trajectory:
    def __init__(
        self, density: LogDensity, scale: Floats, step: float, random: np.random.Generator
    ) -> None:
        self._density, self._stride, self._random = density, step * scale, random
        self._energy, self._accepted, self._n_steps, self.has_diverged = 0.0, 0.0, 0, False

    @property
    def acceptance(self) -> float:
        return self._accepted / self._n_steps

    def next_after(self, point: _Point) -> _Point:
        point = point._replace(momentum=self._random.standard_normal(len(point.position)))
        self._energy = float(point.momentum @ point.momentum) / 2 - point.log_density
        tree, stride = _Tree(point, point, point, 0.0, point.momentum, False), self._stride
        for depth in range(_DEEPEST):
            if self._random.random() < 0.5:
                tree, stride = tree._replace(near=tree.far, far=tree.near), -stride
            tree = self._joined(tree, self._built(tree.far, depth, stride), favours_new=True)
            if tree.has_ended:
                break
        return tree.chosen

    def _built(self, point: _Point, depth: int, stride: Floats) -> _Tree:
        if depth:
            first = self._built(point, depth - 1, stride)
            if first.has_ended:
                return first
            return self._joined(first, self._built(first.far, depth - 1, stride), favours_new=False)
        momentum = point.momentum + stride * point.gradient / 2
        position = point.position + stride * momentum
        log_density, gradient = self._density(position)
        momentum += stride * gradient / 2
        gain = self._energy + log_density - float(momentum @ momentum) / 2
        self.has_diverged = not gain > -_DIVERGENT  # also if it is NaN
        self._accepted += 0 if self.has_diverged else math.exp(min(gain, 0))
        self._n_steps += 1
        new = _Point(position, momentum, log_density, gradient)
        return _Tree(new, new, new, gain, momentum, self.has_diverged)

    def _joined(self, old: _Tree, new: _Tree, favours_new: bool) -> _Tree:
        if new.has_ended:
            return old._replace(has_ended=True)
        log_weight = float(np.logaddexp(old.log_weight, new.log_weight))
        log_probability = new.log_weight - (old.log_weight if favours_new else log_weight)
        chosen = (
            new.chosen if self._random.random() < math.exp(min(log_probability, 0)) else old.chosen
        )
        total = old.momentum + new.momentum
        spans = (
            (old.near, new.far, total),
            (old.near, new.near, old.momentum + new.near.momentum),
            (old.far, new.far, new.momentum + old.far.momentum),
        )
        has_turned = any(a.momentum @ way <= 0 or b.momentum @ way <= 0 for a, b, way in spans)
        return _Tree(old.near, new.far, chosen, log_weight, total, has_turned)
