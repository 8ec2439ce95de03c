"""The objective of marginal maximum likelihood (`mml`), in which abilities are integrated out.

    sum_s log sum_k w_k prod_j P(y_sj | item j, ability x_k)  -  penalty

The subjects are s and the items j. The x_k are 61 points from -6 to 6, and the w_k their standard
normal weights (Bock and Aitkin, 1981). Items have no prior. The penalty is a weak one on just those
parameters that the data leave infinite or undefined, such as those of an item that all passed.

An item's parameters are a slope, an intercept and any extras: z = slope x ability + intercept. The
extras are the logits that set its floor and ceiling, or the log gaps between its grades. An array
of parameters is parameters x items. An outcome is a pass, a failure or a grade.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from irt.arrays import Floats, blocks
from irt.models.nodes import Nodes
from irt.models.sufficient_statistics import Matrix

NODES = Nodes(-6.0, 0.2, 61)
POINTS = np.linspace(-6, 6, 61)  # the nodes, in double precision
_LOG_WEIGHTS = -(POINTS**2) / 2 - logsumexp(-(POINTS**2) / 2)

# The first two rows of an array of parameters.
SLOPE = 0
INTERCEPT = 1

# The search keeps these two within so much of 0.
LARGEST_SLOPE = 30.0
LARGEST_INTERCEPT = 100.0

# The weak prior is N(1, 1) on a slope, and N(0, 5^2) on an intercept.
WEAK_SLOPE_PRECISION = 1.0
WEAK_INTERCEPT_PRECISION = 1 / 25

# At a slope of 1, an intercept is about this many times the log odds over all subjects.
INTERCEPT_PER_LOG_ODDS = 1.2

_LEAST_LOG_POSTERIOR = -100  # Smaller weights would give subnormal products, which are slow.
_NEGLIGIBLE_WEIGHT = 1e-8
_LEAST_INFORMATION = 1e-8  # It keeps an item's information invertible.
_SUBJECTS_PER_BLOCK = 4096


@dataclass(frozen=True, eq=False)
class MarginalLikelihood(ABC):
    """The objective and its derivatives. A subclass gives the probability of each outcome.

    Attributes:
        responses: For each outcome, the matrix of how often it occurred (subjects x items).
        centre, precision: The penalty is sum precision x (parameter - centre)^2 / 2.
        start: Where the search begins (parameters x items).
        limits: The largest size that the search may give each row of the parameters.
    """

    responses: tuple[Matrix, ...]
    centre: Floats
    precision: Floats
    start: Floats
    limits: Floats

    @abstractmethod
    def log_terms(self, parameters: Floats) -> Floats:
        """Return the log probability of each outcome (outcomes x points x items)."""

    @abstractmethod
    def log_means(self, parameters: Floats) -> Floats:
        """Return log m and log (1 - m) of the expected response m (2 x points x items)."""

    @abstractmethod
    def scores(self, parameters: Floats) -> Floats:
        """Return the derivatives of the log terms (outcomes x parameters x points x items)."""

    @abstractmethod
    def derivatives(self, counts: Floats, parameters: Floats) -> tuple[Floats, Floats]:
        """Return the gradient and the expected information, were these the counts at the points.

        `counts` is outcomes x points x items, and the information parameters x parameters x items.
        """

    @abstractmethod
    def item_columns(self, parameters: Floats) -> dict[str, Floats]:
        """Return the columns that show the items' extra parameters to a reader."""

    def posterior(self, parameters: Floats) -> tuple[Floats, float]:
        """Return each subject's posterior (subjects x points), and the marginal log-likelihood."""
        by_outcome = zip(self.responses, self.log_terms(parameters), strict=True)
        log_joint = sum(matrix @ log_terms.T for matrix, log_terms in by_outcome) + _LOG_WEIGHTS
        log_marginal = logsumexp(log_joint, axis=1, keepdims=True)
        posterior = np.exp(np.maximum(log_joint - log_marginal, _LEAST_LOG_POSTERIOR))
        return posterior, float(log_marginal.sum())

    def value_and_gradient(self, parameters: Floats) -> tuple[float, Floats]:
        """Return the objective and its gradient.

        By Fisher's identity, the gradient is the same as if abilities were known, with each
        subject's responses spread over the points by its posterior.
        """
        posterior, log_likelihood = self.posterior(parameters)
        gradient, _ = self.derivatives(self._expected_counts(posterior), parameters)
        offset = parameters - self.centre
        penalty = float((self.precision * offset**2).sum()) / 2
        return log_likelihood - penalty, gradient - self.precision * offset

    def complete_information(self, parameters: Floats) -> Floats:
        """Return the information if abilities were known (parameters x parameters x items).

        It includes the penalty's precision.
        """
        posterior, _ = self.posterior(parameters)
        _, information = self.derivatives(self._expected_counts(posterior), parameters)
        diagonal = np.eye(len(parameters))[:, :, None]
        return information + diagonal * (self.precision + _LEAST_INFORMATION)

    def missing_information(self, parameters: Floats) -> Floats:
        """Return the information that is lost since abilities are unknown (Louis, 1982).

            sum_s (E[u_s u_s'] - E[u_s] E[u_s]')

        u_s is the score of subject s's responses at an ability, and E the mean over its posterior.
        The rows and columns are those of the flattened parameters.
        """
        posterior, _ = self.posterior(parameters)
        scores = self.scores(parameters)
        missing = np.zeros((parameters.size, parameters.size))
        for block in blocks(len(posterior), _SUBJECTS_PER_BLOCK):
            responses = np.array([_as_dense(matrix[block]) for matrix in self.responses])
            mean_score = np.zeros((len(posterior[block]), parameters.size))
            for point, weight in enumerate(posterior[block].T):
                subjects = np.flatnonzero(weight > _NEGLIGIBLE_WEIGHT)
                score = np.einsum("osj,opj->spj", responses[:, subjects], scores[:, :, point])
                score = score.reshape(len(subjects), parameters.size)
                mean_score[subjects] += weight[subjects, None] * score
                score *= np.sqrt(weight[subjects, None])
                missing += score.T @ score
            missing -= mean_score.T @ mean_score
        return missing

    def _expected_counts(self, posterior: Floats) -> Floats:
        return np.array([posterior.T @ matrix for matrix in self.responses])


def _as_dense(matrix: Matrix) -> Floats:
    return matrix if isinstance(matrix, np.ndarray) else np.asarray(matrix.toarray())
