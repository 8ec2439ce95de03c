"""APPS problem numbers, item ids and tiers."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Literal

from irt.data.versions.numbering import SLACK, renumbering_advice
from irt.data.versions.side_tables import read_id_list
from irt.errors import IrtError, option
from irt.text.phrases import quoted

Split = Literal["test", "train"]
TIERS = ("introductory", "interview", "competition")
PROBLEMS_PER_SPLIT = 5000
TEST_NUMBERS = {
    "interview": range(3000),
    "competition": range(3000, 4000),
    "introductory": range(4000, 5000),
}
_WORDS = (*TIERS, "as-given")  # what may stand for a file of true ids
# Both splits start with their interview problems, so those alone keep their numbers in a subset.
_INTERVIEW_SIZES = {"test": 3000, "train": 2000}
_OTHER_TIER_SIZES = {"test": (1000,), "train": (361, 2639)}
_NUMBER = re.compile(r"(?:APPS/)?0*([0-9]{1,4})(?:\.0)?")


def check_split(split: str) -> None:
    if split not in ("test", "train"):
        raise IrtError(f"APPS has no split {quoted(split)}. Choose test or train.")


def item_id(split: str, number: int) -> str:
    return f"{split}/{number:04}"


def tier_in_test_split(number: int) -> str:
    return next(tier for tier, numbers in TEST_NUMBERS.items() if number in numbers)


def problem_number(value: object, place: object) -> int:
    match = _NUMBER.fullmatch(str(value).strip())
    if not match or int(match[1]) >= PROBLEMS_PER_SPLIT:
        raise IrtError(
            f"{place}: {quoted(value)} is not an APPS problem number. "
            f"Each split numbers its problems from 0 to {PROBLEMS_PER_SPLIT - 1}."
        )
    return int(match[1])


def may_be_renumbered(numbers: Collection[int], split: str) -> bool:
    """Whether a run counts from 0 without covering a range that can only be itself."""
    if not numbers:
        return False
    length = max(numbers) + 1
    counts_from_zero = min(numbers) < SLACK and len(numbers) > length / 2
    sure_sizes = (PROBLEMS_PER_SPLIT, _INTERVIEW_SIZES[split])
    return counts_from_zero and not any(_fits(length, size) for size in sure_sizes)


def check_not_a_tier(place: object, numbers: Collection[int], split: str) -> None:
    """For a run that may be renumbered: refuse it if it is as long as a later tier."""
    length = max(numbers) + 1
    if any(_fits(length, size) for size in _OTHER_TIER_SIZES[split]):
        raise IrtError(
            f"{place} has problems {min(numbers)} to {max(numbers)}, as many as a tier of the "
            f"{split} split, so it may be that tier counted from 0. {renumbering_advice()}"
        )


def _fits(length: int, size: int) -> bool:
    return size - SLACK <= length <= size


class Renumbering:
    """The true number of each problem of a run that counted a subset from 0.

    `source` is a file of the true ids; or, where there is no such file, the name of a tier of the
    test split, or `as-given` if the numbers are true already.
    """

    def __init__(self, source: Path | None) -> None:
        self._source = source
        self._n_used = 0
        self._is_word = source is not None and not source.is_file() and str(source) in _WORDS
        if source is None or self._is_word:
            self._numbers = list(TEST_NUMBERS.get(str(source), range(PROBLEMS_PER_SPLIT)))
        else:
            self._numbers = _listed_numbers(source)

    @property
    def is_given(self) -> bool:
        return self._source is not None

    def check_split(self, split: str) -> None:
        if self._is_word and str(self._source) in TEST_NUMBERS and split != "test":
            raise IrtError(
                f"Only the test split's tiers are known by name. Give {option('true_ids')} a file "
                f"of the {split} problems' ids."
            )

    def __call__(self, value: object, place: object) -> int:
        number = problem_number(value, place)
        if number >= len(self._numbers):
            raise IrtError(
                f"{place} has problem {number}, but {self._source} lists only "
                f"{len(self._numbers):,} ids. List the true id of each problem, in the run's order."
            )
        self._n_used = max(self._n_used, number + 1)
        return self._numbers[number]

    def check_all_used(self) -> None:
        """Ids left over may mean that the list is another run's, or that all are off by one."""
        n_spare = len(self._numbers) - self._n_used
        if not self.is_given or self._is_word or not self._n_used or not n_spare:
            return
        counts = f"{self._source} lists {len(self._numbers):,} ids for {self._n_used:,} problems"
        if n_spare == 1 and self._numbers[0] == 0:
            raise IrtError(
                f"{counts}, and its first, 0, may be the heading that pandas gives. Remove that "
                "line, or else the last one."
            )
        raise IrtError(
            f"{counts}, so it may be the list of another run. If this run stopped early, keep only "
            f"the first {self._n_used:,} ids."
        )


def _listed_numbers(path: Path) -> list[int]:
    rows = [re.findall(r"[^\s,;\"']+", row) for row in read_id_list(path).index]
    if len(rows) > 1 and all(row[:-1] == [str(k)] for k, row in enumerate(rows)):
        rows = [row[1:] for row in rows]  # a saved index beside the ids
    words = [word for row in rows for word in row]
    return [problem_number(re.sub("^(test|train)/", "", word), path) for word in words]
