"""Reads a table with a row for each subject and a column for each item, or the other way round."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from irt.arrays import code_type
from irt.io.ids import TEXT, categorical
from irt.io.tables.grid import Grid
from irt.readers import account
from irt.readers.tables import wide_columns
from irt.readers.tables.attributes import AttributeTables, one_row_each
from irt.readers.tables.ids import OTHER_ROLE, read_ids
from irt.readers.tables.layout import has_id_column, no_column_of_ids, role_of_rows
from irt.readers.tables.options import TableOptions
from irt.readers.tables.outcomes import Outcomes, compact, is_fraction, numbers_of, read_outcomes
from irt.readers.tables.roles import Roles
from irt.readers.tables.totals import wide_without_totals
from irt.readers.tables.trials import read_trials, refuse_repeats_with_a_setting
from irt.text.phrases import quoted

_MOST_COLUMNS_LISTED = 12  # in the account of what was read


@dataclass(frozen=True)
class _WideTable:
    """A wide table whose columns have been sorted out.

    Attributes:
        grid: All of its columns, without the rows of totals.
        results: The same rows, with only the columns of results.
        row_role: Whether each row is a "subject" or an "item".
        id_columns: The columns of `grid` that hold the rows' ids.
        trial_column: The one that tells apart rows with the same id, if there is one.
        attributes: Those that describe the rows, each with the name under which it is stored.
    """

    grid: Grid
    results: Grid
    row_role: str
    id_columns: list[int]
    trial_column: int | None
    attributes: wide_columns.Attributes


def read_wide(
    grid: Grid, roles: Roles, options: TableOptions
) -> tuple[pd.DataFrame, AttributeTables]:
    """Return the responses in long form, and what the table says about its subjects or items."""
    table = _sort_out_columns(grid, roles, options)
    results = table.results
    wide_columns.refuse_text_columns(results)
    if not options.columns:
        wide_columns.refuse_odd_columns(results, table.row_role)
        if table.row_role == "item":
            wide_columns.refuse_metrics_as_subjects(results)
    _note_sources(table, options)

    outcomes = read_outcomes(results, results.cells, options)
    if not options.columns and options.scale.is_unit:
        has_fractions = np.asarray(is_fraction(outcomes.responses)[results.cells].any(axis=0))
        wide_columns.refuse_few_with_fractions(results, has_fractions, table.row_role)

    row_ids = read_ids(table.grid, table.id_columns, table.row_role)
    return _in_long_form(table, row_ids, outcomes), _attribute_tables(table, row_ids)


def _sort_out_columns(grid: Grid, roles: Roles, options: TableOptions) -> _WideTable:
    """Find the columns of ids, of trials, of totals and of attributes. The rest are results."""
    row_role = role_of_rows(grid, roles, options)
    id_columns = roles.ids_of(row_role) if has_id_column(grid, roles, row_role, options) else [0]
    trial_column = roles.trial
    if trial_column is not None and grid.tells_rows_apart(*id_columns):
        trial_column = None  # No id repeats, so a heading such as `seed` means something else.
    if trial_column is None and not roles.ids_of(row_role):
        _refuse_scores_as_ids(grid, options)
    key_columns = id_columns if trial_column is None else [*id_columns, trial_column]

    is_candidate = np.ones(len(grid.header), bool)
    is_candidate[key_columns] = False
    grid, is_candidate = wide_without_totals(grid, id_columns[0], is_candidate)
    if options.columns:
        attributes = wide_columns.unchosen_columns(grid, is_candidate, options.columns)
    else:
        attributes = wide_columns.descriptive_columns(grid, is_candidate, row_role, key_columns)
    is_result = is_candidate.copy()
    is_result[list(attributes)] = False

    if trial_column is None and not options.repeats:
        refuse_repeats_with_a_setting(grid, id_columns, list(attributes))
    if not options.columns:
        wide_columns.refuse_doubtful_attributes(grid, is_result, attributes, row_role)
    results = grid.select_columns(is_result)
    return _WideTable(grid, results, row_role, id_columns, trial_column, attributes)


def _refuse_scores_as_ids(grid: Grid, options: TableOptions) -> None:
    """Refuse a first column of numbers on the scale, if it has repeats, blanks or fractions."""
    numbers = numbers_of(grid.distinct_texts(0))
    are_on_scale = not (np.isnan(numbers) | options.scale.excludes(numbers)).any()
    has_repeats = len(numbers) < grid.n_rows
    has_fractions = (numbers > np.floor(numbers)).any()
    if are_on_scale and (has_repeats or has_fractions):
        raise no_column_of_ids(grid)


def _in_long_form(table: _WideTable, row_ids: pd.Categorical, outcomes: Outcomes) -> pd.DataFrame:
    """Return a row for each cell that has a result, going along each row of the table in turn.

    A row or a column with no results keeps one gap, so that its id stays in the matrix.
    """
    results = table.results
    is_kept = (~np.isnan(outcomes.responses))[results.cells]
    is_kept[~is_kept.any(axis=1), :1] = True
    is_kept[:1, ~is_kept.any(axis=0)] = True
    n_kept_by_row = is_kept.sum(axis=1)
    kept_cells = results.cells[is_kept]

    headings = pd.Index(results.header, dtype=TEXT)
    column_codes = np.arange(len(headings), dtype=code_type(len(headings)))
    column_of_cell = np.broadcast_to(column_codes, is_kept.shape)[is_kept]
    columns = {
        table.row_role: row_ids.repeat(n_kept_by_row),
        OTHER_ROLE[table.row_role]: categorical(column_of_cell, headings),
        "response": compact(outcomes.responses)[kept_cells],
    }
    responses = pd.DataFrame(columns, copy=False)
    if outcomes.scores is not None:
        responses["score"] = outcomes.scores[kept_cells]
    if table.trial_column is not None:
        responses["trial"] = read_trials(table.grid, table.trial_column).repeat(n_kept_by_row)
    return responses


def _attribute_tables(table: _WideTable, row_ids: pd.Categorical) -> AttributeTables:
    if not table.attributes:
        return {}
    columns = {name: table.grid.column(column) for column, name in table.attributes.items()}
    attributes = pd.DataFrame(columns, pd.Index(row_ids, dtype=TEXT))
    return {table.row_role: one_row_each(attributes, table.row_role, table.grid.place)}


def _note_sources(table: _WideTable, options: TableOptions) -> None:
    """Tell the build's account where each role was found, and which options would say so."""
    header = table.grid.header
    id_heading = header[table.id_columns[0]]
    sources = {
        table.row_role: f"column {quoted(id_heading)}" if id_heading else "the first column",
        OTHER_ROLE[table.row_role]: "the headings",
        "response": "the cells",
    }
    if table.trial_column is not None:
        sources["trial"] = f"column {quoted(header[table.trial_column])}"

    settling_options = [("rows", f"{table.row_role}s")]
    if id_heading and len(table.id_columns) == 1:
        settling_options.append((f"{table.row_role}_column", id_heading))
    if not table.attributes:
        patterns = options.columns or ["*"]
    elif len(table.results.header) <= _MOST_COLUMNS_LISTED:
        patterns = table.results.header
    else:
        patterns = options.columns
    settling_options += [("columns", pattern) for pattern in patterns]
    account.note_sources(tuple(settling_options), **sources)
