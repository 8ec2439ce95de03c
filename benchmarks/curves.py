"""Whether the default fit finds the right curve: its coverage, and its predictions."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

import irt
from benchmarks.common import DATA, Row, log_loss, real, real_wide, shape_of
from irt.arrays import Z95
from irt.models.logistic import expit

_N_MATRICES = 40
_N_SPLITS = 40
# Each set's file, and the options that read it.
_SPLIT_SETS = {
    "HELM commonsense": ("helm-lite/commonsense.csv.gz", {}),
    "HELM gsm": ("helm-lite/gsm.csv.gz", {}),
    "HELM med_qa": ("helm-lite/med_qa.csv.gz", {}),
    "SWE-bench Verified": ("swebench-verified/responses.csv", {}),
    "MMLU, with choices": ("mmlu/responses.csv.gz", {"items": DATA / "matrices/mmlu/items.csv.gz"}),
    "AlpacaEval": ("alpacaeval/scores.csv.gz", {}),
    "WildBench": ("wildbench/scores.csv.gz", {"min_score": 1, "max_score": 10}),
}
_GROUP_SIZE = 3


class Truth(NamedTuple):
    """What is simulated. `choices` is the number that the fit is told of, if any."""

    name: str
    shape: tuple[int, int]
    floor: float = 0
    ceiling: float = 1
    group_sd: float = 0
    choices: int = 0


TRUTHS = [
    Truth("Neither", (30, 1000)),
    Truth("Guessing of 25%", (14, 2000), floor=0.25),
    Truth("Guessing of 25%", (400, 300), floor=0.25),
    Truth("Guessing of 25%, few responses", (10, 500), floor=0.25),
    Truth("Guessing of 33%", (100, 500), floor=1 / 3),
    Truth("True or false", (24, 1500), floor=0.5),
    Truth("True or false, few responses", (10, 500), floor=0.5),
    Truth("The same, with `choices`", (10, 500), floor=0.5, choices=2),
    Truth("Slips of 10%", (30, 1000), ceiling=0.9),
    Truth("Guessing of 10% and slips of 7%", (60, 600), floor=0.1, ceiling=0.93),
    Truth("Guessing of 25% and slips of 10%", (24, 1500), floor=0.25, ceiling=0.9),
    Truth("The same, few responses", (10, 500), floor=0.25, ceiling=0.9),
    Truth("Group effect of 1.3", (14, 585), group_sd=1.3),
    Truth("Group effect of 1.3", (100, 600), group_sd=1.3),
    Truth("Guessing of 25%, group effect of 1", (20, 900), floor=0.25, group_sd=1),
]


def coverage() -> Iterator[Row]:
    """Say how often 95% intervals hold the truth, under the default and under the 2PL."""
    for truth in TRUTHS:
        default, plain = (
            np.mean([_covered(truth, model, seed) for seed in range(_N_MATRICES)], axis=0)
            for model in ("auto", "2pl")
        )
        yield {
            "Truth": truth.name,
            "Shape": shape_of(truth.shape),
            "Right curve": f"{default[3]:.0%}",
            "Default": " / ".join(f"{100 * share:.0f}" for share in default[:3]),
            "2pl": " / ".join(f"{100 * share:.0f}" for share in plain[:3]),
        }


def on_multiple_choice() -> Iterator[Row]:
    """Give the log-loss on a hidden tenth of HELM's cells, whose items have no `choices`."""
    for name in ("commonsense", "med_qa", "mmlu", "legalbench", "gsm"):
        wide = real_wide(f"helm-lite/{name}.csv.gz")
        hidden = np.random.default_rng(0).random(wide.shape) < 0.1
        matrix = irt.ResponseMatrix.from_wide(wide.mask(hidden))
        row: Row = {"Set": name}
        for model in ("auto", "2pl", "3pl", "4pl"):
            fit = irt.fit(matrix, model)
            predicted = fit.predict().loc[wide.index, wide.columns]
            row[model] = f"{log_loss(wide.to_numpy() == 1, hidden, predicted):.3f}"
            if model == "auto":
                row["Found"] = repr(fit).removesuffix(">").split("; ", 2)[-1]
        yield row


def halves() -> Iterator[Row]:
    """Fit two random halves of real items, and see how often their abilities agree within error."""
    for name, (file, options) in _SPLIT_SETS.items():
        matrix = irt.read_table(real(f"matrices/{file}"), **options)
        row: Row = {"Set": name}
        for model in ("auto", "2pl"):
            shares = [_share_that_agree(matrix, model, seed) for seed in range(_N_SPLITS)]
            row[model] = f"{np.mean(shares):.0%}"
        yield row


def _share_that_agree(matrix: irt.ResponseMatrix, model: str, seed: int) -> float:
    items = np.random.default_rng(seed).permutation(matrix.items.index)
    first, second = (
        irt.fit(matrix.where(item=half), model).subjects for half in np.array_split(items, 2)
    )
    gaps = (first["ability"] - second["ability"]).abs()
    return float(np.mean(gaps <= Z95 * np.hypot(first["se"], second["se"])))


def _covered(truth: Truth, model: str, seed: int) -> list[float]:
    """Return the coverage of abilities, difficulties and slopes, and whether the curve is right."""
    random = np.random.default_rng(1000 + seed)
    n_subjects, n_items = truth.shape
    ability = random.normal(0, 1, n_subjects)
    difficulty = random.normal(0, 1.2, n_items)
    slope = random.lognormal(0.3, 0.4, n_items)
    group = np.arange(n_items) // _GROUP_SIZE
    effect = random.normal(0, truth.group_sd, truth.shape)[:, group]
    rise = expit(slope * (ability[:, None] + effect - difficulty))
    passed = random.random(truth.shape) < truth.floor + (truth.ceiling - truth.floor) * rise

    wide = pd.DataFrame(passed, *([f"{k:05}" for k in range(n)] for n in truth.shape))
    facts = pd.DataFrame(index=wide.columns)
    if truth.group_sd:
        facts["group"] = group.astype(str)
    if truth.choices:
        facts["choices"] = [list("abcd"[: truth.choices])] * n_items
    fit = irt.fit(irt.ResponseMatrix.from_wide(wide, facts), model)

    # The fit's scale has the abilities' mean as its origin, and their sd as its unit.
    subjects = fit.subjects
    items = fit.items
    ability_error = subjects["ability"] - (ability - ability.mean()) / ability.std()
    difficulty_error = items["difficulty"] - (difficulty - ability.mean()) / ability.std()
    slope_error = np.log(items["discrimination"] / (slope * ability.std()))
    ends = items.reindex(columns=["floor", "ceiling"]).mean()
    return [
        np.mean(ability_error.abs() <= Z95 * subjects["se"]),
        np.mean(difficulty_error.abs() <= Z95 * items["se"]),
        np.mean(slope_error.abs() <= Z95 * items["discrimination_se"] / items["discrimination"]),
        (ends["floor"] > 0, ends["ceiling"] < 1) == (truth.floor > 0, truth.ceiling < 1),
    ]
