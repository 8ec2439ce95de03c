"""Settles the roles of a table's columns, by holding what their headings suggest to their cells.

A heading can mislead. `passed` may be a count, `success` may say only that the call worked,
`response` may be the model's answer, and `id` may number the rows. Where the cells leave such a
doubt, the table is refused with the option that settles it. Columns that the user named are
trusted. irt's *own* headings are `subject`, `item` and `response`.
"""

from dataclasses import replace

import numpy as np

from irt.errors import IrtError, option
from irt.io.tables import names
from irt.io.tables.grid import Grid
from irt.readers.tables.options import TableOptions
from irt.readers.tables.outcomes import (
    has_numerals,
    is_fraction,
    is_pass_fail_column,
    meanings,
    numbers_of,
    values_in,
)
from irt.readers.tables.roles import Roles, have_same_values, roles_by_heading, undecided
from irt.text.phrases import listing, quoted

_FEWEST_ROWS_OF_A_COUNTER = 4  # Fewer ids may be consecutive by chance.


def find_roles(grid: Grid, options: TableOptions) -> Roles:
    """Return the columns of each role. They never include both a response and a count."""
    roles = roles_by_heading(grid, options)
    if options.counts or not options.response_column:
        roles = _with_counts_settled(grid, roles, options)
    if roles.item and roles.response is not None and not options.response_column:
        _refuse_rival_outcomes(grid, roles.response)
        _refuse_answers_as_response(grid, roles.response, roles.score)
    if roles.item and roles.subject and not options.item_column:
        if not options.subject_column:
            _refuse_subject_that_may_be_topic(grid, roles)
        _refuse_row_numbers_as_items(grid, roles)
    if roles.successes is None or roles.response is not None:
        return replace(roles, successes=None, trials=None)
    return roles


def refuse_ungraded_answers(grid: Grid, columns: list[int], key: int, remedy: str) -> None:
    """Refuse `columns` that share a word with an answer key of yes and no, in the column `key`.

    They are more likely answers than verdicts on answers. The key may use any words for a pass and
    a failure, but no digits. `remedy` is the option by which the user says that they are verdicts.
    """
    if not is_pass_fail_column(grid, key) or has_numerals(grid, key):
        return
    answers = grid.distinct_texts(columns).str.lower()
    if answers.isin(grid.distinct_texts(key).str.lower()).any():
        headings = [quoted(grid.header[column]) for column in columns]
        raise IrtError(
            f"{grid.place}: {listing(headings)} and {quoted(grid.header[key])} hold the same "
            "words, so these may be answers, not yet graded. Put in their place whether each "
            f"matches the key; or, if they are outcomes, pass {remedy}."
        )


def _with_counts_settled(grid: Grid, roles: Roles, options: TableOptions) -> Roles:
    """Decide whether a response such as `passed`, beside an item and a `total`, is a count.

    It is if the user says so, or if it is ever over 1. Otherwise it stays the response, if it has
    fractions or only words, or if the total is never over 1. That leaves digits 0 and 1 beside a
    larger total, which could be either and are refused.
    """
    totals = names.vague_columns("trials", grid.keys) if roles.trials is None else [roles.trials]
    if roles.response is None or not roles.item or not totals:
        return roles
    total = totals[0]
    values = meanings(grid, grid.cells[:, roles.response]).values
    if options.counts or (values > 1).any():
        return replace(roles, response=None, successes=roles.response, trials=total)

    may_be_count = not is_fraction(values).any() and has_numerals(grid, roles.response)
    if may_be_count and (values_in(grid, total) > 1).any():
        heading = quoted(grid.header[roles.response])
        raise IrtError(
            f"{grid.place}: {heading} is always 0 or 1, and may be the outcome or a count out of "
            f"{quoted(grid.header[total])}. For the first, pass "
            f"{option('response_column', heading)}; for the second, "
            f"{option('counts', 'trials')} or {option('counts', 'tests')}."
        )
    return roles


def _refuse_rival_outcomes(grid: Grid, response: int) -> None:
    """Refuse a response that another column contradicts, unless all three headings are irt's own.

    A rival is headed like a measure, such as `exact_match`, or like an outcome within an object,
    such as `metrics.correct`. On some row its value is at most 1 and differs from the response. It
    must hold passes and failures, unless the response is headed like `status` and is never 0.
    """
    if grid.header[response] == "response" and {"subject", "item"} <= set(grid.header):
        return
    candidates = [
        column
        for column, heading in enumerate(grid.header)
        if column != response
        and (grid.keys[column] in names.MEASURES or _is_inner_outcome(heading))
    ]
    if not candidates:
        return
    values = values_in(grid, response)
    is_mere_status = grid.keys[response] in names.STATUSES and (values != 0).all()
    rivals = []
    for column in candidates:
        other_values = values_in(grid, column)
        differs = np.abs(values - other_values) > 0  # Unlike `!=`, this is false at a gap.
        contradicts = (differs & (other_values <= 1)).any()
        if contradicts and (is_mere_status or is_pass_fail_column(grid, column)):
            rivals.append(column)
    if rivals:
        raise undecided(grid, "response", [response, *rivals])


def _is_inner_outcome(heading: str) -> bool:
    return "." in heading and names.names_an_outcome(heading.rpartition(".")[2])


def _refuse_answers_as_response(grid: Grid, response: int, score: int | None) -> None:
    """Refuse a column headed `response` whose yes and no may be the model's own answers.

    With a column of scores, the sign is that those are passes and failures that say otherwise. With
    none, it is an answer key in the same words, where no other column holds the answers.
    """
    if grid.keys[response] != "response":
        return
    if score is None:
        stored_names = names.stored_names(grid.header)
        if "key" in stored_names and "answer" not in stored_names:
            remedy = option("response_column", "response")
            refuse_ungraded_answers(grid, [response], stored_names.index("key"), remedy)
        return
    is_in_words = not has_numerals(grid, response) and is_pass_fail_column(grid, response)
    both = [response, score]
    if is_in_words and is_pass_fail_column(grid, score) and not have_same_values(grid, both):
        raise undecided(grid, "response", both)


def _refuse_subject_that_may_be_topic(grid: Grid, roles: Roles) -> None:
    """Refuse `subject` beside numbered items. In MMLU it is a topic, and each topic starts at 0.

    A table that uses irt's own heading `item` or `response` means by `subject` what irt does. One
    whose only outcome is a score or a count is let through too. The subject and the item must each
    have just one column.
    """
    [subject] = roles.subject
    [item] = roles.item
    if grid.keys[subject] != "subject" or roles.response is None:
        return
    if grid.header[item] == "item" or grid.keys[roles.response] == "response":
        return
    if grid.distinct_texts(item).str.isdecimal().all():
        heading = grid.header[subject]
        raise IrtError(
            f"{grid.place}: {quoted(heading)} may be the model, or a topic as in MMLU. For the "
            f"model, pass {option('subject_column', quoted(heading))}. For a topic, join it to the "
            f"id: give {option('item_column')} both {heading} and {grid.header[item]}."
        )


def _refuse_row_numbers_as_items(grid: Grid, roles: Roles) -> None:
    """Refuse ids that go up by one on every row, through several subjects' rows.

    Some subject must have more than one row, and the table at least four. A column headed `item` is
    trusted. The item must have just one column.
    """
    [item] = roles.item
    cells = grid.cells[:, item]
    if grid.header[item] == "item" or grid.n_rows < _FEWEST_ROWS_OF_A_COUNTER:
        return
    if len(grid.distinct(cells)) < grid.n_rows:
        return
    has_subjects_with_several_rows = 1 < grid.n_distinct(*roles.subject) < grid.n_rows
    if has_subjects_with_several_rows and (np.diff(numbers_of(grid.labels[cells])) == 1).all():
        raise IrtError(
            f"{grid.place}: the column {quoted(grid.header[item])} counts the rows, so no two "
            f"subjects would share an item. Choose the items with {option('item_column')}."
        )
