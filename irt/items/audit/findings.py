"""What the audit saw in an item, as data. The words for it are in `wording`."""

from dataclasses import dataclass
from typing import NamedTuple

FALSE_DISCOVERY_RATE = 0.05
TOO_EASY = ("trivial", "outgrown")  # the flags that cast no doubt on an item


class Tally(NamedTuple):
    """How some subjects did on one item. Without trials, `attempts` equals `n_subjects`."""

    n_subjects: int
    passes: float  # or the sum of the scores' shares
    attempts: int
    n_distinct: int  # subjects, not counting near copies
    is_partial: bool = False  # whether others of those meant did not run it


class Broken(NamedTuple):
    has_tests: bool


class FaultyTests(NamedTuple):
    """The last three are of the first of the tests."""

    tests: tuple[str, ...]
    n_attempts: int  # that pass all the others
    n_other_tests: int
    text: str | None
    expected: str | None
    outputs: list[tuple[str, int]]  # the commonest


class SeveralOutputs(NamedTuple):
    n_alike: int  # strong subjects whose wrong outputs have the expected shape
    n_reordered: int
    is_allowed: bool  # by the statement
    n_rejected: int  # reference solutions


class Inverted(NamedTuple):
    weakest: Tally
    strongest: Tally


class Disputed(NamedTuple):
    answer: str
    votes: int
    n_answers: int
    key: str | None
    is_the_key: bool
    n_copies: int  # subjects with that answer that are near copies of another with it


class Unsolved(NamedTuple):
    everyone: Tally
    in_easiest_tier: bool
    is_surprising: bool


class Flaky(NamedTuple):
    n_mixed: int
    n_repeating: int
    excess: float  # disagreement over its expectation


class Mistiered(NamedTuple):
    tier: str
    tier_rate: float
    rate: float
    other_tier: str
    is_harder: bool


class Duplicate(NamedTuple):
    twin: str
    n_more: int


class Trivial(NamedTuple):
    everyone: Tally
    weakest: Tally


class Outgrown(NamedTuple):
    strongest: Tally


class FailedByTheBest(NamedTuple):
    strongest: Tally
    others: Tally


FlagDetail = (
    Broken
    | FaultyTests
    | SeveralOutputs
    | Inverted
    | Disputed
    | Unsolved
    | Flaky
    | Mistiered
    | Duplicate
    | Trivial
    | Outgrown
    | FailedByTheBest
)


@dataclass(frozen=True)
class Finding:
    """`item` is a position. With no `flag`, it only tells why an item stands high in the list."""

    item: int
    flag: str | None
    detail: FlagDetail
    suggestion: str | None = None
