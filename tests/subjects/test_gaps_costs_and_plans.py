"""The side paths of rankings and plans: predicted gaps, costs, large matrices and more trials."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm, spearmanr, t

import irt
from irt.data.suite import checked_weights
from irt.models.result import predictor_of
from irt.stats.intervals import Intervals
from irt.stats.paired import Changes, Unpaired, paired_difference
from irt.stats.power import VarianceComponents
from irt.subjects.estimator import Estimator
from irt.subjects.overall import overall_of
from irt.subjects.planning import plan_power
from irt.subjects.predictions import with_predictions
from irt.subjects.ranking.agreement import benchmark_agreement
from irt.subjects.ranking.frontier import cost_of
from irt.subjects.ranking.rankings import rankings_of
from irt.subjects.ranking.result import order_over_slices
from irt.subjects.separation import count_better_and_worse, lead_of
from irt.subjects.uneven import means_mislead, needs_fit_to_rank
from tests.support import long, matrix_of, refused, simulate, with_trials


def suite_of(**matrices):
    return irt.merge([part.with_facts(name=name) for name, part in matrices.items()], suite=True)


def estimator_of(matrix, weight=None):
    return Estimator.of(matrix, "accuracy", checked_weights(matrix.benchmark, weight))


def passing(counts, n_items):
    return (np.arange(n_items) < np.c_[counts]).astype(float)


@pytest.fixture(scope="module")
def gapped():
    """Three benchmarks of 40 items, and their fit. The first six subjects have gaps."""
    values = simulate(14, 120).matrix.wide().to_numpy(float, copy=True)
    a, b, c = np.split(values, 3, axis=1)
    a[0] = b[0] = b[1] = np.nan
    b[2, 20:] = np.nan
    b[3] = np.where(np.arange(40) < 12, 1, np.nan)
    b[4, 38:] = np.nan
    b[5, 37:] = np.nan
    matrix = suite_of(a=matrix_of(a), b=matrix_of(b), c=matrix_of(c))
    return matrix, irt.fit(matrix)


@pytest.mark.parametrize("subject", [1, 2, 3, 5], ids=["none", "half", "only passes", "37 of 40"])
def test_a_gap_is_filled_by_what_the_fit_expects_of_the_unrun_items(gapped, subject):
    matrix, fit = gapped
    observed = estimator_of(matrix).figures()
    predictor = predictor_of(fit)
    [testlet] = predictor.effects.find(np.array([subject]), np.array([40]))
    level_sd = predictor.effects.sd[testlet]
    z = np.linspace(-5, 5, 201)
    curves = predictor.curves.at(predictor.effects.mean[testlet] + level_sd * z)[:, 40:80]
    responses = matrix.wide().to_numpy(float)[subject, 40:80]
    unrun = curves[:, np.isnan(responses)].sum(axis=1) / 40
    expected = np.average(unrun, weights=norm.pdf(z))
    variance = np.average((unrun - expected) ** 2, weights=norm.pdf(z))

    shared_sd = 0
    if subject == 1:
        shared_sd = np.sqrt(variance) * predictor.ability_sd[subject] / level_sd
        variance += np.nanmedian(observed.variance[:, 1])
    else:
        variance = max(variance, observed.variance[subject, 1])
    if subject == 3:
        assert (expected / 1.96) ** 2 > variance
        variance = (expected / 1.96) ** 2
    mean = np.nansum(responses) / 40 + expected
    margin = 1.96 * np.sqrt(variance)

    figures = with_predictions(observed, matrix, fit)
    assert [end[subject, 1] for end in figures.intervals] == pytest.approx(
        [mean, mean - margin, mean + margin], abs=1e-3
    )
    assert figures.shared_sd[subject, 1] == pytest.approx(shared_sd, abs=1e-3)


def test_a_run_of_95_percent_is_partial_and_one_of_less_is_predicted(gapped):
    matrix, fit = gapped
    rows = irt.rank(matrix, fit=fit).sort_index()[:7]
    assert rows["predicted"].tolist() == [["a", "b"], ["b"], ["b"], ["b"], [], ["b"], []]
    assert rows["n_predicted"].tolist() == [2, 1, 0, 0, 0, 0, 0]
    assert rows["partial"].tolist() == [0, 0, 0, 0, 1, 0, 0]


@pytest.mark.parametrize(("first", "second"), [(0, 9), (9, 0), (0, 1)])
def test_a_lead_is_paired_where_both_ran_and_unpaired_elsewhere(gapped, first, second):
    matrix, fit = gapped
    estimator = estimator_of(matrix, {"a": 2, "b": 3, "c": 5})
    overall = overall_of(matrix, estimator, fit)
    figures = overall.figures
    weights = np.array([0.2, 0.3])
    lead = weights @ (figures.intervals.mean[first, :2] - figures.intervals.mean[second, :2])
    variance = weights**2 @ (figures.variance[first, :2] + figures.variance[second, :2])
    variance += 2 * np.prod(weights * figures.shared_sd[0, :2])
    on_c = matrix.wide().to_numpy(float)[:, 80:]
    changes = Changes(on_c[first] - on_c[second], np.arange(40))
    expected = paired_difference([changes], np.ones(1), Unpaired(0.5, lead, variance))

    difference = lead_of(estimator, overall, first, second)
    assert difference == pytest.approx(expected, rel=1e-4)
    means = overall.intervals.mean
    assert difference.difference == pytest.approx(means[first] - means[second], abs=1e-6)


def test_a_pair_is_marked_only_for_predictions_that_have_a_weight(gapped):
    matrix, fit = gapped
    pairs = irt.pairs(matrix, fit=fit, weight={"b": 0}).reset_index()
    has_first = (pairs["subject"] == "s0000") | (pairs["other"] == "s0000")
    assert pairs["predicted"].tolist() == has_first.tolist()


def test_benchmarks_agree_by_their_observed_figures_alone(gapped):
    matrix, fit = gapped
    [ranking] = rankings_of(matrix, fit=fit)
    figures = pd.DataFrame(
        {name: matrix.where(benchmark=name).wide().mean(axis=1) for name in "abc"}, dtype=float
    )
    figures.loc[["s0002", "s0003", "s0005"], "b"] = np.nan
    agreement = benchmark_agreement(ranking)
    both = figures[["b", "c"]].dropna().round(6)
    assert agreement["b", "c"] == pytest.approx(spearmanr(both).statistic)


@pytest.mark.parametrize("n_subjects", [4, 5])
def test_a_correlation_of_benchmarks_takes_five_subjects_and_two_weights(n_subjects):
    part = matrix_of(passing([2, 4, 5, 7, 9][:n_subjects], 10))
    [ranking] = rankings_of(suite_of(a=part, b=part, c=part), weight={"c": 0})
    agreement = benchmark_agreement(ranking)
    assert list(agreement) == ([("a", "b")] if n_subjects == 5 else [])


def test_abilities_are_compared_and_ranked_by_z_tests():
    matrix = simulate(9, 150).matrix
    fit = irt.fit(matrix)
    pairs = irt.pairs(matrix, "ability", fit=fit).reset_index()
    first, second = (fit.subjects.loc[pairs[side]] for side in ("subject", "other"))
    lead = first["ability"].to_numpy() - second["ability"].to_numpy()
    se = np.sqrt(first["se"].to_numpy() ** 2 + second["se"].to_numpy() ** 2)
    p = 2 * norm.sf(lead / se)
    expected = np.c_[lead, lead - 1.96 * se, lead + 1.96 * se, p, np.minimum(8 * p, 1)]
    columns = ["difference", "lower", "upper", "p", "p_adjusted"]
    assert pairs[columns].to_numpy() == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("factor", "rank_worst"), [(0.99, 2), (1.01, 1)])
def test_a_lead_in_ability_is_sure_at_bonferronis_level_for_the_others(factor, rank_worst):
    matrix = simulate(3, 30).matrix
    fit = irt.fit(matrix)
    lead = factor * norm.isf(0.05 / 2 / 2) * 0.5
    subjects = fit.subjects.assign(ability=[lead, 0, -9], se=[0.3, 0.4, 0.2])
    rows = irt.rank(matrix, "ability", fit=replace(fit, subjects=subjects))
    assert rows["rank_worst"].iloc[0] == rank_worst


def test_pairs_are_for_2_to_500_subjects():
    assert len(irt.pairs(matrix_of(passing([3, 5], 8)))) == 1
    for n_subjects in (1, 501):
        with refused(f"2 to 500 ranked subjects, and there are {n_subjects}"):
            irt.pairs(matrix_of(passing(np.arange(n_subjects) % 3, 3)))


def counted_with(matrix, intervals):
    estimator = estimator_of(matrix)
    overall = overall_of(matrix, estimator, None)._replace(intervals=intervals)
    return count_better_and_worse(estimator, overall)


@pytest.mark.parametrize(("factor", "n_worse"), [(0.99, 1), (1.01, 2)])
def test_a_large_matrix_stretches_its_intervals_by_the_fewest_groups(monkeypatch, factor, n_worse):
    monkeypatch.setattr("irt.subjects.separation.MOST_PAIRED_WORK", 0)
    values = passing([9, 6, 3, 1], 13)
    values[:, 5] = np.nan
    groups = [0] * 5 + [1] + [2] * 3 + [3] * 2 + [4] * 2
    matrix = suite_of(a=matrix_of(values, group=groups), b=matrix_of(values))
    degrees = 12**2 / (25 + 9 + 4 + 4) - 1
    stretch = t.isf(0.025 / 2, degrees) / t.isf(0.025, degrees)  # for three ranked subjects
    mean = np.array([0.5 + factor * stretch * (0.03 + 0.05), 0.5, 0.1, np.nan])
    counts = counted_with(matrix, Intervals(mean, mean - 0.03, mean + 0.05))
    assert counts.n_worse[0] == n_worse
    assert counts.n_better[1] == n_worse - 1


@pytest.mark.parametrize(
    ("limit", "needed"),
    [("irt.limits.DENSE_CELLS", 4 * 3 * 60), ("irt.subjects.separation.MOST_PAIRED_WORK", 9 * 60)],
)
def test_subjects_are_paired_up_to_the_limits_of_memory_and_work(monkeypatch, limit, needed):
    matrix = matrix_of(passing([50, 30, 10], 60))
    overlapping = Intervals(np.array([50, 30, 10]) / 60, np.zeros(3), np.ones(3))
    monkeypatch.setattr(limit, needed)
    assert counted_with(matrix, overlapping).n_worse.tolist() == [2, 1, 0]
    monkeypatch.setattr(limit, needed - 1)
    assert counted_with(matrix, overlapping).n_worse.tolist() == [0, 0, 0]


@pytest.mark.parametrize(("counts", "rank_worst"), [([16, 10], 1), ([15, 10], 2), ([16, 10, 0], 2)])
def test_a_lead_is_sure_at_five_percent_over_the_number_of_others(counts, rank_worst):
    """McNemar's p is 0.041 for six items, and 0.074 for five."""
    assert irt.rank(matrix_of(passing(counts, 200)))["rank_worst"].iloc[0] == rank_worst


@pytest.mark.parametrize(
    ("n_skipped", "shortfall", "misleads"),
    [(200, -0.005, False), (200, 0.005, True), (200, 0.055, True), (40, 0.005, False)],
)
def test_means_mislead_once_a_shift_of_five_points_hides_a_lead(n_skipped, shortfall, misleads):
    truth = simulate(12, 400)
    values = truth.matrix.wide().to_numpy(float, copy=True)[:, np.argsort(truth.difficulty)]
    values[6, :n_skipped] = np.nan
    values[:, -10:] = np.nan
    fit = irt.fit(matrix_of(values))
    predictor = predictor_of(fit)
    [expected] = predictor.marginal_curves.at(predictor.ability[[6]])
    completed = np.where(np.isnan(values[6]), expected, values[6])[:390].mean()
    shift = completed - np.nanmean(values[6])
    assert shift > 0.06 if n_skipped == 200 else 0.01 < shift < 0.05

    # One rival has a higher mean than the partial run's, and all others pass everything.
    values[np.arange(12) != 6, :390] = 1
    values[0, round((completed - shortfall) * 390) : 390] = 0
    assert means_mislead(matrix_of(values), fit) == misleads


@pytest.mark.parametrize(("n_run", "is_needed"), [(20, False), (19, False), (1, True), (0, False)])
def test_a_fit_is_needed_for_a_partial_run_or_for_any_gap_in_a_suite(n_run, is_needed):
    values = passing([5, 10, 15], 20)
    values[0, n_run:] = np.nan
    assert needs_fit_to_rank(matrix_of(values)) == is_needed
    suite = suite_of(a=matrix_of(values), b=matrix_of(passing([5, 10, 15], 20)))
    assert needs_fit_to_rank(suite) == (n_run < 20)


def test_one_item_or_one_lost_trial_makes_a_figure_partial():
    outcomes = np.ones((4, 3, 2))
    outcomes[1, 1:] = np.nan
    outcomes[2, 2, 1] = np.nan
    outcomes[3] = np.nan
    rows = irt.rank(with_trials(outcomes), "accuracy").sort_index()
    assert rows.index[rows["partial"]].tolist() == ["s0001", "s0002"]


def test_the_order_over_slices_weighs_each_by_its_items():
    rows = pd.DataFrame(
        {"accuracy": [0.9, 0.2, 0.55, 0.3, 0.6, np.nan], "n_items": [10, 10, 5, 30, 30, 30]},
        list("xyzxyz"),
    )
    assert list(order_over_slices(rows, "accuracy")) == ["z", "y", "x"]  # 0.55, 0.5 and 0.45


def costing(**costs_by_subject):
    rows = [
        (subject, f"q{item}", item % 2, cost)
        for subject, costs in costs_by_subject.items()
        for item, cost in enumerate(costs)
    ]
    return long(*rows, columns=("subject", "item", "response", "cost"))


def test_a_cost_is_weighted_over_the_benchmarks_that_give_one():
    a = costing(x=[2] * 19 + [None], y=[3] * 18 + [None] * 2)
    b = costing(x=[5, 9], y=[1, 2])
    c = long(("x", "q", 1), ("y", "q", 0))
    weights = pd.Series({"a": 0.1, "b": 0.3, "c": 0.6})
    cost = cost_of(suite_of(a=a, b=b, c=c), "cost", weights)
    assert cost.values.tolist() == pytest.approx([(2 + 3 * 7) / 4, np.nan], nan_ok=True)
    assert cost.coverage.tolist() == pytest.approx([0.095 + 0.3, 0.09 + 0.3])


def test_a_subjects_column_that_differs_by_benchmark_is_weighted_too():
    def priced(prices):
        matrix = matrix_of(passing([3, 5], 8))
        return matrix.with_columns(subjects=pd.DataFrame({"price": prices}, matrix.subjects.index))

    suite = suite_of(a=priced([1, 2]), b=priced([5, 10]), c=priced([100, 100]))
    rows = irt.rank(suite, weight={"b": 3, "c": 0}, against="price").sort_index()
    assert rows["price"].tolist() == pytest.approx([4, 8])
    assert rows["against_coverage"].tolist() == [1, 1]


def test_the_frontier_keeps_equals_and_drops_those_with_no_cost():
    matrix = matrix_of(passing([4, 3, 4, 2, 6, 8], 10))
    prices = pd.DataFrame({"price": [1, 1, 2, 3, 4, None]}, matrix.subjects.index)
    matrix = matrix.with_columns(subjects=prices)
    rows = irt.rank(matrix, against="price").sort_index()
    assert rows["on_frontier"].tolist() == [True, False, True, False, True, False]
    with refused("Neither subjects nor responses have a column .size.. They have price"):
        irt.rank(matrix, against="size")


def plan_of(matrix, *pair, weight=None):
    return plan_power(matrix, *(pair or (None, None)), drop=0.05, max_drop=0.01, weight=weight)


def test_the_typical_pair_is_the_neighbours_with_the_median_error():
    """Neighbours differ on 9, 2, 14, 5 and 20 items."""
    counts = 80 - np.cumsum([0, 9, 2, 14, 5, 20])
    assert plan_of(matrix_of(passing(counts[::-1], 100))).pair == ("s0005", "s0004")


def test_a_pair_that_shares_fewer_items_has_the_larger_error():
    values = passing([90, 70, 50, 2], 100)
    values[3, 10:] = np.nan
    values[2, 5:10] = 0
    assert plan_of(matrix_of(values)).pair == ("s0001", "s0002")


def test_among_many_neighbours_only_every_other_pair_is_tried():
    """The pairs that are tried differ on one item, and the rest on more."""
    counts = 290 - np.cumsum([0, *np.resize([1, 4, 1, 5], 52)])
    values = passing(counts, 300)
    better, worse = (int(subject[1:]) for subject in plan_of(matrix_of(values)).pair)
    assert (better % 2, worse - better) == (0, 1)


@pytest.mark.parametrize("pair", [(), ("s0000", "s0001")])
def test_a_plan_takes_two_shared_items(pair):
    assert plan_of(matrix_of([[1, 1, 0], [1, 0, np.nan]]), *pair).now.n_items == 2
    with refused("two or more items in common"):
        plan_of(matrix_of([[1, 1, 0], [1, np.nan, np.nan]]), *pair)


@pytest.mark.parametrize(("drop", "max_drop"), [(1, 0), (0.1, 0.1), (0.1, -0.01)])
def test_a_planned_drop_lies_between_the_limit_and_the_whole_scale(drop, max_drop):
    with refused("Cannot plan for a drop"):
        irt.power(matrix_of(passing([3, 5], 8)), drop=drop, max_drop=max_drop)


def noisy_trials(n_items, n_trials, seed):
    random = np.random.default_rng(seed)
    chances = random.beta(0.5, 0.5, (3, n_items, 1))
    return (random.random((3, n_items, n_trials)) < chances).astype(float)


@pytest.mark.parametrize("repeats", ["of the pair", "of another", "all of the noise"])
def test_more_trials_average_away_only_the_noise_between_trials(repeats):
    outcomes = {"a": noisy_trials(60, 3, 0), "b": noisy_trials(25, 4, 1)}
    outcomes["a"][0, :20, 1:] = np.nan
    outcomes["a"][1, 20:30, 2:] = np.nan
    if repeats == "of another":
        outcomes["b"][:2, :, 1:] = np.nan
    if repeats == "all of the noise":
        outcomes["b"][1, 3:] = outcomes["b"][0, 3:]
    matrix = suite_of(**{name: with_trials(values) for name, values in outcomes.items()})
    plan = plan_of(matrix, "s0000", "s0001", weight={"a": 3})
    pair = estimator_of(matrix, {"a": 3}).pair(0, 1)

    slopes = []
    inverse_trials = []
    for values, weight, changes in zip(outcomes.values(), [0.75, 0.25], pair.changes, strict=True):
        trials = (~np.isnan(values)).sum(axis=2)
        repeated = values[:2][trials[:2] > 1] if trials[:2].max() > 1 else values[2]
        inverse_trials.append(1 / trials[:2].ravel())
        all_noise = VarianceComponents.of([changes], np.ones(1)).variance
        of_trials = 2 * np.nanvar(repeated, axis=1, ddof=1).mean()
        of_trials = min(of_trials, all_noise / inverse_trials[-1].mean())
        slopes.append(weight**2 * 85 / values.shape[1] * of_trials)
    now = np.array([inverses.mean() for inverses in inverse_trials])

    assert plan.has_repeats
    assert plan.now.trials == round(1 / np.concatenate(inverse_trials).mean())
    for design, trials in zip(plan.needed, [1, 2, 4, 8], strict=True):
        noise = pair.components.with_added_variance(slopes @ (1 / trials - now))
        assert design.trials == trials
        assert design.n_items == pytest.approx(noise.items_needed(0.05, 0.01), abs=1)


def test_repeats_on_one_benchmark_are_enough_to_plan_for_trials():
    once = matrix_of(passing([3, 5, 6], 8))
    assert plan_of(suite_of(a=with_trials(noisy_trials(9, 2, 0)), b=once)).has_repeats
    assert not plan_of(suite_of(a=once, b=once)).has_repeats


def test_the_least_p_of_a_pair_is_mcnemars_for_a_loss_of_every_item():
    pair = estimator_of(matrix_of([[0.9, 0.4, 0.7] * 3, [0.8, 0.5, 0.7] * 3])).pair(0, 1)
    # Scores have no continuity correction where all change, and S is at least (1 / 9)^2.
    assert pair.least_p == pytest.approx(2 * norm.sf(1 / np.sqrt(1 / 81 + 1 / 9)))


@pytest.mark.parametrize("odd", ["free", "<0,01 €"])
def test_a_column_of_costs_is_refused_for_the_cell_at_fault(odd):
    matrix = matrix_of(passing([4, 3, 2], 10))
    costs = pd.DataFrame({"cost": ["1,59 €", odd, "0,20 €"]}, matrix.subjects.index)
    with refused(f'The column cost has "{odd}"'):
        irt.rank(matrix.with_columns(subjects=costs), against="cost")


def test_a_cost_with_a_currency_is_offered_for_a_misspelt_column():
    responses = matrix_of(passing([4, 3], 10)).responses
    costs = [f"0,{10 + row} €" for row in range(len(responses))]
    with refused("They have cost"):
        irt.rank(irt.ResponseMatrix.from_long(responses.assign(cost=costs)), against="Cost")
