"""Each 95% interval covers about that often: neither much less, nor always."""

import numpy as np
import pandas as pd
import pytest
from scipy import special

import irt
from tests.support import frame, matrix_of, simulate


@pytest.mark.parametrize("group_size", [1, 3])
def test_the_difference_of_a_comparison(group_size):
    random, covered = np.random.default_rng(0), []
    for _ in range(200):
        luck = random.random((2, 240 // group_size)).repeat(group_size, axis=1)
        matrix = matrix_of(luck < [[0.6], [0.5]], group=np.arange(240) // group_size)
        row = irt.compare(matrix, "s0000", "s0001").table.iloc[0]
        covered.append(row["lower"] <= -0.1 <= row["upper"])
    assert 0.91 <= np.mean(covered) <= 0.985


@pytest.mark.parametrize(("metric", "truth"), [("accuracy", 0.7), ("group_accuracy", 0.49)])
def test_the_figure_of_a_ranking(metric, truth):
    matrix = matrix_of(np.random.default_rng(1).random((600, 120)) < 0.7, group=np.arange(120) // 2)
    table = irt.rank(matrix, metric)
    assert 0.92 <= ((table["lower"] <= truth) & (truth <= table["upper"])).mean() <= 0.98


@pytest.mark.parametrize(("n_subjects", "method"), [(100, "auto"), (600, "auto"), (600, "mml")])
def test_discriminations(n_subjects, method):
    z = []
    for seed in range(6):
        truth = simulate(n_subjects, 50, seed)
        fit = irt.fit(truth.matrix, method=method)
        stretch = 1 if method == "mml" else np.polyfit(fit.subjects["ability"], truth.ability, 1)[0]
        z.extend(
            (fit.items["discrimination"] - truth.slope * stretch) / fit.items["discrimination_se"]
        )
    assert 0.8 <= np.std(z) <= 1.2


def test_discriminations_where_abilities_are_loose():
    """With 8 items, errors that took the abilities as known would be too small."""
    z = []
    for seed in range(40):
        truth = simulate(400, 8, seed)
        fit = irt.fit(truth.matrix, method="mml")
        z.extend((fit.items["discrimination"] - truth.slope) / fit.items["discrimination_se"])
    assert 0.85 <= np.std(z) <= 1.2


def test_the_parts_of_ability_when_pairings_do_not_add_up():
    random, covered = np.random.default_rng(2), []
    parts = pd.DataFrame({"llm": list("abcd") * 4, "scaffold": sorted("wxyz" * 4)})
    effect = np.array([-1.2, -0.4, 0.4, 1.2])
    for _ in range(40):
        ability = np.tile(effect, 4) + random.normal(0, 0.5, 16)
        matrix = matrix_of(
            random.logistic(size=(16, 400)) < ability[:, None] - random.normal(size=400)
        )
        matrix = matrix.with_columns(subjects=parts.set_axis(matrix.subjects.index))
        found, truth = irt.split_ability(matrix).loc["llm"].sort_index(), effect / ability.std()
        covered.extend((found["lower"] <= truth) & (truth <= found["upper"]))
    assert 0.9 <= np.mean(covered) <= 0.99


def test_a_suites_figure_where_the_weaker_half_skips_a_benchmark():
    random, covered = np.random.default_rng(3), []
    population = random.normal(0, 1.5, 2000)
    for _ in range(10):
        level = (random.normal(size=30) + random.normal(0, 0.5, (3, 30)))[..., None]
        passed = random.logistic(size=(3, 30, 300)) < level - random.normal(0, 1.5, (3, 1, 300))
        first, *others = map(frame, passed)
        weaker = sum(others).mean(axis=1).nsmallest(15).index
        wides = {"a": first.drop(weaker), "b": others[0], "c": others[1]}
        parts = [irt.ResponseMatrix.from_wide(v).with_facts(name=k) for k, v in wides.items()]
        truth = pd.Series(special.expit(level - population).mean(axis=(0, 2)), first.index)
        ranking = irt.rank(irt.merge(parts, suite=True)).loc[weaker]
        covered.extend(truth[weaker].between(ranking["lower"], ranking["upper"]))
    assert 0.9 <= np.mean(covered) <= 0.995
