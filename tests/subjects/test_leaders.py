"""Who is said to lead, where subjects ran different items."""

from pathlib import Path

import numpy as np
import pytest

import irt
from irt.present.study import Study
from tests.support import matrix_of, simulate

SPLIT = np.repeat(["normal", "challenge"], 100)


def passing(counts, n_items=100):
    return (np.arange(n_items) < np.c_[counts]).astype(float)


def headlines(matrix):
    return Study(matrix).headlines


@pytest.fixture
def with_a_later_agent():
    """The last subject ran only the normal split, and is far the best on it."""
    values = np.hstack([passing([50, 30, 10, 90]), passing([30, 10, 5, 0])])
    values[3, 100:] = np.nan
    return matrix_of(values, split=SPLIT)


def test_each_block_has_its_own_leader_everywhere(with_a_later_agent, cli):
    normal = "4 models ran the 100 items of normal. s0003 leads at 90.0%"
    challenge = "3 models ran the 100 items of challenge. s0000 leads at 30.0%"
    with_a_later_agent.save("m")
    cli("publish", "m", "lab/quiz", "--dry-run", "hub")
    card = Path("hub/README.md").read_text()
    for text in (cli("rank", "m").out, Path("hub/report.html").read_text(), card.split("\n|")[0]):
        assert normal in text
        assert challenge in text
    assert "| s0000 | 50.0% | **30.0%** |" in card
    gallery = irt.gallery([with_a_later_agent], "site").read_text()
    assert "s0003 leads on normal, with 90.0%." in gallery
    assert "s0000 leads on challenge, with 30.0%." in gallery


def test_a_ranking_by_block_lists_only_those_that_ran_each(with_a_later_agent, cli):
    with_a_later_agent.save("m")
    normal, challenge = cli("rank", "m", "--by", "block").out.split("block challenge")
    assert ("s0003" in normal, "s0003" in challenge) == (True, False)


def test_those_that_may_be_first_are_counted_among_the_full_runs():
    results = passing([80, 80, 79, 20, 100])
    results[4, 70:] = np.nan
    assert headlines(matrix_of(results))[0] == (
        "s0000 and s0001 tie for first at 80.0%, but any of 3 models may be first. That leaves out "
        "1 partial run: s0004. s0004 heads the ranking, on only 70 items."
    )
    assert headlines(matrix_of(results[2:4]))[0].endswith("clearly ahead of every other model.")


def test_a_partial_run_leads_if_failing_all_the_rest_would_not_stop_it():
    results = passing([80, 79, 20, 100])
    results[3, 90:] = np.nan
    lead, health, *_ = headlines(matrix_of(results))
    assert lead.startswith("s0003 leads at 100.0% on the 90 items that it ran")
    assert health.startswith("The benchmark is saturated")


def test_a_blocks_inverted_tiers_are_a_headline():
    tier = np.resize(["1", "2"], 200)
    values = 1.0 * (np.random.default_rng(0).random((12, 200)) < np.where(tier == "1", 0.2, 0.7))
    values[:3, 100:] = np.nan
    assert "normal: The tiers are inverted" in " ".join(
        headlines(matrix_of(values, split=SPLIT, tier=tier))
    )


def test_the_cards_blocks_are_not_a_users_column_of_that_name(with_a_later_agent, tmp_path):
    own = matrix_of(with_a_later_agent.wide(), split=SPLIT, block=np.resize(["u", "v"], 200))
    irt.publish(own, "lab/quiz", dry_run=tmp_path / "hub")
    assert "normal accuracy" in (tmp_path / "hub/README.md").read_text()


def suite_of(**counts):
    parts = [matrix_of(passing(passes)).with_facts(name=name) for name, passes in counts.items()]
    return irt.merge(parts, suite=True)


def test_a_suite_that_all_ran_has_one_leader():
    first, second, *_ = headlines(suite_of(a=[70, 50, 30], b=[50, 60, 10]))
    assert first.startswith("s0000 leads at 60.0%")
    assert not second.startswith("On ")


def test_a_suite_that_some_skipped_has_a_leader_for_each_benchmark_too():
    suite = suite_of(a=[70, 50, 30, 20, 95], b=[50, 60, 10, 5])
    overall, on_a, on_b, *_ = headlines(suite)
    first = irt.rank(suite).iloc[0]
    assert overall.startswith(f"{first.name} leads at {first['accuracy']:.1%}, partly predicted")
    assert on_a.startswith("5 models ran the 100 items of a. s0004 leads at 95.0%")
    assert on_b.startswith("4 models ran the 100 items of b. s0001 leads at 60.0%")


def test_a_quick_trial_of_every_benchmark_does_not_lead_a_suite():
    values = passing([70, 50, 30, 100])
    values[3, 4:] = np.nan
    parts = [matrix_of(values).with_facts(name=name) for name in "ab"]
    lead = headlines(irt.merge(parts, suite=True))[0]
    assert lead.startswith("s0000 leads at 70.0%")
    assert "That leaves out 1 partial run: s0003." in lead


def test_the_leaders_of_many_blocks_share_a_sentence():
    counts = {name: [70, 50, 30, 20] for name in "abc"} | {"d": [10, 40, 5]}
    assert "s0000 on c (70.0%) and s0001 on d (40.0%)." in headlines(suite_of(**counts))[1]


def test_where_nobody_ran_everything_the_leader_is_the_rankings_first():
    truth = simulate(30, 120)
    is_near = np.abs(truth.ability[:, None] - truth.difficulty) < 1
    matrix = matrix_of(np.where(is_near, truth.matrix.wide(), np.nan))
    ranking = irt.rank(matrix)
    assert ranking["accuracy"].idxmax() != ranking.index[0]
    assert headlines(matrix)[0].startswith(f"{ranking.index[0]} leads by ability")


def test_a_run_of_a_few_items_leads_no_ragged_matrix():
    values = simulate(10, 100).matrix.wide().to_numpy(float, copy=True)
    values[np.random.default_rng(0).random(values.shape) < 0.2] = np.nan
    values[0] = np.where(np.arange(100) < 5, 1, np.nan)
    lead, _, left_out = headlines(matrix_of(values))[0].partition("That leaves out")
    assert ("s0000" in lead, "s0000" in left_out) == (False, True)


def test_top_keeps_the_first_of_the_ranking_after_any_other_selection(cli):
    matrix_of(np.hstack([passing([10, 50, 30, 30]), passing([90, 0, 50, 10])]), split=SPLIT).save(
        "m"
    )
    done = cli("rank", "m", "--top", 2, "--format", "json")
    assert list(done.table["subject"]) == ["s0000", "s0002"]
    done = cli("rank", "m", "--top", 2, "--where", "split=normal", "--format", "json")
    assert list(done.table["subject"]) == ["s0001", "s0002"]
    assert "though tied with the last: s0003" in done.err
    assert len(cli("rank", "m", "--top", 9, "--format", "json").table) == 4
