"""Drops the rows and columns that only add up the others, and are no subject or item.

The name is the first sign, but an item may really be called `sum` or `count`, so the values are
looked at too. A row or a column is *ordinary* if its name does not suggest a total.
"""

import numpy as np
import pandas as pd

from irt.arrays import Bools, Ints, positions
from irt.errors import IrtError, notify, option
from irt.io.tables import names
from irt.io.tables.grid import EMPTY, Grid
from irt.readers.tables.options import TableOptions
from irt.readers.tables.outcomes import is_pass_fail, meanings, values_in
from irt.readers.tables.roles import Roles
from irt.text.phrases import listing, quoted

_SHORT_WORDS = r"\D{3,30}"  # A quick test that every name of a total passes, and few ids do.
_ROUNDING = 0.01  # How far a printed total may be from the exact one, as a share of the top value.


def long_without_totals(grid: Grid, roles: Roles, options: TableOptions) -> Grid:
    """Drop a long table's rows of totals, with a notice. If all rows seem so, none is dropped."""
    is_total = np.zeros(grid.n_rows, bool)
    for column in roles.item + roles.subject:
        suspects = _codes_that_may_be_totals(grid, column)
        is_ordinary = ~np.isin(grid.cells[:, column], suspects)
        if not is_ordinary.any():
            continue
        for code in suspects:
            is_suspect = grid.cells[:, column] == code
            if _are_totals(grid, roles, options, column, is_suspect, is_ordinary):
                is_total |= is_suspect
    if is_total.all() or not is_total.any():
        return grid
    row_numbers = listing(grid.row_numbers[is_total])
    notify(f"{grid.place}: skipped as totals: {grid.row_word} {row_numbers}.")
    return grid.select_rows(~is_total)


def _codes_that_may_be_totals(grid: Grid, column: int) -> list[int]:
    codes = grid.distinct(grid.cells[:, column])
    codes = codes[np.asarray(grid.labels[codes].str.fullmatch(_SHORT_WORDS))]
    ids = grid.texts(codes)
    return [code for code, id_ in zip(codes, ids, strict=True) if names.may_be_total(id_)]


def _are_totals(
    grid: Grid,
    roles: Roles,
    options: TableOptions,
    column: int,
    is_suspect: Bools,
    is_ordinary: Bools,
) -> bool:
    """Tell whether the suspect rows, which share an id such as `mean` in `column`, are totals.

    The first rule that applies decides. They are totals if any lacks one of its ids, or if they are
    plainly named so, as `Grand total` is. Where the ordinary rows are passes and failures, they are
    totals if they hold anything else but gaps. Among scores or counts, they are if they `_add_up`;
    and if they do not, a name such as `average` is refused.

    If the user named the item's and the response's columns, a name alone neither drops rows nor
    refuses them.
    """
    id_columns = roles.item + roles.subject
    first_row = int(is_suspect.argmax())
    id_ = grid.text_at(first_row, column)
    if (grid.cells[is_suspect][:, id_columns] == EMPTY).any():
        return True
    if names.is_total(id_) and not options.names_item_and_response:
        return True

    assert roles.outcome is not None
    outcomes = grid.cells[:, roles.outcome]
    if roles.successes is None and is_pass_fail(grid, outcomes[is_ordinary]):
        values, is_unknown = meanings(grid, outcomes[is_suspect])
        return bool(is_unknown.any() or not np.isin(values[~np.isnan(values)], (0, 1)).all())

    other_ids = grid.joint_codes(other for other in id_columns if other != column)
    results = pd.Series(values_in(grid, roles.outcome), index=other_ids)
    if _add_up(results[is_suspect].dropna(), results[is_ordinary]):
        return True
    if names.is_mean(id_) and not options.names_item_and_response:
        raise IrtError(
            f"{grid.at(first_row)}: {quoted(id_)} may be a total, though it is not the plain mean "
            "of the others. If it is one, remove its rows. If it is an id, name the columns with "
            f"{option('item_column')} and {option('response_column')}."
        )
    return False


def _add_up(stated: "pd.Series[float]", ordinary: "pd.Series[float]") -> bool:
    """Tell whether the stated values are the means, or the sums, of the ordinary ones by index.

    Each may be off by 1% of the largest ordinary value. Some index must have two ordinary rows.
    """
    groups = ordinary.groupby(level=0)
    if stated.empty or ordinary.isna().all() or groups.size().max() < 2:
        return False
    tolerance = _ROUNDING * ordinary.abs().max()
    return any(
        np.allclose(totals.reindex(stated.index), stated, rtol=0, atol=tolerance)
        for totals in (groups.mean(), groups.sum())
    )


def wide_without_totals(grid: Grid, id_column: int, is_candidate: Bools) -> tuple[Grid, Bools]:
    """Drop a wide table's rows of totals, and unmark its columns of totals, with a notice.

    `is_candidate` marks the columns that may hold results. It is returned without the totals.
    """
    row_ids = grid.texts(grid.cells[:, id_column])
    is_ordinary_row = np.array([not names.may_be_total(id_) for id_ in row_ids])
    is_ordinary_column = is_candidate & [not names.may_be_total(name) for name in grid.header]
    total_rows = [
        row
        for row in positions(~is_ordinary_row)
        if _is_wide_total(grid, row_ids[row], grid.cells[row, is_ordinary_column])
    ]
    total_columns = [
        column
        for column in positions(is_candidate & ~is_ordinary_column)
        if _is_wide_total(grid, grid.header[column], grid.cells[is_ordinary_row, column])
    ]

    skipped = [row_ids[row] for row in total_rows]
    skipped += [grid.header[column] for column in total_columns]
    if skipped:
        notify(f"{grid.place}: skipped as totals: {listing(map(quoted, skipped))}.")
    is_kept_row = np.ones(grid.n_rows, bool)
    is_kept_row[total_rows] = False
    is_candidate = is_candidate.copy()
    is_candidate[total_columns] = False
    return grid.select_rows(is_kept_row), is_candidate


def _is_wide_total(grid: Grid, name: str, cells: Ints) -> bool:
    """Judge a row or a column whose name may be a total's.

    It is a total if it is plainly named so, or is called `all` or `overall`. Any other is kept only
    if its ordinary `cells` are passes and failures, so one of scores is always taken for a total.
    """
    is_surely_total = names.is_total(name) or names.plain(name) in ("all", "overall")
    return is_surely_total or not is_pass_fail(grid, cells)
