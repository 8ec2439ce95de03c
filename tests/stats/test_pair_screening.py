"""Counting sure leads among all pairs gives what the exact test of each pair gives."""

from itertools import product

import numpy as np
import pytest

from irt.stats import all_pairs
from irt.stats.all_pairs import count_apart, count_separated, count_separated_by_z
from irt.stats.pair_sums import DenseValues
from irt.stats.paired import PairedTest, Unpaired

N_SUBJECTS = 12
PAIRS = np.indices((N_SUBJECTS, N_SUBJECTS)).reshape(2, -1)


def benchmark(group_sizes, missing=0.0, is_binary=True, group_sd=1.0, span=1, spread=1, seed=0):
    """Simulate values from 0 to `span`, with each subject's own strength on each group."""
    random = np.random.default_rng(seed)
    groups = np.repeat(np.arange(len(group_sizes)), group_sizes)
    shape = (N_SUBJECTS, len(groups))
    logits = spread * np.linspace(-2, 2, N_SUBJECTS)[:, None] + random.normal(0, 0.3, shape)
    logits += random.normal(0, group_sd, (N_SUBJECTS, len(group_sizes)))[:, groups]
    values = 1 / (1 + np.exp(-logits))
    if is_binary:
        values = random.random(shape) < values
    ran = random.random(shape) >= missing
    starts = np.flatnonzero(np.diff(groups, prepend=-1))
    return DenseValues(np.float32(span * values * ran), np.float32(ran), starts, is_binary)


BENCHMARKS = {
    "passes": [benchmark([1] * 60)],
    "passes with gaps": [benchmark([1] * 60, missing=0.3)],
    "few disagreements": [benchmark([1] * 40, spread=8)],
    "scores": [benchmark([1] * 60, is_binary=False)],
    "values beyond 1": [benchmark([1] * 60, span=3, spread=4)],
    "pairs of items": [benchmark([2] * 30, group_sd=6)],
    "two groups": [benchmark([30, 30], is_binary=False)],
    "three groups": [benchmark([20] * 3, is_binary=False)],
    "five groups": [benchmark([12] * 5, group_sd=3)],
    "groups that pass or fail whole": [benchmark([10] * 8, group_sd=1e2, spread=40)],
    "uneven groups": [benchmark([25, 3, 8, 12, 1, 11], group_sd=2)],
    "one large group": [benchmark([50, 2, 2, 3], is_binary=False)],
    "groups with gaps": [benchmark([6] * 10, missing=0.05, group_sd=3)],
    "groups with many gaps": [benchmark([20, 20, 2], missing=0.5, group_sd=3)],
    "over a thousand groups": [benchmark([2] * 1010, is_binary=False, group_sd=3)],
    "suite": [benchmark([1] * 60), benchmark([8] * 6, is_binary=False, seed=1)],
    "suite without groups": [
        benchmark([1] * 200, is_binary=False, group_sd=0.1),
        benchmark([1] * 4, is_binary=False, group_sd=3, seed=1),
    ],
}


def weights_of(benchmarks):
    return np.array([0.7, 0.3][: len(benchmarks)])


def exact_test(benchmarks, unpaired):
    strata = [values.stratum(*PAIRS) for values in benchmarks]
    return PairedTest.of(strata, weights_of(benchmarks), unpaired)


def counted(benchmarks, unpaired, alpha):
    def unpaired_of(rows):
        terms = (np.broadcast_to(term, N_SUBJECTS**2) for term in unpaired)
        return Unpaired(*(term.reshape(N_SUBJECTS, N_SUBJECTS)[rows] for term in terms))

    return count_separated(benchmarks, weights_of(benchmarks), unpaired_of, N_SUBJECTS, alpha)


@pytest.mark.parametrize("kind", BENCHMARKS)
def test_the_counts_are_those_of_the_exact_test_when_taken_a_few_rows_at_a_time(kind, monkeypatch):
    monkeypatch.setattr(all_pairs, "_PAIRS_SCREENED", 5 * N_SUBJECTS)
    test = exact_test(BENCHMARKS[kind], Unpaired())
    is_ahead = (test.difference > test.margin(0.05)).reshape(N_SUBJECTS, N_SUBJECTS)
    separated = counted(BENCHMARKS[kind], Unpaired(), 0.05)
    assert separated.n_worse.tolist() == is_ahead.sum(axis=1).tolist()
    assert separated.n_better.tolist() == is_ahead.sum(axis=0).tolist()


@pytest.mark.parametrize("kind", BENCHMARKS)
@pytest.mark.parametrize(("alpha", "variance"), [(0.05, 0), (0.01, 0.004)])
def test_a_lead_just_over_its_margin_is_sure_and_one_just_under_is_not(kind, alpha, variance):
    """The unpaired lead puts every pair there, so that any bound that is too tight shows."""
    benchmarks = BENCHMARKS[kind]
    unpaired = Unpaired(weight=0.2, variance=variance, below=0.03, above=0.07)
    paired_lead = exact_test(benchmarks, unpaired).difference
    least_sure = exact_test(benchmarks, unpaired._replace(lead=10.0)).margin(alpha)
    for factor, n_sure in [(1.002, N_SUBJECTS), (0.998, 0)]:
        placed = unpaired._replace(lead=factor * least_sure + 0.03 - paired_lead)
        assert counted(benchmarks, placed, alpha).n_worse.tolist() == [n_sure] * N_SUBJECTS


def test_intervals_are_apart_only_if_they_do_not_touch_and_unknown_ones_are_not_counted():
    lower = np.array([0.1, 0.25, np.nan, 0.5, 0.8])
    upper = np.array([0.25, 0.6, np.nan, 0.7, 0.9])
    separated = count_apart(lower, upper)
    assert separated.n_better[[0, 1, 3, 4]].tolist() == [2, 1, 1, 0]
    assert separated.n_worse[[0, 1, 3, 4]].tolist() == [0, 0, 1, 3]


@pytest.mark.parametrize(("critical_z", "n_sure"), [(1.99, 1), (2.01, 0)])
def test_independent_estimates_differ_by_z(critical_z, n_sure):
    separated = count_separated_by_z(np.array([0.5, 1.5]), np.array([0.09, 0.16]), critical_z)
    assert separated.n_better.tolist() == [n_sure, 0]
    assert separated.n_worse.tolist() == [0, n_sure]


@pytest.mark.parametrize("missing", [0, 0.1])
@pytest.mark.parametrize("span", [0.5, 3])
def test_the_sums_of_all_pairs_are_those_of_a_loop(missing, span):
    sizes = [4, 2, 7, 3]
    dense = benchmark(sizes, missing, is_binary=False, span=span)
    rows = slice(0, N_SUBJECTS)
    n = np.broadcast_to(dense.n_shared(rows), (N_SUBJECTS, N_SUBJECTS))
    mean = dense.total_change(rows) / n
    by_item = dense.item_scatter(rows, n, mean)
    by_group = dense.group_scatter(rows, n, mean)
    n_run = np.add.reduceat(dense.ran, dense.starts, axis=1)
    is_whole = n_run == sizes
    largest_change = max(dense.values.max() - dense.values.min(), 1)

    for a, b in product(range(0, N_SUBJECTS, 3), range(1, N_SUBJECTS, 3)):
        is_shared = (dense.ran[a] * dense.ran[b]) > 0
        changes = dense.values[a] - dense.values[b]
        deviations = np.where(is_shared, changes - changes[is_shared].mean(), 0)
        squares = np.add.reduceat(deviations, dense.starts) ** 2
        of_whole = squares[is_whole[a] & is_whole[b]].sum()
        partly_run = (n_run[[a, b]][~is_whole[[a, b]]] ** 2).sum()
        of_others = partly_run * (largest_change + abs(mean[a, b])) ** 2

        assert n[a, b] == is_shared.sum()
        assert mean[a, b] == pytest.approx(changes[is_shared].mean(), abs=1e-5)
        assert by_item.least[a, b] < deviations @ deviations < by_item.most[a, b]
        assert by_item.most[a, b] - by_item.least[a, b] < 0.001 * span**2
        assert by_group.least[a, b] <= squares.sum() <= by_group.most[a, b]
        assert by_group.least[a, b] == pytest.approx(of_whole, abs=0.003 * span**2)
        assert by_group.most[a, b] == pytest.approx(of_whole + of_others, abs=0.003 * span**2)
    assert (dense.smallest_group, dense.largest_group) == (2, 7)
