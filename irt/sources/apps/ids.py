"""APPS problem numbers, item ids and tiers."""

import re
from pathlib import Path
from typing import Literal

from irt.errors import IrtError, notify
from irt.matrix.versions.side_tables import read_id_list
from irt.text.phrases import quoted

Split = Literal["test", "train"]
TIERS = ("introductory", "interview", "competition")
PROBLEMS_PER_SPLIT = 5000
TEST_NUMBERS = {
    "interview": range(3000),
    "competition": range(3000, 4000),
    "introductory": range(4000, 5000),
}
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


class Renumbering:
    """The true number of each problem of a run that counted a subset from 0."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._n_used = 0
        rows = [
            re.findall(r"[^\s,;\"']+", row) for row in (read_id_list(path).index if path else ())
        ]
        if len(rows) > 1 and all(row[:-1] == [str(k)] for k, row in enumerate(rows)):
            rows = [row[1:] for row in rows]  # a saved index beside the ids
        words = [word for row in rows for word in row]
        self._numbers = [problem_number(re.sub("^(test|train)/", "", w), path) for w in words]

    @property
    def is_given(self) -> bool:
        return self._path is not None

    def __call__(self, value: object, place: object) -> int:
        number = problem_number(value, place)
        if self._path is None:
            return number
        if number >= len(self._numbers):
            raise IrtError(
                f"{place} has problem {number}, but {self._path} lists only {len(self._numbers)} "
                "ids. List the true id of every problem, in the run's order."
            )
        self._n_used = max(self._n_used, number + 1)
        return self._numbers[number]

    def check_all_used(self) -> None:
        """Ids left over may mean that every result is off by one."""
        counts = f"{self._path} lists {len(self._numbers):,} ids for {self._n_used:,} problems"
        if self._n_used and len(self._numbers) == self._n_used + 1 and self._numbers[0] == 0:
            raise IrtError(
                f"{counts}, and its first, 0, may be the heading that pandas gives. Remove that "
                "line, or else the last one."
            )
        if len(self._numbers) > self._n_used:
            notify(f"{counts}. Check that it starts with the run's first problem.")
