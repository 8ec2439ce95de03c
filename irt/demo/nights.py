"""Simulates ten nightly runs of one model that gets worse.

The manual uses them to show a gate, which is a check that fails when a new run does worse.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from irt.models.logistic import expit

_N_NIGHTS = 10
_FIRST_BAD_NIGHT = 7
_ITEMS_PER_TIER = 300

# These are in logits, the log of the odds of a pass.
_MEAN_IF_EASY = 3.0
_MEAN_IF_HARD = 0.5
_SD_BETWEEN_ITEMS = 3  # It is large, so that most items come out alike night after night.
_LOSS_ON_BAD_NIGHTS = 1.3


def write_nights(folder: Path, random: np.random.Generator) -> None:
    """Write a CSV file for each night, named by its date, with a row for each item.

    Half of the items are of the tier `easy`, and half of `hard`. Each has its own chance of being
    passed, which is the same on the first six nights. From the seventh on, every hard item's chance
    is lower by 1.3 logits.
    """
    tiers = np.repeat(["easy", "hard"], _ITEMS_PER_TIER)
    n_items = len(tiers)
    is_hard = tiers == "hard"
    mean_of_tier = np.where(is_hard, _MEAN_IF_HARD, _MEAN_IF_EASY)
    good_logits = mean_of_tier + random.normal(0, _SD_BETWEEN_ITEMS, n_items)
    bad_logits = np.where(is_hard, good_logits - _LOSS_ON_BAD_NIGHTS, good_logits)

    folder.mkdir(parents=True)
    items = pd.DataFrame({"model": "sim-prod", "item": np.arange(n_items), "tier": tiers})
    for night in range(1, _N_NIGHTS + 1):
        logits = bad_logits if night >= _FIRST_BAD_NIGHT else good_logits
        passed = random.random(n_items) < expit(logits)
        run = items.assign(correct=passed.astype(int))
        run.to_csv(folder / f"2026-03-{night:02}.csv", index=False)
