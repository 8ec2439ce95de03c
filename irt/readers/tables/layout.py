"""Tells whether a table is long or wide, and whether a wide table's rows are subjects or items.

A long table has one response on each row. A wide one has a subject or an item on each row, and the
other on each column. Its *corner* is the heading over its first column.
"""

from irt.errors import IrtError, option
from irt.io.tables.grid import Grid
from irt.readers.tables.ids import look_like_items, look_like_models
from irt.readers.tables.options import TableOptions
from irt.readers.tables.outcomes import is_pass_fail, is_pass_fail_column
from irt.readers.tables.roles import Roles
from irt.readers.tables.wide_columns import refuse_text_columns
from irt.text.phrases import count, listing, quoted

# With this many columns, a heading such as `correct` may be just one more item's id.
_COLUMNS_OF_A_WIDE_TABLE = 20
# A benchmark has far more items than subjects. So if ids tell nothing, a table with this many times
# more columns than rows has its subjects on the rows.
_FAR_WIDER = 10


def is_long(grid: Grid, roles: Roles, options: TableOptions) -> bool:
    """Tell whether each row is one response, as it is where columns have an item and an outcome.

    The table is wide all the same if the option `rows` or `columns` says so, or if `rows` is not
    given and it `_is_wide_with_a_score`. One that seems meant to be long, but lacks the item or the
    outcome, is refused.
    """
    if options.rows in ("subjects", "items") or options.columns:
        return False
    if roles.item and roles.outcome is not None:
        return options.rows == "responses" or not _is_wide_with_a_score(grid, roles)
    if _seems_meant_to_be_long(grid, roles, options):
        lacking = "response" if roles.item else "item"
        raise IrtError(
            f"{grid.place}: no column is known to hold the {lacking}. Name it with "
            f"{option(f'{lacking}_column')}, from {listing(map(quoted, grid.header), 12, 'or')}; "
            f"or, if each row is a subject, pass {option('rows', 'subjects')}."
        )
    return False


def _is_wide_with_a_score(grid: Grid, roles: Roles) -> bool:
    """Tell whether it is like `item, model-a, model-b, score`, where the score is a total.

    Besides the item and the score, it has two or more columns, with only passes, failures and gaps.
    """
    other_roles = (roles.response, roles.successes, roles.trial, roles.test)
    if roles.subject or any(column is not None for column in other_roles):
        return False
    others = [
        column for column in range(len(grid.header)) if column not in (*roles.item, roles.score)
    ]
    return len(others) > 1 and is_pass_fail(grid, grid.cells[:, others])


def _seems_meant_to_be_long(grid: Grid, roles: Roles, options: TableOptions) -> bool:
    """Tell by the user's options, or else by either of two signs.

    One is a heading for a response or a count, in a table of under 20 columns. The other is a
    column for the subject and one for the item, neither of which holds passes and failures.
    """
    if options.rows == "responses" or options.response_column:
        return True
    has_outcome = roles.response is not None or roles.trials is not None
    if has_outcome and len(grid.header) < _COLUMNS_OF_A_WIDE_TABLE:
        return True
    if not (roles.subject and roles.item):
        return False
    id_columns = (roles.subject[0], roles.item[0])
    return not any(is_pass_fail_column(grid, column) for column in id_columns)


def role_of_rows(grid: Grid, roles: Roles, options: TableOptions) -> str:
    """Return "subject" or "item": what each row of a wide table is.

    The user's option comes first, and then the heading of the leftmost column of ids. A corner such
    as `id` tells nothing, and the table is then refused unless its rows are plainly subjects.
    """
    if options.rows == "subjects":
        return "subject"
    if options.rows == "items":
        return "item"
    if grid.keys[0] != "id":
        headed = [role for role in ("subject", "item") if has_id_column(grid, roles, role, options)]
        if headed:
            return min(headed, key=roles.ids_of)

    if len(grid.header) < 2:
        raise IrtError(
            f"{grid.place} has one column. Separate the columns with commas, tabs or semicolons."
        )
    if is_pass_fail_column(grid, 0) and not grid.tells_rows_apart(0):
        raise no_column_of_ids(grid)
    if not options.columns:
        refuse_text_columns(grid.without_columns([0]))
    if not _rows_are_plainly_subjects(grid):
        examples = listing(grid.texts(grid.cells[:4, 0]), 2)
        raise IrtError(
            f"{grid.place} has {count(grid.n_rows, 'row')} ({examples}) and "
            f"{count(len(grid.header) - 1, 'column')} of results, and does not say which are the "
            f"subjects. Pass {option('rows', 'subjects')} or {option('rows', 'items')}, or head "
            "the first column subject or item."
        )
    return "subject"


def has_id_column(grid: Grid, roles: Roles, role: str, options: TableOptions) -> bool:
    """Tell whether a wide table has a column of ids for the "subject" or the "item".

    A column of results may be headed `task` by chance. So one of passes and failures does not
    count, unless it is the first or the user named it.
    """
    columns = roles.ids_of(role)
    if not columns:
        return False
    if columns == [0] or options.named(role):
        return True
    return not is_pass_fail_column(grid, columns[0])


def no_column_of_ids(grid: Grid) -> IrtError:
    """Return the error for a wide table whose first column holds results."""
    return IrtError(
        f"{grid.place}: the first column holds results, not ids. Add a first column, named "
        "subject or item."
    )


def _rows_are_plainly_subjects(grid: Grid) -> bool:
    """Judge by what the ids look like or, if their signs are even, by the table's shape.

    Rows like models and columns like items are each a sign for, and the reverse are signs against.
    By shape, there must be at least ten times as many columns of results as rows.
    """
    row_ids = grid.texts(grid.cells[:, 0])
    column_ids = grid.header[1:]
    n_signs_for = sum([look_like_models(row_ids), look_like_items(column_ids)])
    n_signs_against = sum([look_like_items(row_ids), look_like_models(column_ids)])
    if n_signs_for != n_signs_against:
        return n_signs_for > n_signs_against
    return len(column_ids) >= _FAR_WIDER * len(row_ids)
