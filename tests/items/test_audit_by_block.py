"""An item is judged by those who ran it. All results are simulated."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import irt
from tests.support import matrix_of

SPLIT = np.repeat(["normal", "challenge"], 120)
TIER = np.resize(["1", "2", "3"], 240)
CALLS = ["suspicion", "findings", "assessment"]


def with_later_agents(n_later=6, missing=0.0, **item_columns):
    """Twelve subjects ran both splits, and far stronger ones only the first."""
    random = np.random.default_rng(0)
    difficulty = random.normal(size=240) + (SPLIT == "challenge") * 1.5 + TIER.astype(int) - 1
    ability = np.append(np.linspace(-1.5, 0.5, 12), np.linspace(2, 4, 6))
    values = (random.random((18, 240)) < expit(2 * (ability[:, None] - difficulty))).astype(float)
    values[12:, 120:] = np.nan
    values[random.random(values.shape) < missing] = np.nan
    return matrix_of(values[: 12 + n_later], split=SPLIT, tier=TIER, **item_columns)


def test_runs_of_one_split_leave_the_audit_of_the_other_as_it_was():
    before, after = (irt.audit(with_later_agents(n)).sort_index()[120:] for n in (0, 6))
    assert (after["assessment"] == "hard").sum() > 50
    pd.testing.assert_frame_equal(before[CALLS], after[CALLS], atol=1e-4)


def test_a_split_that_more_subjects_ran_is_audited_as_it_would_be_alone():
    matrix = with_later_agents()
    together = irt.audit(matrix).sort_index()
    alone = irt.audit(matrix.where(split="normal")).sort_index()
    pd.testing.assert_frame_equal(together[:120][CALLS], alone[CALLS])
    assert list(together["block"]) == list(SPLIT)
    assert list(together["difficulty"]) == list(irt.fit(matrix).items["difficulty"])


def test_the_rule_holds_item_by_item_where_gaps_hide_the_blocks():
    before, after = (
        irt.audit(with_later_agents(n, missing=0.4)).sort_index()[120:] for n in (0, 6)
    )
    assert "block" not in after
    was_hard = before["assessment"] == "hard"
    assert was_hard.sum() > 50
    assert (after.loc[was_hard, "assessment"] == "hard").mean() > 0.9


def test_a_duplicate_is_found_in_another_block():
    texts = [f"Task {k}" for k in range(239)] + ["Task 0"]
    audited = irt.audit(with_later_agents(text=texts))
    assert "same text as q0239" in audited.loc["q0000", "reason"]
    assert "same text as q0000" in audited.loc["q0239", "reason"]


def test_a_blocks_checks_say_whose_results_they_are_of():
    checks = irt.audit_summary(with_later_agents())["finding"]
    assert checks["normal/tiers"].startswith("normal: ")
    assert checks["challenge/tiers"].startswith("challenge and normal, for 12 models: ")


@pytest.mark.parametrize(("slope", "assessment"), [(0.3, "hard"), (0, "suspect")])
def test_a_frontier_item_is_hard_if_its_scores_rise_with_ability(slope, assessment):
    random = np.random.default_rng(0)
    ability = np.linspace(-2, 2, 40)
    scores = expit(ability[:, None] + random.normal(0, 0.7, 30) + random.normal(0, 0.2, (40, 30)))
    scores[:, 0] = np.where(ability > 0.5, 0.02 + slope * (ability - 0.5) / 4, np.nan)
    assert irt.audit(matrix_of(scores)).loc["q0000", "assessment"] == assessment


def test_the_audit_prints_only_the_checks_that_failed(cli):
    values = with_later_agents(0).wide().to_numpy()
    matrix_of(values, tier=TIER).save("sound")
    matrix_of(values, tier=TIER[::-1]).save("inverted")
    assert "tiers" not in cli("audit", "sound").out
    assert "!   The tiers are inverted" in cli("audit", "inverted").out
    assert "\nok " not in cli("audit", "inverted").out
