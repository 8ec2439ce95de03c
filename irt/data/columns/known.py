"""The columns that irt knows in the tables of responses, subjects and items, and their roles.

Users may add columns of their own. docs/matrix.md describes the known ones for them. A benchmark is
protected if its text must not be made public. A suite is a matrix of several benchmarks.
"""

from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple

import pandas as pd

from irt.io.tables.names import key_of


class Role(Enum):
    """What a column is for."""

    DESIGN = auto()  # It says which response this is, or how the items are arranged.
    OUTCOME = auto()  # It says how the attempt went.
    CONTENT = auto()  # It holds the benchmark's words, or the subject's.
    COVARIATE = auto()  # It sorts items or subjects into kinds, which an analysis may lean on.
    ANNOTATION = auto()  # It is kept and shown, but it moves no result.


class Column(NamedTuple):
    """A known column.

    Attributes:
        role: What it is for.
        is_shareable: Whether it may be shared even if the benchmark's text is protected. A user's
            own columns never may.
    """

    role: Role
    is_shareable: bool = False


KEY = ["subject", "item", "trial"]  # The columns that tell one response from another.
TIER = "tier"  # The benchmark's own label of an item's difficulty.
GROUP = "group"  # Items of one group, such as variants of a task, are not independent.
GROUP_SIZE = "group_size"  # How many items a group has, where the matrix lacks some of them.
BENCHMARK = "benchmark"  # In a suite, the name of the item's benchmark.
AS_GIVEN = "score (as given)"  # A score in its own units, and not a share of its scale.
TRIAL_FROM = "trial_from"  # Where a trial came from, if it is not a real run.
FROM_COUNTS = "counts"  # Its value for a trial made from a count, such as "3 of 5 passed".
CONFIDENCE = "confidence"  # The subject's own probability for the answer that it gave.
KEY_PROBABILITY = "key_probability"  # Its probability for the item's key.
FALSE_PASS = "false_pass"  # Of an attempt that passes the base tests: 1 if extended ones fail it.
PROBABILITIES = (CONFIDENCE, KEY_PROBABILITY, FALSE_PASS)  # These run from 0 to 1.
TRANSCRIPT_URL = "transcript_url"  # How a reader gives a `url` that is surely a response's.
WEAK_TESTS = "weak_tests"  # How a wrong program can pass the item's tests, if it can.

# The values of the column `weak_tests`.
ALL_SHOWN = "all shown in the statement"
ONE_OUTPUT = "one output passes"
DOING_NOTHING = "doing nothing passes"
WEAKNESSES = (ALL_SHOWN, ONE_OUTPUT, DOING_NOTHING)

# The values of the column `status`.
PASSED = "passed"
WRONG_ANSWER = "wrong answer"
RUNTIME_ERROR = "runtime error"
COMPILE_ERROR = "compile error"

# Each table stores its known columns in this order.
RESPONSE_COLUMNS = {
    "subject": Column(Role.DESIGN, is_shareable=True),
    "item": Column(Role.DESIGN, is_shareable=True),
    "trial": Column(Role.DESIGN, is_shareable=True),
    "response": Column(Role.OUTCOME, is_shareable=True),
    "score": Column(Role.OUTCOME, is_shareable=True),
    "status": Column(Role.OUTCOME, is_shareable=True),
    "reason": Column(Role.ANNOTATION),
    "answer": Column(Role.CONTENT),
    CONFIDENCE: Column(Role.OUTCOME, is_shareable=True),
    KEY_PROBABILITY: Column(Role.OUTCOME, is_shareable=True),
    FALSE_PASS: Column(Role.OUTCOME, is_shareable=True),
    "url": Column(Role.ANNOTATION),
    TRIAL_FROM: Column(Role.DESIGN, is_shareable=True),
}
SUBJECT_COLUMNS = {
    "name": Column(Role.ANNOTATION, is_shareable=True),
    "llm": Column(Role.COVARIATE, is_shareable=True),
    "scaffold": Column(Role.COVARIATE, is_shareable=True),
}
ITEM_COLUMNS = {
    "text": Column(Role.CONTENT),
    TIER: Column(Role.DESIGN, is_shareable=True),
    GROUP: Column(Role.DESIGN, is_shareable=True),
    "split": Column(Role.DESIGN, is_shareable=True),
    "key": Column(Role.CONTENT),
    "choices": Column(Role.CONTENT),
    "url": Column(Role.ANNOTATION),
    GROUP_SIZE: Column(Role.DESIGN, is_shareable=True),
    WEAK_TESTS: Column(Role.ANNOTATION, is_shareable=True),
}
ATTRIBUTE_COLUMNS = {"subject": SUBJECT_COLUMNS, "item": ITEM_COLUMNS}

# Headings, in lower case and without signs, that make a user's own column a covariate. A column
# `subject` that holds a field of study is read as `subject (as given)`, since its name is taken.
_USUAL_COVARIATES = {
    "area",
    "benchmark",
    "category",
    "dataset",
    "discipline",
    "domain",
    "field",
    "language",
    "platform",
    "repo",
    "repository",
    "skill",
    "source",
    "subcategory",
    "subjectasgiven",
    "subset",
    "subtask",
    "subtopic",
    "task",
    "tasktype",
    "topic",
    "type",
}


def role_of(name: str) -> Role:
    """Return the role of a column of items or of responses.

    A user's own column is an annotation, unless its heading is a usual one for a covariate, or is
    `options`, which is content.
    """
    column = ITEM_COLUMNS.get(name) or RESPONSE_COLUMNS.get(name)
    if column:
        return column.role
    heading = key_of(name)
    if heading in _USUAL_COVARIATES:
        return Role.COVARIATE
    return Role.CONTENT if heading == "options" else Role.ANNOTATION


def covariates_of(items: pd.DataFrame, declared: Iterable[str]) -> list[str]:
    """Return the item columns that are covariates by their names, or that the user `declared`."""
    return [name for name in items.columns if name in declared or role_of(name) is Role.COVARIATE]


def shareable(columns: dict[str, Column]) -> list[str]:
    """Return the names of those of the known `columns` that a protected benchmark may share."""
    return [name for name, column in columns.items() if column.is_shareable]


def in_stored_order(names: Iterable[str], known: dict[str, Column]) -> list[str]:
    """Order a table's columns: first the `known` ones as listed, and then the others by name."""
    present = set(names)
    return [name for name in known if name in present] + sorted(present - set(known))
