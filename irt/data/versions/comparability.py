"""Checks that results which are to be one benchmark are on the same items, and were graded alike.

A merge runs them on its parts, which are the matrices that it joins. Some readers run them on the
runs that they build into one matrix. The user can skip them all, by saying that the results are
`comparable`. A harness is the program that ran and graded the results.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations

import pandas as pd

from irt.data.benchmark import Benchmark
from irt.data.contents import cells_of
from irt.data.response_matrix import ResponseMatrix
from irt.data.versions.numbering import outcomes_agree
from irt.data.versions.setups import setups_in
from irt.errors import IrtError, command, option
from irt.text.local_paths import plain_stem
from irt.text.phrases import count, listing

Grader = dict[str, object]  # The settings of `irt grade`. It is empty for any other harness.
DATA_VERSION = "data_version"  # The subjects' column for the version of the benchmark's data.

_SETTINGS_THAT_MOVE_NO_VERDICT = ("sandboxed",)
_COUNTER = re.compile(r"[A-Za-z]*[-_ ]?\d+")  # An id such as 7 or q7, which any benchmark may have.
# With this many items and subjects, two sets of results on one benchmark would visibly agree.
_ITEMS_TO_TELL = 200
_SUBJECTS_TO_TELL = 3


def check_comparable(parts: Sequence[ResponseMatrix]) -> None:
    """Refuse a merge that brings in a difference of graders, metrics, data or items.

    A difference that one part already has within itself was accepted when that part was made.
    """
    _check_graders(parts)
    _check_metrics(parts)
    _check_data_versions(parts)
    for first, second in combinations(parts, 2):
        _check_same_items(first, second)


def graders_of(facts: Benchmark) -> tuple[Grader, ...]:
    """Return a benchmark's graders, or one empty grader if `irt grade` graded none of it."""
    return facts.graders or ({},)


def distinct_graders(graders: Iterable[Grader]) -> tuple[Grader, ...]:
    """Return each grader once, in a fixed order, or none if all are empty."""
    by_text = {json.dumps(grader, sort_keys=True): grader for grader in graders}
    distinct = tuple(by_text[text] for text in sorted(by_text))
    return distinct if any(distinct) else ()


def grading_differences(graders: Sequence[Grader]) -> list[str]:
    """Return the names of the settings that differ, or `harness` if only some graders are empty.

    `sandboxed` is passed over, since it changes no verdict.
    """
    if any(graders) and not all(graders):
        return ["harness"]
    names = {name for grader in graders for name in grader}
    return [
        name
        for name in sorted(names.difference(_SETTINGS_THAT_MOVE_NO_VERDICT))
        if len({str(grader.get(name)) for grader in graders}) > 1
    ]


def check_graded_alike(graders: Sequence[Grader]) -> None:
    """Refuse graders that differ in any setting that could change a verdict."""
    differences = grading_differences(graders)
    if differences:
        raise IrtError(
            f"These runs were graded differently ({listing(differences)}), so a gap between them "
            f"may be the grader's. Run {command('grade')} on all of them with one set of options, "
            f"or pass {option('comparable', True)} to join them as they are."
        )


def check_one_metric(task: str, metrics: Iterable[str]) -> None:
    """Refuse runs of a harness's task that were judged by different metrics."""
    names = sorted(set(metrics))
    if len(names) > 1:
        raise IrtError(
            f"Runs of {task} are judged by different metrics: {listing(names)}. Build them with a "
            f"{option('metric')} that all have, or pass {option('comparable', True)} if these "
            "measure the same thing."
        )


def name_of_benchmark(matrix: ResponseMatrix) -> str:
    """Return the matrix's name, or an empty text if that does not tell which benchmark it is.

    A name tells nothing if it is a default such as `results`. Nor does it if it was taken from the
    file of a single subject, since such a file is usually named after the run.
    """
    facts = matrix.benchmark
    is_named_after_file = any(plain_stem(file.name) == facts.name for file in facts.files)
    if not facts.has_own_name or (is_named_after_file and len(matrix.subjects) == 1):
        return ""
    return facts.name


def _check_graders(parts: Sequence[ResponseMatrix]) -> None:
    graders_by_part = [graders_of(part.benchmark) for part in parts]
    every_grader = distinct_graders(grader for graders in graders_by_part for grader in graders)
    one_part_has_all = any(len(graders) >= len(every_grader) for graders in graders_by_part)
    if not one_part_has_all:
        check_graded_alike(every_grader)


def _check_metrics(parts: Sequence[ResponseMatrix]) -> None:
    metric_sets_by_task = defaultdict(list)  # A task has a set for each part that ran it.
    for part in parts:
        metrics_by_task = defaultdict(set)
        for _, setup in setups_in(part.subjects):
            metrics_by_task[setup.task].add(setup.metric)
        for task, metrics in metrics_by_task.items():
            metric_sets_by_task[task].append(metrics)
    for task, metric_sets in metric_sets_by_task.items():
        every_metric: set[str] = set().union(*metric_sets)
        if every_metric not in metric_sets:
            check_one_metric(task, every_metric)


def _check_data_versions(parts: Sequence[ResponseMatrix]) -> None:
    version_sets = [set(part.subjects.get(DATA_VERSION, pd.Series()).dropna()) for part in parts]
    every_version = set().union(*version_sets)
    if every_version not in version_sets:
        versions = sorted(str(version) for version in every_version)
        raise IrtError(
            "These runs are on different versions of the benchmark's data: "
            f"{listing(versions)}. Keep to one version, or pass "
            f"{option('comparable', True)} if the versions have the same items."
        )


def _check_same_items(first: ResponseMatrix, second: ResponseMatrix) -> None:
    """Refuse what may be two benchmarks whose shared ids are all mere counters, such as q7.

    They may be two if their names differ or, where a name is lacking, if `_are_long_and_different`.
    They pass all the same if the items' solve rates in the two correlate far beyond chance. They
    also pass if both have item text, since joining compares that.
    """
    shared = first.items.index.intersection(second.items.index)
    if shared.empty or not all(_COUNTER.fullmatch(item) for item in shared):
        return
    if "text" in first.items and "text" in second.items:
        return
    names = [name_of_benchmark(first), name_of_benchmark(second)]
    if all(names):
        may_be_two = len(set(names)) == 2
    else:
        may_be_two = _are_long_and_different(first, second, len(shared))
    if may_be_two and not outcomes_agree(_solve_rates(first), _solve_rates(second)):
        matrices = listing(names) if all(names) else "Two of these"
        raise IrtError(
            f"{matrices} share {count(len(shared), 'item id')}, such as {shared[0]}, and "
            "nothing shows that these are the same items. For two benchmarks, pass "
            f"{option('suite', True)}; for results on one, {option('comparable', True)}."
        )


def _are_long_and_different(first: ResponseMatrix, second: ResponseMatrix, n_shared: int) -> bool:
    """Whether their lists of items differ, and both are large enough for outcomes to tell.

    That takes 200 shared items, and 3 subjects in each.
    """
    n_items = max(len(first.items), len(second.items))
    n_subjects = min(len(first.subjects), len(second.subjects))
    return _ITEMS_TO_TELL <= n_shared < n_items and n_subjects >= _SUBJECTS_TO_TELL


def _solve_rates(matrix: ResponseMatrix) -> "pd.Series[float]":
    return pd.Series(cells_of(matrix).solve_rate, matrix.items.index)
