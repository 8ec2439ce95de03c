"""Simulated results, written in the real file formats. Every name and text is made up."""

import json
from itertools import product
from pathlib import Path

import numpy as np

from irt.arrays import Bools, Floats
from irt.models.logistic import expit
from irt.readers.apps.ids import TIERS, tier_in_test_split
from irt.readers.appworld.bundles import write_bundle

_LLMS = {
    "sim-aspen": 1.6,
    "sim-birch": 0.9,
    "sim-cedar": 0.4,
    "sim-elm": -0.2,
    "sim-fir": -0.8,
    "sim-hazel": -1.7,
}
_SCAFFOLDS = {"planner": 0.5, "reactor": 0.0, "scripter": -0.5}
_SPLITS = {"test_normal": range(168), "test_challenge": range(168, 585)}
_ERRANDS = ("Archive", "Share", "Rename", "Count", "Delete", "Tag")
_THINGS = ("recipes", "invoices", "photos", "tickets", "reminders")
_WHICH = ("from last week", "marked as urgent", "that nobody has opened", "older than a year")
_QUANTITIES = ("sum", "largest gap", "longest run", "number of inversions", "median")


def write_appworld(folder: Path, random: np.random.Generator) -> tuple[Path, Path]:
    """18 agents on 585 tasks, as leaderboard bundles. Gives their folder and the task bundle."""
    agents = list(product(_SCAFFOLDS, _LLMS))
    ability = np.array([_SCAFFOLDS[s] + _LLMS[m] for s, m in agents]) + random.normal(0, 0.15, 18)
    scenarios = random.choice(16**7, 195, replace=False)
    tasks = [f"{scenario:07x}_{n}" for scenario in scenarios for n in (1, 2, 3)]
    levels = random.integers(1, 4, 195).repeat(3)
    difficulty = (
        1.2 * (levels - 1.7) + random.normal(0, 0.8, 195).repeat(3) + random.normal(0, 0.4, 585)
    )
    passed = _responses(
        ability[:, None] + random.normal(0, 0.6, (18, 195)).repeat(3, axis=1), difficulty, 6, random
    )
    for (scaffold, llm), row in zip(agents, passed, strict=True):
        for split, members in _SPLITS.items():
            name = f"{scaffold}_{llm}_{split}"
            individual = {
                tasks[k]: _evaluation(bool(row[k]), int(levels[k]), random) for k in members
            }
            evaluation = {
                "aggregate": {"task_goal_completion": round(100 * row[members].mean(), 1)},
                "individual": individual,
            }
            metadata = {
                "dataset": split,
                "method": {"name": scaffold},
                "llm": {"name": llm, "tooltip": llm},
            }
            members_ = {
                f"{name}/metadata.json": json.dumps(metadata),
                f"{name}/evaluations/{split}.json": json.dumps(evaluation),
            }
            write_bundle(folder / "experiments/outputs" / name / "leaderboard.bundle", members_)
    specs = {
        f"data/tasks/{task}/specs.json": json.dumps(
            {
                "instruction": (
                    f"Simulated task {k + 1}. {_ERRANDS[k // 3 % 6]} the {k % 7 + 2} "
                    f"{_THINGS[k // 3 % 5]} {_WHICH[k % 4]}, and tell me when it is done."
                )
            }
        )
        for k, task in enumerate(tasks)
    }
    write_bundle(folder / "data.bundle", specs)
    return folder / "experiments", folder / "data.bundle"


def write_apps(folder: Path, random: np.random.Generator) -> tuple[Path, Path]:
    """12 models on 5,000 problems, one with a shard missing. Gives the runs and the problems."""
    models = {
        f"{llm}-{size}": skill + gain
        for llm, skill in _LLMS.items()
        for size, gain in (("small", -0.4), ("large", 0.4))
    }
    tiers = [tier_in_test_split(number) for number in range(5000)]
    difficulty = (
        1.3 * np.array([TIERS.index(tier) for tier in tiers]) - 0.9 + random.normal(0, 0.9, 5000)
    )
    passed = _responses(np.array(list(models.values()))[:, None], difficulty, 40, random)
    failures = (
        [-2],
        [True, -1, -1],
        [True, False, True],
        [False, False, False],
        [True, True, False],
    )
    for name, row in zip(models, passed, strict=True):
        kinds = random.integers(len(failures), size=5000)
        shards = [(0, 1500), (2000, 5000)] if name == "sim-cedar-small" else [(0, 5000)]
        (folder / "runs" / name).mkdir(parents=True)
        for start, end in shards:
            results = {k: [[True] * 3 if row[k] else failures[kinds[k]]] for k in range(start, end)}
            (folder / "runs" / name / f"{start}-{end}_results.json").write_text(json.dumps(results))
    problems = (
        {
            "id": k,
            "difficulty": tier,
            "question": (
                f"Simulated problem {k}. Read {k % 90 + 10} integers, and print their "
                f"{_QUANTITIES[k % 5]}."
            ),
        }
        for k, tier in enumerate(tiers)
    )
    (folder / "test.jsonl").write_text("".join(json.dumps(problem) + "\n" for problem in problems))
    return folder / "runs", folder / "test.jsonl"


def _responses(
    ability: Floats, difficulty: Floats, n_planted: int, random: np.random.Generator
) -> Bools:
    """2PL responses, with some items inverted, some broken and some trivial."""
    logits = random.lognormal(0.4, 0.3, len(difficulty)) * (ability - difficulty)
    inverted, broken, trivial = random.choice(len(difficulty), (3, n_planted), replace=False)
    logits[:, inverted] = -4 * ability.mean(axis=1, keepdims=True)
    logits[:, broken], logits[:, trivial] = -20, 20
    return random.random(logits.shape) < expit(logits)


def _evaluation(success: bool, level: int, random: np.random.Generator) -> dict[str, object]:
    n_failed, check = 0 if success else int(random.integers(1, 5)), {"requirement": "simulated"}
    return {
        "success": success,
        "difficulty": level,
        "num_tests": 5,
        "passes": [check] * (5 - n_failed),
        "failures": [check] * n_failed,
    }
