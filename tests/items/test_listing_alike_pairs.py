"""Which pairs of subjects are listed as the closest, and what is made of the list."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy.stats import false_discovery_control, norm

from irt.items.alike_pairs import AlikePairs, find_alike_pairs
from irt.items.similarity import ResidualCorrelations
from tests.support import frame, noticed


def residuals_of(n_subjects, n_items, shared=0.0, ran=True):
    """Scores about a half, of whose variance the share `shared` is common to all subjects."""
    random = np.random.default_rng(0)
    common = np.sqrt(shared) * random.normal(size=n_items)
    noise = np.sqrt(1 - shared) * random.normal(size=(n_subjects, n_items))
    ran = np.broadcast_to(ran, noise.shape)
    residuals = 0.1 * (common + noise) * ran
    ids = frame(noise).index
    return ResidualCorrelations(
        ids, (0.5 + residuals) * ran, residuals, 0.01 * ran, np.arange(n_items)
    )


def test_the_pairs_worth_testing_reach_six_tenths_of_the_critical_z():
    residuals = residuals_of(100, 100, shared=0.3)
    correlations = residuals.correlations[np.triu_indices(100, 1)]
    promising = correlations[correlations * 10 >= 0.6 * norm.isf(0.05 / 4950)]
    assert 2000 < len(promising) < 4950
    listed = find_alike_pairs(residuals).pairs["correlation"]
    assert listed.to_numpy() == pytest.approx(np.sort(promising)[::-1])


@pytest.mark.parametrize(
    ("n_subjects", "shared", "n_listed"), [(63, 0, 1953), (64, 0, 2000), (640, 0.99, 200_000)]
)
def test_the_list_has_from_2000_to_200000_pairs_or_all(n_subjects, shared, n_listed):
    alike = find_alike_pairs(residuals_of(n_subjects, 12, shared))
    assert len(alike.pairs) == n_listed
    assert alike.lists_all == (n_listed == math.comb(n_subjects, 2))


def test_the_list_is_cut_to_the_cells_that_can_be_tested(monkeypatch):
    monkeypatch.setattr("irt.items.alike_pairs._MOST_CELLS_TESTED", 2500 * 40)
    assert len(find_alike_pairs(residuals_of(100, 40, shared=0.9)).pairs) == 2500


def test_pairs_are_alike_at_a_false_discovery_rate_over_all_pairs():
    residuals = residuals_of(80, 100, shared=0.12)
    first, second = np.triu_indices(80, 1)
    p_values = norm.sf(residuals.score_z(first, second, correlation=0))
    n_alike = (false_discovery_control(p_values) <= 0.05).sum()
    pairs = find_alike_pairs(residuals).pairs
    assert 0 < n_alike < len(pairs) < len(first)
    assert pairs["alike"].sum() == n_alike


def test_agreement_is_on_the_ten_or_more_items_that_both_ran():
    ran = np.arange(30) < np.c_[[30, 10, 9]]
    residuals = residuals_of(3, 30, ran=ran)
    [pair] = find_alike_pairs(residuals).pairs.itertuples()
    assert (pair.subject, pair.other, pair.n_items) == ("s0000", "s0001", 10)
    gaps = np.abs(residuals.means[0, :10] - residuals.means[1, :10])
    assert pair.agreement == pytest.approx(1 - gaps.mean())


def test_alike_subjects_are_worth_less_by_their_summed_correlations():
    pairs = pd.DataFrame(
        [
            ("s0000", "s0001", 0.8, True),
            ("s0001", "s0002", 0.3, True),
            ("s0002", "s0003", 0.2, False),
        ],
        columns=["subject", "other", "correlation", "alike"],
    )
    residuals = residuals_of(5, 12, ran=np.c_[[1, 1, 1, 1, 0]])
    expected = 1 / 1.8 + 1 / 2.1 + 1 / 1.3 + 1
    assert AlikePairs(pairs, residuals).n_independent == pytest.approx(expected)


@pytest.mark.parametrize(
    ("n_alike", "unlisted"), [(100, "the rest are less alike"), (101, "more may be alike")]
)
def test_a_list_is_cut_short_if_one_of_its_last_200_is_alike(n_alike, unlisted):
    pairs = pd.DataFrame({"alike": np.arange(300) < n_alike})
    with noticed(f"closest 300 of 325 pairs; {unlisted}"):
        AlikePairs(pairs, residuals_of(26, 12)).notice_unlisted()
    assert not AlikePairs(pairs, residuals_of(25, 12)).is_cut_short
