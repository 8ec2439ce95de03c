"""One test and one interval, for any number of groups. All results are simulated."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

import irt
from tests.support import matrix_of
from tests.support.kinds import KINDS, benchmark

PAIR = "s0000", "s0001"


def equal_subjects(n_subjects, groups, seed=0, spread=0):
    """Each has its own luck on each group, and a true accuracy of a half unless they are spread."""
    random = np.random.default_rng(seed)
    logits = random.normal(size=(n_subjects, groups.max() + 1))[:, groups]
    logits += np.linspace(-spread, spread, n_subjects)[:, None]
    return matrix_of(random.random(logits.shape) < expit(logits), group=groups)


def sized(sizes):
    return np.repeat(np.arange(len(sizes)), sizes)


LAYOUTS = {
    "two": sized([100, 100]),
    "five": sized([40] * 5),
    "ten, uneven": sized([5, 6, 8, 10, 14, 18, 23, 30, 38, 48]),
    "fourteen": sized([15] * 14),
    "fifteen": sized([14] * 15),
    "one of them most": sized([150, *[2] * 25]),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_intervals_cover_and_equal_subjects_seldom_differ(layout):
    matrix = equal_subjects(400, LAYOUTS[layout])
    ranking = irt.rank(matrix)
    assert ((ranking["lower"] <= 0.5) & (ranking["upper"] >= 0.5)).mean() >= 0.92
    assert set(ranking["n_groups"]) == {LAYOUTS[layout].max() + 1}
    pairs = irt.pairs(equal_subjects(30, LAYOUTS[layout], seed=1))
    assert (pairs["p"] < 0.05).mean() <= 0.08


def test_even_groups_get_students_test_of_their_means():
    matrix = equal_subjects(2, sized([200] * 6))
    means = matrix.wide().to_numpy().reshape(2, 6, 200).mean(axis=2)
    expected = stats.ttest_rel(means[1], means[0])
    row = irt.compare(matrix, *PAIR).table.iloc[0]
    assert row["p"] == pytest.approx(expected.pvalue, 1e-4)
    assert [row["lower"], row["upper"]] == pytest.approx(list(expected.confidence_interval()), 1e-4)


def test_uneven_groups_get_the_jackknife():
    sizes = np.array([50, 100, 150, 200, 250, 300])
    groups = sized(sizes)
    matrix = equal_subjects(2, groups)
    changes = np.diff(matrix.wide().to_numpy(), axis=0)[0]
    left_out = np.array([changes[groups != group].mean() for group in range(6)])
    se = np.sqrt(5 / 6 * ((left_out - changes.mean()) ** 2).sum())
    quantile = stats.t.isf(0.025, sizes.sum() ** 2 / (sizes @ sizes) - 1)
    row = irt.compare(matrix, *PAIR).table.iloc[0]
    assert row["upper"] - row["difference"] == pytest.approx(quantile * se, 1e-4)


def test_four_groups_that_flip_whole_are_not_sure():
    """The sign test of the groups has a p of 0.125."""
    matrix = matrix_of([np.ones(168), np.arange(168) >= 12], group=np.arange(168) // 3)
    assert irt.compare(matrix, *PAIR).table["verdict"].item() == "within noise"


def test_a_single_group_is_judged_by_its_items():
    grouped = equal_subjects(2, sized([80, 80, 80]))
    alone = matrix_of(grouped.wide().to_numpy()[:, :80])
    ends = ["lower", "upper"]
    ranking = irt.rank(grouped, by="group").query("group == '0'")
    assert ranking[ends].to_numpy() == pytest.approx(irt.rank(alone)[ends].to_numpy())
    row = irt.compare(grouped, *PAIR, by="group").table.loc["0", [*ends, "p"]]
    assert list(row) == pytest.approx(list(irt.compare(alone, *PAIR).table.iloc[0][row.index]))


def with_gaps(matrix, seed):
    is_kept = np.random.default_rng(seed).random(len(matrix.responses)) > 0.1
    return irt.ResponseMatrix.from_long(matrix.responses[is_kept], matrix.items)


def suite_with_few_groups(ability, seed):
    few = benchmark(ability, seed, "few", group=9)
    return irt.merge(few, benchmark(ability, seed, "plain"), suite=True)


MATRICES = KINDS | {
    "six groups": lambda ability, seed: benchmark(ability, seed, group=15),
    "uneven groups with gaps": lambda ability, seed: with_gaps(
        equal_subjects(len(ability), LAYOUTS["ten, uneven"], seed, spread=2.5), seed
    ),
    "scores in groups": lambda ability, seed: benchmark(ability, seed, group=9, scores=True),
    "a suite with few groups": suite_with_few_groups,
}


def assert_one_test(table):
    is_sure = table["p"] < 0.05
    assert 0 < is_sure.sum() < len(table)
    assert list(table["lower"] * table["upper"] > 0) == list(is_sure)


@pytest.mark.parametrize("kind", MATRICES)
def test_an_interval_excludes_zero_just_where_p_is_small_and_the_ranks_agree(kind):
    matrix = MATRICES[kind](np.linspace(-1.5, 1.5, 12), 0)
    pairs = irt.pairs(matrix, "accuracy")
    assert_one_test(pairs)
    n_better = pairs.query("p_adjusted < 0.05")["other"].value_counts()
    best = irt.rank(matrix, "accuracy")["rank_best"]
    assert (best - 1)[best > 1].to_dict() == n_better.to_dict() != {}
    first, *others = matrix.subjects.index
    tables = [irt.compare(matrix, first, other).table for other in (others[0], others[-1])]
    assert_one_test(pd.concat([pairs, *tables]))


@pytest.mark.parametrize("kind", ["pass or fail", "groups", "trials", "missing cells"])
@pytest.mark.parametrize("n_labels", [20, 50])
def test_so_it_is_with_labels(kind, n_labels):
    matrix = KINDS[kind](np.linspace(-2.5, 2.5, 10), 0)
    rows = matrix.responses
    is_wrong = np.random.default_rng(0).random(len(rows)) < 0.05
    labels = rows.assign(label=(rows["response"].astype(bool) ^ is_wrong).astype(int))
    labels = labels.groupby("subject", observed=True).sample(n_labels, random_state=0)
    assert_one_test(irt.pairs(matrix, labels=labels))


def test_so_it_is_for_every_small_table():
    rows = [
        irt.compare(matrix_of(np.repeat([[1, 0, 1], [0, 1, 1]], counts, axis=1)), *PAIR).table
        for counts in np.ndindex(13, 3, 2)
        if sum(counts)
    ]
    assert_one_test(pd.concat(rows))


def test_the_luck_of_a_few_groups_seldom_inverts_the_tiers(cli):
    n_inverted = 0
    for seed in range(20):
        random = np.random.default_rng(seed)
        group = sized([20] * 6)
        logits = random.normal(size=6)[group] + np.linspace(-1, 1, 10)[:, None]
        tier = np.where(group < 3, "easy", "hard")
        matrix_of(random.random(logits.shape) < expit(logits), group=group, tier=tier).save(
            f"{seed}"
        )
        n_inverted += "tiers are inverted" in cli("audit", seed).out
    assert n_inverted <= 1
