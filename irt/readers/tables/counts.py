"""Reads a long table with a count on each row: so many successes, out of so many.

What was counted matters. 7 of 10 *trials*, which are repeated attempts, is a rate of 70%. 7 of 10
unit *tests* of one attempt is a failure, with a score of 0.7.
"""

import numpy as np
import pandas as pd

from irt import limits
from irt.arrays import Bools, Floats, ratio
from irt.data.storage.trials import marked_as_counts
from irt.errors import IrtError, option
from irt.io.tables import names
from irt.io.tables.grid import Grid
from irt.readers.tables.options import Counts, TableOptions
from irt.readers.tables.outcomes import codes_of_blanks, meanings, numbers_of
from irt.readers.tables.roles import Roles
from irt.text.phrases import quoted

# "3.0" and "3,00" are counts. "1,000" and "1.000" are not, since each could be one or a thousand.
_COUNT = r"[0-9]{1,15}([.,]00?)?"


def with_total_for_failures(grid: Grid, options: TableOptions) -> Grid:
    """Replace a count of failures with the total, if the table counts passes and has no total.

    The total is passes plus failures. Nothing changes if that is never over 1, or if the user named
    the response's column and did not say that it holds counts.
    """
    if options.response_column and not options.counts:
        return grid
    pass_columns = names.columns_headed(("passed", *names.USUAL["successes"]), grid.keys)
    failure_columns = names.columns_headed(names.FAILURE_COUNTS, grid.keys)
    if not pass_columns or not failure_columns or names.likely_columns("trials", grid.keys):
        return grid
    pass_column = min(pass_columns)
    failure_column = min(failure_columns)
    n_passed = numbers_of(grid.labels[grid.cells[:, pass_column]])
    n_failed = numbers_of(grid.labels[grid.cells[:, failure_column]])
    totals = n_passed + n_failed
    if not (totals > 1).any():  # They are an outcome and its opposite.
        return grid
    texts = ["" if np.isnan(total) else f"{total:.0f}" for total in totals]
    return grid.without_columns([failure_column]).with_columns({"total": texts})


def kind_of_counts(grid: Grid, roles: Roles, options: TableOptions) -> Counts:
    """Tell whether trials or tests were counted, by the user's option or else by the headings.

    Either heading can say tests, with a word such as `test` or `check`. Trials are said by a word
    such as `attempt` over the totals, or by `successes`. If the headings say both or neither, the
    table is refused, unless no total is over 1 and so it does not matter.
    """
    if options.counts:
        return options.counts
    success_column, total_column = _count_columns(grid, roles)
    success_heading = grid.header[success_column]
    total_heading = grid.header[total_column]
    says_tests = names.speaks_of_tests(success_heading) or names.speaks_of_tests(total_heading)
    says_trials = names.speaks_of_trials(total_heading) or "successes" in grid.keys[success_column]
    if says_tests and not says_trials:
        return "tests"
    if says_trials and not says_tests:
        return "trials"
    if not (_read_counts(grid, total_column) > 1).any():
        return "trials"
    raise IrtError(
        f"{grid.place}: {quoted(success_heading)} out of {quoted(total_heading)} may count "
        "repeated attempts at an item, or the tests of one attempt, all of which must pass. Pass "
        f"{option('counts', 'trials')} or {option('counts', 'tests')}."
    )


def from_counts(
    table: pd.DataFrame, grid: Grid, roles: Roles, options: TableOptions
) -> pd.DataFrame:
    """Add the responses to `table`, which has the ids and other columns of each row of the grid.

    A count of tests gives one response, which passes if all tests do, and the share that pass as
    its score. A count of trials gives a row for each. A row with no count of successes, or with a
    total of 0, is unobserved. But if the user counts blanks as failures, an empty cell or a dash
    beside a total is 0 successes.
    """
    success_column, total_column = _count_columns(grid, roles)
    kind = kind_of_counts(grid, roles, options)
    successes = _read_counts(grid, success_column)
    totals = _read_counts(grid, total_column)
    if options.blank == "fail":
        cells = grid.cells[:, success_column]
        is_blank = np.isin(cells, codes_of_blanks(grid, cells))
        successes[is_blank & (totals > 0)] = 0
    totals[np.isnan(successes)] = np.nan

    lacks_total = np.isnan(totals) & ~np.isnan(successes)
    if lacks_total.any():
        raise IrtError(
            f"{grid.at(int(lacks_total.argmax()))} has a count of successes, but none of "
            f"{grid.header[total_column]}. Fill it in, or empty both."
        )

    def refuse_rows(is_bad: Bools, rule: str) -> None:
        if is_bad.any():
            row = int(is_bad.argmax())
            raise IrtError(
                f"{grid.at(row)}: {successes[row]:.0f} successes in {totals[row]:.0f} trials, for "
                f"{quoted(table['subject'][row])} on {quoted(table['item'][row])}. {rule}"
            )

    refuse_rows(successes > totals, "Successes must run from 0 to the number of trials.")
    if kind == "tests":
        scores = ratio(successes, totals)
        return table.assign(response=np.where(np.isnan(scores), np.nan, scores == 1), score=scores)
    refuse_rows(
        totals > limits.TRIALS, f"The limit is {limits.TRIALS:,} trials; scale both counts down."
    )
    return _row_for_each_trial(table, grid, successes, totals)


def _count_columns(grid: Grid, roles: Roles) -> tuple[int, int]:
    """Return the columns of the successes and of the totals."""
    if roles.successes is None or roles.trials is None:
        raise IrtError(
            f"{grid.place} counts successes but has no column of trials. Add one, named trials."
        )
    return roles.successes, roles.trials


def _read_counts(grid: Grid, column: int) -> Floats:
    """Return the whole number on each row, or NaN for a gap. Anything else is refused."""
    cells = grid.cells[:, column]
    values, is_unknown = meanings(grid, cells)
    is_count = np.asarray(grid.labels.str.fullmatch(_COUNT))
    is_bad = is_unknown | (~np.isnan(values) & ~is_count)
    if is_bad.any():
        row = int(is_bad[cells].argmax())
        raise IrtError(
            f"{grid.at(row)}: {grid.header[column]} {quoted(grid.text_at(row, column))} is not a "
            "count. Use a whole number, with no separator."
        )
    return values[cells]


def _row_for_each_trial(
    table: pd.DataFrame, grid: Grid, successes: Floats, n_trials: Floats
) -> pd.DataFrame:
    """Repeat each row once for each trial, successes first. One with none stays, unobserved.

    Where a row gives several trials, they are marked as made from a count, since their order is not
    that of any real run. Two rows for one subject and item are refused.
    """
    is_repeat = table.duplicated(["subject", "item"])
    if is_repeat.any():
        row = int(is_repeat.argmax())
        raise IrtError(
            f"{grid.at(row)} repeats the subject and item {quoted(table['item'][row])}. Add their "
            f"counts up on one row or, if they are unit tests, pass {option('counts', 'tests')}."
        )
    if np.nansum(n_trials) > limits.EXPANDED_RESPONSES:
        raise IrtError(
            f"{grid.place} counts {np.nansum(n_trials):,.0f} trials, over the limit of "
            f"{limits.EXPANDED_RESPONSES:,}. Split it, or scale the counts down."
        )
    is_observed = n_trials > 0
    n_copies = np.where(is_observed, n_trials, 1).astype(int)
    source_row = np.arange(len(table), dtype=np.int32).repeat(n_copies)
    first_copy = np.cumsum(n_copies) - n_copies
    trial = np.arange(len(source_row)) - first_copy[source_row] + 1
    passes = trial <= successes[source_row]
    response = np.where(is_observed[source_row], passes, np.float32(np.nan))
    expanded = table.take(source_row).assign(trial=trial.astype(np.int16), response=response)
    return marked_as_counts(expanded, (n_copies > 1)[source_row])
