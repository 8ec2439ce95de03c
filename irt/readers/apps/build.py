"""`irt.read_apps`, which makes a matrix from any number of runs on APPS.

A run is one subject's results. Most result files do not say which of the two splits they are on, or
whether their problem numbers are the split's own (see `irt.readers.apps.ids`). Whatever has to be
assumed about those is stated in the matrix's description.
"""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from irt import progress
from irt.data import ResponseMatrix
from irt.data.columns import TIER
from irt.data.columns.naming import short_names
from irt.data.contents import stored_tests, with_tests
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
from irt.errors import IrtError, command, notify
from irt.interface import public
from irt.io import files
from irt.io.ids import normal_id
from irt.io.paths import PathLike
from irt.readers import account
from irt.readers.apps import ids
from irt.readers.apps.attempts import Attempt, EmptyRule, read_attempts
from irt.readers.apps.items import describe_items
from irt.readers.apps.problems import locate_problems
from irt.readers.apps.runs import Run, find_runs
from irt.readers.apps.subjects import Origin, name_subjects
from irt.readers.collector import Collector
from irt.text.phrases import listing, quoted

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

_AttemptsBySubject = dict[str, list[Attempt]]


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
    account.note_sources(
        subject="each folder's or file's name",
        item="the split and number",
        response="whether all tests pass",
        trial="the samples",
    )
    runs = find_runs(paths)
    known_split = _known_split(split, runs)
    split_run = known_split or "test"
    if not comparable:
        check_graded_alike([run.grader for run in runs])

    renumber = ids.Renumbering(None if true_ids is None else Path(true_ids))
    renumber.check_split(split_run)
    attempts = _read_runs(runs, renumber, empty)
    if not any(attempts.values()):
        raise IrtError(
            f"Found no APPS results in {listing(paths)}. Looked for all_results.json, "
            "<start>-<end>_results.json and .jsonl files with is_solved."
        )

    collector = _collect(runs, attempts, split_run)
    if not renumber.is_given:
        _mark_assumed_numbering(collector, runs, attempts, split_run)
    problems_path = None if problems is None else locate_problems(problems, split_run)
    matrix = _as_matrix(collector, runs, attempts, split_run, problems_path)
    matrix = _with_numbering_settled(matrix, attempts, split_run)
    return _with_assumptions_stated(matrix, is_split_assumed=known_split is None)


def _known_split(asked: str | None, runs: Sequence[Run]) -> str | None:
    """Return the split that the user gave or `irt grade` recorded, if any. All must agree."""
    recorded = [run.split for run in runs if run.split]
    split = asked or next(iter(recorded), None)
    if split is None:
        return None
    ids.check_split(split)
    for run in runs:
        if run.split not in (None, split):
            raise IrtError(
                f"{run.subject} was graded on the {run.split} split, not on {split}. "
                f"Build each split on its own, then use {command('merge')}."
            )
    return split


def _read_runs(
    runs: Sequence[Run], renumber: ids.Renumbering, empty: EmptyRule | None
) -> _AttemptsBySubject:
    by_origin: dict[Origin, list[Attempt]] = defaultdict(list)
    with progress.step("Reading runs", len(runs)) as advance:
        for run in runs:
            its_attempts = read_attempts(run, renumber, empty)
            if not its_attempts:
                notify(f"Left out {run.subject}: it has no results.")
            for attempt in its_attempts:
                by_origin[Origin(run.subject, attempt.model)].append(attempt)
            advance(1)
    renumber.check_all_used()

    if any(origin.model for origin in by_origin):
        account.note_sources(subject="the model that a row names")
    subjects = name_subjects({origin: _numbers_of(rows) for origin, rows in by_origin.items()})
    by_subject: _AttemptsBySubject = defaultdict(list)
    for origin, its_attempts in by_origin.items():
        by_subject[subjects[origin]] += its_attempts
    return dict(by_subject)


def _collect(runs: Sequence[Run], attempts: _AttemptsBySubject, split: str) -> Collector:
    collector = Collector()
    for run in runs:
        collector.files.update(files.record(run.root, path) for path in run.paths)
    for subject, its_attempts in attempts.items():
        for attempt in its_attempts:
            collector.add(
                attempt.path,
                subject,
                ids.item_id(split, attempt.number),
                attempt.trial,
                attempt.tests,
                response=attempt.outcome.response,
                score=attempt.outcome.score,
                status=attempt.outcome.status,
                reason=attempt.outcome.reason,
            )
    _add_short_names(collector)
    return collector


def _add_short_names(collector: Collector) -> None:
    """Give every subject a `name`, if that shortens any of their ids, which can be long paths."""
    names = short_names(list(collector.subjects))
    if any(name != subject for subject, name in names.items()):
        for subject, name in names.items():
            collector.subjects[subject]["name"] = name


def _mark_assumed_numbering(
    collector: Collector, runs: Sequence[Run], attempts: _AttemptsBySubject, split: str
) -> None:
    """Mark the runs that may be a subset counted from 0.

    A run from `irt grade` is trusted, since that ran the tests of the very problems that it names.
    """
    trusted = {run.subject for run in runs if run.grader}
    for subject, its_attempts in attempts.items():
        if subject not in trusted and ids.may_be_renumbered(_numbers_of(its_attempts), split):
            collector.subjects[subject][NUMBERING] = ASSUMED


def _as_matrix(
    collector: Collector,
    runs: Sequence[Run],
    attempts: _AttemptsBySubject,
    split: str,
    problems_path: Path | None,
) -> ResponseMatrix:
    """Describe the items and their tests, and make the matrix."""
    all_attempts = [attempt for its_attempts in attempts.values() for attempt in its_attempts]
    items = describe_items(all_attempts, split, problems_path)
    collector.items.update(items.columns)
    if problems_path and problems_path.is_file():
        collector.files.add(files.record(problems_path, problems_path))

    tiers = {columns[TIER] for columns in items.columns.values() if TIER in columns}
    matrix = collector.matrix(
        **FACTS,
        tier_order=(*ids.TIERS, *sorted(tiers.difference(ids.TIERS))),
        graders=distinct_graders([run.grader for run in runs]),
    )
    return with_tests(matrix, described(stored_tests(matrix), items.tests))


def _with_numbering_settled(
    matrix: ResponseMatrix, attempts: _AttemptsBySubject, split: str
) -> ResponseMatrix:
    """Check the runs whose numbering is assumed against any longer runs.

    `irt.data.versions.numbering` has that rule. A run that it does not confirm keeps its mark, but
    is refused if it is about as long as the introductory or the competition tier.
    """
    matrix = with_numbering_checked(matrix)
    assumed = assumed_subjects(matrix)
    for subject, its_attempts in attempts.items():
        if normal_id(subject) in assumed:
            ids.check_not_a_tier(subject, _numbers_of(its_attempts), split)
    return matrix


def _numbers_of(attempts: Sequence[Attempt]) -> set[int]:
    return {attempt.number for attempt in attempts}


def _with_assumptions_stated(matrix: ResponseMatrix, is_split_assumed: bool) -> ResponseMatrix:
    """Add what the files leave open, and any unusual grading, to the description for a card."""
    sentences = []
    if is_split_assumed:
        sentences.append("The results do not record their split, which is taken to be test.")
    if not assumed_subjects(matrix).empty:
        sentences.append("Problems that a run counts from 0 are taken to be the split's first.")
    graders = matrix.benchmark.graders
    if graders and all(grader.get("official") for grader in graders):
        sentences.append(
            "The verdicts follow APPS's official harness, which fails many right programs, such as "
            "any under a __main__ guard."
        )
    differences = grading_differences(graders)
    if differences:
        sentences.append(f"The runs were graded differently ({listing(differences)}).")
    for sentence in sentences:
        account.remark(sentence)
    return matrix.with_facts(description=" ".join([matrix.benchmark.description, *sentences]))
