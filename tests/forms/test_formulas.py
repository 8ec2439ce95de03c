"""The chooser's rules, and the algebra of a bank, against cases worked out another way."""

import numpy as np
import pytest

from irt.forms.banks.covariance import Conditioning, Covariance, kernel_factors, principal_factors
from irt.forms.banks.holdout import widening_needed
from irt.forms.choosing import FixedMerits, Pool, choose

either_pace = pytest.mark.parametrize("n_rounds", [0, 1, 3])


def chosen(merits, quotas, n_rounds, bundle=None, stratum=None, barred=(), required=()):
    bundle = np.arange(len(merits)) if bundle is None else np.array(bundle)
    items = np.arange(len(bundle))
    pool = Pool(
        size=sum(quotas),
        bundle=bundle,
        stratum=np.zeros(len(items), int) if stratum is None else np.array(stratum),
        quotas=np.array(quotas, float),
        is_allowed=~np.isin(items, barred),
        is_required=np.isin(items, required),
    )
    return sorted(choose(pool, FixedMerits(np.array(merits, float)), n_rounds))


@either_pace
def test_each_stratum_gets_its_quota_of_its_best(n_rounds):
    assert chosen([5, 6, 4, 1, 3, 2], [1, 2], n_rounds, stratum=[0, 0, 0, 1, 1, 1]) == [1, 4, 5]


@either_pace
def test_a_bundle_that_does_not_fit_gives_way_to_one_that_does(n_rounds):
    assert chosen([9, 8, 1, 2], [4], n_rounds, bundle=[0, 0, 0, 1, 1, 2, 3]) == [0, 1, 2, 6]


@either_pace
def test_one_item_bars_or_brings_its_whole_bundle(n_rounds):
    bundle = [0, 0, 1, 1, 2, 2, 3, 3]
    assert chosen([9, 8, 7, 1], [4], n_rounds, bundle, barred=[1], required=[7]) == [2, 3, 6, 7]


@either_pace
def test_required_items_past_a_quota_take_room_from_the_rest(n_rounds):
    stratum = [0, 0, 0, 1, 1]
    assert chosen([1, 1, 1, 2, 3], [2, 2], n_rounds, None, stratum, [], [0, 1, 2]) == [0, 1, 2, 4]


@pytest.mark.parametrize("seen", [[2, 5], [0, 2, 3, 5, 8]], ids=["few items", "few factors"])
def test_the_factored_algebra_matches_the_full_covariance(seen):
    random = np.random.default_rng(0)
    factored = Covariance(
        mean=random.random(9),
        own_factors=random.normal(size=(1, 9)),
        standard_factors=random.normal(size=(2, 9)),
        scale=random.random(9),
        noise=random.random(9),
        weights=np.full(9, 1 / 9),
    )
    seen = np.array(seen)
    responses = seen % 2.0
    full = factored.factors().T @ factored.factors() + np.diag(factored.noise)
    gain = np.linalg.solve(full[np.ix_(seen, seen)], full[seen])
    left = full - full[:, seen] @ gain
    accuracy = (factored.mean + (responses - factored.mean[seen]) @ gain).mean()
    assert factored.predict(seen, responses) == pytest.approx((accuracy, np.sqrt(left.sum()) / 9))

    conditioning = Conditioning(factored)
    for item in seen:
        conditioning.observe(item)
    assert conditioning.gains()[1] == pytest.approx(left[1].mean() ** 2 / left[1, 1])
    assert not conditioning.gains()[seen].any()


def test_kernel_factors_give_the_kernel():
    points = np.linspace(0, 1, 30)
    factors = kernel_factors(points[None], 0.3, 20)
    kernel = np.exp(-(np.subtract.outer(points, points) ** 2) / (2 * 0.3**2))
    assert len(factors) < 10
    np.testing.assert_allclose(factors.T @ factors, kernel, atol=0.02)


@pytest.mark.parametrize("shape", [(12, 6), (6, 12)])
def test_principal_factors_keep_the_largest_singular_values(shape):
    rows = np.random.default_rng(0).normal(size=shape)
    _, values, vectors = np.linalg.svd(rows, full_matrices=False)
    best = values[:3, None] * vectors[:3]
    factors = principal_factors(rows, 3)
    np.testing.assert_allclose(factors.T @ factors, best.T @ best, atol=1e-4)


def test_the_widening_is_conformal_for_many_subjects_and_normal_for_few():
    assert widening_needed(np.arange(100.0, 0, -1), 100) == pytest.approx(96 / 1.96, rel=1e-4)
    assert widening_needed(np.array([1.0, 1, 3, 3]), 4) == pytest.approx(np.sqrt(5) * 1.5)


def test_bundles_that_span_every_stratum_are_still_taken_in_rounds():
    class Counted:
        n_asked = 0

        def merits(self):
            self.n_asked += 1
            return np.arange(100.0)

        def note_chosen(self, items):
            pass

    items = np.arange(400)
    pool = Pool(200, items // 4, items % 4, np.full(4, 50.0), items >= 0, items < 0)
    criterion = Counted()
    assert sorted(choose(pool, criterion, n_rounds=1)) == list(range(200, 400))
    assert criterion.n_asked <= 4  # the round, and the three bundles that its quota cannot hold
