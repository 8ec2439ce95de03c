"""How APPS numbers its problems, and how a run that numbered them in its own way is corrected.

APPS has two splits, test and train, and each numbers its 5,000 problems from 0. So an item's id has
both, as in `test/0004`. Each problem is in one of three tiers of difficulty.

A run on a subset, such as one tier, often counts its problems from 0 again, and no file says so.
Its results would then be paired with the wrong problems. `may_be_renumbered` tells which runs are
in doubt, and `Renumbering` applies the true numbers that the user gives.
"""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Literal

from irt.data.versions.numbering import SLACK, renumbering_advice
from irt.data.versions.side_tables import read_id_list
from irt.errors import IrtError, option
from irt.text.phrases import quoted

Split = Literal["test", "train"]
TIERS = ("introductory", "interview", "competition")  # from easiest to hardest
PROBLEMS_PER_SPLIT = 5000
# The problems of each tier in the test split. Those of the train split follow no such ranges.
TEST_NUMBERS = {
    "interview": range(3000),
    "competition": range(3000, 4000),
    "introductory": range(4000, 5000),
}

# Both splits start with their interview problems, so a run of that tier alone keeps its numbers.
_N_INTERVIEW_PROBLEMS = {"test": 3000, "train": 2000}
_SIZES_OF_OTHER_TIERS = {"test": (1000,), "train": (361, 2639)}
_AS_GIVEN = "as-given"
_PROBLEM_NUMBER = re.compile(r"(?:APPS/)?0*([0-9]{1,4})(?:\.0)?")  # 4, 0004, 4.0 or APPS/4
_WORD_IN_LIST = re.compile(r"[^\s,;\"']+")


def check_split(split: str) -> None:
    """Refuse any name but test and train."""
    if split not in ("test", "train"):
        raise IrtError(f"APPS has no split {quoted(split)}. Choose test or train.")


def item_id(split: str, number: int) -> str:
    """Return an id such as `test/0004`, which sorts by number."""
    return f"{split}/{number:04}"


def tier_in_test_split(number: int) -> str:
    """Return the tier of the test problem with this number."""
    return next(tier for tier, numbers in TEST_NUMBERS.items() if number in numbers)


def problem_number(value: object, place: object) -> int:
    """Read a number written as 4, 0004, 4.0 or APPS/4. `place` names the input in an error."""
    match = _PROBLEM_NUMBER.fullmatch(str(value).strip())
    if not match or int(match[1]) >= PROBLEMS_PER_SPLIT:
        raise IrtError(
            f"{place}: {quoted(value)} is not an APPS problem number. "
            f"Each split numbers its problems from 0 to {PROBLEMS_PER_SPLIT - 1}."
        )
    return int(match[1])


def may_be_renumbered(numbers: Collection[int], split: str) -> bool:
    """Tell whether a run with these problem numbers may be a subset that was counted from 0.

    It counts from 0 if its lowest number is under `SLACK` (10), and it has over half of the numbers
    up to its highest. Even so it is trusted if it ends where the whole split or the interview tier
    does, or up to `SLACK` short of that, since those runs have the true numbers.
    """
    if not numbers:
        return False
    counts_from_zero = min(numbers) < SLACK and len(numbers) > (max(numbers) + 1) / 2
    is_whole_split = _has_length(numbers, PROBLEMS_PER_SPLIT)
    is_interview_tier = _has_length(numbers, _N_INTERVIEW_PROBLEMS[split])
    return counts_from_zero and not (is_whole_split or is_interview_tier)


def check_not_a_tier(place: object, numbers: Collection[int], split: str) -> None:
    """Refuse a run that may be renumbered, if it is as long as a tier that does not start at 0.

    Its length is its highest number plus one, and may be up to `SLACK` short of the tier's.
    """
    if any(_has_length(numbers, size) for size in _SIZES_OF_OTHER_TIERS[split]):
        raise IrtError(
            f"{place} has problems {min(numbers)} to {max(numbers)}, as many as a tier of the "
            f"{split} split, so it may be that tier counted from 0. {renumbering_advice()}"
        )


def _has_length(numbers: Collection[int], length: int) -> bool:
    """Whether the numbers end at `length - 1`, allowing for up to `SLACK` that have no result."""
    return length - SLACK <= max(numbers) + 1 <= length


class Renumbering:
    """Gives each problem of a run its true number. Call it with the number that the run has.

    `true_ids` is what the user said of the run:

    - A file that lists the true ids, in the run's order.
    - The name of a tier of the test split, if the run is that tier.
    - `as-given`, if the run's numbers are true already.
    - None, if the user said nothing. The numbers are then left as they are.

    A file that has the name of one of those words is taken as a file.
    """

    def __init__(self, true_ids: Path | None) -> None:
        self._true_ids = true_ids
        self._is_tier = False
        self._is_list = False
        self._n_used = 0  # One more than the highest number that was asked for.
        word = "" if true_ids is None or true_ids.is_file() else str(true_ids)
        if true_ids is None or word == _AS_GIVEN:
            self._numbers = list(range(PROBLEMS_PER_SPLIT))
        elif word in TEST_NUMBERS:
            self._numbers = list(TEST_NUMBERS[word])
            self._is_tier = True
        else:
            self._numbers = _read_numbers(true_ids)
            self._is_list = True

    @property
    def is_given(self) -> bool:
        """Whether the user said what the true numbers are."""
        return self._true_ids is not None

    def __call__(self, value: object, place: object) -> int:
        number = problem_number(value, place)
        if number >= len(self._numbers):
            raise IrtError(
                f"{place} has problem {number}, but {self._true_ids} lists only "
                f"{len(self._numbers):,} ids. List the true id of each problem, in the run's order."
            )
        self._n_used = max(self._n_used, number + 1)
        return self._numbers[number]

    def check_split(self, split: str) -> None:
        """Refuse a tier's name outside the test split, where its numbers are not known."""
        if self._is_tier and split != "test":
            raise IrtError(
                f"Only the test split's tiers are known by name. Give {option('true_ids')} a file "
                f"of the {split} problems' ids."
            )

    def check_all_used(self) -> None:
        """Once all runs are read, refuse a file that lists more ids than they had problems.

        Their problems are counted up to the highest number that any has. A longer file may be
        another run's list, or have a heading that puts every id off by one.
        """
        n_spare = len(self._numbers) - self._n_used
        if not (self._is_list and self._n_used and n_spare):
            return
        counts = f"{self._true_ids} lists {len(self._numbers):,} ids for {self._n_used:,} problems"
        if n_spare == 1 and self._numbers[0] == 0:
            raise IrtError(
                f"{counts}, and its first, 0, may be the heading that pandas gives. Remove that "
                "line, or else the last one."
            )
        raise IrtError(
            f"{counts}, so it may be the list of another run. If this run stopped early, keep only "
            f"the first {self._n_used:,} ids."
        )


def _read_numbers(path: Path) -> list[int]:
    """Read a list of problem numbers or item ids, with one or several on each line.

    Where two or more lines run "0,4001", "1,4002" and so on, the first column is the index that
    pandas saves, and is dropped.
    """
    rows = [_WORD_IN_LIST.findall(line) for line in read_id_list(path).index]
    has_index = all(row[:-1] == [str(position)] for position, row in enumerate(rows))
    if has_index and len(rows) > 1:
        rows = [row[1:] for row in rows]
    words = [re.sub("^(test|train)/", "", word) for row in rows for word in row]
    return [problem_number(word, path) for word in words]
