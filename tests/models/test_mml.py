from itertools import product

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

import irt
from irt.models import estimate
from tests.support import matrix_of, noticed, simulate

# Bock and Lieberman (1970), LSAT section 6: how many gave each pattern, from 00000 to 11111.
LSAT6 = [
    3,
    6,
    2,
    11,
    1,
    1,
    3,
    4,
    1,
    8,
    0,
    16,
    0,
    3,
    2,
    15,
    10,
    29,
    14,
    81,
    3,
    28,
    15,
    80,
    16,
    56,
    21,
    173,
    11,
    61,
    28,
    298,
]


@pytest.fixture(scope="module")
def lsat():
    return matrix_of(np.repeat(list(product((0, 1), repeat=5)), LSAT6, axis=0))


def test_the_2pl_matches_r(lsat):
    """In R: summary(ltm::ltm(LSAT ~ z1))"""
    fit = irt.fit(lsat, method="mml")
    assert fit.log_likelihood == pytest.approx(-2466.653, abs=0.002)
    assert fit.items["discrimination"].tolist() == pytest.approx(
        [0.8254, 0.7229, 0.8905, 0.6886, 0.6575], abs=0.002
    )
    assert fit.items["difficulty"].tolist() == pytest.approx(
        [-3.3597, -1.3696, -0.2799, -1.8659, -3.1236], abs=0.005
    )
    assert fit.items["se"].tolist() == pytest.approx(
        [0.8669, 0.3073, 0.0997, 0.4341, 0.8700], rel=0.01
    )


def test_rasch_matches_r(lsat):
    """In R: summary(ltm::rasch(LSAT))"""
    fit = irt.fit(lsat, "rasch", "mml")
    assert fit.log_likelihood == pytest.approx(-2466.938, abs=0.002)
    assert fit.items[["discrimination", "discrimination_se"]].iloc[0].tolist() == pytest.approx(
        [0.7551, 0.0694], abs=0.001
    )
    assert fit.items["se"].tolist() == pytest.approx(
        [0.3266, 0.1422, 0.0977, 0.1691, 0.2510], rel=0.01
    )


def test_the_default_fit_agrees_where_subjects_are_many(lsat):
    at_its_peak = estimate(lsat, tolerance=0.01)
    gaps = at_its_peak.predict() - irt.fit(lsat, method="mml").predict()
    assert gaps.abs().max(axis=None) < 0.05


def test_the_likelihood_is_the_integral_over_ability():
    matrix = simulate(40, 4, 3).matrix
    fit = irt.fit(matrix, "rasch", "mml")
    slope, difficulty = fit.items[["discrimination", "difficulty"]].to_numpy().T
    rows = 2 * matrix.wide().to_numpy() - 1
    probabilities = [
        stats.norm.expect(lambda at, row=row: np.prod(expit(row * slope * (at - difficulty))))
        for row in rows
    ]
    assert fit.log_likelihood == pytest.approx(np.log(probabilities).sum(), abs=1e-3)


def test_intervals_cover():
    hits = []
    for seed in range(10):
        truth = simulate(800, 12, seed)
        items = irt.fit(truth.matrix, method="mml").items
        hits += [*(items["lower"] < truth.difficulty) & (truth.difficulty < items["upper"])]
    assert np.mean(hits) == pytest.approx(0.95, abs=0.04)


@pytest.mark.parametrize("model", ["3pl", "4pl"])
def test_asymptotes_raise_the_likelihood(model):
    truth = simulate(1500, 15, floor=0.2)
    fit = irt.fit(truth.matrix, model, "mml")
    assert fit.log_likelihood > irt.fit(truth.matrix, method="mml").log_likelihood
    assert 0.05 < fit.items["floor"].median() < 0.35


def test_a_constant_item_is_finite_and_marked():
    values = simulate(300, 8).matrix.wide().to_numpy().copy()
    values[:, 0] = 1
    fit = irt.fit(matrix_of(values), method="mml")
    assert fit.converged
    assert fit.items["on_prior"].iloc[0]
    assert np.isfinite(fit.items["difficulty"]).all()


def test_too_few_subjects_get_a_warning():
    with noticed("ran off toward infinity.*default method"):
        assert not irt.fit(simulate(10, 100).matrix, method="mml").converged
