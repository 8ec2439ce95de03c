"""Reads a table with one response, or one count of successes, on each row."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from irt.arrays import Bools, Floats
from irt.data.columns import AS_GIVEN, RESPONSE_COLUMNS, TRANSCRIPT_URL
from irt.data.scales import SHARES, Scale
from irt.data.storage.tests import PASSES_BY_DEFAULT
from irt.errors import IrtError, notify, option
from irt.io.ids import as_categories, categorical, with_normal_labels
from irt.io.tables import names
from irt.io.tables.grid import EMPTY, Grid
from irt.readers import account
from irt.readers.tables.by_test import TEST
from irt.readers.tables.counts import from_counts, kind_of_counts
from irt.readers.tables.ids import read_ids
from irt.readers.tables.options import TableOptions
from irt.readers.tables.outcomes import (
    compact,
    is_fraction,
    is_pass_fail_column,
    meanings,
    read_outcomes,
    values_in,
)
from irt.readers.tables.paths import Fields
from irt.readers.tables.roles import Roles
from irt.readers.tables.totals import long_without_totals
from irt.readers.tables.trials import TRIAL_LABEL, read_trials, refuse_repeats_with_a_setting
from irt.text.phrases import count, quoted

# A matrix needs these names, so another column that has one is stored as `<name> (as given)`.
_RESERVED_KEYS = ("subject", "item", "trial", "response", "score")


def read_long(
    grid: Grid, roles: Roles, options: TableOptions, default_subject: str
) -> pd.DataFrame:
    """Return the responses, with all the table's other columns beside them.

    If no column has the subject, every row is of `default_subject`. Rows that only total the others
    are dropped.
    """
    grid = long_without_totals(grid, roles, options)
    table = _key_columns(grid, roles, default_subject)

    other_columns = _other_columns(grid, roles)
    for column, name in other_columns.items():
        stored_name = f"{name} (as given)" if names.key_of(name) in _RESERVED_KEYS else name
        table[stored_name] = grid.column(column)
        if name == PASSES_BY_DEFAULT and roles.test is not None:
            table[name] = _marks(grid, column)
    _refuse_incomplete_ids(grid, roles, options, other_columns, table["item"])

    if roles.successes is None:
        _add_outcomes(table, grid, roles, options)
    else:
        table = from_counts(table, grid, roles, options)
    n_unobserved = table["response"].isna().sum()
    if n_unobserved:
        notify(f"{grid.place}: left unobserved {count(n_unobserved, 'row')} with no response.")
    for role in ("subject", "item"):
        table[role] = with_normal_labels(as_categories(table[role]))
    return table


def _marks(grid: Grid, column: int) -> Bools:
    """Read a column of yes and no, in any of the words for a pass and a failure. A blank is no."""
    values = values_in(grid, column)
    is_unreadable = (grid.cells[:, column] != EMPTY) & ~np.isin(values, (0, 1))
    if is_unreadable.any():
        row = int(is_unreadable.argmax())
        raise IrtError(
            f"{grid.at(row)}: {grid.header[column]} is {quoted(grid.column(column)[row])}. Write 1 "
            "or 0, or leave the cell empty."
        )
    return np.asarray(values == 1)


# Ids


def _key_columns(grid: Grid, roles: Roles, default_subject: str) -> pd.DataFrame:
    """Return the columns that say which response each row is: item, subject, trial and test."""
    table = pd.DataFrame({"item": read_ids(grid, roles.item, "item")})
    if roles.subject:
        table["subject"] = read_ids(grid, roles.subject, "subject")
    else:
        table["subject"] = categorical(np.zeros(grid.n_rows, np.int8), pd.Index([default_subject]))
    if roles.trial is not None:
        table["trial"] = read_trials(grid, roles.trial)
        if roles.successes is None:
            table[TRIAL_LABEL] = grid.column(roles.trial)
    if roles.test is not None:
        table[TEST] = read_ids(grid, [roles.test], "test")
    return table


def _other_columns(grid: Grid, roles: Roles) -> dict[int, str]:
    """Return irt's name for each column that has no role, or its heading, by its position."""
    with_role = roles.columns
    columns = [column for column in range(len(grid.header)) if column not in with_role]
    stored_names = names.stored_names(grid.header[column] for column in columns)
    return dict(zip(columns, stored_names, strict=True))


def _refuse_incomplete_ids(
    grid: Grid,
    roles: Roles,
    options: TableOptions,
    other_columns: dict[int, str],
    items: "pd.Series[str]",
) -> None:
    """Refuse ids that leave together rows which another column shows to be different things.

    That column is the item's text, unless the user named the item's or the test's column. Or it is
    a setting such as a temperature, unless there is a column of trials or the option `repeats`.
    """
    if not (options.item_column or options.test_column):
        for column, name in other_columns.items():
            if name == "text":
                _refuse_two_texts_for_an_item(grid, roles, column, items)
    if roles.trial is None and not options.repeats:
        id_columns = roles.item + roles.subject
        if roles.test is not None:
            id_columns.append(roles.test)
        settings = [
            column
            for column, name in other_columns.items()
            if name not in (*RESPONSE_COLUMNS, TRANSCRIPT_URL)
        ]
        refuse_repeats_with_a_setting(grid, id_columns, settings)


def _refuse_two_texts_for_an_item(
    grid: Grid, roles: Roles, text_column: int, items: "pd.Series[str]"
) -> None:
    """Refuse an item with two wordings. A prompt or instruction may vary by subject or trial."""
    key_columns = list(roles.item)
    if grid.keys[text_column] in ("prompt", "instruction"):
        key_columns += roles.subject
        if roles.trial is not None:
            key_columns.append(roles.trial)
    rows = pd.DataFrame({"key": grid.joint_codes(key_columns), "text": grid.cells[:, text_column]})
    wordings = rows[rows["text"] != EMPTY].drop_duplicates()
    second_wordings = wordings.index[wordings.duplicated("key")]
    if len(second_wordings):
        row = second_wordings[0]
        raise IrtError(
            f"{grid.at(row)} has another {grid.header[text_column]} under the id "
            f"{quoted(items[row])}. If they are different items, repeat {option('item_column')} to "
            "join a second column to the id; if not, name the id's column with it."
        )


# Outcomes


def _add_outcomes(table: pd.DataFrame, grid: Grid, roles: Roles, options: TableOptions) -> None:
    """Add `response` to the table, and `score` if there is partial credit. It edits `table`.

    With a threshold, the score is the value that was held to it. Without one, it is the table's
    column of scores, if that can be partial credit. A column of scores that becomes neither the
    response nor the score is kept as `score (as given)`.
    """
    response_column = roles.response
    score_column = roles.score
    if _score_is_the_outcome(grid, roles, options):
        lacks_answer = "answer" not in table
        if lacks_answer and response_column is not None and _is_free_text(grid, response_column):
            table["answer"] = grid.column(response_column)
        response_column = score_column
        score_column = None
    elif _is_export_read_in_own_units(grid, roles, options):
        response_column = grid.header.index(AS_GIVEN)
        del table[AS_GIVEN]
    assert response_column is not None

    scale = options.scale
    has_both = score_column is not None and options.threshold is None
    if has_both and is_pass_fail_column(grid, response_column):
        options = replace(options, scale=SHARES)  # The user's scale is then that of the score.
    cells = grid.cells[:, response_column]
    responses, scores = read_outcomes(grid, cells, options)
    has_gaps_or_fractions = (np.isnan(responses) | is_fraction(responses))[cells].any()
    table["response"] = (compact(responses) if has_gaps_or_fractions else responses == 1)[cells]

    if scores is not None:
        table["score"] = scores[cells]
    if score_column is not None:
        credit = _partial_credit(grid, score_column, responses[cells], scale)
        if credit is None or scores is not None:
            table[AS_GIVEN] = grid.column(score_column)
        else:
            table["score"] = credit


def _score_is_the_outcome(grid: Grid, roles: Roles, options: TableOptions) -> bool:
    """Tell whether to take the response from the column of scores, if the user named none.

    It is taken from there if there is no column of responses, or that holds the model's own words,
    or it holds passes and failures and the user gave a threshold, which must be for the score.
    """
    if roles.score is None or options.response_column:
        return False
    if roles.response is None or _is_free_text(grid, roles.response):
        return True
    return options.threshold is not None and is_pass_fail_column(grid, roles.response)


def _is_free_text(grid: Grid, column: int) -> bool:
    """Tell whether no cell of a column is a number, a pass or a failure."""
    return bool(np.isnan(meanings(grid, grid.cells[:, column]).values).all())


def _is_export_read_in_own_units(grid: Grid, roles: Roles, options: TableOptions) -> bool:
    """Tell whether this is irt's own export of scores, and the user gave their scale.

    Its `response` holds shares from 0 to 1, so the scale is for its column `score (as given)`.
    """
    if AS_GIVEN not in grid.header or grid.header.index(AS_GIVEN) in roles.columns:
        return False
    return roles.score is None and not options.response_column and not options.scale.is_unit


def _partial_credit(grid: Grid, column: int, responses: Floats, scale: Scale) -> Floats | None:
    """Return a column of scores as shares, one for each row, if it can be partial credit.

    It cannot if a cell has unknown text or a score off the scale, or is filled beside a response
    that is itself a fraction. A share runs from 0 for the scale's worst score to 1 for its best.
    """
    cells = grid.cells[:, column]
    scores, is_unknown = meanings(grid, cells, scale)
    is_beside_fraction = is_fraction(responses) & (cells != EMPTY)
    if is_unknown.any() or scale.excludes(scores).any() or is_beside_fraction.any():
        return None
    return scale.shares(scores[cells])


# The account of the build


def note_long_sources(grid: Grid, roles: Roles, options: TableOptions, fields: Fields) -> None:
    """Tell the build's account where each role was found, and which options would say so."""
    takes_score = roles.successes is None and _score_is_the_outcome(grid, roles, options)
    columns_by_role: dict[str, Sequence[int | None]] = {
        "subject": roles.subject,
        "item": roles.item,
        "response": [roles.score if takes_score else roles.outcome],
        "trial": [roles.trial],
    }
    sources = {"subject": "the file's name"}
    settling_options = []
    for role, columns in columns_by_role.items():
        headings = [grid.header[column] for column in columns if column is not None]
        if headings:
            sources[role] = " / ".join(_source_of(heading, fields) for heading in headings)
            settling_options += [(f"{role}_column", heading) for heading in headings]

    if roles.trials is not None:
        kind = kind_of_counts(grid, roles, options)
        sources["response"] += f", out of {quoted(grid.header[roles.trials])}"
        if kind == "tests":
            sources["response"] += ", all of which must pass"
        settling_options.append(("counts", kind))
    account.note_sources(tuple(settling_options), **sources)


def _source_of(heading: str, fields: Fields) -> str:
    return f"{{{heading}}} of the path" if heading in fields else f"column {quoted(heading)}"
