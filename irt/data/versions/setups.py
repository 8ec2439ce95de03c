"""How each subject was run, so that runs under different settings are never one subject.

A run is a subject's id with one `Setup`. When a matrix is built from the logs of an evaluation
harness, its subjects are named by `subject_ids`, and their setups are kept in the column
`run_settings`. A merge names them again by the same rule, so it does not matter whether runs were
built together or apart.

An id's stem is what stands before its settings: `m` in `m@dtype=float16@shots=5`.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from irt.data.columns.attributes import tidy_attributes
from irt.data.operations.regrouping import with_history_renamed, with_new_ids
from irt.data.response_matrix import ResponseMatrix
from irt.errors import IrtError, option
from irt.io.ids import TEXT, categorical, codes_of
from irt.text.phrases import quoted

RUN_SETTINGS = "run_settings"


@dataclass(frozen=True)
class Setup:
    """One model on one task. All of it may be published, so it holds no secret and no path.

    Attributes:
        model: The model's name.
        task: The harness's name for a set of items.
        metric: The metric by which the responses were judged.
        model_settings: Settings, such as quantisation, that make another model whatever the task.
        task_settings: Settings, such as the number of shots, that are compared only within a task.
    """

    model: str
    task: str
    metric: str
    model_settings: dict[str, str]
    task_settings: dict[str, str]

    @property
    def settings(self) -> dict[str, str]:
        """The settings of both kinds."""
        return self.model_settings | self.task_settings


Run = tuple[str, Setup]


class _Renaming(NamedTuple):
    """A run's new id."""

    new_id: str
    setup: Setup


def subject_ids(runs: Sequence[Run]) -> list[str]:
    """Return each run's id: its stem, and then the settings in which that model's runs differ.

    Runs are compared if they have one stem and one model. If the id of any of them already names a
    setting, all of them that have that setting name it, even if it does not differ.
    """
    setups_by_model = defaultdict(list)
    named_by_model: dict[tuple[str, str], set[str]] = defaultdict(set)
    for subject, setup in runs:
        stem, named_settings = _split_id(subject, setup)
        setups_by_model[stem, setup.model].append(setup)
        named_by_model[stem, setup.model].update(named_settings)
    for model, setups in setups_by_model.items():
        named_by_model[model].update(_differing_settings(setups))

    ids = []
    for subject, setup in runs:
        stem = _stem_of(subject, setup)
        names = sorted(named_by_model[stem, setup.model].intersection(setup.settings))
        ids.append(stem + "".join(f"@{name}={setup.settings[name]}" for name in names))
    return ids


def settings_column(runs: Iterable[Run]) -> "pd.Series[str]":
    """Return the column `run_settings` for these runs, by subject."""
    setups_by_subject = defaultdict(list)
    for subject, setup in runs:
        setups_by_subject[subject].append(setup)
    values = {subject: _as_json(setups) for subject, setups in setups_by_subject.items()}
    return pd.Series(values, dtype=TEXT)


def setups_in(subjects: pd.DataFrame) -> list[Run]:
    """Return the runs in the column `run_settings`. A subject not built from logs has none."""
    runs = []
    for subject, text in subjects.get(RUN_SETTINGS, pd.Series()).dropna().items():
        try:
            for entry in json.loads(text):
                tasks = entry.pop("tasks")
                runs += [(str(subject), Setup(task=task, **entry)) for task in tasks]
        except (ValueError, TypeError, KeyError, AttributeError):
            raise IrtError(
                f"The column {RUN_SETTINGS} of subject {quoted(subject)} is not as a build from "
                "logs writes it. If the column is your own, give it another heading."
            ) from None
    return runs


def named_by_settings(parts: Sequence[ResponseMatrix]) -> list[ResponseMatrix]:
    """Return the matrices of a merge, with subjects named as if all runs had been built together.

    A stem that occurs in only one of the matrices keeps the ids that it has there.
    """
    runs_by_part = [setups_in(part.subjects) for part in parts]
    joint_ids = iter(subject_ids([run for runs in runs_by_part for run in runs]))
    n_parts_with_stem: Counter[str] = Counter()
    for runs in runs_by_part:
        n_parts_with_stem.update({_stem_of(subject, setup) for subject, setup in runs})

    renamed_parts = []
    for part, runs in zip(parts, runs_by_part, strict=True):
        renamings = defaultdict(list)
        is_changed = False
        for subject, setup in runs:
            joint_id = next(joint_ids)
            new_id = joint_id if n_parts_with_stem[_stem_of(subject, setup)] > 1 else subject
            renamings[subject].append(_Renaming(new_id, setup))
            is_changed |= new_id != subject
        renamed_parts.append(_with_runs_renamed(part, renamings) if is_changed else part)
    return renamed_parts


def _split_id(subject: str, setup: Setup) -> tuple[str, list[str]]:
    """Return an id's stem and the settings that it names: `m@shots=5` gives `m` and `["shots"]`."""
    stem = subject
    names = []
    for name, value in sorted(setup.settings.items(), reverse=True):
        ending = f"@{name}={value}"
        if stem.endswith(ending):
            stem = stem.removesuffix(ending)
            names.append(name)
    return stem, names


def _stem_of(subject: str, setup: Setup) -> str:
    stem, _ = _split_id(subject, setup)
    return stem


def _differing_settings(setups: Sequence[Setup]) -> set[str]:
    """Return the model settings that differ at all, and the task settings that do within a task."""
    differing = _differing_keys([setup.model_settings for setup in setups])
    settings_by_task = defaultdict(list)
    for setup in setups:
        settings_by_task[setup.task].append(setup.task_settings)
    for task_settings in settings_by_task.values():
        differing |= _differing_keys(task_settings)
    return differing


def _differing_keys(mappings: Sequence[Mapping[str, str]]) -> set[str]:
    keys = {key for mapping in mappings for key in mapping}
    return {key for key in keys if len({mapping.get(key) for mapping in mappings}) > 1}


def _as_json(setups: Iterable[Setup]) -> str:
    """Return one subject's `run_settings`: a list with one entry for all `tasks` run alike."""
    tasks_by_entry = defaultdict(set)
    for setup in setups:
        entry = {name: value for name, value in vars(setup).items() if name != "task"}
        tasks_by_entry[json.dumps(entry, sort_keys=True)].add(setup.task)
    entries = [
        json.loads(text) | {"tasks": sorted(tasks_by_entry[text])}
        for text in sorted(tasks_by_entry)
    ]
    return json.dumps(entries, ensure_ascii=False)


def _with_runs_renamed(
    matrix: ResponseMatrix, renamings: Mapping[str, list[_Renaming]]
) -> ResponseMatrix:
    """Give each response the new id of its run. `renamings` lists them by the subject's old id.

    A subject may become several. If it ran one task with 0 shots and another with 5, and the ids
    come to name the shots, each task's responses get an id of their own.
    """
    responses = matrix.responses
    tasks = matrix.items.get("task", pd.Series(index=matrix.items.index, dtype=TEXT)).fillna("")
    subject_of_row = matrix.subjects.index[codes_of(responses["subject"])]
    task_of_row = tasks.array[codes_of(responses["item"])]
    pair_of_row, pairs = pd.MultiIndex.from_arrays([subject_of_row, task_of_row]).factorize()
    new_ids = [_new_id(subject, task, renamings.get(subject, [])) for subject, task in pairs]

    old_by_new = {new_id: subject for new_id, (subject, _) in zip(new_ids, pairs, strict=True)}
    subjects = matrix.subjects.loc[list(old_by_new.values())].set_axis(list(old_by_new))
    subjects[RUN_SETTINGS] = settings_column(run for runs in renamings.values() for run in runs)
    subjects = tidy_attributes(subjects, "subject")
    codes = subjects.index.get_indexer(pd.Index(new_ids))[pair_of_row]
    responses = responses.assign(subject=categorical(codes, subjects.index))

    # What the history says of a subject holds under its new id, unless it became several.
    n_new_ids = Counter(old_by_new.values())
    sole_new_ids = {old: new for new, old in old_by_new.items() if n_new_ids[old] == 1}
    return with_history_renamed(with_new_ids(matrix, responses, subjects), sole_new_ids)


def _new_id(subject: str, task: str, renamings: list[_Renaming]) -> str:
    """Return the new id for a subject's responses on one task, which may be unknown (empty).

    If it has no run on that task, its runs on any task decide. With no run at all, it keeps its id.
    It is an error if the runs that decide have different new ids.
    """
    on_task = {renaming.new_id for renaming in renamings if renaming.setup.task == task}
    on_any_task = {renaming.new_id for renaming in renamings}
    candidates = on_task or on_any_task or {subject}
    if len(candidates) > 1:
        raise IrtError(
            f"The runs of {quoted(subject)} have different settings, and its items do not say "
            f"which run they are from. Build the logs together, or use {option('rename')}."
        )
    return candidates.pop()
