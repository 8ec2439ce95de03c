"""Cells that hold a list of outcomes: an item's trials, one attempt's tests, or a model's items."""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from irt.errors import IrtError, option
from irt.io.tables import names
from irt.io.tables.grid import Grid
from irt.readers import account
from irt.readers.tables.nesting import cell_text, json_columns, melted, with_rows_named
from irt.readers.tables.options import Counts, TableOptions
from irt.readers.tables.outcomes import meanings
from irt.text.phrases import quoted

Lists = dict[int, list[list[str]]]  # by column and row
_PLAIN_OUTCOMES = ("true", "1", "1.0", "false", "0", "0.0", "")


def with_lists_opened(
    grid: Grid, options: TableOptions, role_of_rows: Callable[[Grid], str]
) -> Grid:
    if options.response_column:
        outcomes = [options.response_column]
    else:
        outcomes = list(filter(names.names_an_outcome, grid.header))
    lists = _lists_of_outcomes(grid, outcomes)
    if not lists:
        return grid
    is_bare = len(lists) == 1 and len(grid.header) == 2
    if is_bare and options.rows == "subjects":
        return _as_items(grid, lists)
    if (options.counts or _kind_of_lists(grid, lists, bool(outcomes), is_bare)) == "tests":
        return _as_tests(grid, lists, options, role_of_rows)
    if any(names.has_role(name, "trial", weak=False) for name in grid.header):
        raise IrtError(
            f"{grid.place} has lists of outcomes beside a column of trials. If the lists are unit "
            f"tests, pass {option('counts', 'tests')}."
        )
    account.note_sources(trial="each list of outcomes")
    if not outcomes:
        grid = with_rows_named(grid, list(lists), role_of_rows)[0]
    return _as_trials(grid, lists)


def _lists_of_outcomes(grid: Grid, outcomes: list[str]) -> Lists:
    """Those under the headings of `outcomes` or, in a wide table, under any heading."""
    if outcomes and not any(_starts_a_list(grid, name) for name in outcomes):
        return {}
    found = {}
    for column, values in json_columns(grid, "[").items():
        heading = grid.header[column]
        elements: list[Any] = list(chain.from_iterable(filter(None, values)))
        if any(isinstance(element, list | dict) for element in elements):
            continue
        if outcomes:
            is_wanted = heading in outcomes
        else:
            is_plain = all(cell_text(element) in _PLAIN_OUTCOMES for element in elements)
            is_wanted = is_plain and not names.is_descriptive(heading)
        if is_wanted:
            found[column] = [list(map(cell_text, value or ())) for value in values]
    return found


def _starts_a_list(grid: Grid, name: str) -> bool:
    if name not in grid.header:
        return False
    return bool(grid.labels[grid.cells[:20, grid.header.index(name)]].str.startswith("[").any())


def _kind_of_lists(grid: Grid, lists: Lists, is_headed: bool, is_bare: bool) -> Counts:
    """By the heading if it says. Otherwise, only lists of one length are surely trials."""
    heading = grid.header[next(iter(lists))] if len(lists) == 1 else ""
    if names.speaks_of_tests(heading) != names.speaks_of_trials(heading):
        return "tests" if names.speaks_of_tests(heading) else "trials"
    lengths = {len(outcomes) for column in lists.values() for outcomes in column if outcomes}
    if lengths <= {1}:
        return "trials"
    # Tests too may be as many on every item, and "passed" is what they are usually headed.
    may_be_tests = len(lengths) > 1 or (is_headed and "pass" in names.key_of(heading))
    may_be_items = is_bare and heading in ("response", "")  # a map from ids to lists
    if not (may_be_tests or may_be_items):
        return "trials"
    message = (
        f"{grid.place} has lists of outcomes. If each is repeated attempts at an item, pass "
        f"{option('counts', 'trials')}. If it is the tests of one attempt, all of which must "
        f"pass, pass {option('counts', 'tests')}."
    )
    if is_bare:
        message += f" If it is a model's outcomes in order, pass {option('rows', 'subjects')}."
    raise IrtError(message)


def _as_tests(
    grid: Grid, lists: Lists, options: TableOptions, role_of_rows: Callable[[Grid], str]
) -> Grid:
    """With a count of tests passed, and of all tests, in place of each list."""
    passing = _passing_texts(grid, lists)
    heading = options.response_column or "tests passed"
    counts: dict[int, list[Any]] = {
        column: [
            {heading: str(sum(text in passing for text in tests)), "total tests": str(len(tests))}
            for tests in rows
        ]
        for column, rows in lists.items()
    }
    if len(counts) > 1:
        return melted(grid, counts, role_of_rows)
    [rows] = counts.values()
    return grid.with_columns({name: [row[name] for row in rows] for name in rows[0]}, lists)


def _passing_texts(grid: Grid, lists: Lists) -> set[str]:
    texts = sorted({text for rows in lists.values() for tests in rows for text in tests} - {""})
    listed = replace(Grid.from_rows(grid.place, [texts]), words=grid.words)
    values, is_unknown = meanings(listed, listed.cells)
    passing = set()
    for text, code in zip(texts, listed.cells[0], strict=True):
        if is_unknown[code] or not (np.isnan(values[code]) or values[code] in (0, 1)):
            raise IrtError(
                f"{grid.place}: the test result {quoted(text)} is neither a pass nor a fail. Say "
                f"what it means, with {option('pass_word')} or {option('fail_word')}."
            )
        if values[code] == 1:
            passing.add(text)
    return passing


def _as_trials(grid: Grid, lists: Lists) -> Grid:
    """With a row for each place in a row's longest list."""
    lengths = np.max([list(map(len, rows)) for rows in lists.values()], axis=0).clip(1)
    columns = {
        grid.header[column]: [
            outcomes[n] if n < len(outcomes) else "NA"
            for outcomes, length in zip(rows, lengths, strict=True)
            for n in range(length)
        ]
        for column, rows in lists.items()
    }
    columns["trial"] = [str(n + 1) for length in lengths for n in range(length)]
    return grid.repeated(lengths).with_columns(columns, dropping=lists)


def _as_items(grid: Grid, lists: Lists) -> Grid:
    """With a column for each place in the lists, numbered from 0."""
    [rows] = lists.values()
    if len(set(map(len, rows))) > 1:
        raise IrtError(
            f"{grid.place}: the lists differ in length, so their items cannot be matched. Write "
            "null for each gap."
        )
    columns = {str(k): cells for k, cells in enumerate(zip(*rows, strict=True))}
    return grid.with_columns(columns, dropping=lists)
