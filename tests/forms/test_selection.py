"""Selecting the items of a smaller or harder benchmark."""

import warnings

import numpy as np
import pandas as pd
import pytest

import irt
from tests.support import matrix_of, noticed, refused, simulate, write
from tests.support.kinds import KINDS


@pytest.fixture(scope="module")
def truth():
    return simulate(60, 400, slope_spread=0.7)


def strongest_mean(matrix, selected):
    best = matrix.wide().mean(axis=1).nlargest(len(matrix.subjects) // 4).index
    return selected.wide().loc[best].to_numpy().mean()


def test_it_chooses_items_that_discriminate(truth):
    with noticed("new subjects better than random"):
        chosen = truth.matrix.items.index.isin(irt.select(truth.matrix, 60).items.index)
    assert chosen.sum() == 60
    assert np.median(truth.slope[chosen]) > 1.5 * np.median(truth.slope)


def test_it_says_when_it_is_no_better_than_random():
    with noticed("(worse than|about as well as|perhaps better than) random"):
        irt.select(matrix_of(np.random.default_rng(0).random((40, 300)) < 0.8), 150)


@pytest.mark.parametrize("target", [0.6, 0.7, 0.9])
def test_a_target_is_met(truth, target):
    selected = irt.select(truth.matrix, 40, target)
    assert strongest_mean(truth.matrix, selected) == pytest.approx(target, abs=0.02)


def test_a_target_out_of_reach_gives_the_mean_that_was_reached(truth):
    selected = irt.select(truth.matrix, 200, 0.05)
    assert f"nearest is {strongest_mean(truth.matrix, selected):.1%}" in " ".join(selected.notices)


def test_suspects_and_copies_stay_out_unless_included():
    values = simulate(40, 60).matrix.wide().to_numpy(copy=True)
    values[:, 0], values[:, 2] = values.mean(axis=1) < np.median(values.mean(axis=1)), values[:, 1]
    matrix = matrix_of(values, text=[f"Question {k if k != 2 else 1}" for k in range(60)])
    with noticed("not 60"):
        chosen = set(irt.select(matrix, 60).items.index)
    assert ("q0000" in chosen, len(chosen & {"q0001", "q0002"})) == (False, 1)
    assert "q0000" in irt.select(matrix, 5, include=["q0000"]).items.index


def test_shares_are_equal_and_groups_whole():
    matrix = KINDS["groups"](np.linspace(-1.5, 1.5, 12), 0)
    items = irt.select(matrix, 30, balance="topic").items
    assert set(items["topic"].value_counts()) == {15}
    assert set(items["group"].value_counts()) == {3}


@pytest.mark.parametrize("seed", range(4))
def test_places_left_over_by_whole_groups_keep_the_shares_even(seed):
    """Each topic is owed 8 places, which is two groups and most of a third."""
    wide = simulate(20, 120, seed).matrix.wide()
    matrix = matrix_of(wide, group=np.arange(120) // 3, topic=np.arange(120) // 30)
    selected = irt.select(matrix, 32, balance="topic")
    assert sorted(selected.items["topic"].value_counts()) == [6, 6, 9, 9]
    assert "The shares by topic" not in " ".join(selected.notices)


def test_what_one_value_cannot_fill_goes_evenly_to_the_others(truth):
    topic = np.repeat(["rare", "a", "b"], [2, 199, 199])
    matrix = matrix_of(truth.matrix.wide(), topic=topic)
    with noticed("values of topic could not get equal shares, and have from 2 to 14"):
        selected = irt.select(matrix, 30, balance="topic", include=["q0000", "q0001"])
    assert selected.items["topic"].value_counts().to_dict() == {"a": 14, "b": 14, "rare": 2}


def test_items_that_share_a_side_skill_are_not_all_taken():
    """The first 15 items are one good item over again. By worth alone, all would be taken."""
    truth = simulate(100, 600)
    values = truth.matrix.wide().to_numpy(copy=True)
    noise = np.random.default_rng(1).normal(0, 0.6, 100)
    values[:, :15] = (truth.ability + noise > 0.5)[:, None]
    chosen = irt.select(matrix_of(values), 40).items.index
    assert 0 < (chosen < "q0015").sum() < 12


def test_near_copies_count_once(truth):
    wide = truth.matrix.wide()
    copies = wide.iloc[[3] * 5].set_axis([f"t{k}" for k in range(5)])
    with_copies = irt.select(irt.ResponseMatrix.from_wide(pd.concat([wide, copies])), 40)
    assert len(with_copies.items.index.intersection(irt.select(truth.matrix, 40).items.index)) == 40


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n": 401}, "Ask for 1 to 400"),
        ({"n": 9, "target": 50}, "such as 0.5 for 50%"),
        ({"n": 9, "include": ["q9"]}, "lacks: q9"),
        ({"n": 1, "include": ["q0001", "q0002"]}, "2 items must stay"),
        ({"n": 9, "balance": "topic"}, "topic"),
    ],
)
def test_refusals(truth, options, message):
    with refused(message):
        irt.select(truth.matrix, **options)


def test_the_card_and_report_tell_the_versions_story(cli, truth, tmp_path):
    truth.matrix.with_facts(name="big").save("m")
    cli(
        "select",
        "m",
        "-n",
        30,
        "--include",
        write(tmp_path / "keep", "q0007"),
        "--name",
        "small",
        "-o",
        "v2",
    )
    cli("publish", "v2", "lab/small", "--dry-run", "dry")
    before, after = (irt.rank(irt.read(one)).loc["s0000", "accuracy"] for one in ("m", "v2"))
    row = next(
        line
        for line in (tmp_path / "dry/README.md").read_text().splitlines()
        if f"{before:.1%}" in line and "s0000" in line
    )
    assert f"{after:.1%}" in row
    for file in ("README.md", "report.html"):
        assert "from the 400 items of big" in (tmp_path / "dry" / file).read_text()


def test_subjects_that_chose_the_items_are_marked_wherever_they_are_ranked(cli):
    matrix = irt.simulate(10, 100)
    ids = list(matrix.subjects.index)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        selected = irt.select(matrix.where(subject=ids[1:]), 30)
    later = matrix.where(subject=ids[0], item=list(selected.items.index))
    merged = irt.merge(selected, later)
    assert irt.rank(merged)["chose_items"].to_dict() == {id_: id_ != ids[0] for id_ in ids}
    assert "chose_items" not in irt.rank(matrix)
    assert f"selected by the results of {ids[1]}" in irt.compare(merged, *ids[:2]).conclusion
    assert irt.rank(merged.rename({ids[1]: "renamed"})).loc["renamed", "chose_items"]
    title = irt.plot_ranking(irt.rank(merged).assign(partial=True)).get_title("left")
    assert "†" in title
    assert "‡" in title
    merged.save("merged")
    for options in ([], ["--wide"]):
        assert cli("rank", "merged", *options).out.count("‡") == 9 + 1  # and the key


def test_items_that_the_strongest_did_not_run_are_taken_last(cli):
    truth = simulate(24, 120)
    values = truth.matrix.wide().to_numpy(float, copy=True)
    values[np.argsort(truth.ability)[-10:], 60:] = np.nan
    matrix = matrix_of(values)
    assert irt.select(matrix, 20).items.index.max() < "q0060"
    matrix.save("m")
    printed = " ".join(cli("select", "m", "-n", 90, "-o", "next").out.split())
    assert "gets an expected" in printed
    assert "None of the strongest quarter of the subjects ran" in printed
