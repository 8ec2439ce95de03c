"""A subset of APPS that counts from 0 is never paired with other problems."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import irt
from irt.data.versions.numbering import outcomes_agree
from irt.grading.generations import read_generations
from irt.readers.apps.ids import Renumbering
from tests.support import DATA, needs_data, refused, write, write_lines

# Simulated problems, which grow easier along the split.
EASE = np.random.default_rng(0).normal(np.linspace(-3, 2, 5000), 2)


def run(folder, problems, seed=0):
    """Results on these problems, numbered from 0."""
    passed = np.random.default_rng(seed).random(len(EASE[problems])) < expit(EASE[problems])
    write(folder / "all_results.json", {k: [[bool(y)]] for k, y in enumerate(passed)})
    return folder


def test_a_run_as_long_as_a_tier_needs_its_ids(tmp_path):
    subset = run(tmp_path / "subset", slice(4000, 5000))
    with refused("subset has problems 0 to 999, as many as a tier.*true_ids="):
        irt.read_apps(subset)
    items = irt.read_apps(subset, true_ids="introductory").items
    assert (items.index[0], set(items["tier"])) == ("test/4000", {"introductory"})
    assert irt.read_apps(subset, true_ids="as-given").items.index[0] == "test/0000"
    with refused("Only the test split's tiers"):
        irt.read_apps(subset, true_ids="introductory", split="train")
    with refused("as many as a tier of the train split"):
        irt.read_apps(run(tmp_path / "train", slice(361)), split="train")


@pytest.mark.parametrize(
    "problems",
    [slice(4000, 5000), slice(3000, 5000), slice(0, 5000, 7), np.r_[:300, 301:2000]],
    ids=["a tier", "two tiers", "a sample", "one problem filtered out"],
)
def test_a_renumbered_subset_meets_no_longer_run_together_or_apart(tmp_path, problems):
    whole = run(tmp_path / "whole", slice(5000))
    subset = run(tmp_path / "subset", problems, seed=1)
    with refused("subset counts from 0.*while whole goes further"):
        irt.read_apps(tmp_path)
    with refused("true_ids="):
        irt.merge(irt.read_apps(whole), irt.read_apps(subset))


@pytest.mark.parametrize("length", [400, 1000, 3000, 4500])
def test_a_run_that_stopped_early_needs_no_option(tmp_path, length):
    run(tmp_path / "whole", slice(5000))
    run(tmp_path / "start", slice(length), seed=1)
    matrix = irt.read_apps(tmp_path)
    assert matrix.wide().count(axis=1).to_dict() == {"start": length, "whole": 5000}
    assert "numbering" not in matrix.subjects


def test_a_merge_confirms_numbers_or_is_told_that_they_are_right(tmp_path):
    whole = irt.read_apps(run(tmp_path / "whole", slice(5000)))
    start = irt.read_apps(run(tmp_path / "start", slice(600), seed=1))
    assert "numbering" in start.subjects
    assert "numbering" not in irt.merge(whole, start).subjects
    short = irt.read_apps(run(tmp_path / "short", slice(8), seed=1))
    with refused("its outcomes do not show otherwise"):
        irt.merge(whole, short)
    assert irt.merge(whole, short, comparable=True).shape == (2, 5000)


def test_lists_that_only_share_a_trend_do_not_agree():
    random = np.random.default_rng(0)
    ids = [f"q{k}" for k in range(1000)]
    trend = np.linspace(0, 1, 1000)
    runs = [pd.Series(random.random(1000) < trend, ids) for _ in range(40)]
    assert not any(outcomes_agree(runs[0], other) for other in runs[1:])
    assert outcomes_agree(runs[0], runs[0][::-1])


@needs_data
def test_real_shards_are_told_from_a_real_tier(tmp_path):
    runs = DATA / "apps/test-runs"
    whole = runs / "gpt-3.5-turbo-feedback"
    assert irt.read_apps(whole, runs / "gpt-3.5-turbo/0-500_results.json").shape == (2, 5000)
    shard = json.loads((runs / "gpt-3.5-turbo/4000-4500_results.json").read_text())
    write(tmp_path / "subset/all_results.json", dict(enumerate(shard.values())))
    with refused("subset counts from 0"):
        irt.read_apps(whole, tmp_path)


def test_programs_in_a_list_need_their_ids(tmp_path):
    programs = write(tmp_path / "m.json", [["a"], ["b"]])
    with refused("m is a list with no ids, of 2 of the test problems.*true_ids="):
        read_generations(programs, Renumbering(None))
    found = read_generations(programs, Renumbering(write(tmp_path / "ids", "7\n9")))
    assert found["m"].replies == {7: ["a"], 9: ["b"]}

    def read_beside(n_problems):
        rows = [{"id": k, "question": "?"} for k in range(n_problems)]
        problems = write_lines(tmp_path / "test.jsonl", rows)
        return read_generations(programs, Renumbering(None), problems=problems)

    assert read_beside(2)["m"].replies == {0: ["a"], 1: ["b"]}
    with refused("a list with no ids"):
        read_beside(3)
    whole = write(tmp_path / "whole.json", [["a"]] * 5000)
    assert len(read_generations(whole, Renumbering(None))["whole"].replies) == 5000


@pytest.mark.parametrize(("length", "cause"), [(1000, "as many as a tier"), (50, "go on to 4000")])
def test_programs_counted_from_zero_are_not_run_on_other_tests(tmp_path, length, cause):
    write(tmp_path / "subset/all_codes.json", dict.fromkeys(range(length), "a"))
    write(tmp_path / "other/all_codes.json", {4000: "a"})
    with refused(cause):
        read_generations(tmp_path, Renumbering(None))


def test_two_fields_may_not_hold_two_programs(tmp_path):
    row = {"task_id": 70, "completion": "```python\nprint(1)\n```", "code": "print(1)"}
    path = write_lines(tmp_path / "m.jsonl", [row])
    assert read_generations(path, Renumbering(None))["m"].replies == {
        70: ["```python\nprint(1)\n```"]
    }
    with refused("different programs in the fields completion and code"):
        read_generations(write_lines(path, [row | {"code": "print(2)"}]), Renumbering(None))


def test_a_run_whose_file_name_has_a_combining_accent_is_checked_too(tmp_path):
    rows = [{"task_id": k, "is_solved": True} for k in range(1000)]
    with refused("as many as a tier"):
        irt.read_apps(write_lines(tmp_path / "cafe\u0301.jsonl", rows))
