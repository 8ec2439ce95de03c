"""The rules behind a subject's figure: its metric, its overall mean, and who is said to lead."""

from dataclasses import replace
from math import comb

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import irt
from irt.data.columns import GROUP_SIZE
from irt.data.scales import PASS_OR_FAIL
from irt.data.storage.trials import marked_as_counts
from irt.stats.intervals import Intervals
from irt.subjects.components import estimate_components
from irt.subjects.estimator import Estimator, Figures, LabelErrors
from irt.subjects.metrics import check_metric, values_of
from irt.subjects.moved_items import BeforeAndAfter, moved_items
from irt.subjects.overall import overall_of
from tests.support import long, matrix_of, noticed, refused, simulate, with_trials

NAN = np.nan


@pytest.mark.parametrize("k", [1, 2, 3, 5])
def test_pass_at_k_and_pass_all_k_count_the_ways_to_draw_k_trials(k):
    matrix = with_trials((np.arange(5) < np.arange(6)[:, None])[None].astype(float))
    check_metric(matrix, f"pass@{k}")
    any_passes = [1 - comb(5 - n_passes, k) / comb(5, k) for n_passes in range(6)]
    all_pass = [comb(n_passes, k) / comb(5, k) for n_passes in range(6)]
    assert values_of(matrix, f"pass@{k}").value == pytest.approx(any_passes)
    assert values_of(matrix, f"pass^{k}").value == pytest.approx(all_pass)


def test_a_metric_of_two_trials_is_refused_on_one():
    with refused("needs 2 trials of an item, and the most here is 1"):
        check_metric(matrix_of([[1, 0]]), "pass^2")


def test_an_unknown_metric_is_refused_with_all_of_the_choices():
    with refused(r"accuracy, ability, group_accuracy, score, compiled, pass@K,? or pass\^K"):
        check_metric(matrix_of([[1, 0]]), "pass@0")


@pytest.mark.parametrize(("scores", "is_binary"), [([0, 1, None], True), ([0, 1, 0.5], False)])
def test_partial_credit_is_binary_if_all_of_it_is_nothing_or_full(scores, is_binary):
    rows = [("m", f"q{item}", int(score == 1), score) for item, score in enumerate(scores)]
    matrix = long(*rows, columns=("subject", "item", "response", "score"))
    assert values_of(matrix, "score").is_binary == is_binary


def test_the_score_of_scored_responses_is_their_mean():
    matrix = long(("m", "p", 0.25), ("m", "q", 0.5))
    check_metric(matrix, "score")
    assert values_of(matrix, "score").means == pytest.approx([0.375])


def test_compiled_is_the_share_of_known_statuses_that_are_no_compile_error():
    statuses = ["compile error", "wrong answer", "runtime error", None]
    rows = [("m", "p", trial, 0, status) for trial, status in enumerate(statuses, 1)]
    matrix = long(*rows, columns=("subject", "item", "trial", "response", "status"))
    assert values_of(matrix, "compiled").value == pytest.approx([2 / 3])


def test_a_group_with_any_counts_gets_the_product_of_its_items_rates():
    matrix = with_trials(np.array([[[1, 1, 0, 0], [1, 1, 1, 0]] * 2], float))
    matrix = matrix.with_columns(items=pd.DataFrame({"group": list("aabb")}, matrix.items.index))
    is_counted = (matrix.responses["item"] == "q0000").to_numpy()
    matrix = replace(matrix, responses=marked_as_counts(matrix.responses, is_counted))
    assert values_of(matrix, "group_accuracy").value == pytest.approx([1 / 2 * 3 / 4, 1 / 2])


def test_a_group_is_left_out_if_it_is_known_to_have_more_items():
    sizes = {GROUP_SIZE: [3, 3, 1, 1, None]}
    matrix = matrix_of([[1, 1, 1, 0, 1]], group=list("aabbc"), **sizes)
    with noticed("leaves out 1 attempt at a group"):
        assert values_of(matrix, "group_accuracy").value.tolist() == [0, 1]


def test_an_item_that_any_run_on_each_side_ran_can_move():
    before = np.array([[1, 0, 1, NAN, 1], [NAN, 0, 1, NAN, 1]])
    after = np.array([[0, NAN, NAN, 1, 1], [0, 1, NAN, 1, 1]])
    moved = moved_items([BeforeAndAfter(pd.Index(list("pqrst")), PASS_OR_FAIL, before, after)])
    assert moved == (["p"], ["q"], 3)


def test_missing_labels_add_to_the_ends_of_an_overall_interval_up_to_those_of_the_scale():
    means = np.array([[0.5, 0.3], [0.5, 0.3]])
    figures = Figures(
        Intervals(means, means - 0.1, means + 0.2),
        coverage=np.ones((2, 2)),
        is_predicted=np.zeros((2, 2), bool),
        shared_sd=np.zeros((2, 2)),
        below=np.array([[0.04, 0.2], [0.5, 0.3]]),
        above=np.array([[0.08, 0.4], [0.5, 0.7]]),
    )
    overall = figures.overall(np.array([0.75, 0.25]))
    shrinkage = np.hypot(0.75, 0.25)
    assert overall.lower == pytest.approx([0.45 - 0.1 * shrinkage - 0.08, 0])
    assert overall.upper == pytest.approx([0.45 + 0.2 * shrinkage + 0.16, 1])
    assert figures.variance == pytest.approx(np.full((2, 2), (0.15 / 1.96) ** 2), rel=1e-4)


def suite(**n_run):
    """Benchmarks of 20 items, of which each subject passes as many as it ran."""
    parts = [
        matrix_of(np.where(np.arange(20) < np.array(counts)[:, None], 1, NAN)).with_facts(name=name)
        for name, counts in n_run.items()
    ]
    return irt.merge(parts, suite=True)


def estimator_of(matrix, *weights):
    """The weights are of the benchmarks in alphabetical order."""
    return Estimator.of(
        matrix, "accuracy", pd.Series(weights, list(matrix.benchmark.benchmarks), float)
    )


def test_a_lead_could_be_lower_by_what_the_leader_could_lose_and_the_other_gain():
    errors = LabelErrors(
        variance=np.array([[0.01, 0.02], [0.03, 0.05]]),
        below=np.array([[0.1, 0.2], [0.04, 0.08]]),
        above=np.array([[0.3, 0.1], [0.02, 0.06]]),
    )
    estimator = replace(estimator_of(suite(a=[20, 20], b=[20, 15]), 3, 1), label_errors=errors)
    pair = estimator.pair(baseline=0, candidate=1)
    assert pair.n_missing == 5
    assert pair.of_labels.variance == pytest.approx(0.75**2 * 0.04 + 0.25**2 * 0.07)
    assert pair.of_labels.below == pytest.approx(0.75 * (0.04 + 0.3) + 0.25 * (0.08 + 0.1))
    assert pair.of_labels.above == pytest.approx(0.75 * (0.02 + 0.1) + 0.25 * (0.06 + 0.2))


def test_a_pair_rests_on_the_benchmarks_that_have_a_weight_and_a_shared_item():
    matrix = suite(a=[20, 20], b=[20, 0], c=[20, 10], d=[20, 20])
    pair = estimator_of(matrix, 0.1, 0.6, 0, 0.3).pair(0, 1)
    assert dict(zip(pair.values, pair.weights, strict=True)) == pytest.approx(
        {"a": 0.25, "d": 0.75}
    )
    assert pair.n_missing == 20


def overall(matrix, *weights, insisted=()):
    return overall_of(matrix, estimator_of(matrix, *weights), None, insisted)


def test_benchmarks_count_equally_if_none_has_a_weight():
    assert overall(suite(a=[20], b=[20]), 0, 0).weights.tolist() == [0.5, 0.5]


def test_a_benchmark_that_most_subjects_lack_leaves_its_weight_to_the_others():
    matrix = suite(a=[20] * 5, b=[20] * 5, rare=[20, 20, 0, 0, 0])
    with noticed("leaves out rare, which"):
        assert overall(matrix, 33, 22, 45).weights.tolist() == pytest.approx([0.6, 0.4, 0])
    assert overall(matrix, 33, 22, 45, insisted=["rare"]).weights["rare"] == pytest.approx(0.45)


def test_a_benchmark_that_only_half_lack_is_kept():
    matrix = suite(a=[20] * 4, b=[20, 20, 0, 0], c=[20, 20, 20, 0], unweighted=[20, 0, 0, 0])
    with noticed("No overall figure for s0002 and s0003, for want of b or c. Only"):
        result = overall(matrix, 6, 3, 1, 0)
    assert np.isnan(result.intervals.mean).tolist() == [False, False, True, True]


@pytest.mark.parametrize(("n_run", "weight"), [(13, 0), (12, 0.2)])
def test_only_subjects_that_ran_half_of_the_weight_can_make_a_benchmark_rare(n_run, weight):
    """13 of 20 items, at the weight 0.8, are 0.52 of the weight, and 12 are 0.48."""
    matrix = suite(a=[20, n_run, n_run], b=[20, 0, 0])
    assert overall(matrix, 8, 2).weights["b"] == pytest.approx(weight)


@pytest.mark.parametrize(("given", "used"), [(0.52, 1), (0.48, 0.48)])
def test_rare_benchmarks_are_dropped_only_if_over_half_of_the_weight_remains(given, used):
    matrix = suite(a=[20] * 3, b=[20, 0, 0], c=[0, 20, 0], d=[0, 0, 20])
    rare = (1 - given) / 3
    assert overall(matrix, given, rare, rare, rare).weights["a"] == pytest.approx(used)


def test_a_subject_needs_a_quarter_of_the_weight_for_an_overall_figure():
    with noticed("under a quarter of the suite: s0002."):
        result = overall(suite(a=[20, 5, 5], b=[20, 5, 4]), 1, 1)
    assert np.isnan(result.intervals.mean).tolist() == [False, False, True]


def agents(llms, scaffolds):
    matrix = simulate(len(llms), 30).matrix
    parts = pd.DataFrame({"llm": list(llms), "scaffold": list(scaffolds)}, matrix.subjects.index)
    return matrix.with_columns(subjects=parts)


def test_two_linked_agents_give_half_their_gap_with_a_normal_interval():
    matrix = agents("cab", "yxx")
    fit = irt.fit(matrix)
    with noticed("Left out, with no llm or scaffold that the rest share: s0000."):
        components = estimate_components(matrix, fit)
    ability, se = fit.subjects[["ability", "se"]].to_numpy()[1:].T
    effect = (ability[0] - ability[1]) / 2
    margin = stats.norm.isf(0.025) * np.linalg.norm(se) / 2
    assert components.assumes_sum
    assert components.effects.loc[("llm", "a")].tolist() == pytest.approx(
        [effect, effect - margin, effect + margin, 1], abs=1e-4
    )
    assert components.effects.loc[("scaffold", "x")].tolist() == pytest.approx([0, 0, 0, 2])


def test_agents_that_share_no_part_cannot_be_split():
    with refused("No two subjects share"):
        estimate_components(agents("abc", "xyz"), None)
