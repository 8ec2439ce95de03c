"""A normal model of one subject's responses to all items, to predict the unseen from the seen.

    responses = mean + F' z + noise,   z ~ N(0, I),   noise ~ N(0, diag(d))

F is factors x items, so the responses' covariance is F'F + diag(d). A benchmark may have many
thousands of items, and that items x items matrix is never formed. What is predicted is always the
subject's accuracy, which is w . responses for the items' weights w.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from irt.arrays import Floats, Ints

_NEGLIGIBLE = 0.02  # the share of an item's variance that a kernel's factors may leave out


class Prediction(NamedTuple):
    """A predicted accuracy, with its standard deviation."""

    accuracy: float
    sd: float


@dataclass(frozen=True, eq=False)
class Covariance:
    """The model's parameters. F is `own_factors` on top of `standard_factors` x `scale`.

    The two are held apart since `standard_factors` is large, and is the same for every subject.

    Attributes:
        mean: Each item's expected response.
        own_factors: The rows of F that depend on the subject's level of ability.
        standard_factors: The other rows, as they would be for responses of variance 1.
        scale: What each item's column of `standard_factors` is multiplied by.
        noise: The variances d.
        weights: Each item's share w of the accuracy.
    """

    mean: Floats
    own_factors: Floats
    standard_factors: Floats
    scale: Floats
    noise: Floats
    weights: Floats

    def factors(self, items: Ints | slice = slice(None)) -> Floats:
        """Return these items' columns of F."""
        scaled = self.standard_factors[:, items] * self.scale[items]
        return np.vstack([self.own_factors[:, items], scaled])

    def predict(self, items: Ints, responses: Floats) -> Prediction:
        """Return the distribution of accuracy, given the responses y to the items seen.

        With the subscripts s for the items seen and u for the unseen ones,

            accuracy = w_s . y + w_u . mean_u + g' P F_s D_s^-1 (y - mean_s)
            variance = g' P g + sum_u w_u^2 d_u

        where D = diag(d) and g = F_u w_u. P = (I + F_s D_s^-1 F_s')^-1 is the posterior covariance
        of z.
        """
        unseen_weights = self.weights.copy()
        unseen_weights[items] = 0
        unseen_loadings = self._factors_times(unseen_weights)  # g

        seen_factors = self.factors(items).astype(float)
        seen_noise = self.noise[items]
        solved = _posterior_covariance_times(unseen_loadings, seen_factors, seen_noise)  # P g
        adjustment = solved @ (seen_factors / seen_noise) @ (responses - self.mean[items])

        accuracy = responses @ self.weights[items] + self.mean @ unseen_weights + adjustment
        variance = solved @ unseen_loadings + self.noise @ unseen_weights**2
        return Prediction(float(accuracy), float(np.sqrt(variance)))

    def _factors_times(self, by_item: Floats) -> Floats:
        """Return F times a vector, without forming F or copying it to another type."""
        by_item = by_item.astype(self.standard_factors.dtype)
        standard_part = self.standard_factors @ (self.scale * by_item)
        return np.concatenate([self.own_factors @ by_item, standard_part])


def _posterior_covariance_times(vector: Floats, factors: Floats, noise: Floats) -> Floats:
    """Return (I + F D^-1 F')^-1 times a vector, by whichever of two equal systems is smaller."""
    n_factors, n_items = factors.shape
    if n_items < n_factors:  # By Woodbury's identity, it is I - F (D + F'F)^-1 F'.
        between_items = np.diag(noise) + factors.T @ factors
        return np.asarray(vector - factors @ np.linalg.solve(between_items, vector @ factors))
    return np.linalg.solve(np.eye(n_factors) + (factors / noise) @ factors.T, vector)


class Conditioning:
    """What each further item would tell about accuracy, as items are observed one by one.

    That depends only on which items were observed, and not on the responses. P and g are as in
    `Covariance.predict`.
    """

    def __init__(self, covariance: Covariance) -> None:
        self._factors = covariance.factors()
        self._noise = covariance.noise
        self._weights = covariance.weights
        n_factors, n_items = self._factors.shape
        # These four are kept up to date with the items observed so far.
        self._is_seen = np.zeros(n_items, bool)
        self._posterior = np.eye(n_factors)  # P, the covariance of z
        self._unseen_loadings = self._factors @ self._weights  # g = F_u w_u
        self._variances = np.einsum("fj,fj->j", self._factors, self._factors) + self._noise

    def gains(self) -> Floats:
        """Return how much each item would lower the variance of the accuracy; 0 if it was seen.

        That is cov(item, accuracy)^2 / var(item). For item j, whose column of F is f_j, the
        covariance is g' P f_j + d_j w_j, and the variance is f_j' P f_j + d_j.
        """
        direction = (self._posterior @ self._unseen_loadings).astype(self._factors.dtype)
        with_accuracy = direction @ self._factors + self._noise * self._weights
        return np.where(self._is_seen, 0, with_accuracy**2 / self._variances)

    def observe(self, item: int) -> None:
        """Condition on an item not yet seen: P loses k k', where k = P f / sqrt(f' P f + d)."""
        loadings = self._factors[:, item]
        update = self._posterior @ loadings
        update /= np.sqrt(loadings @ update + self._noise[item])
        self._posterior -= np.outer(update, update)
        self._unseen_loadings -= loadings * self._weights[item]
        explained = (update.astype(self._factors.dtype) @ self._factors) ** 2
        self._variances = np.maximum(self._variances - explained, self._noise)
        self._is_seen[item] = True


def kernel_factors(features: Floats, length: float, most: int) -> Floats:
    """Return F with at most `most` rows, such that F'F is near exp(-|x - x'|^2 / (2 length^2)).

    x and x' are two items' columns of `features`. The method is Cholesky's, pivoting each time on
    the item whose variance is least explained so far. It stops early once under 2% of every item's
    variance is unexplained.
    """
    n_items = features.shape[1]
    factors = np.zeros((most, n_items), np.float32)
    unexplained = np.ones(n_items)
    for row in range(most):
        pivot = int(unexplained.round(6).argmax())  # Rounding breaks ties alike on any machine.
        if unexplained[pivot] < _NEGLIGIBLE:
            return factors[:row]
        squared_distances = ((features - features[:, pivot, None]) ** 2).sum(axis=0)
        kernel = np.exp(-squared_distances / (2 * length**2))
        explained = factors[:row, pivot] @ factors[:row]
        factors[row] = (kernel - explained) / np.sqrt(unexplained[pivot])
        unexplained -= factors[row] ** 2
    return factors


def principal_factors(rows: Floats, most: int) -> Floats:
    """Return F with at most `most` rows, such that F'F is as near as can be to R'R, for rows R.

    Those are R's leading principal components, found from the smaller of R'R and R R'.
    """
    n_rows, n_columns = rows.shape
    if n_rows <= most:
        return rows.astype(np.float32)
    if n_rows > n_columns:
        eigenvalues, eigenvectors = np.linalg.eigh(rows.T @ rows)
        components = (eigenvectors * np.sqrt(np.maximum(eigenvalues, 0))).T
        return np.asarray(components[::-1][:most], np.float32)
    _, eigenvectors = np.linalg.eigh(rows @ rows.T)
    return np.asarray(eigenvectors.T[::-1][:most] @ rows, np.float32)
