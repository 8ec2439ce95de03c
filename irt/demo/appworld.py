"""Simulates the AppWorld benchmark's leaderboard, in its real file format: 18 agents on 585 tasks.

An agent is a language model under a scaffold, the program that drives it. A scenario is three tasks
that are variants of one errand, and has a level from 1 to 3. The tasks are divided into two splits,
and an experiment is one agent's run on one split. A bundle is AppWorld's encrypted zip file.
"""

import json
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from irt.arrays import Bools, Ints
from irt.demo.simulation import ABILITY_OF_LLM, draw_passes
from irt.readers.appworld.bundles import write_bundle

_GAIN_OF_SCAFFOLD = {"planner": 0.5, "reactor": 0.0, "scripter": -0.5}

# The sizes are those of the real benchmark.
_N_SCENARIOS = 195
_TASKS_PER_SCENARIO = 3
_N_TASKS = _N_SCENARIOS * _TASKS_PER_SCENARIO
_TASKS_OF_SPLIT = {"test_normal": range(168), "test_challenge": range(168, _N_TASKS)}
_HEX_DIGITS_OF_ID = 7
_N_LEVELS = 3

_TESTS_PER_TASK = 5
_N_PLANTED = 6  # of each kind of bad task: passed by none, by all, or mainly by the weak

# Pieces of the tasks' text.
_ERRANDS = ("Archive", "Share", "Rename", "Count", "Delete", "Tag")
_THINGS = ("recipes", "invoices", "photos", "tickets", "reminders")
_QUALIFIERS = ("from last week", "marked as urgent", "that nobody has opened", "older than a year")
_AMOUNTS = range(2, 9)


class _Agent(NamedTuple):
    scaffold: str
    llm: str


class _Tasks(NamedTuple):
    """The id and the level of each task. Those of one scenario are next to each other."""

    ids: list[str]
    levels: Ints


def write_appworld(folder: Path, random: np.random.Generator) -> tuple[Path, Path]:
    """Write a bundle for each experiment, and one of the tasks' text.

    Returns:
        The folder of the experiments, and the bundle of text.
    """
    agents = [_Agent(*parts) for parts in product(_GAIN_OF_SCAFFOLD, ABILITY_OF_LLM)]
    tasks, passed = _simulate(agents, random)

    experiments = folder / "experiments"
    for agent, passed_by_agent in zip(agents, passed, strict=True):
        for split in _TASKS_OF_SPLIT:
            evaluation = _evaluation_of_split(split, tasks, passed_by_agent, random)
            _write_experiment(experiments, agent, split, evaluation)

    text_bundle = folder / "data.bundle"
    _write_instructions(text_bundle, tasks.ids)
    return experiments, text_bundle


def _simulate(agents: list[_Agent], random: np.random.Generator) -> tuple[_Tasks, Bools]:
    """Return the tasks, and an agents x tasks array that marks the passes.

    ability    = scaffold's gain + llm's ability + N(0, 0.15^2) for the agent
                 + N(0, 0.6^2) for the agent on the scenario
    difficulty = 1.2 (level - 1.7) + N(0, 0.8^2) for the scenario + N(0, 0.4^2) for the task

    N(0, s^2) is normal noise, drawn anew for each thing named. `draw_passes` turns the two into
    passes by a logistic model, and plants the bad tasks.
    """
    sum_of_parts = [
        _GAIN_OF_SCAFFOLD[agent.scaffold] + ABILITY_OF_LLM[agent.llm] for agent in agents
    ]
    ability = np.array(sum_of_parts) + random.normal(0, 0.15, len(agents))
    tasks = _draw_tasks(random)

    of_scenario = random.normal(0, 0.8, _N_SCENARIOS).repeat(_TASKS_PER_SCENARIO)
    of_task = random.normal(0, 0.4, _N_TASKS)
    difficulty = 1.2 * (tasks.levels - 1.7) + of_scenario + of_task

    # This makes an agent pass or fail a scenario's tasks together, as real agents tend to.
    knack = random.normal(0, 0.6, (len(agents), _N_SCENARIOS))
    ability_on_task = ability[:, None] + knack.repeat(_TASKS_PER_SCENARIO, axis=1)
    return tasks, draw_passes(ability_on_task, difficulty, _N_PLANTED, random)


def _draw_tasks(random: np.random.Generator) -> _Tasks:
    """Give each scenario a level, and its tasks ids such as `3f9a01c_1` to `3f9a01c_3`."""
    scenarios = random.choice(16**_HEX_DIGITS_OF_ID, _N_SCENARIOS, replace=False)
    ids = [
        f"{scenario:0{_HEX_DIGITS_OF_ID}x}_{variant}"
        for scenario in scenarios
        for variant in range(1, _TASKS_PER_SCENARIO + 1)
    ]
    levels = random.integers(1, _N_LEVELS + 1, _N_SCENARIOS)
    return _Tasks(ids, levels.repeat(_TASKS_PER_SCENARIO))


def _evaluation_of_split(
    split: str, tasks: _Tasks, passed: Bools, random: np.random.Generator
) -> dict[str, object]:
    """Return an experiment's results. `passed` is its agent's, on the tasks of every split."""
    positions = _TASKS_OF_SPLIT[split]
    by_task = {}
    for position in positions:
        level = int(tasks.levels[position])
        by_task[tasks.ids[position]] = _evaluation_of_task(bool(passed[position]), level, random)
    percent_passed = round(100 * passed[positions].mean(), 1)
    return {"aggregate": {"task_goal_completion": percent_passed}, "individual": by_task}


def _evaluation_of_task(passed: bool, level: int, random: np.random.Generator) -> dict[str, object]:
    """Return the record of one attempt. One that fails does so on some tests, and never on all."""
    n_failed = 0 if passed else int(random.integers(1, _TESTS_PER_TASK))
    test = {"requirement": "simulated"}
    return {
        "success": passed,
        "difficulty": level,
        "num_tests": _TESTS_PER_TASK,
        "passes": [test] * (_TESTS_PER_TASK - n_failed),
        "failures": [test] * n_failed,
    }


def _write_experiment(
    experiments: Path, agent: _Agent, split: str, evaluation: dict[str, object]
) -> None:
    name = f"{agent.scaffold}_{agent.llm}_{split}"
    metadata = {
        "dataset": split,
        "method": {"name": agent.scaffold},
        "llm": {"name": agent.llm, "tooltip": agent.llm},
    }
    files = {
        f"{name}/metadata.json": json.dumps(metadata),
        f"{name}/evaluations/{split}.json": json.dumps(evaluation),
    }
    write_bundle(experiments / "outputs" / name / "leaderboard.bundle", files)


def _write_instructions(bundle: Path, task_ids: list[str]) -> None:
    files = {
        f"data/tasks/{task_id}/specs.json": json.dumps({"instruction": _instruction(position)})
        for position, task_id in enumerate(task_ids)
    }
    write_bundle(bundle, files)


def _instruction(position: int) -> str:
    """Make up a task's text. The tasks of one scenario do the same errand to the same things."""
    scenario = position // _TASKS_PER_SCENARIO
    errand = _ERRANDS[scenario % len(_ERRANDS)]
    things = _THINGS[scenario % len(_THINGS)]
    amount = _AMOUNTS[position % len(_AMOUNTS)]
    qualifier = _QUALIFIERS[position % len(_QUALIFIERS)]
    return (
        f"Simulated task {position + 1}. {errand} the {amount} {things} {qualifier}, "
        "and tell me when it is done."
    )
