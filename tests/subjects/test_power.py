"""Stated power, against how often the gate itself fails on simulated pairs."""

import numpy as np
import pandas as pd
import pytest

import irt
from irt.stats.paired import Changes, paired_difference
from tests.support import matrix_of, noticed, refused, with_trials

PAIR = "s0000", "s0001"


def outcomes(random, n_items, trials, group_size, drop, has_scores=False):
    """Each subject has its own chance on each group, and the candidate's are lower by `drop`."""
    n_groups = n_items // group_size
    shared = random.uniform(0.35, 0.75, n_groups)
    probability = (shared + random.uniform(-0.2, 0.2, (2, n_groups)) - [[0], [drop]]).repeat(
        group_size, 1
    )
    probability = np.broadcast_to(probability[..., None], (2, n_items, trials))
    return (
        random.beta(8 * probability, 8 - 8 * probability)
        if has_scores
        else random.random(probability.shape) < probability
    )


def pair(random, *design):
    matrix, groups = with_trials(outcomes(random, *design)), np.arange(design[0]) // design[2]
    return matrix.with_columns(items=pd.DataFrame({"group": groups}, matrix.items.index))


def failing_rate(design, max_drop=0):
    """On bare arrays, for speed; the first few are held against the whole gate."""
    is_binary = design[4:] != (True,)
    fails = []
    for seed in range(2000):
        old, new = outcomes(np.random.default_rng(seed), *design).mean(axis=2)
        changes = Changes(new - old, np.arange(design[0]) // design[2], is_binary)
        found = paired_difference([changes], np.ones(1))
        fails.append(-found.difference > max_drop + 1e-9 and found.p <= 0.05)
    for seed in range(20):
        matrix = pair(np.random.default_rng(seed), *design)
        assert irt.compare(matrix, *PAIR, max_drop=max_drop).passed != fails[seed]
    return np.mean(fails)


@pytest.mark.parametrize(
    ("design", "max_drop"),
    [
        ((300, 1, 1, 0.08), 0),
        ((120, 4, 4, 0.1), 0),
        ((600, 1, 60, 0.15), 0),
        ((200, 4, 1, 0.1), 0.09),
        ((40, 1, 1, 0.1, True), 0.02),
    ],
    ids=["plain", "groups and trials", "ten groups", "a high limit", "scores"],
)
def test_stated_power_is_the_gates(design, max_drop):
    random = np.random.default_rng(0)
    matrices = [pair(random, *design) for _ in range(40)]
    stated = np.mean(
        [irt.power(m, *PAIR, drop=design[3], max_drop=max_drop)["power"].iloc[0] for m in matrices]
    )
    assert stated == pytest.approx(failing_rate(design, max_drop), abs=0.05)


def test_a_plan_for_other_trials_reaches_its_power():
    random = np.random.default_rng(1)
    plans = (
        irt.power(pair(random, 60_000, 2, 3, 0), *PAIR, drop=0.1).loc["needed"].set_index("trials")
    )
    assert plans["n_items"].is_monotonic_decreasing
    for trials in (1, 8):
        design = plans.loc[trials, "n_items"], trials, 3, 0.1
        assert failing_rate(design) == pytest.approx(0.8, abs=0.05)


def suite(random, designs):
    parts = [pair(random, *design).with_facts(name=name) for name, design in designs.items()]
    return irt.merge(parts, suite=True)


def overall_failing_rate(designs, weights):
    fails = []
    for seed in range(2000):
        random, strata = np.random.default_rng(seed), []
        for design in designs.values():
            old, new = outcomes(random, *design).mean(axis=2)
            strata.append(Changes(new - old, np.arange(design[0]) // design[2]))
        found = paired_difference(strata, np.array(weights, float))
        fails.append(found.difference < 0 and found.p <= 0.05)
    for seed in np.flatnonzero(fails)[:10]:
        matrix, weight = (
            suite(np.random.default_rng(seed), designs),
            dict(zip(designs, weights, strict=True)),
        )
        assert not irt.compare(matrix, *PAIR, max_drop=0, weight=weight).passed
    return np.mean(fails)


def test_a_suites_power_is_its_overall_rows():
    designs, random = {"a": (90, 4, 3, 0.1), "b": (300, 1, 1, 0.1)}, np.random.default_rng(0)
    stated = [
        irt.power(suite(random, designs), *PAIR, drop=0.1, weight={"a": 2})["power"].iloc[0]
        for _ in range(30)
    ]
    assert np.mean(stated) == pytest.approx(overall_failing_rate(designs, [2, 1]), abs=0.05)


def test_a_suites_plan_for_other_trials_reaches_its_power():
    matrix = suite(np.random.default_rng(1), {"a": (9_000, 4, 3, 0), "b": (27_000, 2, 1, 0)})
    plans = irt.power(matrix, *PAIR, drop=0.1).loc["needed"].set_index("trials")["n_items"]
    for trials in (1, 8):
        n_groups = round(plans[trials] / 12)
        designs = {"a": (3 * n_groups, trials, 3, 0.1), "b": (9 * n_groups, trials, 1, 0.1)}
        assert overall_failing_rate(designs, [1, 1]) == pytest.approx(0.8, abs=0.05)


def test_a_suites_power_agrees_with_its_comparison_and_names_what_it_leaves_out(cli, tmp_path):
    whole = suite(np.random.default_rng(0), dict.fromkeys("ab", (200, 1, 1, 0)))
    half = matrix_of(np.ones((1, 30))).with_facts(name="c")
    matrix = irt.merge([whole, half], suite=True)
    drop = irt.compare(matrix, *PAIR).table["detectable"].iloc[0]
    with noticed("did not both run them: c"):
        assert irt.power(matrix, *PAIR, drop=drop)["power"].iloc[0] == pytest.approx(0.8)
    matrix.save(tmp_path / "m")
    done = cli("power", "m", *PAIR, "--weight", "b=0")
    assert "the true power may be higher" in " ".join(done.out.split())
    assert done.out.split("now")[1].split()[0] == "200"


def test_the_detectable_drop_is_of_one_row_and_within_reach():
    matrix = suite(np.random.default_rng(0), dict.fromkeys("ab", (200, 1, 1, 0)))
    assert "catches an overall drop of" in irt.compare(matrix, *PAIR, max_drop=0).conclusion
    seldom_passed = matrix_of(np.repeat([[1, 0, 0], [0, 1, 0]], [2, 7, 491], 1))
    result = irt.compare(seldom_passed, *PAIR, max_drop=0)
    assert np.isnan(result.table["detectable"].item())
    assert "cannot reliably catch a drop of any size" in result.conclusion


def test_the_comparison_gives_the_drop_that_has_that_power(cli, tmp_path):
    matrix = matrix_of(np.repeat([[1, 0, 1, 0], [1, 0, 0, 1]], [250, 170, 40, 40], axis=1))
    result = irt.compare(matrix, *PAIR, max_drop=0.02)
    assert irt.power(matrix, drop=result.table["detectable"].item())["power"].iloc[
        0
    ] == pytest.approx(0.8)
    assert "reliably catches a drop of 5.3 points" in result.conclusion
    matrix.save(tmp_path / "m")
    done = cli("power", "m", "--drop", 0.04)
    assert "56%" in done.out
    assert done.out.count("needed") == 1
    assert "run some items twice" in " ".join(done.out.split())
    assert list(irt.power(matrix)["assumed"]) == [False, False, True, True, True, True]


def test_copied_trials_cannot_help(cli):
    with_trials(np.random.default_rng(0).integers(0, 2, (5, 100, 1)).repeat(3, 2)).save("m")
    printed = " ".join(cli("power", "m").out.split())
    assert "However often you repeat these items, it stays at or below 3%." in printed


def test_what_cannot_be_planned_is_refused():
    with refused("right at its limit"):
        irt.power(matrix_of(np.eye(3)), drop=0.02, max_drop=0.02)
    with refused("two subjects"):
        irt.power(matrix_of([[0, 1, 1]]))


def test_the_fewest_trials_on_the_same_items_reach_their_power():
    random = np.random.default_rng(0)
    plans = [irt.power(pair(random, 150, 4, 1, 0), *PAIR, drop=0.08) for _ in range(15)]
    trials = pd.Series([plan.loc["same items", "trials"] for plan in plans]).fillna(1000).median()
    assert failing_rate((150, int(trials), 1, 0.08)) == pytest.approx(0.8, abs=0.08)


def test_where_no_number_of_trials_will_do_it_says_so(cli):
    matrix = with_trials(np.random.default_rng(0).integers(0, 2, (5, 100, 1)).repeat(3, 2))
    plans = irt.power(matrix, drop=0.1)
    assert pd.isna(plans.loc["same items", "trials"])
    assert plans.loc["same items", "power"] == pytest.approx(plans.loc["now", "power"])
    matrix.save("m")
    said = " ".join(cli("power", "m", "--drop", 0.1).out.split())
    assert said.startswith(
        "With these 100 items, the chance that the gate catches a drop of 10.0 points is 22%. To "
        "reach 80%, you need about 445 items run 2 times each. However often you repeat these "
        "items, it stays at or below 22%."
    )
