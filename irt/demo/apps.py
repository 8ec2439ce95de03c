"""Simulates runs of the APPS coding benchmark, in its real format: 12 models on 5,000 problems.

A problem belongs to one of three tiers of difficulty. A run is a folder with a file for each shard,
which is a range of problems. For each problem that file lists the model's programs, here only one,
and for each program the verdict of every test.
"""

import json
from pathlib import Path

import numpy as np

from irt.arrays import Bools
from irt.demo.simulation import ABILITY_OF_LLM, draw_passes
from irt.readers.apps.ids import PROBLEMS_PER_SPLIT, TIERS, tier_in_test_split

_GAIN_OF_SIZE = {"small": -0.4, "large": 0.4}
_N_PLANTED = 40  # of each kind of bad problem: passed by none, by all, or mainly by the weak

# One run has lost a shard, so that the demo has missing results to show.
_MODEL_WITH_GAP = "sim-cedar-small"
_SHARDS_WITH_GAP = [range(1500), range(2000, PROBLEMS_PER_SPLIT)]
_ALL_IN_ONE_SHARD = [range(PROBLEMS_PER_SPLIT)]

# A test's verdict is True, False or one of these.
_RUNTIME_ERROR = -1
_COMPILE_ERROR = -2
_VERDICTS_OF_PASS = [True, True, True]
_VERDICTS_OF_FAILURES = (
    [_COMPILE_ERROR],
    [True, _RUNTIME_ERROR, _RUNTIME_ERROR],
    [True, False, True],
    [False, False, False],
    [True, True, False],
)

# Pieces of the problems' text.
_QUANTITIES = ("sum", "largest gap", "longest run", "number of inversions", "median")
_AMOUNTS = range(10, 100)


def write_apps(folder: Path, random: np.random.Generator) -> tuple[Path, Path]:
    """Write a run for each model on the test split, and a file of that split's problems.

        ability    = the language model's ability - 0.4 for its small size, or + 0.4 for its large
        difficulty = 1.3 t - 0.9 + N(0, 0.9^2),   t = 0, 1 or 2 from the easiest tier up

    N(0, s^2) is normal noise, drawn for each problem. `draw_passes` turns the two into passes by
    a logistic model, and plants the bad problems.

    Returns:
        The folder of the runs, and the file of problems.
    """
    ability_of_model = {
        f"{llm}-{size}": ability + gain
        for llm, ability in ABILITY_OF_LLM.items()
        for size, gain in _GAIN_OF_SIZE.items()
    }
    abilities = np.array(list(ability_of_model.values()))
    tiers = [tier_in_test_split(number) for number in range(PROBLEMS_PER_SPLIT)]
    tier_steps = np.array([TIERS.index(tier) for tier in tiers])
    difficulty = 1.3 * tier_steps - 0.9 + random.normal(0, 0.9, PROBLEMS_PER_SPLIT)
    passed = draw_passes(abilities[:, None], difficulty, _N_PLANTED, random)

    runs = folder / "runs"
    for model, passed_by_model in zip(ability_of_model, passed, strict=True):
        shards = _SHARDS_WITH_GAP if model == _MODEL_WITH_GAP else _ALL_IN_ONE_SHARD
        _write_run(runs / model, _draw_verdicts(passed_by_model, random), shards)

    problems = folder / "test.jsonl"
    _write_problems(problems, tiers)
    return runs, problems


def _draw_verdicts(passed: Bools, random: np.random.Generator) -> list[object]:
    """Return the tests' verdicts on each problem, with a way of failing drawn for each failure."""
    ways_to_fail = random.integers(len(_VERDICTS_OF_FAILURES), size=len(passed))
    return [
        _VERDICTS_OF_PASS if is_pass else _VERDICTS_OF_FAILURES[way]
        for is_pass, way in zip(passed, ways_to_fail, strict=True)
    ]


def _write_run(folder: Path, verdicts: list[object], shards: list[range]) -> None:
    folder.mkdir(parents=True)
    for shard in shards:
        results = {number: [verdicts[number]] for number in shard}
        (folder / f"{shard.start}-{shard.stop}_results.json").write_text(json.dumps(results))


def _write_problems(path: Path, tiers: list[str]) -> None:
    lines = []
    for number, tier in enumerate(tiers):
        amount = _AMOUNTS[number % len(_AMOUNTS)]
        quantity = _QUANTITIES[number % len(_QUANTITIES)]
        text = f"Simulated problem {number}. Read {amount} integers, and print their {quantity}."
        lines.append(json.dumps({"id": number, "difficulty": tier, "question": text}) + "\n")
    path.write_text("".join(lines))
