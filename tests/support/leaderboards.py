"""Makes a small clone of AppWorld's leaderboard, with two scenarios in each split."""

import json

from irt.readers.appworld.bundles import write_bundle
from tests.support import write

OFFICIAL_FILE = "experiments/outputs/_leaderboard.json"
SPLITS = {"test_normal": "N", "test_challenge": "C"}


def tasks_of(split):
    return [f"{SPLITS[split].lower()}{position // 3}_{position % 3 + 1}" for position in range(6)]


def evaluation_of(split, n_passed):
    """The first tasks pass. The first scenario has level 1, and the second level 2."""
    return {
        "individual": {
            task: {"success": position < n_passed, "difficulty": position // 3 + 1}
            for position, task in enumerate(tasks_of(split))
        }
    }


def submission(agent, split, n_passed, name=None):
    """The files of an experiment, by their paths."""
    name = name or f"{agent}_{split}"
    return {
        f"{name}/metadata.json": {"id": agent + SPLITS[split], "llm": {"name": "as submitted"}},
        f"{name}/evaluations/{split}.json": evaluation_of(split, n_passed),
        f"{name}/tasks/{tasks_of(split)[0]}/version/data.txt": "0.1.0",
    }


def pack(clone, name, members):
    path = clone / "experiments/outputs" / name / "leaderboard.bundle"
    texts = {k: v if isinstance(v, str) else json.dumps(v) for k, v in members.items()}
    write_bundle(path, texts)
    return path


def unpack(clone, members):
    for name, content in members.items():
        write(clone / "experiments/outputs" / name, content)


def figures(n_passed, n_tasks):
    return {
        "task_goal_completion": round(100 * n_passed / n_tasks, 1),
        "scenario_goal_completion": round(100 * (n_passed // 3) / (n_tasks // 3), 1),
    }


def write_leaderboard(clone, **passes_in_each_split):
    entries = []
    for agent, n_passed in passes_in_each_split.items():
        entry = {"id": f"{agent}N-{agent}C", "method": {"name": agent}, "llm": {"name": "Owl"}}
        for split in SPLITS:
            pack(clone, f"{agent}_{split}", submission(agent, split, n_passed))
            entry[split] = {
                "all": figures(n_passed, 6),
                "level 1": figures(min(n_passed, 3), 3),
                "level 2": figures(max(n_passed - 3, 0), 3),
            }
        entries.append(entry)
    write(clone / OFFICIAL_FILE, entries)
    return clone
