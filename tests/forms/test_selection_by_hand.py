"""A selection's criterion, rules and trial, against the same things worked out another way."""

from dataclasses import replace
from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import kendalltau

import irt
from irt.forms.choosing import Pool, choose
from irt.forms.selections import criterion, trial
from irt.forms.selections.criterion import Selector
from irt.forms.selections.eligible import selection_pool
from irt.forms.selections.panel import Panel, panel_of
from irt.forms.selections.selecting import Aims, Selection, select_items
from irt.forms.selections.trial import Trial, try_selection
from tests.support import matrix_of, refused, simulate
from tests.support.scores import scores


def pool_of(size, n_items, bundle_size=1):
    return Pool(
        size=size,
        bundle=np.arange(n_items) // bundle_size,
        stratum=np.zeros(n_items, int),
        quotas=np.array([size], float),
        is_allowed=np.ones(n_items, bool),
        is_required=np.zeros(n_items, bool),
    )


def panel_with(n_subjects, n_items):
    values = scores(n_subjects, n_items, dispersion=0.4).matrix.wide().to_numpy(np.float32)
    return Panel(values, np.zeros(n_items, int), np.ones(values.shape, bool))


@pytest.mark.parametrize("n_chosen", [0, 1, 5])
def test_an_items_merit_is_its_worth_less_its_overlap(n_chosen, monkeypatch):
    values = panel_with(15, 30).responses.copy()
    values[:, 7] = 1 - values[:, 7]  # So that one item has no signal.
    totals = values.mean(axis=1)
    is_strong = totals >= np.median(totals)
    signals = np.zeros(30)
    for rows in (slice(None), is_strong):
        for item in range(30):
            covariance = np.cov(values[rows, item], totals[rows], ddof=0)[0, 1]
            signals[item] += covariance / totals[rows].std()
    is_allowed = np.arange(30) % 3 > 0
    worth = (signals.clip(0) + 0.001) * np.exp(2.5 * (1 - values[is_strong].mean(axis=0)))
    worth /= np.sort(worth[is_allowed])[-6:].mean()

    root_weights = np.where(is_strong, 1, np.sqrt(0.5))
    slopes, intercepts = np.polyfit(totals, values, 1, w=root_weights)
    residuals = root_weights[:, None] * (values - intercepts - np.outer(totals, slopes))
    products = residuals.T @ residuals
    products /= products.diagonal().mean()
    overlap = products[:n_chosen].sum(axis=0) / np.sqrt(n_chosen or 1)

    monkeypatch.setattr(criterion, "marked_choice", lambda pool, judge, n_rounds: judge)
    pool = replace(pool_of(6, 30), is_allowed=is_allowed)
    judge = Selector(Panel(values, np.zeros(30, int), np.ones(values.shape, bool)), pool).select(
        2.5
    )
    judge.note_chosen(np.arange(n_chosen))
    merits = worth * (1 - 0.2 * overlap / np.maximum(worth, 0.25))
    assert judge.merits() == pytest.approx(merits, abs=1e-4)


def tilt_found(mean_at, target):
    """Search as if the strongest got `mean_at(tilt)` on the items chosen under each tilt."""
    selector = SimpleNamespace(panel=SimpleNamespace(top_quarter_mean=mean_at), select=float)
    return Selector.tilt_for(selector, target)


@pytest.mark.parametrize(
    ("target", "tilt"),
    [(0.5, 0), (0.4961, 0), (0.4959, 1 / 8), (0.45, 1), (0.8, -6), (0, 7.96875), (1, -7.96875)],
)
def test_bisection_takes_nine_steps_or_stops_within_four_thousandths(target, tilt):
    assert tilt_found(lambda tilt: 0.5 - tilt / 20, target) == tilt


def test_bisection_keeps_its_best_step_and_not_its_last():
    assert tilt_found(lambda tilt: 0.32 if tilt == 4 else 0.6, 0.3) == 4


def test_a_panels_means_count_each_benchmark_alike():
    values = np.random.default_rng(0).random((9, 6))
    panel = Panel(values, np.array([0, 0, 0, 1, 1, 2]), np.ones(values.shape, bool))
    is_chosen = np.array([True, True, False, False, True, False])
    means = (values[:, :2].mean(axis=1) + values[:, 4]) / 2
    totals = values[:, :3].mean(axis=1) + values[:, 3:5].mean(axis=1) + values[:, 5]
    assert panel.filled_means(is_chosen) == pytest.approx(means)
    assert panel.top_quarter_mean(is_chosen) == pytest.approx(means[np.argsort(totals)[6:]].mean())


def test_without_a_fit_a_gap_gets_its_items_solve_rate():
    nan = np.nan
    values = [[1, 0, nan], [nan, nan, nan], [0.5, nan, nan], [nan, 0.4, nan]]
    filled = [[1, 0, 0], [0.5, 0.2, 0], [0.75, 0.4, 0]]
    np.testing.assert_allclose(panel_of(matrix_of(values), None, None).responses, filled, atol=1e-6)


def test_a_panel_needs_two_subjects_with_responses():
    assert len(panel_of(matrix_of([[1, 0], [0, 1]]), None, None).responses) == 2
    with refused("Selecting needs two subjects or more"):
        panel_of(matrix_of([[1, 0], [np.nan, np.nan]]), None, None)


def eligible(matrix, n_items, balance=None, required=(), suspects=None):
    """The pool, if the audit suspects only these items, which are given with their findings."""
    positions = range(len(matrix.items))
    suspects = suspects or {}
    audited = {
        "findings": [suspects.get(item, []) for item in positions],
        "assessment": ["suspect" if item in suspects else "" for item in positions],
    }
    audited = pd.DataFrame(audited, matrix.items.index)
    return selection_pool(matrix, audited, n_items, balance, np.isin(positions, required))


def test_an_item_is_barred_if_unrun_or_suspect_for_more_than_a_duplicate():
    values = np.ones((2, 7))
    values[:, 0] = np.nan
    values[0, 1] = np.nan
    suspects = {2: ["duplicate", "trivial"], 3: ["duplicate", "misfit"], 4: ["misfit"]}
    pool = eligible(matrix_of(values), 2, required=[5], suspects=suspects | {5: ["misfit"]})
    assert np.flatnonzero(~pool.is_allowed).tolist() == [0, 3, 4]


@pytest.mark.parametrize(
    ("options", "barred"),
    [({}, [2, 3]), ({"required": [2, 3]}, [0, 1]), ({"suspects": {0: ["a"], 1: ["a"]}}, [0, 1, 3])],
)
def test_a_text_is_kept_by_its_first_sound_group_or_by_a_required_item(options, barred):
    texts = ["same"] * 4 + [None, None]
    matrix = matrix_of(np.ones((2, 6)), text=texts, group=list("aabcde"))
    assert np.flatnonzero(~eligible(matrix, 3, **options).is_allowed).tolist() == barred


def test_required_items_must_fit_with_their_groups():
    matrix = matrix_of(np.ones((2, 6)), group=list("aaabbc"))
    assert eligible(matrix, 3, required=[1]).size == 3
    with refused("With their groups, 3 items must stay, which is over 2"):
        eligible(matrix, 2, required=[1])


def test_a_suspect_takes_its_groups_places_with_it_unless_one_of_them_is_required():
    matrix = matrix_of(np.ones((2, 6)), group=list("aaabbc"))
    assert eligible(matrix, 6, suspects={0: ["a"]}).size == 3
    assert eligible(matrix, 6, suspects={0: ["a"]}, required=[1]).size == 6


@pytest.mark.parametrize(
    ("n_items", "required", "quotas"),
    [
        (2, [], [0, 0, 0, 1, 1]),
        (7, [], [1, 1, 1, 2, 2]),
        (12, [], [2, 2, 2, 3, 3]),
        (6, [0, 1, 2, 3], [4, 0, 0, 1, 1]),
        (4, [29, 28, 27, 26], [0, 0, 0, 0, 4]),
    ],
)
def test_places_are_shared_among_benchmarks_and_then_among_their_values(n_items, required, quotas):
    """Each stratum of the first claims at 1.5, 4.5 and so on, and of the second at 1, 3 and on."""
    first = matrix_of(np.eye(2, 18), topic=np.repeat(list("xyz"), 6)).with_facts(name="first")
    second = matrix_of(np.eye(2, 12), topic=np.repeat(list("xy"), 6)).with_facts(name="second")
    suite = irt.merge([first, second], suite=True)
    pool = eligible(suite, n_items, "topic", required)
    assert pool.stratum.tolist() == np.repeat(range(5), 6).tolist()
    assert pool.quotas.tolist() == quotas


def test_a_claim_comes_halfway_through_its_turn():
    """Each of four strata claims at 2, which is between the lone one's second claim and third."""
    first = matrix_of(np.eye(2, 8), topic=list("wxyz") * 2).with_facts(name="first")
    second = matrix_of(np.eye(2, 4), topic=["x"] * 4).with_facts(name="second")
    suite = irt.merge([first, second], suite=True)
    assert eligible(suite, 6, "topic").quotas.tolist() == [1, 1, 1, 1, 2]


def selection_with(pool, chosen=(), target=None, top_mean=0.5):
    is_chosen = np.isin(range(len(pool.bundle)), chosen)
    return Selection(None, Aims(pool.size, target), pool, is_chosen, top_mean, 0.9, None, None)


@pytest.mark.parametrize(
    ("target", "misses"), [(None, False), (0.481, False), (0.479, True), (0.521, True)]
)
def test_a_target_is_missed_by_over_two_points(target, misses):
    assert selection_with(pool_of(2, 4), target=target).misses_target == misses


@pytest.mark.parametrize(("chosen", "is_uneven"), [([0, 1, 2, 5], False), ([0, 1, 2, 3, 5], True)])
def test_strata_are_uneven_if_they_differ_by_over_the_largest_group(chosen, is_uneven):
    pool = replace(pool_of(5, 6), bundle=np.array([0, 0, 1, 2, 3, 4]), stratum=np.arange(6) // 5)
    assert selection_with(pool, chosen).is_uneven == is_uneven


def test_an_item_that_came_in_with_its_group_does_not_count_as_barred():
    pool = replace(pool_of(2, 8), is_allowed=np.arange(8) > 2)
    assert selection_with(pool, chosen=[2, 3]).n_barred == 2


@pytest.mark.parametrize(("n_subjects", "is_tried"), [(7, False), (8, True)])
def test_a_selection_is_tried_from_eight_subjects(n_subjects, is_tried):
    selection = select_items(simulate(n_subjects, 30).matrix, Aims(1), None)
    assert selection.n_chosen == 1
    assert (selection.trial is not None) == is_tried


def test_a_target_runs_from_nothing_to_everything():
    matrix = simulate(5, 12).matrix
    hardest, easiest = (select_items(matrix, Aims(3, target), None) for target in (0, 1))
    assert hardest.top_mean <= easiest.top_mean
    for target in (-0.1, 1.1):
        with refused(f"The target is {target}. Give a share"):
            irt.select(matrix, 3, target)


@pytest.mark.parametrize(("n_subjects", "n_tried"), [(12, 4), (27, 6), (250, 60)])
def test_a_quarter_of_the_subjects_are_ranked_but_from_4_to_60(n_subjects, n_tried):
    result = try_selection(panel_with(n_subjects, 6), pool_of(2, 6), 0)
    assert (result.n_tried, result.n_splits) == (n_tried, 20)


@pytest.mark.parametrize(("selected_tau", "is_sure"), [(0.795, False), (0.797, True)])
def test_a_selection_surely_beats_random_items_by_196_standard_errors(selected_tau, is_sure):
    by_way = pd.DataFrame({"tau": {"selected": selected_tau, "random": 0.6}})
    result = Trial(by_way, bias=0, gain_se=0.1, n_splits=20, n_tried=4, n_unseen=8, has_gaps=False)
    assert result.surely_beats_random == is_sure


def quality(values, is_chosen):
    """Kendall's tau, the mean and the share of pairs told apart, for items in groups of two."""
    chosen = values[:, is_chosen]
    is_separated = []
    for first, second in combinations(chosen, 2):
        differences = (first - second).reshape(-1, 2).sum(axis=1)
        is_separated.append(abs(differences.sum()) > 1.959964 * np.linalg.norm(differences))
    tau = kendalltau(chosen.mean(axis=1), values.mean(axis=1))[0]
    return [tau, chosen.mean(), np.mean(is_separated)]


def test_a_trial_averages_each_ways_figures_over_its_splits(monkeypatch):
    panel = panel_with(20, 40)
    pool = replace(pool_of(16, 40, bundle_size=2), is_allowed=np.arange(40) >= 10)
    choosers = []
    rivals = []

    def recording_selector(used, pool):
        choosers.append(used)
        return Selector(used, pool)

    def recording_choice(pool, judge, n_rounds):
        rivals.append(np.isin(range(40), choose(pool, judge, n_rounds)))
        return rivals[-1]

    monkeypatch.setattr(trial, "Selector", recording_selector)
    monkeypatch.setattr(trial, "marked_choice", recording_choice)
    result = try_selection(panel, pool, tilt=1.5)

    values = panel.responses.astype(float)
    totals = values.mean(axis=1)
    figures = []
    biases = []
    for used, (*drawn, _) in zip(choosers, np.reshape(rivals, (20, 4, 40)), strict=True):
        is_used = np.isin(values[:, 0], used.responses[:, 0])
        assert is_used.sum() == 10
        tried = values[~is_used][np.argsort(totals[~is_used])[-5:]]
        is_selected = Selector(used, pool).select(1.5)
        group_means = used.responses.mean(axis=0).reshape(-1, 2).mean(axis=1)
        is_hardest = np.repeat(group_means < np.sort(group_means)[8], 2)
        figures.append(
            [
                quality(tried, is_selected),
                np.mean([quality(tried, is_drawn) for is_drawn in drawn], axis=0),
                quality(tried, is_hardest),
                quality(tried, np.ones(40, bool)),
            ]
        )
        design = np.column_stack([is_used, np.ones(20), totals, totals**2])
        biases.append((np.linalg.pinv(design) @ values[:, is_selected].mean(axis=1))[0])

    figures = np.array(figures)
    gains = pd.Series(figures[:, 0, 0] - figures[:, 1, 0])
    np.testing.assert_allclose(result.by_way, figures.mean(axis=0), atol=1e-5)
    assert result.gain_se == pytest.approx(gains.sem())
    assert result.bias == pytest.approx(np.mean(biases), abs=1e-5)


def test_what_fills_the_gaps_does_not_enter_a_trials_figures():
    full = panel_with(12, 20)
    is_observed = np.random.default_rng(0).random((12, 20)) < 0.6
    observed = np.where(is_observed, full.responses, np.nan)
    panel = Panel(np.nan_to_num(observed, nan=9), full.benchmark, is_observed)
    is_chosen = np.arange(20) < 4
    differences = np.ma.masked_invalid(observed[:, None] - observed)
    on_chosen = np.sign(differences[..., is_chosen].mean(axis=2).filled(0))
    on_all = np.sign(differences.mean(axis=2).filled(0))
    tau = (on_chosen * on_all).sum() / np.sqrt((on_chosen**2).sum() * (on_all**2).sum())

    figures = trial._quality(panel, is_chosen, panel.leads(panel.every_item), np.arange(20))
    assert figures["tau"] == pytest.approx(tau)
    means = pd.DataFrame(observed[:, is_chosen]).mean(axis=1)
    assert figures["accuracy"] == pytest.approx(means.mean())
    assert figures["separated"] == 0  # Four items can tell no pair apart.
