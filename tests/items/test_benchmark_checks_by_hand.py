"""The checks of a whole benchmark, and the figures that they share, on either side of each rule."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom, false_discovery_control, median_abs_deviation, norm, t

import irt
from irt.data import cells_of
from irt.items.audit.case import Case
from irt.items.audit.categories import category_columns, category_excess
from irt.items.audit.checks import of_findings, of_items, of_subjects
from irt.items.audit.checks.checklist import check_benchmark
from irt.items.audit.checks.of_judges import JudgeRecord, check_judges
from irt.items.audit.curve_shapes import estimate_shapes
from irt.items.audit.surprise import estimate_surprise
from irt.items.similarity import ResidualCorrelations
from tests.support import long, matrix_of, simulate, with_trials, write


def passing(counts, n_items):
    return (np.arange(n_items) < np.c_[counts]).astype(float)


def case_of(values, **item_columns):
    return Case(matrix_of(values, **item_columns), fit=None)


def findings_of(**items_by_flag):
    pairs = [(f"q{item:04}", flag) for flag, items in items_by_flag.items() for item in items]
    return pd.Series([flag for _, flag in pairs], [item for item, _ in pairs])


@pytest.mark.parametrize(("n_subjects", "quarter"), [(1, 1), (5, 1), (7, 2), (13, 3), (19, 5)])
def test_a_quarter_of_the_subjects_is_rounded_and_at_least_one(n_subjects, quarter):
    values = passing(range(1, n_subjects + 1), 20)
    case = case_of(np.vstack([values, np.full((4, 20), np.nan)]))
    assert case.strongest.passes.tolist() == values[-quarter:].sum(axis=0).tolist()
    assert case.weakest.passes.tolist() == values[:quarter].sum(axis=0).tolist()


@pytest.mark.parametrize(("n_subjects", "n_strong"), [(4, 4), (16, 6), (28, 7)])
def test_a_surprise_rests_on_the_strongest_quarter_or_six(n_subjects, n_strong):
    values = passing(range(1, n_subjects + 1), 32)
    expected = estimate_surprise(values[-n_strong:].mean(axis=0), np.full(32, n_strong))
    assert case_of(values).surprise.tail == pytest.approx(expected.tail)


def test_scores_are_mixed_if_subjects_or_trials_differ():
    by_item = [
        [[0.5, 0.5], [0.5, 0.5]],
        [[0.25, 0.25], [0.5, 0.5]],
        [[0.25, 0.75], [0.5, 0.5]],
        [[1, 1], [1, 1]],
    ]
    case = Case(with_trials(np.swapaxes(by_item, 0, 1)), fit=None)
    assert case.is_mixed.tolist() == [False, True, True, False]


def test_with_no_fit_an_items_shape_is_its_failure_rate():
    shapes = case_of(passing([0, 1, 1, 2], 3)).shapes
    assert shapes.top_failure.tolist() == [0.25, 0.75, 1]
    assert shapes.falling.tolist() == [0, 0, 0]


@pytest.mark.parametrize(
    ("n_subjects", "n_items", "is_sought"),
    [
        (2, 5, False),
        (3, 5, True),
        (10_000, 5, True),
        (10_001, 5, False),
        (5_000, 4_000, True),
        (5_000, 4_001, False),
        (3_000, 10_000, True),
        (3_000, 10_001, False),
    ],
)
def test_copies_are_sought_within_limits_of_size(monkeypatch, n_subjects, n_items, is_sought):
    monkeypatch.setattr(ResidualCorrelations, "of", lambda matrix, fit: "correlations")
    rows = [(f"s{k % n_subjects}", f"q{k % n_items}", 1) for k in range(max(n_subjects, n_items))]
    assert (Case(long(*rows), fit="a fit").similarity is not None) == is_sought


@pytest.mark.parametrize(
    ("n_subjects", "names"),
    [
        (1, {"subjects"}),
        (2, {"subjects", "information", "ranking"}),
        (3, {"subjects", "information", "ranking", "copies"}),
        (7, {"subjects", "information", "ranking", "copies"}),
        (8, {"patterns", "difficulty", "information", "ranking", "copies"}),
    ],
)
def test_each_check_is_made_from_its_number_of_subjects(n_subjects, names):
    matrix = simulate(n_subjects, 30).matrix
    case = Case(matrix, irt.fit(matrix) if n_subjects > 1 else None)
    audited = pd.DataFrame({"findings": [["outgrown"], ["broken"]]}, matrix.items.index[:2])
    assert set(check_benchmark(case, audited)) == set(names)
    assert "ranking" not in check_benchmark(case, audited[:1])


@pytest.mark.parametrize(("n_hard", "is_checked"), [(4, False), (5, True)])
def test_the_order_of_tiers_takes_two_with_five_items(n_hard, is_checked):
    case = case_of(passing([3, 6], 5 + n_hard), tier=["easy"] * 5 + ["hard"] * n_hard)
    assert ("tiers" in check_benchmark(case, pd.DataFrame({"findings": []}))) == is_checked


@pytest.mark.parametrize("has_groups", [False, True])
@pytest.mark.parametrize(("factor", "is_inverted"), [(0.98, False), (1.02, True)])
def test_tiers_are_inverted_past_their_margins_added_in_squares(has_groups, factor, is_inverted):
    easy = np.array([0.2, 0.22, 0.3, 0.34, 0.25, 0.27])
    hard = np.array([0.1, 0.12, 0.2, 0.16, 0.05, 0.09, 0.13, 0.19])
    size = 2 if has_groups else 1
    units = [rates.reshape(-1, size).mean(axis=1) for rates in (easy, hard)]
    margins = [t.isf(0.025, len(x) - 1) * x.std(ddof=1) / np.sqrt(len(x)) for x in units]
    hard += easy.mean() - hard.mean() + factor * np.hypot(*margins)
    case = case_of([[*easy, *hard]], tier=["easy"] * 6 + ["hard"] * 8, group=np.arange(14) // size)
    order = of_items.check_tier_order(case)
    assert order.is_inverted == is_inverted
    assert order.mean_rates == pytest.approx({"easy": easy.mean(), "hard": hard.mean()})
    assert not order.ok


@pytest.mark.parametrize(("n_run", "is_inverted"), [(1, False), (2, True)])
def test_a_tier_needs_two_items_that_were_run_to_be_inverted(n_run, is_inverted):
    values = [[0] * 5 + [1] * n_run + [np.nan] * (5 - n_run)]
    case = case_of(values, tier=["easy"] * 5 + ["hard"] * 5)
    assert of_items.check_tier_order(case).is_inverted == is_inverted


@pytest.mark.parametrize(("last", "is_ok"), [(0.49, True), (0.5, False)])
def test_the_rate_must_fall_from_every_tier_to_the_next(last, is_ok):
    assert of_items.TierOrder({"easy": 0.8, "medium": 0.5, "hard": last}, False).ok == is_ok


@pytest.mark.parametrize(("share", "is_ok"), [(0.2, True), (0.21, False)])
def test_a_benchmark_is_simply_hard_past_a_fifth_unsolved(share, is_ok):
    assert of_items.Difficulty(share, False, False, False).ok == is_ok


def case_of_tests(folder, results):
    write(folder / "run/all_results.json", results)
    return Case(irt.read_apps(folder, split="train"), fit=None)


def test_tests_are_counted_with_those_that_never_decide(tmp_path):
    results = {0: [[True]], 1: [[True, False]], 2: [[False, False, True]], 3: [[-2]]}
    case = case_of_tests(tmp_path, results)
    first, second = case.matrix.items.index[:2]
    assert of_items.check_tests(case.tests) == of_items.TestCoverage(6, 3, 5, [first, second])


@pytest.mark.parametrize("n_tests", [1, 2])
def test_results_by_test_are_evidence_from_two_tests_of_an_item(tmp_path, n_tests):
    case = case_of_tests(tmp_path, {0: [[False]], 1: [[True] * n_tests]})
    difficulty = of_items.check_difficulty(case)
    assert difficulty.has_test_results == (n_tests == 2)
    assert not difficulty.has_references


def test_half_of_the_information_is_held_by_the_fewest_of_the_best_items():
    matrix = simulate(300, 80, slope_spread=0.7).matrix
    fit = irt.fit(matrix, "2pl", "mml")  # Its curves are exactly logistic.
    abilities = np.quantile(fit.subjects["ability"], (np.arange(20) + 0.5) / 20)
    chances = fit.curves(abilities)
    information = (chances * (1 - chances)).mean() * fit.items["discrimination"] ** 2
    mixed = sorted(information[matrix.wide().nunique() > 1], reverse=True)
    fewest = next(n for n in range(80) if sum(mixed[:n]) >= sum(mixed) / 2)
    expected = of_items.Information(80, len(mixed), fewest)
    assert of_items.check_information(Case(matrix, fit), fit) == expected


@pytest.mark.parametrize(("n_mixed", "n_holding_half"), [(1, None), (2, 1)])
def test_information_is_shared_out_from_two_mixed_items(n_mixed, n_holding_half):
    matrix = matrix_of(passing([2, 3, 3, 2 + n_mixed], 8))
    fit = irt.fit(matrix)
    assert of_items.check_information(Case(matrix, fit), fit).n_holding_half == n_holding_half


@pytest.mark.parametrize("spread", [0.01, 0.15], ids=["by the items", "by the others"])
@pytest.mark.parametrize(("factor", "is_abnormal"), [(0.99, False), (1.01, True)])
def test_an_infit_stands_apart_by_its_cube_root(spread, factor, is_abnormal):
    values = simulate(9, 60).matrix.wide().to_numpy(float, copy=True)
    values[8, 40:] = np.nan
    matrix = matrix_of(values)
    fit = irt.fit(matrix)
    others = 1.05 + spread * np.linspace(-1, 1, 8)
    roots = np.append(others, np.inf)
    sd = max(median_abs_deviation(roots, scale="normal"), np.sqrt(2 / (9 * 40)))
    roots[8] = np.median(roots) + factor * norm.isf(0.025 / 9) * sd
    fit = replace(fit, subjects=fit.subjects.assign(infit=roots**3))
    abnormal = of_subjects.check_patterns(Case(matrix, fit), fit)
    assert list(abnormal.infits) == (["s0008"] if is_abnormal else [])


def test_copies_are_tested_only_where_one_was_or_could_be_found():
    def check(values):
        matrix = matrix_of(values)
        copies = of_subjects.NearCopies(len(values), Case(matrix, irt.fit(matrix)).similarity)
        return copies.tested, copies.ok

    values = simulate(10, 200).matrix.wide().to_numpy()
    assert check(values) == (True, True)
    assert check(values[:, :5]) == (False, True)
    assert check(values[[*range(10), 4]]) == (True, False)
    too_large = of_subjects.NearCopies(10, None)
    assert (too_large.tested, too_large.ok) == (False, True)


@pytest.mark.parametrize(
    ("n_full_runs", "n_dropped", "move", "is_ok"),
    [
        (40, 1, 4, True),
        (40, 1, -5, False),
        (10, 1, 2, True),
        (2, 1, 3, False),
        (1, 1, 3, True),
        (10, 0, 3, True),
    ],
)
def test_a_subject_may_move_by_two_places_or_a_tenth_of_the_field(
    n_full_runs, n_dropped, move, is_ok
):
    ranks = pd.DataFrame({"before": [9, 1], "after": [9 + move, 1]})
    assert of_findings.RankingShift(n_full_runs, n_dropped, False, ranks).ok == is_ok


def test_outgrown_and_constant_items_stay_in_the_ranking():
    case = case_of([[1, 1, 0, 0, 1, 0], [0, 0, 1, 0, 1, 0], [1, 1, 1, np.nan, 1, 0]])
    shift = of_findings.check_ranking(case, findings_of(broken=[0, 1, 4, 5, 3], outgrown=[2]))
    assert (shift.n_full_runs, shift.n_dropped) == (2, 2)
    assert shift.has_outgrown
    assert shift.ranks.to_dict("list") == {"before": [1, 2], "after": [2, 1]}
    assert not of_findings.check_ranking(case, findings_of(broken=[0])).has_outgrown


@pytest.mark.parametrize("counts", [[7, 9, 0, 0, 0], [6, 10, 0, 0, 0], [1, 9, 7, 0, 0]])
def test_clusters_of_the_most_telling_flag_are_listed_clearest_first(counts):
    topics = np.repeat(list("abcde"), 10)
    broken = np.flatnonzero(passing(counts, 10))
    findings = findings_of(unsolved=range(20, 50), broken=broken)
    [clustering] = of_findings.check_clustering(case_of(passing([9], 50), topic=topics), findings)
    p_values = binom.sf(np.array(counts) - 1, 10, sum(counts) / 50)
    is_high = false_discovery_control(p_values) <= 0.05
    expected = [("abcde"[k], counts[k], 10) for k in np.argsort(p_values) if is_high[k]]
    assert (clustering.finding, clustering.n_found) == ("broken", sum(counts))
    assert clustering.clusters == expected


@pytest.mark.parametrize(
    ("n_items", "n_topics", "counts"), [(30, 1, False), (30, 3, True), (29, 3, False)]
)
def test_a_column_of_categories_has_several_with_ten_items_on_average(n_items, n_topics, counts):
    matrix = matrix_of(passing([9], n_items), topic=np.arange(n_items) % n_topics)
    assert ("topic" in category_columns(matrix)) == counts


def test_a_categorys_excess_is_shrunk_and_averaged_over_the_columns():
    topics = np.array(["law"] * 5 + ["art"] * 17 + [None] * 2)
    sources = np.resize(["x", "x", "y"], 24)
    values = np.random.default_rng(0).random(24)
    values[3] = np.nan
    expected = np.zeros(24)
    for column, category in [(topics, "law"), (topics, "art"), (sources, "x"), (sources, "y")]:
        is_in = column == category
        expected[is_in] += np.nansum(values[is_in] - np.nanmean(values)) / (is_in.sum() + 10) / 2
    matrix = matrix_of(passing([9], 24), topic=topics, source=sources)
    assert category_excess(matrix, values) == pytest.approx(expected)


def test_a_judge_is_held_against_the_verdicts_on_the_items_that_it_read():
    opinions = pd.DataFrame(
        {"judge": list("aaaaabc"), "flawed": [0.5, 0.49, 0.9, 0.1, 0.8, 0.1, 0.7]}, list("vwxyzvz")
    )
    is_flawed = pd.Series([True, False, False, True, True], list("vwxyu"))
    records = check_judges(opinions, is_flawed)
    assert records == [
        JudgeRecord("a", n_read=5, n_doubted=3, n_verdicts=4, n_agreed=2),
        JudgeRecord("b", n_read=1, n_doubted=0, n_verdicts=1, n_agreed=0),
        JudgeRecord("c", n_read=1, n_doubted=1, n_verdicts=0, n_agreed=0),
    ]
    assert [record.tested for record in records] == [True, True, False]
    assert [record.ok for record in records] == [True, False, True]
    assert not JudgeRecord("d", n_read=5, n_doubted=0, n_verdicts=5, n_agreed=2).ok


def test_an_items_responses_count_as_at_most_150_toward_its_shape():
    matrix = simulate(50, 12).matrix
    fit = irt.fit(matrix)

    def top_failure(n_copies):
        outcomes = np.repeat(matrix.wide().to_numpy(float)[:, :, None], n_copies, axis=2)
        return estimate_shapes(cells_of(with_trials(outcomes)), fit).top_failure

    assert top_failure(6) == pytest.approx(top_failure(3), abs=2e-5)
    assert top_failure(2) != pytest.approx(top_failure(3), abs=1e-3)


def test_the_typical_slope_of_a_shape_is_at_least_a_tenth():
    matrix = simulate(20, 12).matrix
    fit = irt.fit(matrix)

    def top_failure(slope):
        flat = replace(fit, items=fit.items.assign(discrimination=slope))
        return estimate_shapes(cells_of(matrix), flat).top_failure

    assert top_failure(0.01) == pytest.approx(top_failure(0.1))
    assert top_failure(0.11) != pytest.approx(top_failure(0.1), abs=1e-4)
