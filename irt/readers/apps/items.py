"""Describes the items of an APPS matrix, and the tests inside them.

An item is one problem. It always gets its split. Its *tier* (introductory, interview or
competition) can be known in three ways, which must agree: the results may state it, the problems
file has it, and in the test split it follows from the number. If they disagree, the results are
most likely on the other split or were renumbered. Of several results that state a problem's tier,
only the last counts. The text and the url come from the problems file, and so does any way in
which its tests are weak.
"""

from collections import Counter
from collections.abc import Container, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from irt import progress
from irt.data.columns import TIER, WEAK_TESTS
from irt.errors import IrtError, option
from irt.readers import account
from irt.readers.apps.attempts import Attempt
from irt.readers.apps.ids import item_id, tier_in_test_split
from irt.readers.apps.problems import Problem, TestExcerpt, excerpts_of, stream_problems
from irt.readers.apps.weak_tests import weakness_of
from irt.text.phrases import count

_Columns = dict[str, str]


class Items(NamedTuple):
    """What is known of the problems that were run.

    Attributes:
        columns: Each item's columns, by its id.
        tests: Excerpts of the tests of some items, by the item's id and the test's.
    """

    columns: dict[str, _Columns]
    tests: dict[tuple[str, str], TestExcerpt]


def describe_items(attempts: Sequence[Attempt], split: str, problems_path: Path | None) -> Items:
    """Describe each problem that has an attempt, from the problems file too if there is one.

    Tests are excerpted only for problems that are `_mostly_failed`, since the others' are seldom
    read.
    """
    columns_by_number = {attempt.number: {"split": split} for attempt in attempts}
    for attempt in attempts:
        if attempt.stated_tier:
            columns_by_number[attempt.number][TIER] = attempt.stated_tier

    excerpts_by_number = {}
    if problems_path is not None:
        wanted = _mostly_failed(attempts)
        excerpts_by_number = _add_problems(columns_by_number, problems_path, wanted)
    if split == "test":
        _add_tiers_by_number(columns_by_number)

    tests = {}
    for number, excerpts in excerpts_by_number.items():
        for test_number, excerpt in enumerate(excerpts, 1):
            tests[item_id(split, number), str(test_number)] = excerpt
    columns = {item_id(split, number): row for number, row in columns_by_number.items()}
    return Items(columns, tests)


def _mostly_failed(attempts: Sequence[Attempt]) -> set[int]:
    """Return the problems with more failures than passes, among attempts with results by test."""
    excess_failures: Counter[int] = Counter()
    for attempt in attempts:
        if attempt.tests:
            excess_failures[attempt.number] += -1 if attempt.outcome.response else 1
    return {number for number, excess in excess_failures.items() if excess > 0}


def _add_problems(
    columns_by_number: dict[int, _Columns], path: Path, wanted_tests: Container[int]
) -> dict[int, list[TestExcerpt]]:
    """Add each problem's columns, and return excerpts of the tests of those in `wanted_tests`.

    Tests that cannot be parsed give no excerpts, and no weakness. A file with none of the problems
    is refused.
    """
    unseen = set(columns_by_number)
    excerpts = {}
    with progress.step("Reading problems", len(unseen)) as advance:
        for problem in stream_problems(path, unseen):
            unseen.remove(problem.number)  # A second copy of the problem is then passed over.
            _add_columns(columns_by_number[problem.number], problem)
            with suppress(IrtError, ValueError):  # The results stand without the tests.
                tests = problem.test_pairs()
                if problem.number in wanted_tests:
                    excerpts[problem.number] = excerpts_of(tests)
                weakness = weakness_of(problem.text or "", tests)
                if weakness:
                    columns_by_number[problem.number][WEAK_TESTS] = weakness
            advance(1)
    if len(unseen) == len(columns_by_number):
        raise IrtError(
            f"{path} has none of the problems that were run. Check it and {option('split')}."
        )
    if unseen:
        account.remark(f"{count(len(unseen), 'problem')} with no text in {path.name}")
    return excerpts


def _add_columns(columns: _Columns, problem: Problem) -> None:
    stated_tier = columns.get(TIER)
    if stated_tier and problem.tier and stated_tier != problem.tier:
        raise IrtError(
            f"{problem.place} is {problem.tier}, but the results call problem "
            f"{problem.number} {stated_tier}. Check {option('split')} and {option('problems')}."
        )
    for name, value in (("text", problem.text), (TIER, problem.tier), ("url", problem.url)):
        if value:
            columns[name] = value


def _add_tiers_by_number(columns_by_number: dict[int, _Columns]) -> None:
    for number, columns in columns_by_number.items():
        true_tier = tier_in_test_split(number)
        tier = columns.setdefault(TIER, true_tier)
        if tier != true_tier:
            raise IrtError(
                f"Problem {number} is marked {tier}, but test problem {number} is {true_tier}. "
                f"Pass {option('split', 'train')}, or {option('true_ids')} if the run was "
                "renumbered."
            )
