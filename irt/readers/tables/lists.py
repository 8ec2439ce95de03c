"""Opens the cells that hold a list of outcomes, such as `[true, false, true]`.

A list may be any of three things, and each becomes a plain table:

    the trials of one item       a row for each trial
    the tests of one attempt     a count of the tests passed, and of all tests
    one model's items, in order  a column for each item
"""

from dataclasses import replace
from itertools import chain

import numpy as np

from irt.errors import IrtError, option
from irt.io.tables import names
from irt.io.tables.grid import Grid
from irt.io.tables.json_values import Record, as_columns, cell_text, is_nested, is_one_or_zero
from irt.readers import account
from irt.readers.tables import nesting
from irt.readers.tables.options import Counts, TableOptions
from irt.readers.tables.outcomes import meanings
from irt.text.phrases import quoted

# The list on each row of some columns, by the column's position.
Lists = dict[int, list[list[str]]]


def with_lists_opened(grid: Grid, options: TableOptions) -> tuple[Grid, TableOptions]:
    """Replace any lists of outcomes with rows or columns. Other lists stay as text.

    They are a model's items if the user says that rows are subjects, and the table has only ids and
    one column of lists. Otherwise the option `counts`, or else `_kind_of_lists`, says what they
    are. Lists of tests become counts, and the options that are returned then say so.
    """
    if options.response_column:
        outcome_headings = [options.response_column]
    else:
        outcome_headings = [heading for heading in grid.header if names.names_an_outcome(heading)]
    is_wide = not outcome_headings
    lists = _lists_in_wide_table(grid) if is_wide else _lists_under(grid, outcome_headings)
    if not lists:
        return grid, options

    if options.rows == "subjects" and _has_only_ids_and_lists(grid, lists):
        return _as_items(grid, lists), options
    kind = options.counts or _kind_of_lists(grid, lists, outcome_headings)
    if kind == "tests":
        return _as_counts_of_tests(grid, lists, options), replace(options, counts="tests")
    if names.usual_columns("trial", grid.keys):
        raise IrtError(
            f"{grid.place} has lists of outcomes beside a column of trials. If the lists are unit "
            f"tests, pass {option('counts', 'tests')}."
        )
    account.note_sources(trial="each list of outcomes")
    headings = [grid.header[column] for column in lists]
    if is_wide and len(lists) == 1 and names.speaks_of_trials(headings[0]):
        # A heading such as `attempts` names no item or model. It only says what the list is.
        header = tuple("response" if name == headings[0] else name for name in grid.header)
        grid = replace(grid, header=header)
    elif is_wide:
        row_role = nesting.role_of_nested_rows(grid, list(lists), options)
        grid = nesting.with_corner_named(grid, row_role)
    return _as_trials(grid, lists), options


# Finding the lists


def _lists_under(grid: Grid, headings: list[str]) -> Lists:
    """Return the flat lists under these headings."""
    columns = [column for column, heading in enumerate(grid.header) if heading in headings]
    if not any(nesting.starts_with(grid, column, "[") for column in columns):
        return {}
    lists = {}
    for column, rows in nesting.json_columns(grid, "[").items():
        if column in columns and not any(map(is_nested, _elements(rows))):
            lists[column] = _as_texts(rows)
    return lists


def _lists_in_wide_table(grid: Grid) -> Lists:
    """Return the lists that hold only 1, 0 and gaps, unless their heading describes the row."""
    lists = {}
    for column, rows in nesting.json_columns(grid, "[").items():
        are_outcomes = all(
            is_one_or_zero(value) or not cell_text(value) for value in _elements(rows)
        )
        if are_outcomes and not names.is_descriptive(grid.header[column]):
            lists[column] = _as_texts(rows)
    return lists


def _elements(rows: list[list[object] | None]) -> list[object]:
    return list(chain.from_iterable(filter(None, rows)))


def _as_texts(rows: list[list[object] | None]) -> list[list[str]]:
    return [list(map(cell_text, row or [])) for row in rows]


# Telling what they are


def _has_only_ids_and_lists(grid: Grid, lists: Lists) -> bool:
    return len(lists) == 1 and len(grid.header) == 2


def _kind_of_lists(grid: Grid, lists: Lists, outcome_headings: list[str]) -> Counts:
    """Tell trials from tests, by the heading if there is just one and it says which.

    Otherwise lists of at most one outcome leave nothing to decide, and are trials. Longer ones are
    trials too, but are refused in three cases. Their lengths differ, empty lists aside. Or they are
    headed like `passed`, since every item may have as many tests. Or the table has only ids and one
    column of lists, headed `response` or nothing, since each may be a model's items.
    """
    headings = [grid.header[column] for column in lists]
    heading = headings[0] if len(headings) == 1 else ""
    says_tests = names.speaks_of_tests(heading)
    if says_tests != names.speaks_of_trials(heading):
        return "tests" if says_tests else "trials"

    lengths = {len(outcomes) for rows in lists.values() for outcomes in rows}
    lengths.discard(0)
    if lengths <= {1}:
        return "trials"
    is_headed_passed = heading in outcome_headings and "pass" in names.key_of(heading)
    may_be_tests = len(lengths) > 1 or is_headed_passed
    may_be_items = _has_only_ids_and_lists(grid, lists) and heading in ("response", "")
    if not may_be_tests and not may_be_items:
        return "trials"

    message = (
        f"{grid.place} has lists of outcomes. If each is repeated attempts at an item, pass "
        f"{option('counts', 'trials')}. If it is the tests of one attempt, all of which must "
        f"pass, pass {option('counts', 'tests')}."
    )
    if _has_only_ids_and_lists(grid, lists):
        message += f" If it is a model's outcomes in order, pass {option('rows', 'subjects')}."
    raise IrtError(message)


# Opening them


def _as_counts_of_tests(grid: Grid, lists: Lists, options: TableOptions) -> Grid:
    """Put a count of the tests passed, and one of all tests, in place of each list.

    A gap within a list counts as a test that did not pass. An empty list is a blank.
    """
    passing_texts = _passing_texts(grid, lists)
    passes_heading = options.response_column or "tests passed"

    def counted(tests: list[str]) -> Record:
        n_passed = sum(text in passing_texts for text in tests)
        n_tests = 1 if not tests and options.blank == "fail" else len(tests)
        return {passes_heading: str(n_passed), "total tests": str(n_tests)}

    if len(lists) > 1:
        counts: nesting.Objects = {
            column: [counted(tests) for tests in rows] for column, rows in lists.items()
        }
        return nesting.melted(grid, counts, options)
    [rows] = lists.values()
    columns = as_columns([counted(tests) for tests in rows], grid.place)
    return grid.without_columns(lists).with_columns(columns)


def _passing_texts(grid: Grid, lists: Lists) -> set[str]:
    """Return the texts in the lists that mean a pass. Each other must be a failure or a gap."""
    texts = sorted({text for rows in lists.values() for tests in rows for text in tests} - {""})
    one_row = replace(Grid.from_rows(grid.place, [texts]), user_words=grid.user_words)
    values, is_unknown = meanings(one_row, one_row.cells)
    passing = set()
    for text, code in zip(texts, one_row.cells[0], strict=True):
        is_score = not np.isnan(values[code]) and values[code] not in (0, 1)
        if is_unknown[code] or is_score:
            raise IrtError(
                f"{grid.place}: the test result {quoted(text)} is neither a pass nor a fail. Say "
                f"what it means, with {option('pass_word')} or {option('fail_word')}."
            )
        if values[code] == 1:
            passing.add(text)
    return passing


def _as_trials(grid: Grid, lists: Lists) -> Grid:
    """Repeat each row once for each place in its longest list, and number those as trials.

    Shorter lists are filled out with gaps. A row whose lists are all empty stays, as one such
    trial.
    """
    lengths = [list(map(len, rows)) for rows in lists.values()]
    n_trials_by_row = np.max(lengths, axis=0).clip(min=1)
    columns = {}
    for column, rows in lists.items():
        texts = []
        for outcomes, n_trials in zip(rows, n_trials_by_row, strict=True):
            # A trial that was never run is "NA", since the user may count empty cells as failures.
            texts += outcomes + ["NA"] * (n_trials - len(outcomes))
        columns[grid.header[column]] = texts
    columns["trial"] = [str(trial + 1) for n_trials in n_trials_by_row for trial in range(n_trials)]
    return grid.without_columns(lists).with_rows_repeated(n_trials_by_row).with_columns(columns)


def _as_items(grid: Grid, lists: Lists) -> Grid:
    """Make a column for each place in the lists, headed with its number from 0."""
    [rows] = lists.values()
    if len({len(outcomes) for outcomes in rows}) > 1:
        raise IrtError(
            f"{grid.place}: the lists differ in length, so their items cannot be matched. Write "
            "null for each gap."
        )
    columns = {str(number): texts for number, texts in enumerate(zip(*rows, strict=True))}
    return grid.without_columns(lists).with_columns(columns)
