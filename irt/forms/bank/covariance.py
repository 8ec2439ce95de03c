"""How items vary together across subjects, without ever forming an items x items matrix.

Responses are taken as  mean + factors' z + noise,  with z standard normal and independent noise.
Some factors trace the item curves across abilities. Some let items with like curves depart from
them together, as they do for a subject unlike any seen. The rest hold what the reference subjects'
residuals have in common, which is where a second skill or a shared weakness shows.
"""

from dataclasses import dataclass

import numpy as np

from irt.arrays import Floats, Ints

_EXPLAINED = 0.02  # the share of an item's variance that a kernel's factors may leave out


@dataclass(frozen=True, eq=False)
class Covariance:
    """The factors are those of `own`, and those of `standard` times each item's `scale`.

    They are held apart since `standard` is large, and is the same for every subject.
    """

    mean: Floats
    own: Floats  # factors x items
    standard: Floats  # factors x items
    scale: Floats
    noise: Floats  # variances
    weights: Floats  # each item's share of the accuracy
    solve_rate: Floats  # of the subjects that matter most

    def factors(self, items: Ints | slice = slice(None)) -> Floats:
        return np.vstack([self.own[:, items], self.standard[:, items] * self.scale[items]])

    def predict(self, items: Ints, responses: Floats) -> tuple[float, float]:
        """The mean and standard deviation of accuracy, given the responses to these items."""
        seen = self.factors(items).astype(float)
        weighted = seen / self.noise[items]
        left = self.weights.copy()
        left[items] = 0
        shares = left.astype(self.standard.dtype)
        unseen = np.concatenate([self.own @ shares, self.standard @ (self.scale * shares)])
        if len(items) < len(seen):  # Woodbury's identity gives the same from a smaller system.
            between = np.diag(self.noise[items]) + seen.T @ seen
            solved = unseen - seen @ np.linalg.solve(between, unseen @ seen)
        else:
            solved = np.linalg.solve(np.eye(len(seen)) + weighted @ seen.T, unseen)
        total = (
            responses @ self.weights[items]
            + self.mean @ left
            + solved @ weighted @ (responses - self.mean[items])
        )
        variance = solved @ unseen + self.noise @ left**2
        return float(total), float(np.sqrt(variance))


class Conditioning:
    """What each further item would tell about accuracy, as items are observed one by one."""

    def __init__(self, covariance: Covariance) -> None:
        self._factors, self._noise = covariance.factors(), covariance.noise
        n_factors, n_items = self._factors.shape
        self._posterior = np.eye(n_factors)  # of z, given the items so far
        self._weights = covariance.weights
        self._unseen = self._factors @ self._weights
        self._variance = np.einsum("fj,fj->j", self._factors, self._factors) + self._noise
        self.is_seen = np.zeros(n_items, bool)

    def gains(self) -> Floats:
        """How much each item would lower the variance of the accuracy."""
        with_total = (self._posterior @ self._unseen).astype(
            self._factors.dtype
        ) @ self._factors + self._noise * self._weights
        return np.where(self.is_seen, 0, with_total**2 / self._variance)

    def observe(self, item: int) -> None:
        loadings = self._factors[:, item]
        direction = self._posterior @ loadings
        direction /= np.sqrt(loadings @ direction + self._noise[item])
        self._posterior -= np.outer(direction, direction)
        self._unseen -= loadings * self._weights[item]
        explained = (direction.astype(self._factors.dtype) @ self._factors) ** 2
        self._variance = np.maximum(self._variance - explained, self._noise)
        self.is_seen[item] = True


def kernel_factors(features: Floats, length: float, most: int) -> Floats:
    """F, with F'F near exp(-|x - x'|^2 / 2 length^2) between the columns of `features`.

    By Cholesky's method, pivoting on the item that is least explained so far.
    """
    factors, unexplained = (
        np.zeros((most, features.shape[1]), np.float32),
        np.ones(features.shape[1]),
    )
    for k in range(most):
        pivot = int(unexplained.round(6).argmax())
        if unexplained[pivot] < _EXPLAINED:
            return factors[:k]
        kernel = np.exp(-((features - features[:, pivot, None]) ** 2).sum(axis=0) / (2 * length**2))
        factors[k] = (kernel - factors[:k, pivot] @ factors[:k]) / np.sqrt(unexplained[pivot])
        unexplained -= factors[k] ** 2
    return factors


def principal_factors(rows: Floats, most: int) -> Floats:
    """At most so many rows, with as much as they can hold of the rows' cross-products."""
    if len(rows) <= most:
        return rows.astype(np.float32)
    if len(rows) > rows.shape[1]:
        values, vectors = np.linalg.eigh(rows.T @ rows)
        return np.asarray((vectors * np.sqrt(np.maximum(values, 0))).T[::-1][:most], np.float32)
    return np.asarray(np.linalg.eigh(rows @ rows.T)[1].T[::-1][:most] @ rows, np.float32)
