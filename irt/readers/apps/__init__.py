"""APPS results: the official format, its verdict-and-message fork, and `is_solved` lines."""

from collections import Counter
from collections.abc import Container
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from irt import progress
from irt.data import ResponseMatrix
from irt.data.columns import TIER
from irt.data.columns.naming import short_names
from irt.data.storage.tests import described
from irt.data.versions.comparability import (
    check_graded_alike,
    distinct_graders,
    grading_differences,
)
from irt.data.versions.numbering import (
    ASSUMED,
    NUMBERING,
    assumed_subjects,
    with_numbering_checked,
)
from irt.errors import IrtError, command, notify, option
from irt.interface import public
from irt.io import files
from irt.io.paths import PathLike
from irt.readers import account
from irt.readers.apps import ids
from irt.readers.apps.problems import locate_problems, stream_problems
from irt.readers.apps.runs import GRADER_FILE, EmptyRule, Run, find_runs, read_attempts
from irt.readers.collector import Collector
from irt.text.phrases import count, listing, quoted

FACTS = {
    "name": "APPS",
    "description": "Programming problems from coding sites, judged by hidden tests.",
    "licence": "mit",
    "credit": "APPS is by Hendrycks et al. (2021).",
    "domains": ("coding",),
    "modalities": ("text",),
    "links": {
        "source": "https://github.com/hendrycks/apps",
        "paper": "https://arxiv.org/abs/2105.09938",
    },
}


@public
def read_apps(
    *paths: PathLike,
    split: ids.Split | None = None,
    problems: PathLike | None = None,
    true_ids: PathLike | None = None,
    empty: EmptyRule | None = None,
    comparable: bool = False,
) -> ResponseMatrix:
    """Build a matrix from APPS results.

    Args:
        paths: Results files, or folders with any number of runs below them.
        split: The split that was run; by default the one that `irt grade` recorded, else test.
        problems: The problems, for their text, tier and url; `"hub"` downloads them.
        true_ids: For a run that counted a subset from 0, a file of the true ids in that order;
            or the name of its tier; or `"as-given"` if its numbers are right.
        empty: Whether a sample with no verdict counts as a failure or is left unobserved.
        comparable: Join runs that were graded under different settings, or by different harnesses.

    >>> _ = Path("a.jsonl").write_text(json.dumps({"task_id": 4, "is_solved": True}))
    >>> list(irt.read_apps("a.jsonl", split="test").items.index)
    ['test/0004']
    """
    if empty not in (None, "fail", "skip"):
        raise IrtError(f"empty is {quoted(empty)}. Choose fail or skip.")
    runs = find_runs(paths)
    graders = [run.side_file(GRADER_FILE) for run in runs]
    recorded_splits = [grader.pop("split", None) for grader in graders]
    chosen = _choose_split(split, runs, recorded_splits)
    if not comparable:
        check_graded_alike(graders)
    renumber = ids.Renumbering(None if true_ids is None else Path(true_ids))
    renumber.check_split(chosen)
    collector, lead = Collector(), Counter[int]()
    numbers_of: dict[str, set[int]] = {}
    with progress.step("Reading runs", len(runs)) as advance:
        for run, grader in zip(runs, graders, strict=True):
            attempts = read_attempts(run, renumber, empty)
            if not attempts:
                notify(f"Left out {run.subject}: it has no results.")
            numbers = numbers_of[run.subject] = {attempt.number for attempt in attempts}
            # `irt grade` ran the tests of the very problems that it names.
            if not grader and not renumber.is_given and ids.may_be_renumbered(numbers, chosen):
                collector.subjects[run.subject][NUMBERING] = ASSUMED
            for path, number, trial, columns, tier in attempts:
                item = ids.item_id(chosen, number)
                collector.add(path, run.subject, item, trial, **columns)
                if columns.get("tests"):
                    lead[number] += -1 if columns["response"] else 1
                collector.items[item] |= {"split": chosen} | ({TIER: tier} if tier else {})
            collector.files.update(files.record(run.root, path) for path in run.paths)
            advance(1)
    renumber.check_all_used()
    if not collector:
        raise IrtError(
            f"Found no APPS results in {listing(paths)}. Looked for all_results.json, "
            "<start>-<end>_results.json and .jsonl files with is_solved."
        )
    by_number = {int(item.partition("/")[2]): columns for item, columns in collector.items.items()}
    descriptions: dict[tuple[str, str], tuple[str, str]] = {}
    if problems is not None:
        source = locate_problems(problems, chosen)
        # Parsing tests is slow, and those of a problem that most attempts pass are seldom read.
        for number, tests in _add_problems(by_number, source, +lead).items():
            item = ids.item_id(chosen, number)
            descriptions |= {(item, str(k)): texts for k, texts in enumerate(tests, 1)}
        if source.is_file():
            collector.files.add(files.record(source, source))
    if chosen == "test":
        _add_tiers_by_number(by_number)
    tiers = {columns[TIER] for columns in by_number.values() if TIER in columns}
    order = (*ids.TIERS, *sorted(tiers))
    names = short_names(list(collector.subjects))
    for subject, name in names.items() if any(k != v for k, v in names.items()) else ():
        collector.subjects[subject]["name"] = name
    matrix = collector.matrix(**FACTS, tier_order=order, graders=distinct_graders(graders))
    matrix = with_numbering_checked(matrix)
    for subject in assumed_subjects(matrix):
        ids.check_not_a_tier(subject, numbers_of[subject], chosen)
    is_split_assumed = split is None and not any(recorded_splits)
    matrix = _with_assumptions_stated(matrix, is_split_assumed)
    return replace(matrix, _tests=described(matrix._tests, descriptions))


def _with_assumptions_stated(matrix: ResponseMatrix, is_split_assumed: bool) -> ResponseMatrix:
    """What the files leave open goes into the description, and so onto the card."""
    sentences = []
    if is_split_assumed:
        sentences.append("The results do not record their split, which is taken to be test.")
    if len(assumed_subjects(matrix)):
        sentences.append("Problems that a run counts from 0 are taken to be the split's first.")
    if differences := grading_differences(matrix.benchmark.graders):
        sentences.append(f"The runs were graded differently ({listing(differences)}).")
    for sentence in sentences:
        account.remark(sentence)
    return matrix.with_facts(description=" ".join([matrix.benchmark.description, *sentences]))


def _choose_split(asked: str | None, runs: list[Run], recorded: list[str | None]) -> str:
    split = asked or next(filter(None, recorded), "test")
    ids.check_split(split)
    for run, own in zip(runs, recorded, strict=True):
        if own not in (None, split):
            raise IrtError(
                f"{run.subject} was graded on the {own} split, not on {split}. "
                f"Build each split on its own, then use {command('merge')}."
            )
    return split


def _add_problems(
    items: dict[int, dict[str, str]], source: Path, with_tests: Container[int]
) -> dict[int, list[tuple[str, str]]]:
    """Describe the items, and give the descriptions of some of their tests."""
    missing, tests = set(items), {}
    with progress.step("Reading problems", len(items)) as advance:
        for problem in stream_problems(source, missing):
            columns = items[problem.number]
            if problem.tier and columns.get(TIER, problem.tier) != problem.tier:
                raise IrtError(
                    f"{problem.place} is {problem.tier}, but the results call problem "
                    f"{problem.number} {columns['tier']}. Check {option('split')} and "
                    f"{option('problems')}."
                )
            found = {"text": problem.text, TIER: problem.tier, "url": problem.url}
            columns |= {name: value for name, value in found.items() if value}
            if problem.number in with_tests:
                with suppress(IrtError, ValueError):  # The results stand without them.
                    tests[problem.number] = problem.described_tests()
            missing.remove(problem.number)
            advance(1)
    if len(missing) == len(items):
        raise IrtError(
            f"{source} has none of the problems that were run. Check it and {option('split')}."
        )
    if missing:
        account.remark(f"{count(len(missing), 'problem')} with no text in {source.name}")
    return tests


def _add_tiers_by_number(items: dict[int, dict[str, str]]) -> None:
    """Of the test split, in which each tier has a range of numbers."""
    for number, columns in items.items():
        expected = ids.tier_in_test_split(number)
        if columns.setdefault(TIER, expected) != expected:
            raise IrtError(
                f"Problem {number} is marked {columns['tier']}, but test problem {number} is "
                f"{expected}. Pass {option('split', 'train')}, or {option('true_ids')} if the run "
                "was renumbered."
            )
