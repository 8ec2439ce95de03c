"""The hints and the objective by which the default fit chooses its curve, worked out by hand."""

import numpy as np
import pytest
from scipy.special import expit, logsumexp

from irt.models.em import items
from irt.models.em.asymptotes import corner
from irt.models.em.iteration import FitInProgress
from irt.models.em.start import rough_start
from irt.models.logistic import GUESS, SLIP
from irt.models.options import SPECIFICATIONS
from tests.support import matrix_of, simulate
from tests.support.em import sample_of


def test_a_corner_counts_the_weakest_on_the_items_that_the_stronger_half_fail():
    values = np.array(
        [
            [1, 0, 0, 0, 1, 0, 0, 0],
            [0, 0, 0, 0, 1, 1, 1, 0],
            [0, 0, 0, 0, 1, 1, 1, 1],
            [0, 0, 0, 0, 1, 1, 1, 1],
        ]
    )
    ability = np.arange(4.0)
    assert corner(sample_of(matrix_of(values)), ability, GUESS) == 1 / 4
    assert corner(sample_of(matrix_of(1 - values)), -ability, SLIP) == 1 / 4


def objective_by_sampling(fit, responses):
    """Integrate each item over draws from its prior, and each subject over a normal posterior."""
    random = np.random.default_rng(0)
    log_slope, difficulty, *guess = random.normal(
        fit.prior.mean, fit.prior.sd, (20_000, len(fit.prior.mean))
    ).T
    floor = expit(guess[0]) if guess else 0
    points, weights = np.polynomial.hermite_e.hermegauss(5)
    log_likelihood = 0
    for point, weight in zip(points, weights / weights.sum(), strict=True):
        ability = (fit.ability + point * fit.ability_sd)[:, None]
        passes = floor + (1 - floor) * expit(np.exp(log_slope) * (ability - difficulty))
        passes = passes.clip(1e-12, 1 - 1e-12)
        log_likelihood += weight * (
            responses.T @ np.log(passes) + (1 - responses.T) @ np.log1p(-passes)
        )
    divergence = (fit.ability**2 + fit.ability_sd**2 - 1) / 2 - np.log(fit.ability_sd)
    return (logsumexp(log_likelihood, axis=1) - np.log(len(difficulty))).sum() - divergence.sum()


@pytest.mark.parametrize("asymptotes", [{}, {GUESS: 0.2}], ids=["2pl", "3pl"])
@pytest.mark.parametrize("grid_up_to", [200, 0], ids=["grid", "newton"])
def test_the_objective_is_the_items_evidence_less_the_subjects_divergence(
    asymptotes, grid_up_to, monkeypatch
):
    monkeypatch.setattr(items, "GRID_UP_TO", grid_up_to)
    matrix = simulate(120, 30, floor=0.2).matrix
    sample = sample_of(matrix)
    fit = FitInProgress(sample, rough_start(sample, SPECIFICATIONS["2pl"], asymptotes))
    assert fit.iterate_to(0.05, 100)
    expected = objective_by_sampling(fit, matrix.wide().to_numpy(float))
    assert fit.lower_bound() == pytest.approx(expected, abs=1.5)
