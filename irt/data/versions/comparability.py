"""Whether results that are to be one benchmark are on the same items, and were graded alike."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations

import pandas as pd

from irt.data.response_matrix import ResponseMatrix, cells_of
from irt.data.versions.numbering import outcomes_agree
from irt.data.versions.setups import setups_in
from irt.errors import IrtError, command, option
from irt.text.local_paths import plain_stem
from irt.text.phrases import count, listing

Grader = dict[str, object]  # the settings of `irt grade`; empty for any other harness
DATA_VERSION = "data_version"
_COUNTER = re.compile(r"[A-Za-z]*[-_ ]?\d+")  # ids such as 7 or q7, which any benchmark may have
_ITEMS_TO_TELL = 200
_SUBJECTS_TO_TELL = 3
_MOVES_NO_VERDICT = ("sandboxed",)


def distinct_graders(graders: Iterable[Grader]) -> tuple[Grader, ...]:
    """Each once; or none, if `irt grade` had no part in the results."""
    by_text = {json.dumps(grader, sort_keys=True): grader for grader in graders}
    distinct = tuple(by_text[text] for text in sorted(by_text))
    return distinct if any(distinct) else ()


def grading_differences(graders: Sequence[Grader]) -> list[str]:
    """The names of the settings that differ, or `harness` if only some runs have settings."""
    if any(graders) and not all(graders):
        return ["harness"]
    names = {name for grader in graders for name in grader}.difference(_MOVES_NO_VERDICT)
    return sorted(name for name in names if len({str(one.get(name)) for one in graders}) > 1)


def check_graded_alike(graders: Sequence[Grader]) -> None:
    if differences := grading_differences(graders):
        raise IrtError(
            f"These runs were graded differently ({listing(differences)}), so a gap between them "
            f"may be the grader's. Run {command('grade')} on all of them with one set of options, "
            f"or pass {option('comparable', True)} to join them as they are."
        )


def check_one_metric(task: str, metrics: Iterable[str]) -> None:
    names = sorted(set(metrics))
    if len(names) > 1:
        raise IrtError(
            f"Runs of {task} are judged by different metrics: {listing(names)}. Build them with a "
            f"{option('metric')} that all have, or pass {option('comparable', True)} if these "
            "measure the same thing."
        )


def check_comparable(parts: Sequence[ResponseMatrix]) -> None:
    """Refuse a merge that brings in a difference. One that a part already has was accepted."""
    graders = [part.benchmark.graders or ({},) for part in parts]
    every_grader = distinct_graders(grader for own in graders for grader in own)
    if not any(len(own) >= len(every_grader) for own in graders):
        check_graded_alike(every_grader)
    _check_metrics(parts)
    _check_data_versions(parts)
    for first, second in combinations(parts, 2):
        _check_same_items(first, second)


def _check_metrics(parts: Sequence[ResponseMatrix]) -> None:
    by_task: dict[str, dict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
    for position, part in enumerate(parts):
        for _, setup in setups_in(part.subjects):
            by_task[setup.task][position].add(setup.metric)
    for task, by_part in by_task.items():
        metrics: set[str] = set().union(*by_part.values())
        if metrics not in by_part.values():
            check_one_metric(task, metrics)


def _check_data_versions(parts: Sequence[ResponseMatrix]) -> None:
    by_part = [set(part.subjects.get(DATA_VERSION, pd.Series()).dropna()) for part in parts]
    versions = set().union(*by_part)
    if versions not in by_part:
        raise IrtError(
            "These runs are on different versions of the benchmark's data: "
            f"{listing(sorted(map(str, versions)))}. Keep to one version, or pass "
            f"{option('comparable', True)} if the versions have the same items."
        )


def _check_same_items(first: ResponseMatrix, second: ResponseMatrix) -> None:
    """Where they may be two benchmarks, equal ids need something to show that they are one item."""
    shared = first.items.index.intersection(second.items.index)
    if shared.empty or not all(_COUNTER.fullmatch(item) for item in shared):
        return
    names = [name_of_benchmark(first), name_of_benchmark(second)]
    if all(names):
        may_be_two = names[0] != names[1]
    else:
        may_be_two = _are_long_and_different(first, second, len(shared))
    if not may_be_two:
        return
    if "text" in first.items and "text" in second.items:  # Joining compares the texts.
        return
    rates = [pd.Series(cells_of(one).solve_rate, one.items.index) for one in (first, second)]
    if not outcomes_agree(*rates):
        both = listing(names) if all(names) else "Two of these"
        raise IrtError(
            f"{both} share {count(len(shared), 'item id')}, such as {shared[0]}, and "
            "nothing shows that these are the same items. For two benchmarks, pass "
            f"{option('suite', True)}; for results on one, {option('comparable', True)}."
        )


def _are_long_and_different(first: ResponseMatrix, second: ResponseMatrix, n_shared: int) -> bool:
    """Whether their lists of items differ, and one benchmark's results would visibly agree."""
    n_items = max(len(first.items), len(second.items))
    n_subjects = min(len(first.subjects), len(second.subjects))
    return _ITEMS_TO_TELL <= n_shared < n_items and n_subjects >= _SUBJECTS_TO_TELL


def name_of_benchmark(matrix: ResponseMatrix) -> str:
    """Its name, or nothing if that tells no benchmark: a file of one run is named after the run."""
    facts = matrix.benchmark
    is_of_file = any(plain_stem(file.name) == facts.name for file in facts.files)
    if not facts.has_own_name or (is_of_file and len(matrix.subjects) == 1):
        return ""
    return facts.name
