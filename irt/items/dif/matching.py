"""Each item's responses against ability, the matching variable, and what the focal group adds."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit

from irt import models
from irt.arrays import Bools, Floats, Ints, blocks, ratio, sum_rows
from irt.data import cells_of, subset
from irt.data.response_matrix import ResponseMatrix
from irt.errors import IrtError, without_notices
from irt.items.dif.groups import SubjectGroups
from irt.models.fitted import Fit, predictor_of
from irt.stats.multiplicity import ALPHA, benjamini_hochberg
from irt.stats.regression import Regression, meta_regression
from irt.stats.tails import saddlepoint_p

_PURIFYING_ROUNDS = 3
_UNUSUAL = 2.5  # standard errors from the median advantage, past which an item measures no ability
_LEAST_SUBJECTS = 6
# Prior sds, in logits: of an item's level, of the bend of its curve, and of an advantage.
_LEVEL, _BEND, _ADVANTAGE = 5.0, 0.25, 2.5


@dataclass(frozen=True, eq=False)
class Matching:
    """The null model is logit p = c + a ability + b ability^2, with priors on each item's c, a, b.

    The slope and the bend are the item's own, or else a group that is stronger would seem to be
    helped by every steep item.
    """

    matrix: ResponseMatrix
    means: Floats  # items x subjects, 0 where unobserved
    ran: Bools
    ability: Floats
    is_focal: Bools
    slope: tuple[float, float]  # the prior's mean and sd
    dispersion: Floats  # of each item, as the fit has it

    @cached_property
    def probability(self) -> Floats:
        return expit(self._modes(self._design)[0] @ self._design.T).clip(1e-6, 1 - 1e-6)

    @cached_property
    def p_values(self) -> Floats:
        """The score test of sum f (y - p), with f what ability leaves of being focal."""
        p_values, design = np.ones(len(self.means)), self._design
        for block in blocks(len(self.means), (1 << 20) // len(design)):
            probability, ran = self.probability[block], self.ran[block]
            variance = probability * (1 - probability) * ran
            explained = np.linalg.solve(
                self._curvature(design, variance, block),
                ((variance * self.is_focal) @ design)[..., None],
            )
            contrast = np.where(ran, self.is_focal - explained[..., 0] @ design.T, 0.0)
            residuals = (self.means[block] - probability) * ran
            dispersion = self._dispersion[block]
            if self._has_shares:  # Scores need not vary as the model says, so this is a sandwich.
                seen = ((contrast * residuals) ** 2).sum(axis=1) * self._inflation[block]
                dispersion = np.maximum(
                    dispersion, seen / ((contrast**2 * variance).sum(axis=1) + 1e-12)
                )
            scale = np.sqrt(dispersion)
            p_values[block] = saddlepoint_p(
                contrast, probability, (residuals @ self.is_focal) / scale
            )
        return p_values

    def advantages(self) -> tuple[Floats, Floats]:
        """In logits, with standard errors."""
        modes, curvature = self._modes(np.column_stack([self._design, self.is_focal]))
        return modes[:, -1], np.sqrt(np.linalg.inv(curvature)[:, -1, -1] * self._dispersion)

    def on_set(self, is_in: Bools, is_out: Bools) -> Regression | None:
        """Each subject's lead on these items over the rest, in logits, regressed on its group.

        Subjects are the clusters, so one's own taste for a topic counts as noise.
        """
        residuals, variance = (one / self.dispersion[:, None] for one in self._residuals)
        (inside, n_in), (outside, n_out) = (
            (chosen @ residuals, chosen @ variance) for chosen in (is_in, is_out)
        )
        has_both = (n_in > 0) & (n_out > 0)
        design = np.column_stack([self._design, self.is_focal])[has_both]
        if not 0 < self.is_focal[has_both].sum() < len(design) or len(design) < design.shape[1] + 2:
            return None
        lead = inside[has_both] / n_in[has_both] - outside[has_both] / n_out[has_both]
        noise = np.median(self._dispersion / self.dispersion) * (
            1 / n_in[has_both] + 1 / n_out[has_both]
        )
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
        """Of scores and of means of trials: the item's own, or the usual if that is more."""
        if not self._has_shares:
            return np.ones(len(self.means))
        residuals, variance = self._residuals
        squared, expected = (residuals**2).sum(axis=1) * self._inflation, variance.sum(axis=1)
        usual = self.dispersion * squared.sum() / (self.dispersion @ expected)
        return np.asarray(np.maximum(squared / (expected + 1e-9), usual).clip(1e-3, 1))

    @property
    def _has_shares(self) -> bool:
        return cells_of(self.matrix).repeated or not cells_of(self.matrix).is_binary

    @cached_property
    def _inflation(self) -> Floats:
        """For the three parameters that each item's residuals have given up."""
        return np.asarray((n := self.ran.sum(axis=1)) / np.maximum(n - 3, 1))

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
        """Items x parameters, against a likelihood that counts each score as one trial."""
        return np.outer(
            self.dispersion,
            np.array([_LEVEL, self.slope[1], _BEND, _ADVANTAGE])[: design.shape[1]] ** -2,
        )

    def _curvature(self, design: Floats, variance: Floats, items: slice = slice(None)) -> Floats:
        k = design.shape[1]
        pairs = (design[:, :, None] * design[:, None]).reshape(-1, k * k)
        return np.asarray(
            (variance @ pairs).reshape(-1, k, k) + self._precision(design)[items, None] * np.eye(k)
        )


def matched(matrix: ResponseMatrix, fit: Fit, groups: SubjectGroups, original: Ints) -> Matching:
    """Near copies in one group, which share an `original`, count as one, with their mean."""
    cells = cells_of(matrix)
    is_used = groups.is_known & (cells.items_per_subject > 0)
    units = (2 * original + groups.is_focal)[is_used]
    is_focal = np.unique(units) % 2 == 1
    if len(is_focal) < _LEAST_SUBJECTS or is_focal.all() or not is_focal.any():
        raise IrtError(
            f"There are too few subjects to tell: {is_focal.sum()} with {groups.name} and "
            f"{(~is_focal).sum()} without, not counting near copies. Give {_LEAST_SUBJECTS} "
            "or more."
        )

    def pooled(values: Floats) -> Floats:
        own = values[is_used]
        return ratio(sum_rows(np.nan_to_num(own), units), sum_rows(1.0 * ~np.isnan(own), units))

    means, slopes = (
        pooled(cells.dense(cells.means, dtype=np.float32)).T,
        fit.items["discrimination"],
    )
    matching = Matching(
        matrix,
        np.nan_to_num(means),
        ~np.isnan(means),
        pooled(predictor_of(fit).ability),
        is_focal,
        (slopes.median(), max(slopes.std(), abs(slopes.median()) / 2, 0.3)),
        np.ones(len(means)) * predictor_of(fit).curves.family.dispersion,
    )
    # Purification: items that help a group raise its ability, which hides them and accuses others.
    left_out = np.zeros(len(means), bool)
    for _ in range(_PURIFYING_ROUNDS):
        if not (left_out.any() or benjamini_hochberg(matching.p_values, 2 * ALPHA).any()):
            break
        advantage, se = matching.advantages()
        flagged = np.abs(advantage - np.median(advantage)) > _UNUSUAL * se
        if (flagged == left_out).all() or flagged.mean() > 0.8:
            break
        with without_notices():
            purer = models.fit(subset(matrix, ~flagged))
        matching, left_out = replace(matching, ability=pooled(predictor_of(purer).ability)), flagged
    return matching
