"""The form that every harness's log is brought to, and the terms of this folder.

- A *task* is a harness's name for one set of items, such as `gsm8k`.
- A *run* is one model on one task.
- A *sample* is one attempt at one item. Several attempts at an item are its *trials*.
- A *metric* is one of the ways in which a log scores its samples, such as `exact_match`. A reader
  keeps them all, and `scoring` chooses the one that becomes the response.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass, field, replace
from enum import Enum, auto
from pathlib import Path
from typing import Any, NamedTuple

from irt.readers.attempt_tests import TestList


@dataclass(frozen=True, slots=True)
class Sample:
    """One attempt at one item. Only `id` and `scores` are needed.

    Attributes:
        id: The item's id within its task.
        scores: The attempt's score under each metric, such as `{"correct": 1.0}`. A pass is 1 and
            a failure 0. If it is empty, the attempt was not scored, and gives no response.
        trial: Which attempt at the item this is within its run, from 1.
        text: The question, as it is shown to users.
        key: The answer that counts as right. Among choices it may be a letter, with A the first.
        choices: The answers that were offered, in this run's order.
        answers: What the model answered, by metric, since each may extract its own answer.
        tests: The results of the tests inside the item, by metric.
        unreadable: The logged value of each metric whose value is no score, such as "refusal".
        fingerprint: Text that identifies the question, apart from the prompt around it. Samples
            of one item are refused if theirs differ.
        attempt_id: An id that stays the same if this attempt is copied into another log, so that
            it counts once. It must be unique among one subject's attempts with this `id`, on all
            tasks together.
        item_columns: More columns for the item, such as a tier.
        response_columns: More columns for the response, such as `cost`, the `transcript_url`, or
            the `reason` why it failed. Here and in `item_columns`, a value that is None or empty is
            left out.
        columns_by_metric: More columns for the response that hold under one metric, such as the
            `confidence` in the answer that it extracts.
        is_exported: Whether it is from a task that `irt export` wrote. See `as_exported`.
    """

    id: str
    scores: dict[str, float]
    _: KW_ONLY
    trial: int = 1
    text: str | None = None
    key: str | None = None
    choices: tuple[str, ...] = ()
    answers: dict[str, str | None] = field(default_factory=dict)
    tests: dict[str, TestList | None] = field(default_factory=dict)
    unreadable: dict[str, str] = field(default_factory=dict)
    fingerprint: str | None = None
    attempt_id: str | None = None
    item_columns: dict[str, Any] = field(default_factory=dict)
    response_columns: dict[str, Any] = field(default_factory=dict)
    columns_by_metric: dict[str, dict[str, float]] = field(default_factory=dict)
    is_exported: bool = False

    def has_score(self, metric: str) -> bool:
        """Tell whether the attempt was scored under a metric. NaN is no score."""
        return not math.isnan(self.scores.get(metric, math.nan))


class Omits(Enum):
    """Which failed items a log leaves out. The module `completeness` adds them."""

    NOTHING = auto()
    MOST_FAILURES = auto()  # It lists the passes, and at most a few failures.
    EMPTY_PATCHES = auto()  # It lacks only the items for which the model submitted nothing.


class Unlogged(NamedTuple):
    """The names of the tasks or agents that a summary has totals for, but that have no log."""

    summary: str
    names: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Run:
    """One model on one task. Only the first four fields are needed.

    Attributes:
        place: What messages call the log, most often its path.
        model: The model's name as it is logged. The module `subjects` makes it fit to publish.
        task: The task's name.
        samples: The attempts, scored or not.
        has_unique_ids: Whether no other task has these sample ids. See `item_id`.
        default_metrics: The metrics to prefer, best first, if the user names none.
        reversed_metrics: The metrics for which the log says that lower is better.
        stated_means: The log's own mean over these samples, by metric. `totals` checks it.
        other_totals: The log's totals that need not be such means, by metric.
        stated_size: How many samples the log says that the run has.
        summary: The file with those means, if they are over all its runs of this model and task.
        unlogged: What a summary of this run and others lists, of which there is no log.
        variant: What always follows the model in the subject's id, such as a revision.
        model_settings: Settings, such as quantisation, in which two runs of a model must agree to
            be one subject.
        task_settings: Settings, such as the number of shots, in which they must agree only if they
            are on the same task.
        subject_columns: More columns for the subject, such as `llm` and `scaffold`.
        omits: Which failures the log does not list.
        regrades: The `attempt_id` of an earlier attempt, if this run only grades that again.
        is_finished: Whether the harness reached the end of the task.
    """

    place: str
    model: str
    task: str
    samples: list[Sample]
    has_unique_ids: bool = False
    default_metrics: tuple[str, ...] = ()
    reversed_metrics: tuple[str, ...] = ()
    stated_means: dict[str, float] = field(default_factory=dict)
    other_totals: dict[str, float] = field(default_factory=dict)
    stated_size: int | None = None
    summary: str | None = None
    unlogged: Unlogged | None = None
    variant: tuple[str, ...] = ()
    model_settings: dict[str, Any] = field(default_factory=dict)
    task_settings: dict[str, Any] = field(default_factory=dict)
    subject_columns: dict[str, Any] = field(default_factory=dict)
    omits: Omits = Omits.NOTHING
    regrades: str | None = None
    is_finished: bool = True

    def item_id(self, sample: Sample) -> str:
        """Return the id of a sample's item in the matrix: `<task>/<id>`, unless ids are unique."""
        return sample.id if self.has_unique_ids else f"{self.task}/{sample.id}"


class ScoredRun(NamedTuple):
    """A run, and the metric that gives its responses. At least one sample has a score under it."""

    run: Run
    metric: str


@dataclass(frozen=True)
class Harness:
    """How to read the logs of one harness.

    Attributes:
        name: The harness's name, for messages.
        recognises: Tells whether a file is one of its logs. It is asked of every file in a folder,
            so it should be quick.
        read: Returns the runs in a log. It may also open files that lie beside it.
        reconcile: Takes the runs of all of its logs, and returns those to use. It is for a harness
            whose files cannot be understood one at a time, and by default changes nothing.
    """

    name: str
    recognises: Callable[[Path], bool]
    read: Callable[[Path], list[Run]]
    reconcile: Callable[[list[Run]], list[Run]] = list


def with_trials_numbered(samples: Iterable[Sample]) -> list[Sample]:
    """Number each item's samples from 1, in the order in which they come."""
    n_trials: Counter[str] = Counter()
    numbered = []
    for sample in samples:
        n_trials[sample.id] += 1
        trial = n_trials[sample.id]
        numbered.append(sample if trial == sample.trial else replace(sample, trial=trial))
    return numbered


def with_metrics_merged(samples: Iterable[Sample]) -> list[Sample]:
    """Make one sample of those with the same id and trial, for a log that lists each metric apart.

    That is the first of them, whose `scores` and `answers` gain those of the others. Where two have
    one metric, the later value is kept.
    """
    merged: dict[tuple[str, int], Sample] = {}
    for sample in samples:
        first = merged.setdefault((sample.id, sample.trial), sample)
        first.scores.update(sample.scores)
        first.answers.update(sample.answers)
    return list(merged.values())


def as_exported(sample: Sample, question: Any) -> Sample:
    """Give a sample from a task that `irt export` wrote the id, text and key of its matrix.

    The run can then be merged into that matrix. An export gives each question the fields
    `irt_item`, `text` and `key`, and `question` is the part of the log that would hold them. Any
    other sample is returned as it is.
    """
    if not isinstance(question, dict) or not isinstance(question.get("irt_item"), str):
        return sample
    return replace(
        sample,
        id=question["irt_item"],
        text=question["text"],
        key=question["key"],
        choices=(),
        fingerprint=question["text"],
        item_columns={"task": None},  # The task's name would only be that of the export.
        is_exported=True,
    )


def both_places(first: str, second: str) -> str:
    """Open a message about two samples that conflict, whether they are in two logs or in one."""
    if first == second:
        return f"Two samples in {first}"
    return f"{first} and {second}"
