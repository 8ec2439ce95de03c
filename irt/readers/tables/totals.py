"""Rows and columns that add up the others, and are no subject or item."""

import numpy as np
import pandas as pd

from irt.arrays import Bools, Ints
from irt.errors import IrtError, notify, option
from irt.io.tables import names
from irt.io.tables.grid import EMPTY, Grid
from irt.readers.tables.options import TableOptions
from irt.readers.tables.outcomes import is_binary, meanings
from irt.readers.tables.roles import Roles, joint_codes
from irt.text.phrases import listing, quoted

_ROUNDING = 0.01  # of the largest value: how far a printed mean may lie from the exact one


def long_without_totals(grid: Grid, roles: Roles, options: TableOptions) -> Grid:
    is_total = np.zeros(len(grid.cells), bool)
    for column in roles["item"] + roles.get("subject", []):
        codes = grid.distinct(grid.cells[:, column])
        short = codes[np.asarray(grid.labels[codes].str.fullmatch(r"\D{3,30}"))]
        labels = dict(zip(short, grid.texts(short), strict=True))
        suspects = [code for code, label in labels.items() if names.may_be_total(label)]
        is_plain = ~np.isin(grid.cells[:, column], suspects)
        for code in suspects if is_plain.any() else ():
            rows = grid.cells[:, column] == code
            if _is_total(grid, roles, options, column, rows, is_plain):
                is_total |= rows
    if is_total.all():
        return grid
    if is_total.any():
        notify(
            f"{grid.place}: skipped as totals: {grid.row_word} {listing(grid.numbers[is_total])}."
        )
    return grid.rows(~is_total)


def _is_total(
    grid: Grid, roles: Roles, options: TableOptions, column: int, rows: Bools, is_plain: Bools
) -> bool:
    """Whether the `rows`, whose id in `column` is a word such as "mean", are totals."""
    ids = roles["item"] + roles.get("subject", [])
    label = grid.labels[grid.cells[rows.argmax(), column]]
    lacks_id = (grid.cells[rows][:, ids] == EMPTY).any()
    if lacks_id or (names.is_total(label) and not options.is_explicit):
        return True
    outcome = next(roles[role][0] for role in ("successes", "response", "score") if role in roles)
    cells = grid.cells[:, outcome]
    if "successes" not in roles and is_binary(grid, cells[is_plain]):
        values, is_unknown = meanings(grid, cells[rows])
        return bool(is_unknown.any() or not np.isin(values[~np.isnan(values)], (0, 1)).all())
    results = pd.Series(meanings(grid, cells)[0][cells])
    owners = joint_codes(grid, [k for k in ids if k != column])
    if _adds_up(results.set_axis(owners), rows, is_plain):
        return True
    if names.is_mean(label) and not options.is_explicit:
        raise IrtError(
            f"{grid.at(int(rows.argmax()))}: {quoted(label)} may be a total, though it is not the "
            "plain mean of the others. If it is one, remove its rows. If it is an id, name the "
            f"columns with {option('item_column')} and {option('response_column')}."
        )
    return False


def _adds_up(results: "pd.Series[float]", rows: Bools, is_plain: Bools) -> bool:
    """Whether each of the `rows` has the mean, or the sum, of the plain rows with its index."""
    stated = results[rows].dropna()
    others = results[is_plain].groupby(level=0)
    if stated.empty or others.size().max() < 2:
        return False
    tolerance = _ROUNDING * results[is_plain].abs().max()
    return any(
        np.allclose(total.reindex(stated.index), stated, rtol=0, atol=tolerance)
        for total in (others.mean(), others.sum())
    )


def wide_without_totals(grid: Grid, id_column: int, is_result: Bools) -> tuple[Grid, Bools]:
    """The grid without rows of totals, and which columns still hold results."""
    labels = grid.texts(grid.cells[:, id_column])
    plain_rows = np.array([not names.may_be_total(label) for label in labels])
    plain_columns = is_result & [not names.may_be_total(name) for name in grid.header]
    kept_rows = plain_rows.copy()
    kept_columns = plain_columns.copy()
    for row in np.flatnonzero(~plain_rows):
        kept_rows[row] = _holds_results(grid, labels[row], grid.cells[row, plain_columns])
    for column in np.flatnonzero(is_result & ~plain_columns):
        cells = grid.cells[plain_rows, column]
        kept_columns[column] = _holds_results(grid, grid.header[column], cells)
    totals = [labels[row] for row in np.flatnonzero(~kept_rows)]
    totals += [grid.header[column] for column in np.flatnonzero(is_result & ~kept_columns)]
    if totals:
        notify(f"{grid.place}: skipped as totals: {listing(map(quoted, totals))}.")
    return grid.rows(kept_rows), kept_columns


def _holds_results(grid: Grid, name: str, cells: Ints) -> bool:
    """An item may be called "sum" or "count". It then has only passes and failures."""
    is_summary = names.is_total(name) or names.plain(name) in ("all", "overall")
    return not is_summary and is_binary(grid, cells)
