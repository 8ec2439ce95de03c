"""How each subject was run, so that runs under different settings are never one subject.

A build from logs names its subjects by `subject_ids`, and keeps their setups in the column
`run_settings`. A merge names them again by the same rule, so it does not matter whether runs were
built together or apart.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import pandas as pd

from irt.data.columns import tidy_attributes
from irt.data.response_matrix import ResponseMatrix
from irt.data.storage.responses import in_order
from irt.data.storage.subjects import Tables
from irt.errors import IrtError, option
from irt.io.labels import TEXT, categorical, codes_of
from irt.text.phrases import quoted

RUN_SETTINGS = "run_settings"


@dataclass(frozen=True)
class Setup:
    """One model on one task. All of it may be published, so it holds no secret and no path.

    `model_settings`, such as quantisation, make another model whatever the task. `task_settings`,
    such as the number of shots, are compared only between runs of one task.
    """

    model: str
    task: str
    metric: str
    model_settings: dict[str, str]
    task_settings: dict[str, str]

    @property
    def settings(self) -> dict[str, str]:
        return self.model_settings | self.task_settings


def subject_ids(runs: Sequence[tuple[str, Setup]]) -> list[str]:
    """Each run's id, followed by the settings in which the runs of that id differ.

    An id may end in some settings already, as `m@dtype=float16` does. Those stay.
    """
    setups_of = defaultdict(list)
    named_for: dict[tuple[str, str], set[str]] = defaultdict(set)
    stems = []
    for subject, setup in runs:
        stem, names = _without_settings(subject, setup)
        stems.append(stem)
        setups_of[stem, setup.model].append(setup)
        named_for[stem, setup.model].update(names)
    for model, setups in setups_of.items():
        named_for[model].update(_differing_settings(setups))

    ids = []
    for stem, (_, setup) in zip(stems, runs, strict=True):
        names = sorted(named_for[stem, setup.model].intersection(setup.settings))
        ids.append(stem + "".join(f"@{name}={setup.settings[name]}" for name in names))
    return ids


def _without_settings(subject: str, setup: Setup) -> tuple[str, list[str]]:
    """`m@shots=5` gives `m` and `["shots"]`."""
    names = []
    for name, value in sorted(setup.settings.items(), reverse=True):
        ending = f"@{name}={value}"
        if subject.endswith(ending):
            subject = subject.removesuffix(ending)
            names.append(name)
    return subject, names


def _differing_settings(setups: Sequence[Setup]) -> set[str]:
    by_task = defaultdict(list)
    for setup in setups:
        by_task[setup.task].append(setup.task_settings)
    differing = set()
    for compared in ([setup.model_settings for setup in setups], *by_task.values()):
        for name in set().union(*compared):
            if len({settings.get(name) for settings in compared}) > 1:
                differing.add(name)
    return differing


def as_cell(setups: Iterable[Setup]) -> str:
    """JSON for the column `run_settings`, with one entry for all tasks that were run alike."""
    tasks_of = defaultdict(set)
    for setup in setups:
        shared = {name: value for name, value in vars(setup).items() if name != "task"}
        tasks_of[json.dumps(shared, sort_keys=True)].add(setup.task)
    entries = [json.loads(text) | {"tasks": sorted(tasks_of[text])} for text in sorted(tasks_of)]
    return json.dumps(entries, ensure_ascii=False)


def setups_in(subjects: pd.DataFrame) -> list[tuple[str, Setup]]:
    """Each subject with each of its setups. One that was not built from logs has none."""
    runs = []
    for subject, cell in subjects.get(RUN_SETTINGS, pd.Series()).dropna().items():
        try:
            for entry in json.loads(cell):
                tasks = entry.pop("tasks")
                runs += [(str(subject), Setup(task=task, **entry)) for task in tasks]
        except (ValueError, TypeError, KeyError, AttributeError):
            raise IrtError(
                f"The column {RUN_SETTINGS} of subject {quoted(subject)} is not as a build from "
                "logs writes it. If the column is your own, give it another heading."
            ) from None
    return runs


def settings_column(runs: Iterable[tuple[str, Setup]]) -> "pd.Series[str]":
    """The column `run_settings`, by subject."""
    by_subject = defaultdict(list)
    for subject, setup in runs:
        by_subject[subject].append(setup)
    cells = {subject: as_cell(setups) for subject, setups in by_subject.items()}
    return pd.Series(cells, dtype=TEXT)


def named_by_settings(parts: Sequence[ResponseMatrix]) -> list[ResponseMatrix]:
    """The parts, with their subjects named as if all of their runs had been built together."""
    runs_of_parts = [setups_in(part.subjects) for part in parts]
    new_ids = iter(subject_ids([run for runs in runs_of_parts for run in runs]))
    n_parts_with: dict[str, int] = defaultdict(int)
    for runs in runs_of_parts:
        for stem in {_without_settings(*run)[0] for run in runs}:
            n_parts_with[stem] += 1

    renamed = []
    for part, runs in zip(parts, runs_of_parts, strict=True):
        moves = []
        for subject, setup in runs:
            new_id = next(new_ids)
            # A model that only one part has keeps the ids that the user gave it there.
            is_shared = n_parts_with[_without_settings(subject, setup)[0]] > 1
            moves.append(_Move(subject, new_id if is_shared else subject, setup))
        if all(move.old == move.new for move in moves):
            renamed.append(part)
        else:
            renamed.append(part._regrouped(partial(_moved, moves=moves, items=part.items)))
    return renamed


@dataclass(frozen=True)
class _Move:
    old: str
    new: str
    setup: Setup


def _moved(
    responses: pd.DataFrame, subjects: pd.DataFrame, moves: list[_Move], items: pd.DataFrame
) -> Tables:
    """A subject may become several, since a setting that is now named can vary with the task."""
    tasks = items.get("task", pd.Series(index=items.index, dtype=TEXT)).fillna("")
    old_ids = subjects.index[codes_of(responses["subject"])]
    task_of_row = tasks.array[codes_of(responses["item"])]
    run_of_row, runs = pd.MultiIndex.from_arrays([old_ids, task_of_row]).factorize()

    moves_of = defaultdict(list)
    for move in moves:
        moves_of[move.old].append(move)
    new_ids = [_new_id(subject, task, moves_of[subject]) for subject, task in runs]

    old_of_new = {new: old for new, (old, _) in zip(new_ids, runs, strict=True)}
    table = subjects.loc[list(old_of_new.values())].set_axis(list(old_of_new))
    table[RUN_SETTINGS] = settings_column((move.new, move.setup) for move in moves)
    table = tidy_attributes(table, "subject")
    codes = table.index.get_indexer(pd.Index(new_ids))[run_of_row]
    responses = responses.assign(subject=categorical(codes, table.index))
    return in_order(responses).reset_index(drop=True), table


def _new_id(subject: str, task: str, moves: list[_Move]) -> str:
    on_task = {move.new for move in moves if move.setup.task == task}
    candidates = on_task or {move.new for move in moves} or {subject}
    if len(candidates) > 1:
        raise IrtError(
            f"The runs of {quoted(subject)} have different settings, and its items do not say "
            f"which run they are from. Build the logs together, or use {option('rename')}."
        )
    return candidates.pop()
