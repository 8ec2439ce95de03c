"""Each item's responses against ability, and what the focal kind adds to that."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from irt.arrays import Bools, Floats, blocks
from irt.stats.regression import Regression, meta_regression
from irt.stats.tails import saddlepoint_p

# Prior sds, in logits: of an item's level, of the bend of its curve, and of an advantage.
_LEVEL, _BEND, _ADVANTAGE = 5.0, 0.25, 2.5


@dataclass(frozen=True, eq=False)
class Matching:
    """The null model is logit p = c + a ability + b ability^2, with priors on each item's c, a, b.

    The slope and the bend are the item's own, or else a kind that is stronger would seem to be
    favoured by every steep item.
    """

    means: Floats  # items x subjects, 0 where unobserved
    ran: Bools
    ability: Floats
    is_focal: Bools
    slope: tuple[float, float]  # the prior's mean and sd
    has_shares: bool

    @cached_property
    def probability(self) -> Floats:
        return expit(self._modes(self._design)[0] @ self._design.T).clip(1e-6, 1 - 1e-6)

    def p_values(self) -> Floats:
        """The score test of sum f (y - p), with f the part of the kind that ability leaves over."""
        p_values, design = np.ones(len(self.means)), self._design
        for block in blocks(len(self.means), (1 << 20) // len(design)):
            probability, ran = self.probability[block], self.ran[block]
            variance = probability * (1 - probability) * ran
            explained = np.linalg.solve(
                self._curvature(design, variance), ((variance * self.is_focal) @ design)[..., None]
            )
            contrast = np.where(ran, self.is_focal - explained[..., 0] @ design.T, 0.0)
            residuals = (self.means[block] - probability) * ran
            scale = np.sqrt(self._dispersion[block])
            p_values[block] = saddlepoint_p(
                contrast, probability, (residuals @ self.is_focal) / scale
            )
        return p_values

    def advantages(self) -> tuple[Floats, Floats]:
        """In logits, with standard errors."""
        modes, curvature = self._modes(np.column_stack([self._design, self.is_focal]))
        return modes[:, -1], np.sqrt(np.linalg.inv(curvature)[:, -1, -1] * self._dispersion)

    def on_set(self, is_in: Bools, is_out: Bools) -> Regression | None:
        """Each subject's lead on these items over the rest, in logits, regressed on its kind.

        Subjects are the clusters, so one's own taste for a topic counts as noise.
        """
        residuals, variance = self._residuals
        (inside, n_in), (outside, n_out) = (
            (chosen @ residuals, chosen @ variance) for chosen in (is_in, is_out)
        )
        has_both = (n_in > 0) & (n_out > 0)
        design = np.column_stack([self._design, self.is_focal])[has_both]
        if not 0 < self.is_focal[has_both].sum() < len(design) or len(design) < design.shape[1] + 2:
            return None
        lead = inside[has_both] / n_in[has_both] - outside[has_both] / n_out[has_both]
        noise = np.median(self._dispersion) * (1 / n_in[has_both] + 1 / n_out[has_both])
        return meta_regression(design, lead, noise)

    @cached_property
    def _design(self) -> Floats:
        return np.column_stack([self.ability**0, self.ability, self.ability**2 - 1])

    @cached_property
    def _residuals(self) -> tuple[Floats, Floats]:
        return (self.means - self.probability) * self.ran, self.probability * (
            1 - self.probability
        ) * self.ran

    @cached_property
    def _dispersion(self) -> Floats:
        """Scores and means of trials vary less than coins: the item's own, or the usual if more."""
        if not self.has_shares:
            return np.ones(len(self.means))
        residuals, variance = self._residuals
        n = self.ran.sum(axis=1)
        squared, expected = (
            (residuals**2).sum(axis=1) * n / np.maximum(n - 3, 1),
            variance.sum(axis=1),
        )
        return np.asarray(
            np.clip(squared / (expected + 1e-9), squared.sum() / expected.sum(), None).clip(1e-3, 1)
        )

    def _modes(self, design: Floats) -> tuple[Floats, Floats]:
        centre = np.array([0, self.slope[0], 0, 0])[: design.shape[1]]
        modes = np.tile(centre, (len(self.means), 1))
        for _ in range(50):
            probability = expit(modes @ design.T)
            curvature = self._curvature(design, probability * (1 - probability) * self.ran)
            gradient = ((self.means - probability) * self.ran) @ design - (
                modes - centre
            ) * self._precision(design)
            step = np.linalg.solve(curvature, gradient[..., None])[..., 0]
            modes += step / np.maximum(np.abs(step).max(axis=1, keepdims=True), 1)
            if np.abs(step).max() < 1e-4:
                break
        return modes, curvature

    def _precision(self, design: Floats) -> Floats:
        return np.reciprocal(
            np.square([_LEVEL, self.slope[1], _BEND, _ADVANTAGE][: design.shape[1]]), dtype=float
        )

    def _curvature(self, design: Floats, variance: Floats) -> Floats:
        k = design.shape[1]
        pairs = (design[:, :, None] * design[:, None]).reshape(-1, k * k)
        return np.asarray((variance @ pairs).reshape(-1, k, k) + np.diag(self._precision(design)))
