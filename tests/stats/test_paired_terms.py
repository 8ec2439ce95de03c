"""Each term of the paired test, against its docstring's formula worked out with plain loops."""

import numpy as np
import pytest
from scipy import optimize, stats

from irt.stats.paired import (
    ALL_PAIRED,
    NO_DIFFERENCE,
    Changes,
    PairedTest,
    Stratum,
    Unpaired,
    item_weights,
    paired_difference,
    paired_z,
)

Z = stats.norm.isf(0.025)
ONE = np.ones(1)
WEIGHTS = np.array([0.7, 0.3])


def ungrouped(values, is_binary=True):
    return Changes(np.array(values, float), np.arange(len(values)), is_binary)


def two_benchmarks(sign=1):
    """Passes in five uneven groups, one of them unchanged, and scores in four."""
    passes = np.array([1, 1, 0, 1, 0, 0, 0, 1, -1, 1, 1, 1, 0, 1, 1, 0, -1, 0, 1, 1], float)
    scores = np.array([0.5, 0.1, 0, -0.2, 0.3, 0.4, 0, 0.6, 0.2])
    return [
        Changes(sign * passes, np.repeat(range(5), [4, 3, 5, 2, 6])),
        Changes(sign * scores, np.repeat(range(4), [2, 2, 2, 3]), is_binary=False),
    ]


def typical(changes):
    return np.sum(np.square(changes)) / np.sum(np.abs(changes))


class ByHand:
    """The terms of `PairedTest`, under the names that its docstring gives them."""

    def __init__(self, benchmarks, weights, unpaired):
        self.parts = list(zip(benchmarks, weights * (1 - unpaired.weight), strict=True))
        u = [w * part.values / len(part.values) for part, w in self.parts]
        self.D = np.concatenate(u).sum() + unpaired.lead
        self.S = sum(((each - each.mean()) ** 2).sum() for each in u)
        self.V = unpaired.variance
        self.N = 1 / sum(w**2 / len(part.values) for part, w in self.parts)
        is_stepwise = np.concatenate([(part.values == 0) | part.is_binary for part in benchmarks])
        self.c = typical(np.concatenate(u)) * is_stepwise.mean()
        by_group = np.concatenate(
            [np.bincount(part.groups, each) for part, each in zip(benchmarks, u, strict=True)]
        )
        self.group_c = typical(by_group) * np.mean(by_group == 0)
        self.gap = max(abs(self.D) - (unpaired.below if self.D > 0 else unpaired.above), 0)

    def item_margin(self, alpha):
        def needed(lead):
            return self.c + stats.norm.isf(alpha / 2) * np.sqrt(self.S + self.V + lead**2 / self.N)

        least_sure = optimize.brentq(lambda lead: lead - needed(lead), 0, 100)
        return needed(min(self.gap, least_sure))

    def group_margin(self, alpha):
        squared = stats.norm.isf(alpha / 2) ** 2 * self.V
        for (values, groups, _), w in self.parts:
            sizes = np.bincount(groups)
            shifts = [values[groups != g].mean() - values.mean() for g in range(len(sizes))]
            variance = np.sum(np.square(shifts)) * (len(sizes) - 1) / len(sizes)
            t = stats.t.isf(alpha / 2, sizes.sum() ** 2 / (sizes**2).sum() - 1)
            squared += (t * w) ** 2 * variance
        return self.group_c + np.sqrt(squared)

    def item_p(self):
        z = (self.gap - self.c) / np.sqrt(self.S + self.V + self.gap**2 / self.N)
        return 2 * stats.norm.sf(max(z, 0))


UNPAIRED = {
    "all paired": ALL_PAIRED,
    "a predicted lead": Unpaired(weight=0.2, lead=0.05, variance=0.002),
    "a lead the other way": Unpaired(weight=0.3, lead=-0.11, variance=0.004),
    "missing labels": Unpaired(variance=0.001, below=0.03, above=0.08),
    "labels that could undo the lead": Unpaired(below=0.45, above=0.5),
}


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("case", UNPAIRED)
def test_the_margins_and_the_interval_follow_their_formulas(case, sign):
    unpaired = UNPAIRED[case]
    test = PairedTest.of_changes(two_benchmarks(sign), WEIGHTS, unpaired)
    expected = ByHand(two_benchmarks(sign), WEIGHTS, unpaired)
    for alpha in (0.01, 0.3):
        margins = expected.item_margin(alpha), expected.group_margin(alpha)
        assert (test.item_margin(alpha), test.group_margin(alpha)) == pytest.approx(margins)
        assert test.margin(alpha) == pytest.approx(max(margins))
    assert test.item_p() == pytest.approx(expected.item_p())

    margin = max(expected.item_margin(0.05), expected.group_margin(0.05))
    lower = max(expected.D - margin - unpaired.below, -1)
    upper = min(expected.D + margin + unpaired.above, 1)
    assert test.result()[:3] == pytest.approx((expected.D, lower, upper))


def test_p_is_the_level_at_which_the_margin_among_groups_is_just_cleared():
    means = [0.9, 0.1, 0.5, 0.3]
    changes = Changes(np.repeat(means, 30), np.repeat(range(4), 30), is_binary=False)
    assert paired_difference([changes], ONE).p == pytest.approx(stats.ttest_1samp(means, 0).pvalue)


def test_p_is_one_if_the_lead_is_under_the_correction_among_groups():
    """One group of five changed, so c' is four fifths of its part, and labels take over a fifth."""
    changes = Changes(np.repeat([1.0, 0, 0, 0, 0], 20), np.repeat(range(5), 20))
    test = PairedTest.of_changes([changes], ONE, Unpaired(below=0.05))
    assert test.item_p() < 0.01
    assert test.p() == 1


def test_a_weak_lead_among_groups_still_gets_its_own_p():
    means = [0.9, -0.7, 0.5, -0.3]
    changes = Changes(np.repeat(means, 100), np.repeat(range(4), 100), is_binary=False)
    assert paired_difference([changes], ONE).p == pytest.approx(stats.ttest_1samp(means, 0).pvalue)


def test_widening_stretches_the_margin_among_items_and_leaves_p():
    test = PairedTest.of_changes([ungrouped([1] * 9 + [-1] * 4 + [0] * 87)], ONE)
    widened = test.result(widening=2.5)
    assert widened.upper - 0.05 == pytest.approx(2.5 * test.item_margin(0.05))
    assert widened.p == test.result().p


def test_an_interval_stays_between_minus_one_and_one():
    assert paired_difference([ungrouped([1, -1])], ONE) == (0, -1, 1, 1)


def test_subjects_that_never_disagree_get_an_interval_from_the_weightiest_item():
    step = max(0.7 / 100, 0.3 / 20)
    result = paired_difference([ungrouped([0] * 100), ungrouped([0] * 20)], WEIGHTS)
    assert result == pytest.approx((0, -step * (1 + Z), step * (1 + Z), 1))


def test_the_scatter_is_at_least_a_typical_change_squared():
    test = PairedTest.of_changes([ungrouped([0.25] * 10, is_binary=False)], ONE)
    assert test.item_scatter == pytest.approx((0.25 / 10) ** 2)
    assert test.item_correction == 0


def test_a_single_item_is_a_whole_step_and_a_whole_group():
    lone = Stratum.of(np.array([0.0, 0]), np.array([1.0, 0]), np.arange(2))
    test = PairedTest.of([lone], ONE)
    assert (test.item_correction, test.inverse_size) == pytest.approx((1, 1))
    changed = PairedTest.of_changes([ungrouped([0.5])], ONE)
    assert (changed.item_correction, changed.item_scatter) == pytest.approx((0.5, 0.25))


def test_a_benchmark_with_one_shared_item_adds_no_scatter():
    many = ungrouped([1, 1, 1, -1, -1, 0, 1, 1])
    test = PairedTest.of_changes([many, ungrouped([0.1])], WEIGHTS)
    assert test.item_scatter == pytest.approx((0.7 / 8) ** 2 * 8 * many.values.var())


def test_with_too_few_items_for_any_lead_to_be_sure_all_of_the_lead_widens_the_margin():
    test = PairedTest.of_changes([ungrouped([1, 1, 1])], ONE)
    assert test.item_margin(0.05) == pytest.approx(1 / 3 + Z * np.sqrt(1 / 9 + 1 / 3))


def test_the_order_of_the_items_does_not_matter():
    changes, _ = two_benchmarks()
    order = np.random.default_rng(0).permutation(20)
    shuffled = Changes(changes.values[order], changes.groups[order])
    assert paired_difference([shuffled], ONE) == pytest.approx(paired_difference([changes], ONE))


def test_each_pair_whose_shared_items_are_one_group_is_judged_by_its_items():
    changes = np.array([[1.0, 0, 1, 1, 0, 0], [1, 0, 1, 1, -1, 0]])
    is_shared = np.array([[1.0, 1, 1, 1, 0, 0], [1, 1, 1, 1, 1, 1]])
    stratum = Stratum.of(changes, is_shared, starts=np.array([0, 4]))
    assert stratum.groups.n.tolist() == [4, 2]
    assert stratum.spread.variance[0] == pytest.approx(stats.sem([1, 0, 1, 1]) ** 2)


def test_a_benchmark_with_no_shared_item_leaves_its_weight_to_the_others():
    n_shared = [np.array(10), np.array(0), np.array(1)]
    weights = item_weights(n_shared, np.array([0.3, 0.6, 0.1]), Unpaired(weight=0.2))
    assert weights == pytest.approx([0.8 * 0.75 / 10, 0, 0.8 * 0.25])


@pytest.mark.parametrize("changes", [[-0.5, -0.25, 0, 0.1, -1], [0.5, -0.4, 0.2]])
def test_z_is_the_total_less_a_typical_change_over_the_root_of_the_squares(changes):
    expected = (abs(sum(changes)) - typical(changes)) / np.linalg.norm(changes)
    assert paired_z(np.array(changes)) == pytest.approx(expected)


def test_a_lack_of_shared_items_is_no_evidence_of_a_difference():
    assert np.isnan(NO_DIFFERENCE.difference)
    assert NO_DIFFERENCE.p == 1
